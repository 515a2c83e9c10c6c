"""Bounds the memory of answers that do not say how long they are, however many arrive at once."""

import asyncio
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Response

# RFC 9309 asks that the first 500 KiB be read.
ROBOTS_BYTES = 512 * 2**10
# Past this sum, one large answer goes on. The others are asked for again, one after another.
SHARED_BYTES = 128 * 2**20

_SMALL_BYTES = 2**20
_WAITS = "gleanery_waits_for_turn"


class _NoRoom(StopDownload):
    pass


def is_for_robots(request: Request) -> bool:
    return bool(request.meta.get("dont_obey_robotstxt"))


class Rationing:
    """A downloader middleware, the nearest to the network."""

    def __init__(self, crawler: Crawler) -> None:
        self._received: dict[Request, int] = {}
        self._large: Request | None = None
        self._turn_is_free = asyncio.Event()
        crawler.signals.connect(self._headers_received, signals.headers_received)
        crawler.signals.connect(self._bytes_received, signals.bytes_received)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if request.meta.pop(_WAITS, False):
            while self._large:
                self._turn_is_free.clear()
                await self._turn_is_free.wait()
            self._large = request

    def process_response(self, request: Request, response: Response) -> Response:
        self._ended(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        self._ended(request)
        if isinstance(exception, _NoRoom):
            del exception.response
            return request.replace(meta={**request.meta, _WAITS: True})
        return None

    def _ended(self, request: Request) -> None:
        self._received.pop(request, None)
        if request is self._large:
            self._large = None
            self._turn_is_free.set()

    def _headers_received(self, request: Request, body_length: object) -> None:
        if is_for_robots(request) or not isinstance(body_length, int):
            self._received[request] = 0

    def _bytes_received(self, request: Request, data: bytes) -> None:
        if request not in self._received or request is self._large:
            return
        size = self._received[request] = self._received[request] + len(data)
        if is_for_robots(request) and size >= ROBOTS_BYTES:
            raise StopDownload(fail=False)
        if size > _SMALL_BYTES and sum(self._received.values()) > SHARED_BYTES:
            if self._large:
                raise _NoRoom
            self._large = request
