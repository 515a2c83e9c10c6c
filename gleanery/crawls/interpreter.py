"""Python's garbage collector and threads, set for a crawl."""

import gc
import sys

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response

_MOST_UNCOLLECTED_BYTES = 16 * 2**20


def tune_for(crawler: Crawler) -> None:
    uncollected = 0

    def collect_answers(response: Response) -> None:
        """Each is left in a reference cycle. Python counts objects, so it would let large ones pile up."""
        nonlocal uncollected
        uncollected += len(response.body)
        if uncollected > _MOST_UNCOLLECTED_BYTES:
            uncollected = 0
            gc.collect()

    crawler.signals.connect(_tune, signals.spider_opened)
    crawler.signals.connect(collect_answers, signals.response_received, weak=False)


def _tune() -> None:
    # Searching the imported modules and each page's cells for cycles took a third of a harvest's time.
    gc.freeze()
    gc.set_threshold(100_000, 2, 2)
    gc.enable()
    # The writer lets go of the interpreter in each call to polars or SQLite, and waits this long for it.
    sys.setswitchinterval(0.0005)
