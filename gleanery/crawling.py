"""One crawl in this process, and how it came out."""

import asyncio
from collections.abc import Mapping
from typing import Any

from scrapy.crawler import CrawlerProcessBase

from pipelines.errors import GleaneryError, StoreError
from pipelines.item_pipeline import run_finished


def crawl_once(process: CrawlerProcessBase, name: str, params: Mapping[str, str]) -> Any:
    """Return the run's report, the preview, or the GleaneryError that kept the crawl from starting."""
    reports: list[Any] = []
    failures: list[BaseException | None] = []

    def finished(report: Any) -> None:
        reports.append(report)

    try:
        crawler = process.create_crawler(name)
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
            raise failure
    except GleaneryError as error:
        return error
    if not reports:
        return StoreError(f"{name}: the crawl was stopped before it ended. What was committed is stored.")
    return reports[0]
