"""One visit in a window: runs the page-side script, and answers the browser's events."""

import threading
from concurrent.futures import Future
from dataclasses import asdict, dataclass
from typing import Any

from selenium.common.exceptions import WebDriverException

from crawler.browser.driving.devtools import CommandRefused, Message
from crawler.browser.model import BrowserOptions, Crashed, Snapshot, Stop, Visit
from crawler.browser.visiting.gate import DEFAULT_PORTS, Gate, origin, shown
from crawler.browser.visiting.traffic import Traffic
from crawler.browser.visiting.window import BrowserWindow
from pipelines.errors import PageError

CALL = "return window[Symbol.for('gleanery')]?.(...arguments)"
SIGNS_OF_DEATH = ("crash", "disconnected", "invalid session", "no such window", "not reachable")


@dataclass(frozen=True)
class State:
    """What page.js sees at one moment."""

    parsed: bool
    loaded: bool
    found: bool  # the `wait` selector
    count: int  # of rows
    digest: str
    spinner: bool
    button: bool  # it can be clicked
    timer: float  # the shortest delay of those pending that may still bring rows
    height: int  # of all that scrolls


class LivePage:
    def __init__(
        self, window: BrowserWindow, visit: Visit, options: BrowserOptions, abandoned: threading.Event
    ) -> None:
        self.visit = visit
        self.timeout = visit.timeout or options.timeout
        self._max_bytes = options.max_bytes
        self._driver, self._devtools = window.driver, window.devtools
        self._target, self._session = window.target, window.session
        self._abandoned = abandoned
        self._crashed = False
        self._gate = Gate(visit, options.proxy)
        self.traffic = Traffic(self._gate, self._target)
        self._devtools.listeners = {self._session: self._on_event}

    def load(self) -> None:
        visit, session = self.visit, self._session
        if visit.cookies:
            # Cookies are bound to a port, which Chromium does not take from `url`.
            place = {"url": visit.url, "path": "/", "sourcePort": origin(visit.url)[2]}
            cookies = [{"name": name, "value": value, **place} for name, value in visit.cookies.items()]
            try:
                self._devtools.call("Network.setCookies", session, cookies=cookies)
            except CommandRefused:
                raise PageError("The browser refused the cookies of the login as malformed.") from None
        self._driver.get(visit.url)

    def pause(self, seconds: float) -> None:
        if self._abandoned.wait(seconds):
            raise PageError("The visit was abandoned.")

    def check(self) -> None:
        if self._crashed or not self._devtools.connected:
            raise Crashed("the tab died" if self._crashed else "the browser died")
        if self.traffic.fatal:
            raise PageError(self.traffic.fatal)

    def catch_up(self) -> None:
        """Return once `traffic` has heard of every request that the page has made so far."""
        try:
            self._devtools.call("Runtime.evaluate", self._session, expression="0")
        except CommandRefused:
            self.check()  # otherwise a navigation came between, and `traffic` knows

    def run(self, action: str) -> Any:
        """Run one of the actions of page.js. Return None if the document was being replaced."""
        visit = self.visit
        settings = {
            "selectors": {"rows": visit.rows, "wait": visit.wait, "click": visit.click},
            "scrolling": visit.scroll,
            "maxBytes": self._max_bytes,
            "filling": asdict(visit.filling) if visit.filling and action in ("fill", "submit") else None,
        }
        try:
            answer = self._driver.execute_script(CALL, action, settings)
        except WebDriverException as error:
            if any(sign in (error.msg or "") for sign in SIGNS_OF_DEATH):
                raise
            answer = None
        self.check()
        if answer and "problem" in answer:
            raise PageError(answer["problem"])
        return answer and answer["result"]

    def state(self) -> State | None:
        # The driver would block until a navigation ends, however long that takes.
        seen = None if self.traffic.navigating else self.run("state")
        return State(**seen) if seen else None

    def stop(self, frame: Message, *, last: bool) -> Stop:
        """Wrap a copy of the document that page.js made."""
        status = self.traffic.status
        url = frame["url"] if status < 400 else self.traffic.document_url
        if not self._gate.is_own(url):
            raise PageError(_left_for(url))
        if self._max_bytes and (frame["html"] is None or len(frame["html"].encode()) > self._max_bytes):
            raise PageError(f"The rendered page is larger than the limit of {self._max_bytes} bytes.")
        return Stop(Snapshot(url, frame["html"], status, self.traffic.headers), frame["digest"], last)

    def _on_event(self, event: str, details: Message, session: str) -> None:
        if event == "Fetch.requestPaused":
            self._pass_or_block(details)
        elif event == "Fetch.authRequired":
            request_id = details["requestId"]
            answer = self._gate.answer(request_id, details["authChallenge"])
            self._devtools.send(
                "Fetch.continueWithAuth", session, requestId=request_id, authChallengeResponse=answer
            )
        elif event == "Target.attachedToTarget":  # a web worker, which may be the one to fetch the rows
            worker = details["sessionId"]
            self._devtools.listeners[worker] = self._on_event
            self._devtools.send("Network.enable", worker)
            self._devtools.send("Runtime.runIfWaitingForDebugger", worker)
        elif event in ("Inspector.targetCrashed", "Inspector.detached"):
            self._crashed |= session == self._session
        else:
            self.traffic.note(event, details)

    def _pass_or_block(self, paused: Message) -> None:
        request, request_id = paused["request"], paused["requestId"]
        top_level = paused["resourceType"] == "Document" and paused["frameId"] == self._target
        is_own = self._gate.is_own(request["url"])
        if not is_own or self._gate.leaks(request):
            if is_own:
                self.traffic.fatal = (
                    f"The page would take a secret to another origin, at {shown(request['url'])}."
                )
            elif top_level:
                self.traffic.fatal = _left_for(request["url"])
            self._devtools.send(
                "Fetch.failRequest", self._session, requestId=request_id, errorReason="Aborted"
            )
        else:
            overrides = self._gate.overrides(request)
            reply = self._devtools.send(
                "Fetch.continueRequest", self._session, requestId=request_id, **overrides
            )
            if top_level and overrides:
                reply.add_done_callback(self._note_refused_header)

    def _note_refused_header(self, reply: Future[Message]) -> None:
        if not reply.exception() and "header" in reply.result().get("error", {}).get("message", ""):
            self.traffic.fatal = "The browser refuses to send one of the source's headers."


def _left_for(url: str) -> str:
    scheme, host, _ = origin(url)
    hint = f" To follow it, add `hosts: [{host}]`." if scheme in DEFAULT_PORTS else ""
    return f"The page went to {shown(url)}, which is not on a host of this source.{hint}"
