"""`scrapy crawl NAME -o FILE`: the cleaned rows, through Scrapy's own feed exports."""

import re
from collections.abc import Iterable
from typing import Any

import polars as pl
from scrapy.crawler import Crawler
from scrapy.exporters import CsvItemExporter
from scrapy.extensions.feedexport import FeedExporter

from cleaning.columns import TIME
from cleaning.times import time_text
from pipelines.errors import StoreError

_FORMULA = re.compile(r"(?![+-]?[\d.,]*$)\s*[=+\-@]|[\t\r]")


class SafeCsvExporter(CsvItemExporter):
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def export_rows(crawler: Crawler, frames: Iterable[pl.DataFrame]) -> str | None:
    """Return what went wrong, if anything did."""
    exporter = crawler.get_extension(FeedExporter)
    if exporter is None or crawler.spider is None:
        return "the output file was not written: see the log."
    try:
        for frame in frames:
            texts = frame.with_columns(time_text(pl.col(TIME)).str.replace(" ", "T") + "Z")
            for row in texts.iter_rows(named=True):
                exporter.item_scraped(row, crawler.spider)
    except (OSError, UnicodeError, StoreError) as error:
        return f"the output file could not be written: {error}"
    return None
