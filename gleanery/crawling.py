"""One crawl in this process, and how it came out."""

import asyncio
from collections.abc import Mapping
from typing import Any

from scrapy.crawler import Crawler, CrawlerProcessBase

from pipelines.errors import GleaneryError, StoreError
from pipelines.item_pipeline import run_finished


def crawl_once(process: CrawlerProcessBase, name: str, params: Mapping[str, str]) -> Any:
    """Return the run's report, the preview, or the GleaneryError that kept the crawl from starting."""
    outcomes: list[Any] = []

    def finished(report: Any) -> None:
        outcomes.append(report)

    try:
        crawler = _QuietCrawler(process.spider_loader.load(name), process.settings)
    except GleaneryError as error:
        return error
    crawler.signals.connect(finished, run_finished)
    process.crawl(crawler, **params)
    process.start()
    return crawler.error or next(iter(outcomes), StoreError(f"{name}: the crawl broke off. See the log."))


class _QuietCrawler(Crawler):
    """Keeps a user's mistake from Scrapy, which would log it with a traceback."""

    error: GleaneryError | None = None

    async def crawl_async(self, *args: Any, **kwargs: Any) -> None:
        # The reactor cannot be stopped before it has started.
        await asyncio.sleep(0)
        try:
            await super().crawl_async(*args, **kwargs)
        except GleaneryError as error:
            self.error = error

    def crawl(self, *args: Any, **kwargs: Any) -> Any:
        def keep(failure: Any) -> None:
            failure.trap(GleaneryError)
            self.error = failure.value

        return super().crawl(*args, **kwargs).addErrback(keep)
