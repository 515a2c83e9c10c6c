"""Politeness for all workers together: a host's limit of requests at once, its delay, and its pauses."""

import asyncio
from collections.abc import Coroutine
from http import HTTPStatus
from time import monotonic
from typing import Any

from distributed import Semaphore
from scrapy import Request, signals
from scrapy.core.downloader import Slot
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.cluster.link import link_of
from crawler.downloads.hosts import origin_of
from crawler.downloads.retry.asked_wait import asked_wait
from crawler.downloads.retry.downloader import WatchedDownloader
from crawler.downloads.retry.host import HOST, Host

_LOOK_SECONDS = 0.1
_ANY_NUMBER = 2**31
# At the end, a delay that is still running is kept for at most this long.
_LAST_SECONDS = 2


class SharedDownloader(WatchedDownloader):
    """Each is a lease on one of Dask's semaphores, so no two machines' clocks need to agree."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._semaphores: dict[str, Semaphore] = {}
        self._holds: set[asyncio.Task[None]] = set()
        crawler.signals.connect(self._let_go, signals.spider_closed)

    async def _download(self, slot: Slot, request: Request) -> Response:
        host = self.get_slot_key(request)
        try:
            places = await self._semaphore(f"{slot.concurrency} at once to {host}", slot.concurrency)
            turn = await self._semaphore(f"turn at {host}", 1) if slot.delay else None
            pauses = await self._semaphore(f"pauses of {origin_of(request.url)}", _ANY_NUMBER)
            await places.acquire()
            if turn:
                await turn.acquire()
            while await pauses.get_value():
                await asyncio.sleep(_LOOK_SECONDS)
        except BaseException:
            slot.transferring.discard(request)
            raise
        if turn:
            self._hold(turn, asyncio.sleep(slot.download_delay()))
        try:
            response = await super()._download(slot, request)
            if HOST in request.meta and (
                asked_wait(response) or response.status == HTTPStatus.TOO_MANY_REQUESTS
            ):
                await pauses.acquire()
                self._hold(pauses, _pause_of(request.meta[HOST]))
            return response
        finally:
            self._hold(places, asyncio.sleep(0))

    async def _semaphore(self, name: str, leases: int) -> Semaphore:
        client = await link_of(self.crawler).client()
        if name not in self._semaphores:
            self._semaphores[name] = Semaphore(leases, f"gleanery: {name}", client.scheduler, client.loop)
        return await self._semaphores[name]

    def _hold(self, semaphore: Semaphore, wait: Coroutine[Any, Any, None]) -> None:
        async def hold() -> None:
            try:
                await wait
            finally:
                await semaphore.release()

        self._holds.add(task := asyncio.create_task(hold()))
        task.add_done_callback(self._holds.discard)

    async def _let_go(self) -> None:
        if self._holds:
            _, running = await asyncio.wait(self._holds, timeout=_LAST_SECONDS)
            for task in running:
                task.cancel()
            if running:
                # A lease that cannot be given back runs out.
                await asyncio.wait(running, timeout=_LAST_SECONDS)


async def _pause_of(host: Host) -> None:
    """The retry middleware is about to decide how long it lasts."""
    await asyncio.sleep(_LOOK_SECONDS)
    while (left := host.paused_until - monotonic()) > 0:
        await asyncio.sleep(left)
