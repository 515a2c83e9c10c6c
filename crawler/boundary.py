"""A downloader middleware that sees every hop of a redirect, and keeps secrets at their own origin."""

from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from crawler.origins import host_of, is_own, is_private
from crawler.proxy import proxy_of
from pipelines.source.secrets import Secrets

CALL = "gleanery_call"

_HARMLESS = ("accept", "accept-language", "accept-encoding", "accept-charset", "user-agent", "content-type")


def is_harmless(header: str) -> bool:
    return header in _HARMLESS


class Boundary:
    def __init__(self, secrets: Secrets, hosts: list[str], proxy: str) -> None:
        self._secrets, self._hosts = secrets, {host.lower() for host in hosts}
        self._proxy = proxy

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider: Any = crawler.spider
        proxy = proxy_of(crawler.settings, spider.secrets)
        return cls(spider.secrets, spider.source_file.source.hosts, proxy)

    def process_request(self, request: Request) -> None:
        if self._proxy:
            request.meta.setdefault("proxy", self._proxy)
        if (call := request.meta.get(CALL)) is None:
            return
        if request.meta.get("redirect_urls") and not is_own(request.url, call.url):
            self._check_redirect(request, call.url)
        at_home = is_own(request.url, call.home)
        for name, value in call.headers.items():
            if is_harmless(name) and self._secrets.hide(value) == value:
                continue
            # Scrapy has just put the jar's cookies there, in place of any from an earlier hop.
            from_jar = request.headers.get(name) if name == "cookie" else None
            if at_home:
                request.headers[name] = f"{value}; {from_jar.decode('latin-1')}" if from_jar else value
            elif not from_jar:
                request.headers.pop(name, None)

    def _check_redirect(self, request: Request, first_url: str) -> None:
        host = host_of(request.url)
        if self._secrets.hide_in_url(request.url) != request.url or self._secrets.are_in(request.body):
            raise IgnoreRequest(f"a redirect would take a secret to another origin, at {host}")
        if is_private(host) and not is_private(host_of(first_url)) and host not in self._hosts:
            raise IgnoreRequest(f"a redirect leads to a private address. To follow it, add `hosts: [{host}]`")
