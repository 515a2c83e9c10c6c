"""What robots.txt allows, and how long to wait between two requests to a host."""

import logging
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.robotstxt import RobotParser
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

    def _robots_parsed(self, robotparser: RobotParser, request: Request) -> None:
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


class Robots(RobotsTxtMiddleware):
    async def robot_parser(self, request: Request) -> RobotParser | None:
        """Of several requests that wait for one robots.txt, Scrapy gives the rules to the first alone."""
        return await super().robot_parser(request) or await super().robot_parser(request)

    def process_exception(self, request: Request, exception: Exception) -> None:
        """When robots.txt cannot be reached, nor can the page, whose failure is told without a traceback."""
        if urlparse_cached(request).path == "/robots.txt" and request.meta.get("dont_obey_robotstxt"):
            raise IgnoreRequest from exception
