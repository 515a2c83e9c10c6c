"""What robots.txt allows, and how long to wait between two requests to a host."""

import asyncio
import logging
from collections import defaultdict
from http import HTTPStatus
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import DownloadTimeoutError, IgnoreRequest
from scrapy.robotstxt import RobotParser
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import build_from_crawler

from crawler.downloads.download import cause_of, is_too_large, is_unavailable, refusal_of
from crawler.downloads.hosts import is_loopback
from pipelines.errors import GivenUp, PageError

logger = logging.getLogger(__name__)

_LONG_DELAY_SECONDS = 30
_UNREAD = "robots.txt could not be read, so nothing is allowed:"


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
    """As RFC 9309 has it: a missing robots.txt allows everything, and one that cannot be reached nothing."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        # A text says why there are no rules.
        self._rules: dict[str, RobotParser | str] = {}

    async def robot_parser(self, request: Request) -> RobotParser:
        parts = urlparse_cached(request)
        url = f"{parts.scheme}://{parts.netloc}/robots.txt"
        async with self._locks[url]:
            if url not in self._rules:
                try:
                    self._rules[url] = await self._read(url, request)
                except PageError as error:
                    self._rules[url] = str(error)
        if isinstance(rules := self._rules[url], str):
            raise GivenUp(rules)
        return rules

    async def _read(self, url: str, request: Request) -> RobotParser:
        parser: RobotParser = build_from_crawler(self._parserimpl, self.crawler, await self._text_at(url))
        await self.crawler.signals.send_catch_log_async(
            signals.robots_parsed, robotparser=parser, request=request
        )
        return parser

    async def _text_at(self, url: str) -> bytes:
        try:
            response = await self.crawler.engine.download_async(
                Request(url, meta={"dont_obey_robotstxt": True})
            )
        except Exception as error:
            if isinstance(error, IgnoreRequest) or is_too_large(error):
                return b""
            cause = str(error) if isinstance(error, PageError) else cause_of(error, self.crawler)
            # Any other failure is the whole host's, and naming robots.txt would mislead.
            is_its_own = isinstance(error, PageError | DownloadTimeoutError)
            raise PageError(f"{_UNREAD} {cause}" if is_its_own else cause) from None
        if is_unavailable(response):
            spider: Any = self.crawler.spider
            raise PageError(f"{_UNREAD} {refusal_of(response, spider.secrets)}")
        return response.body if response.status < HTTPStatus.MULTIPLE_CHOICES else b""
