"""`gleanery preview`: one cleaned page, with nothing stored."""

from dataclasses import dataclass
from typing import Self

import polars as pl
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from cleaning.columns import TIME
from pipelines.batches.cleaner import Cleaner
from pipelines.batches.notes import notes_on_codes
from pipelines.items.storing import database_of, run_finished
from pipelines.pages.page import Page
from pipelines.source.load import SourceFile
from pipelines.source.model import Source


@dataclass(frozen=True, kw_only=True, eq=False)
class Preview:
    url: str
    # The declared columns, those that rules add and `_flags`, before dedup. Times are in UTC.
    rows: pl.DataFrame
    # `place`, `column`, `before`, `after` and `rule`.
    changes: pl.DataFrame
    # `place`, `raw` and `detail`.
    rejected: pl.DataFrame
    problem: str | None
    notes: tuple[str, ...]


def preview_of(page: Page, source: Source) -> Preview:
    part, rulebook = source.each_part[page.part - 1], source.rulebook
    batch = Cleaner(part, rulebook).clean([page])
    assert batch
    rejected = batch.rejected.select(pl.col("_place").alias("place"), "raw", "detail")
    problem = batch.drift.get(0) or page.problem
    notes = (*page.notes, *(doubt.removesuffix(".") for doubt in batch.doubts))
    notes += (*batch.notes, *notes_on_codes(batch.unknown_codes))
    notes += rulebook.notes if rulebook else ()
    rows, changes = pl.DataFrame(), pl.DataFrame()
    if batch.rows is not None:
        places = batch.rows.select("_index", place="_place")
        changes = places.join(batch.changes, on="_index", maintain_order="left_right").drop("_index")
        names = [name for name in {**part.columns, **source.columns} if name in batch.rows]
        rows = batch.rows.select(*names, "_flags").with_columns(pl.col(TIME).dt.replace_time_zone("UTC"))
    return Preview(url=page.url, rows=rows, changes=changes, rejected=rejected, problem=problem, notes=notes)


class PreviewPipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        file: SourceFile = crawler.spider.source_file  # type: ignore[union-attr]
        self._source = (file.with_rules(database_of(crawler.settings)) if file.source.rules else file).source

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, page: Page) -> None:
        preview = preview_of(page, self._source)
        self._crawler.signals.send_catch_log(run_finished, report=preview)
        raise DropItem("previewed", log_level="DEBUG")
