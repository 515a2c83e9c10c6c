"""The Scrapy item pipeline that cleans and stores pages."""

import asyncio
import os
import sys
from copy import copy
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import is_asyncio_available

from pipelines.errors import GleaneryError
from pipelines.items.feeds import check_feeds, finish_feeds
from pipelines.pages.page import Page
from pipelines.position.marks import Mark
from pipelines.runs.run import Run
from pipelines.runs.writer import Writer
from pipelines.source.folder import Folder
from pipelines.source.load import SourceFile
from pipelines.store.address import Address, database_address
from pipelines.store.seats import Seating

# Sent with `report`, a RunReport.
run_finished = object()

_PLANNED_ENDS = ("closespider_itemcount", "closespider_pagecount")


def database_of(settings: BaseSettings) -> Address:
    """The command line comes first, then the environment, then the source file and the project."""
    is_explicit = (settings.getpriority("GLEANERY_DB") or 0) >= 40
    address = None if is_explicit else os.environ.get("GLEANERY_DB")
    return database_address(str(address or settings.get("GLEANERY_DB") or ""), Folder.of_project().path)


class StoringPipeline:
    """Hands pages to the writer, and ends the run when the spider closes."""

    def __init__(
        self, crawler: Crawler, name: str, file: SourceFile | None, *, keep_keys: bool = False
    ) -> None:
        if not is_asyncio_available():
            raise GleaneryError(
                "Gleanery needs Scrapy's default, the asyncio reactor. Remove TWISTED_REACTOR."
            )
        self.crawler = crawler
        if crawler.settings.getdict("FEEDS"):
            check_feeds(crawler)
        ways = crawler.settings.getdict("GLEANERY_SEATING")
        seating = Seating(**ways) if ways else None
        self.run = Run(database_of(crawler.settings), name, file, keep_keys=keep_keys, seating=seating)
        self._room = asyncio.Event()
        self._shows_progress = sys.stderr.isatty() and not (seating and seating.is_coordinated)
        self._stopping: asyncio.Task[None] | None = None
        crawler.signals.connect(self._spider_closed, signals.spider_closed)
        crawler.signals.connect(self._failed, signals.spider_error)
        crawler.signals.connect(self._failed, signals.item_error)

    def open_spider(self) -> None:
        loop = asyncio.get_running_loop()

        def wake() -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(self._writer_changed)

        self.writer = Writer(self.run, wake)

    async def room(self) -> None:
        """Wait while the writer is behind, so that memory stays bounded."""
        while self.writer.is_full:
            self._room.clear()
            await self._room.wait()

    async def close_spider(self) -> None:
        await asyncio.to_thread(self.writer.close)
        if self._shows_progress:
            self._shows_progress = False
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        if self.crawler.settings.getdict("FEEDS") and (
            problem := await finish_feeds(self.crawler, self.run.rows_seen())
        ):
            self.run.remarks.problem(problem)

    def _writer_changed(self) -> None:
        self._room.set()
        if self.writer.has_failed and not self._stopping:
            self._stopping = asyncio.create_task(
                self.crawler.engine.close_spider_async(reason="storing_failed")
            )
        if self._shows_progress:
            counts = self.run.store.counts
            line = f"{self.run.store.name}: {counts.pages:,} pages, {counts.seen:,} rows"
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)

    def _failed(self, failure: Any) -> None:
        self.run.remarks.problem(f"the spider failed with {failure.type.__name__}: see the log.")

    def _spider_closed(self, reason: str) -> None:
        if reason == "shutdown":
            self.run.remarks.problem("stopped by a signal. The next run goes on from here.")
        elif reason in _PLANNED_ENDS:
            self.run.remarks.note(f"reached {reason.upper()}")
        elif reason not in ("finished", "storing_failed", "start_error"):
            self.run.remarks.problem(f'the spider was closed early: "{reason}".')
        report = self.run.finish(interrupted=reason == "shutdown")
        self.crawler.signals.send_catch_log(run_finished, report=report)


class PagePipeline(StoringPipeline):
    """For a spider that was made from a source file."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        file: SourceFile = crawler.spider.source_file  # type: ignore[union-attr]
        return cls(crawler, file.name, file, keep_keys=bool(crawler.settings.getdict("FEEDS")))

    def process_item(self, entry: Page | Mark) -> None:
        self.writer.put(copy(entry) if isinstance(entry, Page) else entry)
        if isinstance(entry, Page):
            # Scrapy leaves a dropped item in a reference cycle, where its rows would wait for the collector.
            entry.rows = entry.body = None
        # Feeds and other pipelines expect rows, which exist only once pages are merged.
        raise DropItem("handed to the writer", log_level="DEBUG")
