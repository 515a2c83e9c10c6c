"""Sends a call through Scrapy's downloader, and puts its failures into words."""

import logging
import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from scrapy import Request, exceptions
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse

from crawler.downloads.answers import refusal
from crawler.downloads.boundary import CALL, is_harmless
from crawler.downloads.certificates import distrust
from crawler.walks.calls import Call
from pipelines.errors import PageError
from pipelines.formats.base import excerpt
from pipelines.source.secrets import Secrets

_SAID_BYTES = 100_000
_NOT_NOW = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def quieten_downloader() -> None:
    """Its warnings about pages that are too large or cut short would say each failure twice."""
    handler_log = logging.getLogger("scrapy.core.downloader.handlers.http11")
    handler_log.addFilter(lambda record: record.levelno != logging.WARNING)


def request_for(call: Call, meta: Mapping[str, Any] | None = None) -> Request:
    """The other headers are added on each hop that stays at the call's own origin."""
    headers = {name: value for name, value in call.headers.items() if is_harmless(name)}
    return Request(
        call.url, method=call.method, headers=headers, body=call.body, meta={CALL: call, **(meta or {})}
    )


async def download(crawler: Crawler, call: Call, meta: Mapping[str, Any] | None = None) -> Response:
    """Return the answer, whatever its status, after redirects and retries."""
    try:
        return await crawler.engine.download_async(request_for(call, meta))
    except PageError:
        raise
    except Exception as error:
        raise PageError(cause_of(error, crawler)) from None


def is_too_large(error: BaseException) -> bool:
    return isinstance(error, exceptions.DownloadCancelledError) or "DOWNLOAD_MAXSIZE" in str(error)


def is_refusal(error: BaseException) -> bool:
    """Tell a failure that asking again cannot mend, though Scrapy gives it the type of one that may pass."""
    return _is_untrusted(str(error)) or bool(re.search(r"CONNECT tunnel.*'status': 40[137]", str(error)))


def _is_untrusted(text: str) -> bool:
    return "certificate" in text.lower() or "VerificationError" in text


def is_unavailable(response: Response) -> bool:
    return response.status >= HTTPStatus.INTERNAL_SERVER_ERROR or response.status in _NOT_NOW


def refusal_of(response: Response, secrets: Secrets) -> str:
    """Return the words that the failed page itself gets, so that both make one line."""
    body = secrets.hide_in_bytes(response.body[:_SAID_BYTES])
    text = body.decode(response.encoding if isinstance(response, TextResponse) else "utf-8", "replace")
    return (
        refusal(Call(response.url, response.url), response, text) or f"the server answered {response.status}."
    )


def cause_of(error: BaseException, crawler: Crawler) -> str:
    text, settings = str(error), crawler.settings
    via = " (through the proxy)" if settings["GLEANERY_PROXY"] else ""
    if is_too_large(error):
        return f"the page is larger than {settings.getint('DOWNLOAD_MAXSIZE'):,} bytes (DOWNLOAD_MAXSIZE)."
    if isinstance(error, exceptions.IgnoreRequest):
        if "robots.txt" in text:
            return "robots.txt forbids it. If the owner allows you, add `settings: {robots: false}`."
        return "it redirects in a circle." if "max redirections" in text else f"{text or 'it was refused'}."
    if isinstance(error, exceptions.DownloadConnectionRefusedError):
        return f"the connection was refused{via}."
    if isinstance(error, exceptions.CannotResolveHostError):
        return f"the host's name is unknown{via}."
    if isinstance(error, exceptions.DownloadTimeoutError):
        return f"the server timed out{via} (DOWNLOAD_TIMEOUT is {settings.getfloat('DOWNLOAD_TIMEOUT'):g} s)."
    if isinstance(error, exceptions.ResponseDataLossError):
        return "the answer was cut short."
    if tunnel := re.search(r"CONNECT tunnel.*'status': (\d+)", text):
        return f"the proxy refused the connection with {tunnel[1]}."
    if _is_untrusted(text):
        return distrust(text)
    if "ConnectionDone" in text or "ConnectionLost" in text:
        return f"the connection was closed without an answer{via}."
    return f"the download failed{via}: {excerpt(text or type(error).__name__, 300)}"
