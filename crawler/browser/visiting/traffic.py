"""Follows a tab's requests: what is still awaited, and what failed."""

import re
import threading
import time
from dataclasses import dataclass, field

from crawler.browser.driving.devtools import Message
from crawler.browser.visiting.gate import Gate, shown
from crawler.browser.visiting.other_hosts import OtherHosts
from crawler.downloads.certificates import distrust

DATA_TYPES = ("XHR", "Fetch")
STREAM_TYPES = ("text/event-stream", "multipart/x-mixed-replace")
# Pages cancel superseded requests at once. One cancelled this late has run into the page's own time limit.
GIVEN_UP_AFTER = 1.0


@dataclass
class PageRequest:
    url: str
    key: str  # equal for repeats
    carries_data: bool
    repeat: bool
    answered: bool = False
    started: float = field(default_factory=time.monotonic)


def request_key(request: Message) -> str:
    """Identify a request, leaving out cache-busters: jQuery's `_`, a random fraction, the time now."""

    def unless_now(number: re.Match[str]) -> str:
        return "" if abs(int(number[0][:10]) - time.time()) < 5 else number[0]

    url = re.sub(r"(?<=[?&])_=\d+|(?<=[?=])0\.\d{12,}", "", request["url"])
    url = re.sub(r"\b\d{10}(\d{3})?\b", unless_now, url)
    return f"{request['method']} {url} {request.get('postData', '')}"


class Traffic:
    """Events arrive on the DevTools thread, and questions on the browser's."""

    def __init__(self, gate: Gate, main_frame: str) -> None:
        self._gate = gate
        self._main_frame = main_frame
        self._lock = threading.Lock()
        self._open: dict[str, PageRequest] = {}
        self._succeeded: set[str] = set()
        self._failures: dict[str, str] = {}
        self._long_polls: set[str] = set()
        self._document_id = ""
        self._document_status = 0
        self._scrolling = False
        self._has_acted = False
        self.other_hosts = OtherHosts()
        self.past_the_end: str | None = None  # a 404 while scrolling, which is how some lists end
        self.document_url = ""
        self.navigating = True
        self.status = 0
        self.headers: dict[str, str] = {}
        self.fatal: str | None = None
        self.streaming = False
        self.last_news = 0.0  # when a request that was no repeat last ended

    def begin_action(self, *, scrolling: bool) -> None:
        """What came before a click or scroll says nothing about what that will load."""
        with self._lock:
            self._scrolling, self._has_acted = scrolling, True
            self._forget()

    def awaited(self) -> list[PageRequest]:
        with self._lock:
            return [request for request in self._open.values() if not request.repeat]

    def polling(self) -> bool:
        with self._lock:
            return any(request.repeat for request in self._open.values())

    def failure(self) -> str | None:
        with self._lock:
            return next(iter(self._failures.values()), None)

    def excuse(self, long_poll: PageRequest) -> None:
        with self._lock:
            self._long_polls.add(shown(long_poll.url))
            self._open = {name: r for name, r in self._open.items() if r is not long_poll}

    def note(self, event: str, details: Message) -> None:
        with self._lock:
            if event == "Network.requestWillBeSent":
                self._started(details)
            elif event == "Network.responseReceived":
                self._answered(details["requestId"], details["response"])
            elif event in ("Network.loadingFinished", "Network.loadingFailed"):
                self._ended(details["requestId"], details.get("errorText"), details.get("canceled", False))
            elif event == "Network.webSocketCreated":
                self._socket_opened(details["url"].replace("ws", "http", 1))
            elif event == "Page.frameNavigated" and details["frame"]["loaderId"] == self._document_id:
                self._forget()
                self.status = self._document_status
                self.navigating = self.streaming = False

    def _forget(self) -> None:
        self._open.clear()
        self._succeeded.clear()
        self._failures.clear()

    def _started(self, details: Message) -> None:
        kind, url = details.get("type"), details["request"]["url"]
        if kind == "Document" and details.get("frameId") == self._main_frame:
            self._document_id, self.document_url, self._document_status = details["requestId"], url, 0
            self.navigating = True
        elif url.startswith("http") and not self._gate.is_own(url):
            if kind in (*DATA_TYPES, "EventSource", "Script"):
                self.other_hosts.note(url, was_for_more_rows=self._has_acted and kind in DATA_TYPES)
        elif kind == "EventSource":
            self.streaming = True
        elif (
            kind in (*DATA_TYPES, "Script") and url.startswith("http") and shown(url) not in self._long_polls
        ):
            key = request_key(details["request"])
            request = PageRequest(url, key, kind in DATA_TYPES, key in self._succeeded)
            # A redirect keeps its id, and is still the request that the page made.
            self._open.setdefault(details["requestId"], request)

    def _socket_opened(self, url: str) -> None:
        self.streaming = True
        if not self._gate.is_own(url):
            self.other_hosts.note(url)

    def _answered(self, request_id: str, response: Message) -> None:
        status = response["status"]
        if request_id == self._document_id:
            self._document_status = status
            self.headers = _waiting_headers(response["headers"]) if status >= 400 else {}
        elif request := self._open.get(request_id):
            request.answered = True
            if status == 404 and self._scrolling and request.carries_data:
                self.past_the_end = _sentence(request, "was answered with status 404")
                self._close(request_id, None)
            elif status >= 400:
                self._close(request_id, f"was answered with status {status}")
            elif response.get("mimeType") in STREAM_TYPES:
                self.streaming = True
                self._close(request_id, None)

    def _ended(self, request_id: str, error: str | None, cancelled: bool) -> None:
        if request_id == self._document_id:
            if error:
                self._document_failed(error, cancelled)
        elif request := self._open.get(request_id):
            if not error or (cancelled and request.answered):
                self._close(request_id, None)
            elif not cancelled or time.monotonic() - request.started > GIVEN_UP_AFTER:
                self._close(request_id, f"failed with {error}")
            else:
                del self._open[request_id]

    def _document_failed(self, error: str, cancelled: bool) -> None:
        if self._document_status >= 400:  # with an empty body, Chromium shows a page of its own
            self.status, self.navigating = self._document_status, False
        elif "ERR_CERT_" in error:
            self.fatal = self.fatal or f"{shown(self.document_url)} could not be loaded: {distrust(error)}"
        elif not cancelled:
            self.fatal = self.fatal or f"{shown(self.document_url)} could not be loaded: {error}."
        elif self.navigating and self._document_status:
            self.fatal = f"{shown(self.document_url)} is a download or an empty answer, not a page."
        else:
            self.navigating = False

    def _close(self, request_id: str, problem: str | None) -> None:
        request = self._open.pop(request_id)
        if not request.repeat:
            self.last_news = time.monotonic()
        if problem is None:
            self._succeeded.add(request.key)
            self._failures.pop(request.key, None)
        elif request.carries_data:
            self._failures[request.key] = _sentence(request, problem)


def _waiting_headers(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if re.search("(?i)^date$|retry|rate-?limit", name)}


def _sentence(request: PageRequest, problem: str) -> str:
    return f"The page's request to {shown(request.url)} {problem}"
