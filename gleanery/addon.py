"""Attaches Gleanery to a Scrapy project: `ADDONS = {"gleanery.Addon": 100}`."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings


class Addon:
    """Stores the items of the project's spiders, and makes a spider of each `sources/NAME.yml`."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.set("SPIDER_LOADER_CLASS", "gleanery.loader.Loader", "addon")

    def update_settings(self, settings: BaseSettings) -> None:
        from pipelines.source.load import SourceFile

        if not isinstance(getattr(self._crawler.spider, "source_file", None), SourceFile):
            # Last, so that it stores what the project's own pipelines let through.
            pipelines = {"pipelines.plain_items.ItemPipeline": 10_000, **settings.getdict("ITEM_PIPELINES")}
            settings.set("ITEM_PIPELINES", pipelines, settings.getpriority("ITEM_PIPELINES") or 0)
