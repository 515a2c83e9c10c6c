"""`scrapy crawl NAME -o FILE`: the cleaned rows, through Scrapy's own feed exports."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import polars as pl
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exporters import CsvItemExporter
from scrapy.extensions.feedexport import FeedExporter, FileFeedStorage

from cleaning.columns import TIME
from pipelines.errors import GleaneryError, StoreError
from pipelines.formats.spreadsheets import is_formula
from pipelines.formats.writers.text import iso_text


class SafeCsvExporter(CsvItemExporter):
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and is_formula(value) else value


def check_feeds(crawler: Crawler) -> None:
    """Raise before the harvest for an output that cannot be written after it."""
    exporter = crawler.get_extension(FeedExporter)
    if exporter is None:
        raise GleaneryError("The output cannot be written: Scrapy knows no such format or storage.")
    for uri, options in exporter.feeds.items():
        known = {*dir(crawler.spider), "time", "batch_time", "batch_id"}
        if not options["uri_params"] and (unknown := set(re.findall(r"%\((\w+)\)", uri)) - known):
            raise GleaneryError(f'The output {uri} cannot be written: the spider has no "{min(unknown)}".')
        if "%" not in uri and (not urlsplit(uri).scheme or uri.startswith("file:")):
            path = Path(FileFeedStorage(uri).path)
            nearest = next(place for place in (path, *path.absolute().parents) if os.path.lexists(place))
            if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
                kind = "a folder" if nearest.is_dir() else "a file"
                cause = f"is {kind}" if os.access(nearest, os.W_OK) else "is not writable"
                raise GleaneryError(f"The output {uri} cannot be written: {nearest} {cause}.")


async def finish_feeds(crawler: Crawler, frames: Iterable[pl.DataFrame]) -> str | None:
    """Write the rows and close the outputs, before the run is reported. Return what went wrong."""
    exporter, spider = crawler.get_extension(FeedExporter), crawler.spider
    assert exporter and spider
    crawler.signals.disconnect(exporter.close_spider, signals.spider_closed)
    try:
        for frame in frames:
            texts = frame.with_columns(iso_text(pl.col(TIME)))
            for row in texts.iter_rows(named=True):
                exporter.item_scraped(row, spider)
        # Left to Scrapy, a failure here would only be logged.
        for slot in exporter.slots:
            if slot.itemcount:
                slot.finish_exporting()
                assert slot.file
                slot.file.flush()
            elif slot.store_empty and slot.batch_id == 1:
                slot.start_exporting()
    except (OSError, ValueError, TypeError, StoreError) as error:
        return f"the output could not be written: {error}."
    await exporter.close_spider(spider)
    has_failed = any(name.startswith("feedexport/failed_count") for name in crawler.stats.get_stats())
    if has_failed or len(exporter.slots) < len(exporter.feeds):
        return "the output was not written: see the log."
    return None
