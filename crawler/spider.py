"""The Scrapy spider that a source file stands for."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from copy import copy
from typing import TYPE_CHECKING, Any, ClassVar

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from cleaning.columns import Flag
from crawler.closing import is_closing, keep_closing
from crawler.cluster import MEMBERSHIP
from crawler.defaults import DEFAULTS, MIDDLEWARES, NO_HANDLERS, SOURCE_DEFAULTS
from crawler.downloads.certificates import authorities_of
from crawler.downloads.cookies import use_bundled_suffix_list
from crawler.downloads.download import quieten_downloader
from crawler.downloads.proxy import proxy_of
from crawler.log_secrets import hide_in_logs
from crawler.passes.itinerary import Itinerary
from crawler.passes.orders import Orders, orders_for
from crawler.passes.origin import Entries, Origin
from crawler.walks.local_files import LocalFiles
from crawler.walks.memory import Memory
from crawler.walks.web import Web
from pipelines.items.storing import PagePipeline
from pipelines.pages.page import Page
from pipelines.position.marks import Mark, Pause
from pipelines.position.model import Standing
from pipelines.runs.run import Run
from pipelines.source.load import SourceFile
from pipelines.source.model import Source
from pipelines.source.secrets import Secrets
from pipelines.source.settings import OWN_DEFAULTS, scrapy_settings
from pipelines.source.templates import secrets_in

if TYPE_CHECKING:
    from crawler.linked_files.columns import FileColumns
    from crawler.search.harvest import Harvest

_PAUSE_SECONDS = 0.01
_PREVIEWED_WINDOWS = 20
_SPIDER_PRIORITY = SETTINGS_PRIORITIES["spider"]
# Importing them only to find that they are switched off takes a fifth of a second.
_CONSOLES = {
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
}


class SourceSpider(Spider):
    source_file: ClassVar[SourceFile]
    secrets: Secrets
    _orders: Orders
    _memory: Memory
    _origins: list[Origin]
    _files: list["FileColumns"]
    _search: "Harvest | None" = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        source = cls.source_file.source
        settings.setdict(OWN_DEFAULTS | DEFAULTS | SOURCE_DEFAULTS, "addon")
        settings.setdict(scrapy_settings(source.settings), "spider")
        if MEMBERSHIP in settings:
            settings.set("DOWNLOADER", "crawler.cluster.turns.SharedDownloader", "cmdline")
        handler = (
            "crawler.browser.rendering.BrowserHandler"
            if source.uses_browser
            else "crawler.downloads.handler.Handler"
        )
        is_preview = settings.getbool("GLEANERY_PREVIEW")
        components: dict[str, dict[Any, Any]] = {
            "DOWNLOAD_HANDLERS": NO_HANDLERS | {"http": handler, "https": handler},
            "DOWNLOADER_MIDDLEWARES": MIDDLEWARES,
            "ITEM_PIPELINES": {"pipelines.items.preview.PreviewPipeline" if is_preview else PagePipeline: 0},
            "FEED_EXPORTERS": {"csv": "pipelines.items.feeds.SafeCsvExporter"},
        }
        for name, ours in components.items():
            settings.set(
                name,
                {**settings.getdict(name), **ours},
                # Scrapy applies the command line once more, which would win a tie.
                max(settings.getpriority(name) or 0, _SPIDER_PRIORITY) + 1,
            )

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **params: str) -> "SourceSpider":
        spider = super().from_crawler(crawler)
        file, settings = cls.source_file, crawler.settings
        for switch, console in _CONSOLES.items():
            if not settings.getbool(switch):
                settings["EXTENSIONS_BASE"].pop(console, None)
        spider._orders = orders_for(file, params, settings)
        source = file.with_params(spider._orders.params)
        spider.secrets = file.secrets()
        hide_in_logs(spider.secrets)
        quieten_downloader()
        use_bundled_suffix_list()
        _check_settings(file, settings, spider.secrets)
        spider._open_origins(source)
        return spider

    def _open_origins(self, source: Source) -> None:
        crawler, file, secrets, memory = self.crawler, self.source_file, self.secrets, Memory()
        self._memory, self._origins, self._files = memory, [], []
        one_by_one = bool(source.max_pages) or crawler.settings.getbool("GLEANERY_PREVIEW")
        max_bytes, met = crawler.settings.getint("DOWNLOAD_MAXSIZE"), dict[str, Flag | None]()
        for number, part in enumerate(source.each_part, 1):
            files = None
            if any(column.type == "file" for column in part.columns.values()):
                from crawler.linked_files import columns

                self._files.append(files := columns.FileColumns(crawler, file, part, secrets, met))
            if part.search:
                from crawler.search import harvest

                self._search = harvest.Harvest(crawler, file, part, secrets, files)
                crawler.signals.connect(self._search.close, signals.spider_closed)
            elif part.files:
                self._origins.append(LocalFiles(part, number, file.folder, secrets, memory, files, max_bytes))
            else:
                web = Web(crawler, part, number, secrets, memory, files, one_by_one=one_by_one)
                crawler.signals.connect(web.close, signals.spider_closed)
                self._origins.append(web)

    async def start(self) -> AsyncIterator[Page | Mark]:
        pipeline = self.crawler.get_item_pipeline(PagePipeline)
        keep_closing(self.crawler)
        if pipeline is None:
            yield await (self._search.page_to_preview() if self._search else self._page_to_preview())
            return
        async with aclosing(self._entries(pipeline.run)) as entries:
            async for entry in entries:
                # What a stop has broken off is no failure of the server's.
                if is_closing(self.crawler):
                    return
                # The pipeline empties a page, and paging still needs ours.
                yield copy(entry) if isinstance(entry, Page) else entry
                await pipeline.room()
                while not (pipeline.writer.has_failed or is_closing(self.crawler)):
                    if not isinstance(entry, Pause) or entry.reached.is_set():
                        break
                    await asyncio.sleep(_PAUSE_SECONDS)
                else:
                    return

    async def _entries(self, run: Run) -> Entries:
        store = run.store
        self._memory.store = None if self._orders.wants_all else store
        owed = store.files_owed() if self._files else []
        origins = self._origins
        if MEMBERSHIP in self.settings and not self._orders.wants_all:
            from crawler.cluster.origins import spread

            origins = await spread(self.crawler, self.source_file.source, origins)
        itinerary = Itinerary(origins, self._orders, store.positions, store.standing, store.run)
        retried = (files.retried(owed) for files in self._files)
        ordinary = self._search.entries(run, self._orders) if self._search else itinerary.entries()
        for stream in (ordinary, *retried, self._top_ups(run)):
            async with aclosing(stream) as entries:
                async for entry in entries:
                    yield entry
        run.remarks.note(*(self._files[0].notes() if self._files else ()))

    async def _top_ups(self, run: Run) -> Entries:
        if not (run.census and run.census.balance.param) or self._orders.backfill:
            return
        from crawler.top_ups.schedule import Schedule

        # Only its rows can tell whether a page holds the class that was asked for.
        self._memory.store = None
        webs = [origin for origin in self._origins if isinstance(origin, Web)]
        async with aclosing(Schedule(run, run.census, self._orders, webs).entries()) as entries:
            async for entry in entries:
                yield entry

    async def _page_to_preview(self) -> Page:
        """Return the first page that is more than a list of links or a time without readings."""
        page, empty = Page(self.name, problem="there is nothing to fetch before `since.first`."), 0
        async with aclosing(Itinerary(self._origins, self._orders, {}, Standing(), 0).entries()) as entries:
            async for entry in entries:
                if isinstance(entry, Page) and entry.window:
                    page, empty = entry, empty + entry.window.errand.is_stepped
                    is_early = not (page.rows or entry.window.is_last) and empty < _PREVIEWED_WINDOWS
                    if page.problem or not (is_early or page.kind == "list"):
                        break
        return page


def _check_settings(file: SourceFile, settings: BaseSettings, secrets: Secrets) -> None:
    for key, value in file.source.settings.items():
        if secrets_in(value) and key not in ("proxy", "GLEANERY_PROXY"):
            raise file.mistake(("settings", key), "of the settings, only `proxy` can hold a secret.")
    try:
        proxy_of(settings, secrets)
    except ValueError as error:
        raise file.mistake(("settings", "proxy"), str(error)) from None
    try:
        authorities_of(settings, file.folder)
    except ValueError as error:
        raise file.mistake(("settings", "ca_file"), str(error)) from None


def spider_for(file: SourceFile) -> type[SourceSpider]:
    return type("SourceSpider", (SourceSpider,), {"name": file.name, "source_file": file})
