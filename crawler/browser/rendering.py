"""Browser visits, sent through Scrapy's downloader so that robots.txt and the delays hold for them too."""

import re
import time
from collections.abc import AsyncGenerator
from typing import Any
from urllib.request import getproxies, proxy_bypass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.exceptions import CannotResolveHostError, DownloadFailedError, DownloadTimeoutError, IgnoreRequest
from scrapy.http import HtmlResponse, Response

from crawler.browser import BrowserOptions, BrowserPool, Visit, find_browser
from crawler.downloads.boundary import is_harmless
from crawler.downloads.certificates import authorities_for_browser
from crawler.downloads.download import cause_of, download
from crawler.downloads.handler import Handler
from crawler.downloads.hosts import host_of, is_own, origin_of, with_www_twins
from crawler.downloads.politeness import Robots
from crawler.downloads.proxy import proxy_of
from crawler.downloads.retry.host import TRIES, Fault, PassingFault, Tries
from crawler.downloads.retry.middleware import Retry
from crawler.walks.calls import Call
from pipelines.errors import PageError
from pipelines.source.model import Source
from pipelines.source.secrets import Secrets

_TAB = "gleanery_tab"
_NO_MORE = "no more pages"
_FAULTS: dict[str, Fault] = {
    "did not load within|still waiting for|net::ERR_.*TIMED_OUT": DownloadTimeoutError,
    "net::ERR_NAME_": CannotResolveHostError,
    "net::ERR_(CONNECTION|EMPTY|INCOMPLETE|CONTENT_LENGTH|ADDRESS|NETWORK|INTERNET)": DownloadFailedError,
}


class BrowserHandler(Handler):
    async def download_request(self, request: Request) -> Response:
        if (tab := request.meta.get(_TAB)) is None:
            return await super().download_request(request)
        started = time.monotonic()
        try:
            snapshot = await tab.next_page()
        except PageError as error:
            if fault := _fault_in(str(error)):
                raise PassingFault(self._same_for_all(str(error)), fault) from None
            raise
        request.meta["download_latency"] = time.monotonic() - started
        if snapshot is None:
            return Response(request.url, status=204, flags=[_NO_MORE])
        headers = {**snapshot.headers, "content-type": "text/html; charset=utf-8"}
        body = snapshot.html.encode(errors="replace")
        return HtmlResponse(snapshot.url, status=snapshot.status, headers=headers, body=body)

    def _same_for_all(self, cause: str) -> str:
        """Leave out the page's address and the time it was given, so that alike failures make one line."""
        if "did not load within" in cause:
            return cause_of(DownloadTimeoutError(), self._crawler)
        return re.sub(r"^\S+(?= could not be loaded)", "The page", re.sub(r" after [\d.]+ s\.$", ".", cause))


def _fault_in(cause: str) -> Fault | None:
    if status := re.search(r"was answered with status (\d+)", cause):
        return int(status[1])
    return next((fault for words, fault in _FAULTS.items() if re.search(words, cause)), None)


class Renderer:
    def __init__(self, crawler: Crawler, source: Source, secrets: Secrets) -> None:
        self._crawler, self._source, self._secrets = crawler, source, secrets
        settings = crawler.settings
        self._executables = find_browser(settings["GLEANERY_CHROMIUM"], settings["GLEANERY_CHROMEDRIVER"])
        # A list keeps its browser while its details load.
        self.size = max(settings.getint("GLEANERY_BROWSERS"), 2 if source.follow else 1)
        self._pool: BrowserPool | None = None

    async def responses(self, call: Call, *, is_detail: bool) -> AsyncGenerator[Response]:
        """Yield the page as its scripts leave it, and then what each click on `next.click` leads to."""
        self._pool = self._pool or BrowserPool(self._options(call.url))
        tries = Tries(by_caller=True)
        handed_out: set[int] = set()
        while True:
            # After a failed click, the way to it has to be gone again.
            repeated, tries.is_wanted_again = frozenset(handed_out), False
            try:
                async with self._pool.tab(self._visit(call, is_detail, tries)) as tab:
                    meta = {_TAB: tab, TRIES: tries, "dont_redirect": True, "dont_cache": True}
                    while not tab.finished:
                        response = await download(self._crawler, call, meta)
                        if tries.is_wanted_again or _NO_MORE in response.flags:
                            break
                        if (digest := hash(response.body)) not in repeated or response.status >= 400:
                            handed_out.add(digest)
                            yield response
            except PageError:
                if not tries.is_wanted_again:
                    raise
            if not tries.is_wanted_again:
                return

    async def check_allowed(self, url: str) -> None:
        """A browser would send a form there without asking robots.txt. Raises PageError."""
        if robots := self._crawler.get_downloader_middleware(Robots):
            try:
                await robots.process_request(Request(url))
            except IgnoreRequest as error:
                raise PageError(cause_of(error, self._crawler)) from None

    async def close(self) -> None:
        if self._pool:
            await self._pool.close()

    def _options(self, url: str) -> BrowserOptions:
        settings = self._crawler.settings
        spider: Any = self._crawler.spider
        from_environment = None if proxy_bypass(host_of(url)) else getproxies().get(origin_of(url)[0])
        return BrowserOptions(
            executables=self._executables,
            size=self.size,
            user_agent=settings["USER_AGENT"],
            timeout=settings.getfloat("DOWNLOAD_TIMEOUT"),
            proxy=proxy_of(settings, self._secrets) or from_environment,
            verify_certificates=settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            max_bytes=settings.getint("DOWNLOAD_MAXSIZE"),
            authorities=authorities_for_browser(settings, spider.source_file.folder),
        )

    def _visit(self, call: Call, is_detail: bool, tries: Tries) -> Visit:
        source, at_home = self._source, is_own(call.url, call.home)
        rows = source.follow.rows if is_detail and source.follow else source.rows
        usual_rows = source.follow.link.partition("::")[0] if source.follow and not is_detail else "table"
        own_hosts = with_www_twins([host_of(call.url), host_of(call.home)])
        visit = Visit(
            url=call.url,
            rows=rows.path or usual_rows,
            wait=source.render.wait if source.render and not is_detail else None,
            scroll=bool(source.render and source.render.scroll),
            click=source.next.click if source.next and not is_detail else None,
            hosts=frozenset({*own_hosts, *map(str.lower, source.hosts)}),
            headers={name: value for name, value in call.headers.items() if at_home or is_harmless(name)},
            cookies=self._cookies(call.url) if at_home else {},
            secrets=self._secrets,
            timeout=self._timeout(call.url, tries),
            filling=call.filling,
        )
        return visit.before_filling() if call.is_for_form and not call.filling else visit

    def _timeout(self, url: str, tries: Tries) -> float | None:
        """On a host that hangs it is short, but leaves time for the scripts."""
        if (retry := self._crawler.get_downloader_middleware(Retry)) is None:
            return None
        host = retry.host_for(url)
        return min(2 * host.allowed_silence(tries), host.limits.timeout)

    def _cookies(self, url: str) -> dict[str, str]:
        """Return those that a login left in Scrapy's jar."""
        request = Request(url)
        if middleware := self._crawler.get_downloader_middleware(CookiesMiddleware):
            middleware.jars[None].add_cookie_header(request)
        pairs = (request.headers.get("Cookie") or b"").decode("latin-1").split("; ")
        return {name: value for name, _, value in (pair.partition("=") for pair in pairs) if name}
