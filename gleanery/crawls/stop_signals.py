"""What Ctrl-C and SIGTERM do to a crawl. Scrapy's handlers miss an early signal and panic at a second."""

import math
import os
import signal
import threading
import time
from contextlib import suppress

# `timeout` and systemd signal a process and its group, so one request may arrive twice.
_ECHO_SECONDS = 2
# A crawl that has not begun by then is waiting for something, and has nothing to store.
_START_SECONDS = 5


class StopSignals:
    """Notes the first signal for the crawl to act on. A later one ends the process at once."""

    def __init__(self) -> None:
        self.has_crawl_begun = False
        self._first = math.inf
        self.install()

    def install(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._received)

    @property
    def is_asked(self) -> bool:
        return self._first < math.inf

    def _received(self, *_: object) -> None:
        if not self.is_asked:
            self._first = time.monotonic()
            timer = threading.Timer(_START_SECONDS, self._leave_unless_begun)
            timer.daemon = True
            timer.start()
        elif time.monotonic() - self._first > _ECHO_SECONDS:
            _leave()

    def _leave_unless_begun(self) -> None:
        if not self.has_crawl_begun:
            _leave()


def _leave() -> None:
    with suppress(OSError):
        os.write(2, b"Stopped by a signal. What was committed is stored.\n")
    os._exit(1)
