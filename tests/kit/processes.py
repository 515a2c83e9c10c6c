"""Starts the programs that users run.

Most are forked from a process that has imported the libraries and Gleanery, which saves seconds of each.
GLEANERY_TESTS_FRESH=1 starts every one from nothing, and `env=FRESH` a single one.
"""

import atexit
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

from kit.forked import Forked

FRESH = {"GLEANERY_TESTS_FRESH": "1"}
_FORKED_PROGRAMS = {"scrapy", "gleanery"}
# Python or a library reads these as it starts, so a fork cannot have values of its own.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "LD_", "POLARS_", "OPENBLAS_", "SSL_", "TLDEXTRACT_")
_AT_START = {name: value for name, value in os.environ.items() if name.startswith(_READ_AT_START)}
_starting = threading.Lock()


def start(program, arguments, folder, environment):
    """The process leads a group of its own, as under a shell or cron."""
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    starter = starter_for(environment) if program in _FORKED_PROGRAMS else subprocess.Popen
    return starter(command, cwd=folder, env=environment, text=True, **options)


def starter_for(environment):
    if _needs_fresh_start(environment):
        return subprocess.Popen
    with _starting:
        Forked.server = _fork_server()
    return Forked


def inherited():
    """Return the environment, without what libraries have set in it that would rule out a fork."""
    return {
        name: value for name, value in os.environ.items() if not name.startswith(_READ_AT_START)
    } | _AT_START


class Mark:
    """An environment by which a crawl's processes are known. A fork shows it only in those that it starts."""

    def __init__(self):
        self.environment = {"CRAWL_MARK": uuid4().hex}

    def processes(self):
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if self.environment["CRAWL_MARK"].encode() in path.read_bytes():
                    found.append(int(path.parent.name))
        return found

    def survivors(self):
        deadline = time.monotonic() + 15
        while self.processes() and time.monotonic() < deadline:
            time.sleep(0.1)
        return self.processes()


def _needs_fresh_start(environment):
    read_at_start = {name: value for name, value in environment.items() if name.startswith(_READ_AT_START)}
    return sys.platform != "linux" or environment.get("GLEANERY_TESTS_FRESH") or read_at_start != _AT_START


@cache
def _fork_server():
    """Start it, and return its address."""
    folder = tempfile.TemporaryDirectory(prefix="forks-")
    address = f"{folder.name}/socket"
    server = subprocess.Popen(
        [sys.executable, Path(__file__).with_name("fork_server.py"), address],
        cwd=folder.name,
        env=inherited(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    atexit.register(folder.cleanup)
    atexit.register(server.communicate)
    assert server.stdout.readline() == b"ready\n", "the fork server did not start"
    return address
