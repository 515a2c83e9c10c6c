"""The crawl's end of the watchdog: one chromedriver and whatever that starts."""

import re
import subprocess
import sys
from pathlib import Path

from crawler.browser.model import Crashed

WATCHDOG = Path(__file__).with_name("watchdog.py")


class DriverProcess:
    def __init__(self, driver_path: str) -> None:
        self._watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", WATCHDOG, driver_path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            errors="replace",
            start_new_session=True,  # a signal to the crawl's whole group must not take the watchdog too
        )

    def wait_until_ready(self) -> tuple[Path, int]:
        """Return the scratch folder and the driver's port."""
        assert self._watchdog.stdout
        with self._watchdog.stdout as lines:
            folder = Path(lines.readline().rstrip("\n"))
            for line in lines:
                if match := re.search(r"started successfully on port (\d+)", line):
                    return folder, int(match[1])
        raise Crashed("chromedriver did not start")

    def kill(self) -> None:
        """Safe from any thread, and more than once. Calls that are blocked on the browser then fail."""
        assert self._watchdog.stdin
        self._watchdog.stdin.close()

    def wait_until_gone(self) -> None:
        self._watchdog.wait()
