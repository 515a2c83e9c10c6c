"""Scrapy's downloader, made to keep a host's pauses, to time silence, and to let go when the run stops.

A middleware cannot do this: it does not see the time that a request spends in its host's queue.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader, Slot
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from crawler.closing import is_closing
from crawler.downloads.retry.asked_wait import asked_wait
from crawler.downloads.retry.host import HOST, TRIES, Host, PassingFault, Tries
from crawler.downloads.retry.middleware import Retry
from pipelines.errors import GivenUp

_LOOK_SECONDS = 0.1
# If our own process was held up for longer, the answer may be waiting unread.
_LONGEST_LOOK = 1.0
# A trickle below this is silence.
_LEAST_BYTES_A_SECOND = 10
# Ends a stream that flows for ever.
_WHOLE_DOWNLOAD_IN_TIMEOUTS = 100
_STOPPED = "the run was stopped first."


class _Postponed(Exception):
    """A pause began while the request stood in the queue."""


@dataclass
class _Flow:
    allowed_silence: float
    silence: float = 0
    received: int = 0
    looked_at: float = field(default_factory=monotonic)

    def look(self) -> None:
        now = monotonic()
        self.silence += min(now - self.looked_at, _LONGEST_LOOK)
        self.looked_at = now
        if self.received >= _LEAST_BYTES_A_SECOND * max(self.silence, 1):
            self.silence = self.received = 0


class WatchedDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._flows: dict[Request, _Flow] = {}
        crawler.signals.connect(self._headers_received, signals.headers_received)
        crawler.signals.connect(self._bytes_received, signals.bytes_received)

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        fetching = super().fetch(request)
        fetching.addErrback(lambda failure: self._retry_spoilt_answer(failure, request))
        return fetching

    def _retry_spoilt_answer(self, failure: Failure, request: Request) -> Any:
        """Scrapy shows no middleware what another has raised over an answer."""
        error, retry = failure.value, self.crawler.get_downloader_middleware(Retry)
        if retry and isinstance(error, PassingFault) and not error.is_counted:
            return retry.process_exception(request, error) or failure
        return failure

    async def _enqueue_request(self, request: Request) -> Response:
        if HOST not in request.meta:
            return await super()._enqueue_request(request)
        host, tries = request.meta[HOST], request.meta[TRIES]

        def look() -> None:
            if request not in self._flows:
                self._check_wanted(host, tries)

        try:
            async with _watched(look):
                while True:
                    while (wait := max(host.paused_until, tries.not_before) - monotonic()) > 0:
                        await asyncio.sleep(wait)
                    with suppress(_Postponed):
                        return await super()._enqueue_request(request)
        except asyncio.CancelledError:
            # Scrapy goes on with it in a task of its own.
            tries.is_abandoned = True
            raise

    def _wait_for_download(
        self, slot: Slot, request: Request, queue_dfd: Deferred[Response]
    ) -> Coroutine[Any, Any, None]:
        """Take the place at once. Scrapy's task takes it too late to keep the whole queue from starting."""
        slot.transferring.add(request)
        return super()._wait_for_download(slot, request, queue_dfd)

    async def _download(self, slot: Slot, request: Request) -> Response:
        if HOST not in request.meta:
            return await super()._download(slot, request)
        host, tries = request.meta[HOST], request.meta[TRIES]
        try:
            self._check_wanted(host, tries)
            if host.paused_until > monotonic():
                raise _Postponed
        except Exception:
            slot.transferring.discard(request)
            self._process_queue(slot)
            raise
        tries.sent = monotonic()
        request.meta["download_timeout"] = min(_WHOLE_DOWNLOAD_IN_TIMEOUTS * host.limits.timeout, 1e9)
        flow = self._flows[request] = _Flow(host.allowed_silence(tries))
        try:
            async with _watched(lambda: self._check_flow(flow, host, tries)):
                response = await super()._download(slot, request)
        finally:
            del self._flows[request]
        # The next request would leave before the middleware has seen this answer.
        host.pause(min(asked_wait(response), _LOOK_SECONDS))
        return response

    def _check_wanted(self, host: Host, tries: Tries) -> None:
        is_waiting = max(host.paused_until, tries.not_before) > monotonic()
        if self._is_stopped(tries) or (is_waiting and is_closing(self.crawler)):
            raise GivenUp(_STOPPED)
        host.check()

    def _is_stopped(self, tries: Tries) -> bool:
        return tries.is_abandoned or not self.crawler.engine.running

    def _check_flow(self, flow: _Flow, host: Host, tries: Tries) -> None:
        if self._is_stopped(tries):
            raise GivenUp(_STOPPED)
        # A browser times each step itself.
        if tries.by_caller:
            return
        flow.look()
        if flow.silence >= flow.allowed_silence:
            raise DownloadTimeoutError
        if flow.silence >= host.limits.probe / 2:
            host.give_up_if_overdue(monotonic() - flow.silence)
            host.check()

    def _headers_received(self, request: Request) -> None:
        if flow := self._flows.get(request):
            flow.silence = 0

    def _bytes_received(self, request: Request, data: bytes) -> None:
        if flow := self._flows.get(request):
            flow.received += len(data)


@asynccontextmanager
async def _watched(check: Callable[[], None]) -> AsyncIterator[None]:
    """Call `check` again and again. What it raises ends the block, and is raised from there."""
    loop, raised = asyncio.get_running_loop(), []
    timer: asyncio.TimerHandle

    def look() -> None:
        nonlocal timer
        try:
            check()
        except Exception as error:
            raised.append(error)
            deadline.reschedule(0)
        else:
            timer = loop.call_later(_LOOK_SECONDS, look)

    timer = loop.call_later(_LOOK_SECONDS, look)
    try:
        async with asyncio.timeout(None) as deadline:
            yield
    except TimeoutError:
        if not raised:
            raise
        raise raised[0] from None
    finally:
        timer.cancel()
