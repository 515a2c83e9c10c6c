"""A real Dask scheduler and workers on loopback, each a process, as a user would start them."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from distributed import Client

from kit import processes

_QUICK = {
    "DASK_DISTRIBUTED__SCHEDULER__LOCKS__LEASE_VALIDATION_INTERVAL": "0.5s",
    "DASK_DISTRIBUTED__SCHEDULER__LOCKS__LEASE_TIMEOUT": "5s",
}


class DaskCluster:
    def __init__(self, folder):
        """The workers start in `folder`, so they see no harvest folder unless they are told its path."""
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self.workers = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start(
            [
                "scheduler",
                "--port=0",
                "--no-dashboard",
                "--dashboard-address=127.0.0.1:0",
                "--scheduler-file",
                file,
            ],
            {},
        )
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.scheduler.poll() is None, self.log()
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def add_workers(self, count, *flags, env=None):
        """Without a nanny, a killed one stays dead."""
        command = ["worker", self.address, "--nthreads=1", "--no-nanny", "--no-dashboard", *flags]
        self.workers += [self._start(command, env or {}) for _ in range(count)]
        self.client.wait_for_workers(sum(worker.poll() is None for worker in self.workers), timeout=60)
        return self.workers[-count:]

    def kill(self, process):
        process.kill()
        process.wait()

    def log(self):
        return (self._folder / "dask.log").read_text()

    def close(self):
        self.client.close(timeout=2)
        for process in (*self.workers, self.scheduler):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _start(self, command, env):
        env = {**processes.inherited(), "DASK_TEMPORARY_DIRECTORY": str(self._folder), **_QUICK, **env}
        # A fork would count the libraries of its parent against its limit.
        is_limited = any("--memory-limit" in str(word) for word in command)
        starter = subprocess.Popen if is_limited else processes.starter_for(env)
        with (self._folder / "dask.log").open("a") as log:
            return starter(
                [sys.executable, "-P", "-m", "dask", *command, "--host=127.0.0.1"],
                cwd=self._folder,
                env=env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
