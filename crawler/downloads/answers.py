"""Answers that are not the page that was asked for, or not all of it."""

import re
from http import HTTPStatus
from urllib.parse import urlsplit

from scrapy.http import Response

from crawler.downloads.boundary import is_harmless
from crawler.downloads.hosts import host_of, is_own
from crawler.walks.calls import Call
from pipelines.formats.base import excerpt
from pipelines.formats.pages.html_rows import HtmlDocument
from pipelines.formats.pages.html_tree import text_of


def refusal(call: Call, response: Response, text: str) -> str | None:
    """Say why the answer holds no data to trust, if that is so."""
    if _lost_its_body(call, response):
        return f"a redirect turned the POST into a GET without its body. Write {response.url} in `url`."
    # 202 is "come back later", from an export that is being prepared or from a bot check.
    if 200 <= response.status < 300 and response.status != HTTPStatus.ACCEPTED:
        return None
    target = (response.headers.get("Location") or b"").strip().lower()
    if 300 <= response.status < 400 and re.match(rb"(?!https?:)[a-z][a-z0-9+.-]*:", target):
        return "a redirect leads to an address that is neither http nor https."
    phrase = next((f" {status.phrase}" for status in HTTPStatus if status == response.status), "")
    cause = f"the server answered {response.status}{phrase}"
    if not is_own(response.url, call.home) and not all(map(is_harmless, call.headers)):
        cause += f" at {host_of(response.url)}, another origin, which is not sent `headers`"
    said = excerpt(text_of(HtmlDocument(text[:20_000]).root) if text.lstrip().startswith("<") else text)
    return f"{cause}: {said}" if said else f"{cause}."


def _lost_its_body(call: Call, response: Response) -> bool:
    """Tell an address that has moved from a redirect to the result of the POST."""
    if not call.body or response.request is None or response.request.method == call.method:
        return False
    before, after = ((url.path.rstrip("/"), url.query) for url in map(urlsplit, (call.url, response.url)))
    return 301 in response.meta["redirect_reasons"] or (before == after and call.url != response.url)
