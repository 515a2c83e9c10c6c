"""The links of a page that are safe and worth following."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from crawler.downloads.hosts import is_own
from crawler.search.forms.parsing import base_of
from crawler.search.recognition.vocabulary import ACTS, PURPOSES, SEARCHES
from crawler.search.recognition.wording import plain
from pipelines.formats.pages.html_tree import Element, text_of
from pipelines.source.checks import is_web_address

_NO_PAGE = re.compile(
    r"(?i)\.(pdf|zip|rar|7z|gz|xz|bz2|tar|tgz|exe|dmg|iso|bin|apk|jpe?g|png|gif|svg|webp|ico|mp[34]|avi|mov"
    r"|csv|tsv|txt|json|xml|rss|nc|parquet|xlsx?|docx?|pptx?|css|js)$"
)
_PROMISING = re.compile(
    r"\b(data|regist[er]|catalog|director|station|device|inventor)|数据|名录|目录|站点|设备"
)
_ACTING = ("download", "data-method", "data-confirm", "data-turbo-method", "hx-delete", "hx-post")


def links_in(root: Element, url: str, home: str) -> Iterator[tuple[str, bool]]:
    """Yield each address, and whether its words promise a database."""
    base = base_of(root, url)
    for element in root.xpath("//a[@href] | //area[@href] | //frame[@src] | //iframe[@src]"):
        target = absolute(base, element.get("href") or element.get("src") or "")
        if not is_safe(target, home) or _NO_PAGE.search(urlsplit(target).path):
            continue
        said = plain(text_of(element), *map(element.get, ("title", "aria-label")), *element.xpath(".//@alt"))
        is_marked = any(element.get(name) is not None for name in _ACTING) or "nofollow" in element.get(
            "rel", ""
        )
        if not (is_marked or "confirm" in element.get("onclick", "") or _acts(said)):
            words = f"{said} | {_words_of(target)}"
            yield target, bool(SEARCHES.search(words) or _PROMISING.search(words))


def absolute(base: str, link: str) -> str:
    with suppress(ValueError):
        return urldefrag(urljoin(base, link.strip())).url
    return ""


def is_safe(url: str, home: str) -> bool:
    return is_web_address(url) and is_own(url, home) and not _acts(_words_of(url))


def _words_of(url: str) -> str:
    parts = urlsplit(url)
    return plain(unquote(parts.path), unquote(parts.query))


def _acts(words: str) -> bool:
    return any(pattern.search(words) for pattern in (ACTS, PURPOSES["delete"], PURPOSES["change"]))
