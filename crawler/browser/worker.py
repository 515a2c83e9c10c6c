"""One place in the pool: a thread, and the browser that it starts, uses and replaces."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from crawler.browser import limits
from crawler.browser.driving.chromium import Chromium, plain_failures
from crawler.browser.driving.process import DriverProcess
from crawler.browser.model import BrowserOptions, Crashed, Stop, Visit
from crawler.browser.visiting.gate import proxy_settings
from crawler.browser.visiting.page import LivePage
from crawler.browser.visiting.walk import walk
from crawler.browser.visiting.window import BrowserWindow
from pipelines.errors import PageError

logger = logging.getLogger(__name__)


class Worker:
    """Everything but `kill` and `join` runs on `thread`."""

    def __init__(self, options: BrowserOptions) -> None:
        self.thread = ThreadPoolExecutor(1, thread_name_prefix="browser")
        self._options = options
        self._lock = threading.Lock()
        self._killed = False
        self._process: DriverProcess | None = None
        self._browser: Chromium | None = None
        self._window: BrowserWindow | None = None

    def stops(self, visit: Visit, abandoned: threading.Event) -> Iterator[Stop]:
        """Walk through a visit, starting over in a new browser after a crash."""
        handed_out: set[str] = set()
        for crashes in range(limits.MAX_CRASHES + 1):
            # Known by their rows and not by their number, since the site may have changed meanwhile.
            replayed = frozenset(handed_out)
            try:
                with plain_failures():
                    self._window = BrowserWindow(
                        self._running_browser(), proxy_settings(visit, self._options.proxy)
                    )
                    for stop in walk(LivePage(self._window, visit, self._options, abandoned)):
                        if stop.digest not in replayed or stop.snapshot.status >= 400:
                            handed_out.add(stop.digest)
                            yield stop
                return
            except TimeoutError:
                self._discard_browser()
                raise PageError("The page stopped responding in the browser.") from None
            except Crashed as crash:
                self._discard_browser()
                if self._killed or abandoned.is_set():
                    raise PageError("The browser was closed.") from None
                if crashes == limits.MAX_CRASHES:
                    raise PageError(
                        f"The browser failed {crashes + 1} times on this page: {crash}."
                    ) from None
                logger.info("Replacing a browser that failed: %s.", crash)

    def end_visit(self) -> None:
        """Leave nothing for the next visit to find: a pager that remembers its place would skip pages."""
        window, self._window = self._window, None
        try:
            with plain_failures():
                if window:
                    window.close()
        except (Crashed, TimeoutError):
            self._discard_browser()

    def kill(self) -> None:
        with self._lock:
            self._killed = True
            if self._process:
                self._process.kill()

    def join(self) -> None:
        self.thread.shutdown()
        self._discard_browser()

    def _running_browser(self) -> Chromium:
        if self._browser is None:
            with self._lock:
                if self._killed:
                    raise Crashed("it was closed")
                self._process = DriverProcess(self._options.executables.driver)
            self._browser = Chromium(self._process, self._options)
        return self._browser

    def _discard_browser(self) -> None:
        process, browser = self._process, self._browser
        self._process = self._browser = self._window = None
        if process:
            process.kill()
            process.wait_until_gone()
        if browser:
            browser.disconnect()
