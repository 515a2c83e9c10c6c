"""A program that runs chromedriver until standard input closes, then leaves nothing behind.

The kernel closes that pipe however the crawl ends, `kill -9` included. Standard output carries the
path of the scratch folder, and then whatever the driver prints.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import time

PR_SET_CHILD_SUBREAPER = 36
LONGEST_WAIT = 10.0


def run(driver_path: str, folder: str) -> None:
    print(folder, flush=True)
    # Chromium keeps sockets, caches and crash dumps outside its profile.
    scratch = dict.fromkeys(("TMPDIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), folder)
    driver = subprocess.Popen(
        [driver_path, "--port=0"], stdin=subprocess.DEVNULL, env=os.environ | scratch, start_new_session=True
    )
    try:
        os.close(sys.stdout.fileno())  # so that the reader notices a driver that exits at once
        sys.stdin.read()
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(driver.pid, signal.SIGKILL)
        wait_for_descendants()


def wait_for_descendants() -> None:
    # Killed processes take a moment to go, and the crash reporter, in a group of its own, follows them.
    deadline = time.monotonic() + LONGEST_WAIT
    with contextlib.suppress(ChildProcessError):
        while time.monotonic() < deadline:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                time.sleep(0.01)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.platform == "linux":  # adopt the browser's processes when the driver dies, to wait for them
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryDirectory(prefix="gleanery-", ignore_cleanup_errors=True) as scratch_folder:
        run(sys.argv[1], scratch_folder)
