"""One crawl in this process, and how it came out."""

import asyncio
import gc
import sys
from collections.abc import Mapping
from typing import Any

# First, since on import it searches all modules loaded so far: a quarter of a second after polars and SQL.
import scrapy.core.downloader.contextfactory  # noqa: F401
from scrapy import signals
from scrapy.crawler import CrawlerProcessBase

from pipelines.errors import GleaneryError, StoreError
from pipelines.item_pipeline import run_finished


def crawl_once(process: CrawlerProcessBase, name: str, params: Mapping[str, str]) -> Any:
    """Return the run's report, the preview, or the GleaneryError that kept the crawl from starting."""
    reports: list[Any] = []
    failures: list[BaseException | None] = []

    def finished(report: Any) -> None:
        reports.append(report)

    gc.disable()
    try:
        crawler = process.create_crawler(name)
        crawler.signals.connect(_tune_interpreter, signals.spider_opened)
        crawler.signals.connect(finished, run_finished)
        crawl: Any = process.crawl(crawler, **params)
        if isinstance(crawl, asyncio.Task):
            crawl.add_done_callback(
                lambda task: failures.append(None if task.cancelled() else task.exception())
            )
        else:
            crawl.addErrback(lambda failure: failures.append(failure.value))
        process.start()
        if failure := next(filter(None, failures), None):
            # A source file has no code of the user's that a traceback could point to.
            if isinstance(failure, ImportError | NameError | ValueError) and hasattr(
                crawler.spider, "source_file"
            ):
                raise GleaneryError(f"{name}: the crawl could not start. Check its settings: {failure}")
            raise failure
    except GleaneryError as error:
        return error
    if not reports:
        return StoreError(f"{name}: the crawl was stopped before it ended. What was committed is stored.")
    return reports[0]


def _tune_interpreter() -> None:
    # Searching the imported modules and each page's cells for cycles took a third of a harvest's time.
    gc.freeze()
    gc.set_threshold(100_000, 2, 2)
    gc.enable()
    # The writer lets go of the interpreter in each call to polars or SQLite, and waits this long for it.
    sys.setswitchinterval(0.0005)
