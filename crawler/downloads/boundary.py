"""Two downloader middlewares that see every hop of a redirect: where it may go, and what it takes along."""

from functools import cached_property
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from crawler.downloads.hosts import host_of, is_own, is_private, origin_of, with_www_twins
from crawler.downloads.proxy import proxy_of
from crawler.walks.calls import Call
from pipelines.source.checks import is_web_address
from pipelines.source.model import Source
from pipelines.source.secrets import Secrets
from pipelines.source.templates import fill, params_in

CALL = "gleanery_call"

_HARMLESS = ("accept", "accept-language", "accept-encoding", "accept-charset", "user-agent", "content-type")


def is_harmless(header: str) -> bool:
    return header in _HARMLESS


class OwnHosts:
    """It comes first, so that a host which is refused is not even asked for its robots.txt."""

    def __init__(self, source: Source, secrets: Secrets) -> None:
        self._source, self._secrets = source, secrets
        logins = (part.login.url for part in source.each_part if part.login)
        self._logins = {fill(url, {}, secrets.values, url=True) for url in logins}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider: Any = crawler.spider
        return cls(spider.source_file.source, spider.secrets)

    def process_request(self, request: Request) -> None:
        url, call = request.url, request.meta.get(CALL)
        if not is_web_address(url):
            raise IgnoreRequest("it leads to no web address")
        if earlier := request.meta.get("redirect_urls"):
            self._check_redirect(host_of(url), {host_of(earlier[0]), host_of(call.home if call else "")})
        if call and not is_own(url, call.home):
            self._check_secrets(request, call)
        # Cookies know neither port nor scheme, so any other origin gets a jar to itself.
        is_at_home = (call and is_own(url, call.home)) or any(is_own(url, home) for home in self._homes)
        request.meta["cookiejar"] = None if is_at_home else origin_of(url)

    def _check_redirect(self, host: str, first_hosts: set[str]) -> None:
        if host in with_www_twins(first_hosts) or host in self._hosts:
            return
        if any(part.url for part in self._source.each_part):
            raise IgnoreRequest(f"a redirect leads to another host. To follow it, add `hosts: [{host}]`")
        # The links in a user's own file may lead anywhere.
        if is_private(host) and not any(map(is_private, first_hosts)):
            raise IgnoreRequest(f"a redirect leads to a private address, {host}")

    def _check_secrets(self, request: Request, call: Call) -> None:
        if call.url in self._logins and is_own(request.url, call.url):
            return
        if self._secrets.hide_in_url(request.url) != request.url or self._secrets.are_in(request.body):
            way = "redirect" if request.meta.get("redirect_urls") else "link"
            raise IgnoreRequest(f"a {way} would take a secret to another origin, at {host_of(request.url)}")

    @cached_property
    def _hosts(self) -> set[str]:
        return with_www_twins(map(host_of, self._homes)) | {host.lower() for host in self._source.hosts}

    @cached_property
    def _homes(self) -> list[str]:
        """One address for each origin that the source file names."""
        urls = set(self._logins)
        for part in self._source.each_part:
            for template in part.url:
                start = "/".join(template.split("/")[:3])
                blank = dict.fromkeys(params_in(start), "")
                for params in part.param_sets() if blank else [{}]:
                    urls.add(fill(start, blank | params, self._secrets.values, url=True))
        return list({origin_of(url): url for url in urls if is_web_address(url)}.values())


class Boundary:
    """Puts the source's headers on each hop that stays at their origin, and takes them off any other."""

    def __init__(self, secrets: Secrets, proxy: str) -> None:
        self._secrets, self._proxy = secrets, proxy

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider: Any = crawler.spider
        return cls(spider.secrets, proxy_of(crawler.settings, spider.secrets))

    def process_request(self, request: Request) -> None:
        if self._proxy:
            request.meta.setdefault("proxy", self._proxy)
        if (call := request.meta.get(CALL)) is None:
            return
        at_home = is_own(request.url, call.home)
        if not at_home:
            request.headers.pop("referer", None)
        for name, value in call.headers.items():
            if is_harmless(name) and self._secrets.hide(value) == value:
                continue
            # Scrapy has just put the jar's cookies there, in place of any from an earlier hop.
            from_jar = request.headers.get(name) if name == "cookie" else None
            if at_home:
                request.headers[name] = f"{value}; {from_jar.decode('latin-1')}" if from_jar else value
            elif not from_jar:
                request.headers.pop(name, None)
