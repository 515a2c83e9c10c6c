"""Answers that are not the page that was asked for, or not all of it."""

import gzip
import zlib
from http import HTTPStatus
from io import BytesIO
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.boundary import CALL, is_harmless
from crawler.calls import Call
from crawler.origins import host_of, is_own
from pipelines.errors import PageError
from pipelines.formats.base import excerpt
from pipelines.formats.html_rows import HtmlDocument
from pipelines.formats.html_tree import text_of

_CHUNK = 2**20


def refusal(call: Call, response: Response, text: str) -> str | None:
    """Say why the answer holds no data to trust, if that is so."""
    if _lost_its_body(call, response):
        return f"a redirect turned the POST into a GET without its body. Write {response.url} in `url`."
    # 202 is "come back later", from an export that is being prepared or from a bot check.
    if 200 <= response.status < 300 and response.status != HTTPStatus.ACCEPTED:
        return None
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


class WholeGzip:
    """A downloader middleware. Scrapy's own passes on as much of a broken gzip stream as it can read."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings.getint("DOWNLOAD_MAXSIZE"))

    def process_response(self, request: Request, response: Response) -> Response:
        if CALL in request.meta and b"gzip" in (response.headers.get("Content-Encoding") or b"").lower():
            stream = gzip.GzipFile(fileobj=BytesIO(response.body))
            try:
                while stream.read(_CHUNK) and not 0 < self._max_bytes < stream.tell():
                    pass
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                # Some servers write a little after the stream's end.
                if not str(error).startswith("Not a gzipped file"):
                    raise PageError("the compressed answer was cut short or damaged.") from None
        return response
