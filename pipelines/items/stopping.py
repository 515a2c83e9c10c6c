"""Stops a crawl from outside its spider, so that what it has is stored."""

from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro


def ask_to_stop(crawler: Crawler) -> None:
    # A spider that is closing already must be left to store its last pages.
    if crawler.engine.running and (slot := crawler.engine._slot) and slot.closing is None:
        deferred_from_coro(crawler.stop_async())
