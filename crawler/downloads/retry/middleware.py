"""Takes the place of Scrapy's RetryMiddleware, and reads the same settings."""

import logging
import sys
from http import HTTPStatus
from time import monotonic
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError, DownloadTimeoutError
from scrapy.http import Response
from scrapy.robotstxt import RobotParser
from scrapy.utils.misc import load_object

from crawler.downloads.download import cause_of, is_refusal, refusal_of
from crawler.downloads.hosts import host_of, origin_of
from crawler.downloads.retry.asked_wait import asked_wait
from crawler.downloads.retry.host import HOST, TRIES, Fault, Host, PassingFault, Tries
from crawler.downloads.retry.limits import Limits
from pipelines.errors import GivenUp

logger = logging.getLogger(__name__)

# Waiting seldom mends these, and many servers answer 500 past their last page.
_BRIEF_WAITS = (HTTPStatus.INTERNAL_SERVER_ERROR, CannotResolveHostError)
# For a fault that has outlasted all the retries of another request.
_FEW_RETRIES, _HURRY = 2, 8
_NOTICEABLE_SECONDS = 5


class Retry:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, settings = crawler, crawler.settings
        self._is_enabled, self._retries = settings.getbool("RETRY_ENABLED"), settings.getint("RETRY_TIMES")
        self._statuses = set(map(int, settings.getlist("RETRY_HTTP_CODES")))
        self._errors = tuple(map(load_object, settings.getlist("RETRY_EXCEPTIONS")))
        self._hosts: dict[tuple[str, str, int], Host] = {}
        crawler.signals.connect(self._robots_parsed, signals.robots_parsed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def host_for(self, url: str) -> Host:
        if (host := self._hosts.get(origin := origin_of(url))) is None:
            host = self._hosts[origin] = Host(Limits.of(self._crawler.settings))
        return host

    def _robots_parsed(self, robotparser: RobotParser, request: Request) -> None:
        settings = self._crawler.settings
        if delay := robotparser.crawl_delay(settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"]):
            self.host_for(request.url).limits = Limits.of(settings, delay)

    def process_request(self, request: Request) -> None:
        host = request.meta[HOST] = self.host_for(request.url)
        tries = request.meta.setdefault(TRIES, Tries())
        tries.is_wanted_again = False
        if tries.failures:
            host.check()
            return
        host.admit()
        tries.began = monotonic()
        if earlier := host.lost.get(_identity(request)):
            tries.wasted, tries.has_timed_out = earlier.wasted, earlier.has_timed_out

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if (host := request.meta.get(HOST)) is None:
            return response
        asked = asked_wait(response)
        if not (asked or self._may_pass(response.status)):
            host.answered(request.meta.get("download_latency", 0))
            host.lost.pop(_identity(request), None)
            return response
        spider: Any = self._crawler.spider
        cause = refusal_of(response, spider.secrets)
        if asked > host.limits.longest_wait:
            host.give_up(_too_long(response.status, asked, host.limits))
            raise GivenUp(host.verdict)
        return self._after_failure(request, response.status, cause, asked) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if HOST not in request.meta or is_refusal(exception):
            return None
        if isinstance(exception, PassingFault):
            fault, cause, exception.is_counted = exception.fault, str(exception), True
        else:
            fault, cause = type(exception), cause_of(exception, self._crawler)
        return self._after_failure(request, fault, cause, 0) if self._may_pass(fault) else None

    def _may_pass(self, fault: Fault) -> bool:
        return fault in self._statuses if isinstance(fault, int) else issubclass(fault, self._errors)

    def _after_failure(self, request: Request, fault: Fault, cause: str, asked: float) -> Request | None:
        host: Host = request.meta[HOST]
        tries: Tries = request.meta[TRIES]
        is_over_quota = bool(asked) or fault == HTTPStatus.TOO_MANY_REQUESTS
        self._count(host, tries, fault, cause, is_over_quota=is_over_quota)
        if asked:
            host.pause_as_asked(asked, cause)
        is_final = host.verdict or tries.failures > self._retries_for(request, fault)
        wait = asked or host.limits.wait_after(1 if is_final else tries.failures, brief=fault in _BRIEF_WAITS)
        if is_over_quota:
            host.pause(wait)
        elif fault in host.lasting:
            wait /= _HURRY
        if is_final:
            host.lose(_identity(request), tries, fault)
            self._crawler.stats.inc_value("retry/max_reached")
            return None
        tries.not_before, tries.is_wanted_again = monotonic() + wait, True
        tries.wasted += 0 if asked else wait
        self._crawler.stats.inc_value("retry/count")
        # Under cron, a run that ends well prints one line.
        level = logging.WARNING if wait >= _NOTICEABLE_SECONDS and sys.stderr.isatty() else logging.INFO
        logger.log(level, "Trying %s again in %.1f s: %s", host_of(request.url), wait, cause)
        return None if tries.by_caller else request.replace(dont_filter=True)

    @staticmethod
    def _count(host: Host, tries: Tries, fault: Fault, cause: str, *, is_over_quota: bool) -> None:
        # Under a rate limit, one request may lose to the others many times. A browser would lose to itself.
        if is_over_quota and tries.failures and host.answers > tries.answers_seen and not tries.by_caller:
            tries.failures, tries.wasted, tries.began_late = 0, 0, None
        if tries.began_late is None:
            tries.began_late = host.is_late(tries)
        timed_out = fault is DownloadTimeoutError
        host.failed(tries, cause, timed_out=timed_out)
        tries.began = monotonic()
        tries.failures += 1
        tries.wasted += tries.began - (tries.sent or tries.began)
        tries.has_timed_out |= timed_out
        tries.answers_seen = host.answers

    def _retries_for(self, request: Request, fault: Fault) -> int:
        host, tries = request.meta[HOST], request.meta[TRIES]
        if not self._is_enabled or request.meta.get("dont_retry") or _identity(request) in host.lost:
            return 0
        if not self._may_pass(fault):
            return 0
        retries: int = request.meta.get("max_retry_times", self._retries)
        if host.is_late(tries):
            return min(retries, 0 if tries.began_late else 1)
        is_hurried = fault in host.lasting or self._crawler.settings.getbool("GLEANERY_PREVIEW")
        return min(retries, _FEW_RETRIES) if is_hurried else retries


def _identity(request: Request) -> int:
    return hash((request.method, request.url, request.body))


def _too_long(status: int, asked: float, limits: Limits) -> str:
    return (
        f"the server answered {status} and asks for a wait of {asked:,.0f} s, which is longer than"
        f" {limits.longest_wait:g} s (GLEANERY_LONGEST_WAIT). Run it again later."
    )
