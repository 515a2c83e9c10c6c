"""A database shows records with the same fields, and a site search shows links with snippets."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from crawler.search.discovery.records import RecordField, Records, records_in, records_of
from crawler.search.recognition.wording import plain
from pipelines.drafting.survey import Survey
from pipelines.errors import PageError
from pipelines.formats.pages.documents import format_of
from pipelines.formats.pages.html_tree import parse
from pipelines.pages.page import Page

_ADDRESS = re.compile(r"(?i)(https?://|www\.|/)\S*|[\w.-]+\.[a-z]{2,}/\S*|.+ [›»>] .+")
_DATE = re.compile(
    r"(?i)\D{0,16}(\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[./-]\d\d?[./-]\d{2,4}|\d\d?\.? \w{3,9}\.? \d{4}"
    r"|\w{3,9}\.? \d\d?,? \d{4})[\d:.TZ+ 日apm\])-]*|.*\b\d+ \w+ ago|\d+\w{1,2}前"
)
_ABOUT_A_PAGE = re.compile(
    r"(?i)by .+|[\d.,]+ ?([km]i?b|comments?|views?|min(utes?)?( read)?|replies)|\d\d?\."
)
# What a site search says of each page that it found.
_OF_RANKING = re.compile(
    r"\b(score|relevan\w*|rank|url|link|href|path|slug|permalink|snippet|excerpt|highlight\w*|breadcrumbs?)\b"
    r"|相关度|匹配度|网址|摘要"
)
_OF_PAGES = re.compile(
    r"\b(title|page|summary|teaser|content|body|text|author|by|posted|published|updated|modified|date|tags?"
    r"|categor\w*|section|filed|type|kind|format|size|lang\w*|source|views|comments|id|index|in|forum)\b"
    r"|标题|来源|栏目|作者|发布|日期|时间|分类|点击|浏览|序号"
)
_WORD = re.compile(r"[\u2e80-\ud7ff]{1,2}|[^\W\u2e80-\ud7ff]+")


@dataclass(frozen=True)
class Results:
    kind: Literal["database", "search"]
    records: Records


def repeated_in(page: Page) -> list[Records]:
    """Return what the page repeats, the weightiest first. A page that cannot be read has nothing."""
    try:
        survey = Survey(page)
        if not survey.text or format_of(survey.text, page.content_type, "") != "html":
            found = [records_of(candidate) for candidate in survey.candidates if candidate.count > 1]
        else:
            found = records_in(parse(survey.text))
    except (PageError, RecursionError):
        return []
    return sorted(found, key=lambda records: -records.weight)


def results_among(repeated: list[Records], usual: Collection[object] = ()) -> Results | None:
    """`usual` has the content of what the site shows unasked, like its menus."""
    for records in repeated:
        if records.content not in usual and (kind := _kind_of(records)):
            return Results(kind, records)
    return None


def _kind_of(records: Records) -> Literal["database", "search"] | None:
    columns = records.columns
    has_snippets = any(_mostly(_is_prose, column) and not column.is_link for column in columns)
    titles = [column for column in columns if column.is_link and _mostly(_is_wordy, column)][:1]
    has_addresses = any(_mostly(_ADDRESS.fullmatch, column) for column in columns)
    values = [column for column in columns if column not in titles and _holds_values(column)]
    own = [column for column in values if not _OF_PAGES.search(plain(column.name))]
    if not (titles or has_addresses):
        is_record = len(own) > 1 if has_snippets else len(columns) > 1 and bool(values)
        return "database" if is_record else "search" if has_snippets and columns[1:] else None
    # A number or a name of its own is more of a field than a bare word, which may be a section or an author.
    evidence = sum(2 if column.is_named or _mostly(_has_digit, column) else 1 for column in own)
    if evidence >= (4 if has_snippets else 2):
        return "database"
    is_menu = len(columns) == 1 and not _mostly(lambda text: len(_WORD.findall(text)) > 2, columns[0])
    return None if is_menu else "search"


def _holds_values(column: RecordField) -> bool:
    is_other = any(_mostly(test, column) for test in (_is_prose, _ADDRESS.fullmatch, _DATE.fullmatch))
    is_about_page = not column.is_named and _mostly(_ABOUT_A_PAGE.fullmatch, column)
    is_button = column.is_link and len(set(column.values)) == 1
    return not (is_other or is_about_page or is_button or _OF_RANKING.search(plain(column.name)))


def _mostly(test: Callable[[str], object], column: RecordField) -> bool:
    return 2 * sum(bool(test(value[:300])) for value in column.values) > len(column.values)


def _is_prose(text: str) -> bool:
    words = len(_WORD.findall(text))
    return words > 11 or (words > 4 and bool(re.search(r"\.\.\.|…|[.。!?]$", text)))


def _is_wordy(text: str) -> bool:
    return bool(re.search(r"[^\W\d]{2}", text))


def _has_digit(text: str) -> bool:
    return bool(re.search(r"\d", text))
