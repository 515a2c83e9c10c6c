"""The process that `--workers` starts: a scheduler and its workers, until standard input closes."""

import logging
import os
import pickle
import shutil
import signal
import sys
from contextlib import suppress

import dask
from distributed import LocalCluster, Status

SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # What a killed crawl held of a host is free again after this.
    "distributed.scheduler.locks.lease-timeout": "10s",
    "distributed.scheduler.locks.lease-validation-interval": "1s",
    "distributed.worker.profile.enabled": False,
    # Handing each freed block back to the system slows polars down.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


def _serve(workers: int, scratch: str) -> None:
    to_parent = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    dask.config.set({**SETTINGS, "temporary-directory": scratch})
    # Without keys, any user of this machine could have the workers run code.
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        security=True,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL + 1,
    )
    with suppress(BrokenPipeError), to_parent:
        pickle.dump((cluster.scheduler_address, cluster.security), to_parent)
    sys.stdin.buffer.read()
    logging.disable()
    # They hold nothing of worth, and a polite end waits for whatever they are running.
    for nanny in cluster.workers.values():
        nanny.status = Status.closing
        if nanny.pid:
            with suppress(ProcessLookupError):
                os.kill(nanny.pid, signal.SIGTERM)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), sys.argv[2])
