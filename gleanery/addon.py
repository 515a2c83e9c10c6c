"""Attaches Gleanery to a Scrapy project: `ADDONS = {"gleanery.Addon": 100}`."""

import sys
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from gleanery.shared_names import clash, share

# Each comes last, so that it gets what the project's own components let through.
_COMPONENTS = {
    "ITEM_PIPELINES": {"pipelines.items.plain_items.ItemPipeline": 10_000},
    "DOWNLOADER_MIDDLEWARES": {"pipelines.items.plain_items.FailedDownloads": 0},
}


class Addon:
    """Stores the items of the project's spiders, and makes a spider of each `sources/NAME.yml`."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        share("pipelines", "cleaning")
        if path := clash("pipelines") or clash("cleaning"):
            print(f"{path} hides a module of Gleanery's that has the same name. Rename it.", file=sys.stderr)
            raise SystemExit(2)
        settings.set("SPIDER_LOADER_CLASS", "gleanery.loader.Loader", "addon")

    def update_settings(self, settings: BaseSettings) -> None:
        from pipelines.source.load import SourceFile

        # Scrapy opens two consoles that run Python. A project that wants one can still say so.
        settings.setdict({"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}, "addon")
        if not isinstance(getattr(self._crawler.spider, "source_file", None), SourceFile):
            for name, ours in _COMPONENTS.items():
                settings.set(name, {**ours, **settings.getdict(name)}, settings.getpriority(name) or 0)
