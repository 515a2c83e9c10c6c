"""Scrapy's files pipeline, with a size limit, the source's login and a reason for each failure."""

import asyncio
from dataclasses import dataclass
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, NoReturn

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response, TextResponse
from scrapy.pipelines.files import FilesPipeline
from scrapy.pipelines.media import FileInfo, MediaPipeline
from twisted.python.failure import Failure

from cleaning.columns import Flag
from crawler.downloads.answers import refusal
from crawler.downloads.download import cause_of, is_too_large, request_for
from crawler.linked_files.shelf import Shelf, Unavailable, too_large, type_named_by
from crawler.walks.calls import Call
from pipelines.errors import PageError
from pipelines.pages.page import LinkedFile
from pipelines.source.secrets import Secrets

if TYPE_CHECKING:
    from crawler.walks.login import Session

_DOWNLOAD = "gleanery_download"
_GONE = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
_NEVER_HTML = ("image/", "video/", "audio/", "application/pdf")


@dataclass
class _Download:
    """The pipeline's item."""

    link: str
    call: Call
    limit: int
    session: "Session | None"
    logins: int = 0

    def request(self, call: Call) -> Request:
        self.logins = self.session.logins if self.session else 0
        return request_for(call, {_DOWNLOAD: self, "download_maxsize": self.limit})


class LinkedFilesPipeline(FilesPipeline):
    """It is called before a page is handed on, so that pages keep their order and rows get their flags."""

    LOG_FAILED_RESULTS = False

    def __init__(self, crawler: Crawler, shelf: Shelf, secrets: Secrets) -> None:
        super().__init__(shelf.folder, crawler=crawler)
        self._shelf, self._secrets = shelf, secrets
        # Scrapy passes on only the text of a failure. It asks once for links that mean the same.
        self._failures: dict[str, Unavailable] = {}
        self._handle_statuses(allow_redirects=True)
        self.open_spider()

    async def fetch(self, link: str, call: Call, limit: int, session: "Session | None") -> None:
        """Put the file on the shelf, or raise Unavailable."""
        signed = await session.signed(call) if session else call
        await self.process_item(_Download(link, signed, limit, session))
        if failure := self._failures.get(self._shelf.path_for(link).stem):
            raise Unavailable(failure.flag, str(failure))

    def get_media_requests(self, item: _Download, info: MediaPipeline.SpiderInfo) -> list[Request]:
        return [item.request(item.call)]

    def media_to_download(
        self, request: Request, info: MediaPipeline.SpiderInfo, *, item: Any = None
    ) -> None:
        """The shelf was asked already, and a file never expires."""

    async def media_downloaded(
        self, response: Response, request: Request, info: MediaPipeline.SpiderInfo, *, item: Any = None
    ) -> FileInfo:
        if (session := item.session) and session.is_turned_away(response):
            call = await session.signed(item.call, expired=item.logins)
            response = await self.crawler.engine.download_async(item.request(call))
            if response.status < 400 and session.is_turned_away(response):
                raise PageError("the server asks for a login again, right after one.")
        file = await asyncio.to_thread(self._keep, item, response)
        self.inc_stats("downloaded")
        return {"url": file.link, "path": str(file.path), "checksum": None, "status": "downloaded"}

    def media_failed(self, failure: Failure, request: Request, info: MediaPipeline.SpiderInfo) -> NoReturn:
        item, error = request.meta[_DOWNLOAD], failure.value
        assert error
        if is_too_large(error):
            error = too_large(item.limit)
        elif not isinstance(error, Unavailable):
            cause = str(error) if isinstance(error, PageError) else cause_of(error, self.crawler)
            error = Unavailable(Flag.NOT_FETCHED, cause)
        # A fresh one, since the traceback holds the answer's body.
        self._failures[self._shelf.path_for(item.link).stem] = Unavailable(error.flag, str(error))
        # The run reports it. As an ignored request, Scrapy does not log it as well.
        super().media_failed(Failure(IgnoreRequest(str(error))), request, info)  # type: ignore[no-untyped-call]

    def item_completed(self, results: Any, item: Any, info: MediaPipeline.SpiderInfo) -> Any:
        return item

    def _keep(self, item: _Download, response: Response) -> LinkedFile:
        is_text = isinstance(response, TextResponse) and b"\0" not in response.body
        # Replacing bytes in any other kind of file would break it.
        body = self._secrets.hide_in_bytes(response.body) if is_text else response.body
        said = body[:20_000].decode(errors="replace") if is_text else ""
        if problem := refusal(item.call, response, said):
            raise Unavailable(Flag.NO_FILE if response.status in _GONE else Flag.NOT_FETCHED, problem)
        if response.status == HTTPStatus.PARTIAL_CONTENT:
            raise Unavailable(Flag.NOT_FETCHED, "the server sent only a part (206).")
        content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
        content_type = content_type.partition(";")[0].strip().lower()
        is_page = content_type == "text/html" and said.lstrip().startswith("<")
        if is_page and type_named_by(item.link).startswith(_NEVER_HTML):
            raise Unavailable(Flag.NO_FILE, "the server sent a web page in place of the file.")
        return self._shelf.keep(item.link, body, content_type)
