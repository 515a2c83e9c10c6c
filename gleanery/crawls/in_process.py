"""One crawl in this process, and how it came out."""

import asyncio
import gc
from collections.abc import Mapping
from typing import Any

# First, since on import it searches all modules loaded so far: a quarter of a second after polars and SQL.
import scrapy.core.downloader.contextfactory  # noqa: F401
from scrapy import signals
from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.utils.asyncio import create_looping_call

from gleanery.crawls.interpreter import tune_for
from gleanery.crawls.stop_signals import StopSignals
from pipelines.errors import GleaneryError, StoreError
from pipelines.items.stopping import ask_to_stop
from pipelines.items.storing import run_finished

_LOOK_SECONDS = 0.05


def crawl_once(process: CrawlerProcessBase, name: str, params: Mapping[str, str], stop: StopSignals) -> Any:
    """Return the run's report, the preview, or the GleaneryError that kept the crawl from starting."""
    reports: list[Any] = []
    failures: list[BaseException | None] = []

    def finished(report: Any) -> None:
        reports.append(report)

    gc.disable()
    try:
        crawler = process.create_crawler(name)
        tune_for(crawler)
        crawler.signals.connect(finished, run_finished)
        _stop_when_asked(crawler, stop)
        crawl: Any = process.crawl(crawler, **params)
        if isinstance(crawl, asyncio.Task):
            crawl.add_done_callback(
                lambda task: failures.append(None if task.cancelled() else task.exception())
            )
        else:
            crawl.addErrback(lambda failure: failures.append(failure.value))
        # On import, polars has taken Ctrl-C for itself, to break off the query under way.
        stop.install()
        process.start(install_signal_handlers=False)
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


def _stop_when_asked(crawler: Crawler, stop: StopSignals) -> None:
    def look() -> None:
        if stop.is_asked:
            ask_to_stop(crawler)

    def begin() -> None:
        stop.has_crawl_begun = True
        create_looping_call(look).start(_LOOK_SECONDS, now=False)

    crawler.signals.connect(begin, signals.engine_started, weak=False)
