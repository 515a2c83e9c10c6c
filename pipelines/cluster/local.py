"""The process that `--workers` starts: a scheduler and its workers, until standard input closes."""

import logging
import os
import pickle
import signal
import sys
import tempfile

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


def _serve(workers: int) -> None:
    to_parent = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with tempfile.TemporaryDirectory(prefix="gleanery-", ignore_cleanup_errors=True) as scratch:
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
        with to_parent:
            pickle.dump((cluster.scheduler_address, cluster.security), to_parent)
        sys.stdin.buffer.read()
        logging.disable()
        # They hold nothing of worth, and a polite end waits for whatever they are running.
        for nanny in cluster.workers.values():
            nanny.status = Status.closing
            if nanny.pid:
                os.kill(nanny.pid, signal.SIGTERM)
    os._exit(0)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
