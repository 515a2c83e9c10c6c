"""A Popen whose process comes from the fork server. It has a pid, pipes and signals like any other."""

import inspect
import json
import math
import os
import select
import socket
import subprocess
import sys
import time
from pathlib import Path

# How `gleanery run` starts each crawl.
MODULE_START = [sys.executable, "-P", "-m"]
_SCRIPTS = [str(Path(sys.executable).with_name(name)) for name in ("scrapy", "gleanery")]
_EXECUTE_CHILD = inspect.signature(subprocess.Popen._execute_child)


class Forked(subprocess.Popen):
    """Any program but Scrapy's and Gleanery's own is started in the ordinary way."""

    server = None
    _reports = None

    def _execute_child(self, *values):
        given = _EXECUTE_CHILD.bind(self, *values).arguments
        command = [] if isinstance(self.args, str | Path) else list(map(str, self.args))
        if not command or not (command[0] in _SCRIPTS or command[:3] == MODULE_START):
            super()._execute_child(*values)
            return
        job = {
            "command": command,
            "folder": str(Path(given["cwd"] or ".").resolve(strict=True)),
            "environment": {name: os.fspath(value) for name, value in (given["env"] or os.environ).items()},
            "new_session": given["start_new_session"],
        }
        ends = [given[name] for name in ("p2cread", "c2pwrite", "errwrite")]
        self._reports = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._reports.connect(self.server)
        streams = [number if end == -1 else end for number, end in enumerate(ends)]
        socket.send_fds(self._reports, [json.dumps(job).encode()], streams)
        for end, ours in zip(ends, ("p2cwrite", "c2pread", "errread"), strict=True):
            if given[ours] != -1:
                os.close(end)
        self._closed_child_pipe_fds = True
        self.pid = int(self._reports.recv(32))

    def poll(self):
        return super().poll() if self._reports is None else self._exit_code(0)

    def wait(self, timeout=None):
        if self._reports is None:
            return super().wait(timeout)
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while self._exit_code(0.02) is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def _exit_code(self, patience):
        with self._waitpid_lock:
            if self.returncode is None and select.select([self._reports], [], [], patience)[0]:
                self.returncode = int(self._reports.recv(32))
                self._reports.close()
        return self.returncode
