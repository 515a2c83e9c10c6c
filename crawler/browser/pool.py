"""The asyncio side: lends out browsers, and keeps their blocking calls off the event loop."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from crawler.browser.model import BrowserOptions, Snapshot, Visit
from pipelines.errors import PageError

if TYPE_CHECKING:
    from crawler.browser.worker import Worker


class Tab:
    def __init__(self, worker: "Worker", visit: Visit, abandoned: threading.Event) -> None:
        self.finished = False
        self._thread = worker.thread
        self._abandoned = abandoned
        self._stops = worker.stops(visit, abandoned)

    async def next_page(self) -> Snapshot | None:
        """Load the URL, or go on to its next state. Return None when there is no more."""
        if self.finished:
            return None
        # After an error or a cancellation, None would pass for a complete visit.
        if self._abandoned.is_set():
            raise PageError("The tab was closed.")
        try:
            stop = await asyncio.wrap_future(self._thread.submit(lambda: next(self._stops, None)))
        except BaseException:
            self._abandoned.set()
            raise
        self.finished = stop is None or stop.last
        return stop.snapshot if stop else None


class BrowserPool:
    def __init__(self, options: BrowserOptions) -> None:
        self._options = options
        self._places = asyncio.Semaphore(options.size)
        self._idle: list[Worker] = []
        self._busy: dict[Worker, threading.Event] = {}
        self._closed = False

    @asynccontextmanager
    async def tab(self, visit: Visit) -> AsyncIterator[Tab]:
        """Wait in line for a browser."""
        from crawler.browser.worker import Worker  # imports Selenium

        async with self._places:
            if self._closed:
                raise PageError("The browser was closed.")
            worker = self._idle.pop() if self._idle else Worker(self._options)
            abandoned = self._busy[worker] = threading.Event()
            try:
                yield Tab(worker, visit, abandoned)
            finally:
                abandoned.set()
                if not self._closed:
                    # No need to wait: the next visit queues behind this on the worker's thread.
                    worker.thread.submit(worker.end_visit)
                    del self._busy[worker]
                    self._idle.append(worker)

    async def close(self) -> None:
        """End every browser. Tabs in use or in line get a PageError."""
        self._closed = True
        self._places.release()  # each one in line wakes the next as it leaves
        for abandoned in self._busy.values():
            abandoned.set()
        workers = [*self._idle, *self._busy]
        for worker in workers:
            worker.kill()
        await asyncio.gather(*(asyncio.to_thread(worker.join) for worker in workers))
