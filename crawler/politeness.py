"""How long to wait between two requests to a host."""

import logging
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.utils.httpobj import urlparse_cached

from crawler.origins import is_loopback

logger = logging.getLogger(__name__)

_LONG_DELAY_SECONDS = 30


class Pace:
    """AutoThrottle sets the pace, except on loopback and where robots.txt has a Crawl-delay."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._least = crawler.settings.getfloat("DOWNLOAD_DELAY")
        self._fixed: dict[str, float] = {}
        crawler.signals.connect(self._robots_parsed, signals.robots_parsed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        # A redirect inherits both from the request before it, which may have gone to another host.
        request.meta.pop("download_slot", None)
        host = urlparse_cached(request).hostname or ""
        if host not in self._fixed and is_loopback(host):
            self._fix(host, self._least)
        request.meta["autothrottle_dont_adjust_delay"] = host in self._fixed

    def _robots_parsed(self, robotparser: Any, request: Request) -> None:
        host = urlparse_cached(request).hostname or ""
        agent = self._crawler.settings["ROBOTSTXT_USER_AGENT"] or self._crawler.settings["USER_AGENT"]
        if delay := robotparser.crawl_delay(agent):
            self._fix(host, max(delay, self._least))
            if delay >= _LONG_DELAY_SECONDS:
                logger.warning("The robots.txt of %s asks for %g s between requests.", host, delay)

    def _fix(self, host: str, delay: float) -> None:
        self._fixed[host] = delay
        downloader = self._crawler.engine.downloader
        downloader.per_slot_settings.setdefault(host, {})["delay"] = delay
        if host in downloader.slots:
            downloader.slots[host].delay = delay


class QuietRobots:
    """When robots.txt cannot be reached, nor can the page, whose failure is told without a traceback."""

    def process_exception(self, request: Request, exception: Exception) -> None:
        if urlparse_cached(request).path == "/robots.txt" and request.meta.get("dont_obey_robotstxt"):
            raise IgnoreRequest from exception
