"""Decides where a page may go, and which requests carry the source's headers."""

import re
from urllib.parse import SplitResult, unquote, urljoin, urlsplit

from crawler.browser.driving.devtools import Message
from crawler.browser.model import Visit
from crawler.downloads import hosts as origins
from pipelines.errors import PageError
from pipelines.text import storable

DEFAULT_PORTS = {"http": 80, "https": 443}
_ADDED_BY_BROWSER = ("referer", "origin", "user-agent")
_HOST = re.compile(r"[\w.:-]+")


def origin(url: str) -> tuple[str, str, int | None]:
    try:
        parts = urlsplit(url)
        return parts.scheme, _ascii(parts.hostname or ""), parts.port or DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return "", "", None


def _ascii(host: str) -> str:
    """Spell a host as the browser does."""
    return host.lower() if host.isascii() else host.encode("idna").decode()


def shown(url: str) -> str:
    """Return a URL for a message, without the parts that tend to hold secrets."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()[:200]


def _split_proxy(proxy: str) -> SplitResult:
    return urlsplit(proxy if "://" in proxy else f"http://{proxy}")


def _hosts_of(visit: Visit) -> set[str]:
    return {origin(visit.url)[1], *map(_ascii, visit.hosts)}


def proxy_settings(visit: Visit, proxy: str | None) -> Message:
    if not proxy:
        # The gate sees no WebSockets or early connections, so other hosts get a proxy that leads nowhere.
        hosts = (f"[{host}]" if ":" in host else host for host in _hosts_of(visit) if _HOST.fullmatch(host))
        return {"proxyServer": "nowhere.invalid", "proxyBypassList": ";".join(["<-loopback>", *hosts])}
    parts = _split_proxy(proxy)
    # Chromium would go round the proxy for loopback addresses; Scrapy does not.
    return {
        "proxyServer": f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
        "proxyBypassList": "<-loopback>",
    }


class Gate:
    def __init__(self, visit: Visit, proxy: str | None) -> None:
        self._origin = origin(visit.url)
        self._hosts = _hosts_of(visit)
        self._url, self._headers, self._secrets = visit.url, visit.headers, visit.secrets
        self._proxy = _split_proxy(proxy) if proxy else None
        self._challenged: set[str] = set()
        if not self.is_own(visit.url):
            raise PageError("The browser opens only http and https addresses.")

    def is_own(self, url: str) -> bool:
        scheme, host, _ = origin(url)
        return scheme in DEFAULT_PORTS and bool(host) and host in self._hosts

    def leaks(self, request: Message) -> bool:
        """Tell whether the page has put a secret into a request to another origin."""
        if not self._secrets.values or origins.is_own(request["url"], self._url):
            return False
        sent = [value for name, value in request["headers"].items() if name.lower() not in _ADDED_BY_BROWSER]
        return any(map(self._has_secret, [request["url"], request.get("postData", ""), *sent]))

    def overrides(self, request: Message) -> Message:
        """They hold for one hop: a redirect comes through here again."""
        changes = self._headers
        if origin(request["url"]) != self._origin:
            # A page may ask that its whole address be sent along.
            referer = request["headers"].get("Referer", "")
            changes = {"Referer": urljoin(referer, "/")} if self._has_secret(referer) else {}
        if not changes:
            return {}
        replaced = {name.lower() for name in changes}
        kept = {name: value for name, value in request["headers"].items() if name.lower() not in replaced}
        return {"headers": [{"name": n, "value": v} for n, v in {**kept, **changes}.items()]}

    def _has_secret(self, text: str) -> bool:
        return self._secrets.hide_in_url(text) != storable(text)

    def answer(self, request_id: str, challenge: Message) -> Message:
        """Only the proxy is given its password, and once, since a wrong one would be asked for forever."""
        proxy = self._proxy
        if (
            challenge.get("source") != "Proxy"
            or not (proxy and proxy.username)
            or request_id in self._challenged
        ):
            return {"response": "CancelAuth"}
        self._challenged.add(request_id)
        return {
            "response": "ProvideCredentials",
            "username": unquote(proxy.username),
            "password": unquote(proxy.password or ""),
        }
