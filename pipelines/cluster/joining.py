"""Reaches a running scheduler, or starts one with its workers on this machine."""

import logging
import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from urllib.parse import urlsplit

from distributed import Client, Security
from distributed.versions import VersionMismatchWarning

from pipelines.cluster.tasks import Cluster
from pipelines.errors import GleaneryError

CONNECT_SECONDS = 5
# Hashes of rows and pickled frames go from one process to another.
_SAME_EVERYWHERE = ("gleanery", "polars", "distributed")


@contextmanager
def join(address: str) -> Iterator[Cluster]:
    _check_form(address)
    with _client(address, None) as client:
        cluster = Cluster(client, is_local=False)
        cluster.wait_for_worker()
        _check_versions(client)
        yield cluster


@contextmanager
def start_local(workers: int) -> Iterator[Cluster]:
    """It lives in a process of its own, which ends with this one and does not get the terminal's Ctrl-C."""
    threads = str(max((os.cpu_count() or 1) // workers, 1))
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "pipelines.cluster.local", str(workers)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={"POLARS_MAX_THREADS": threads, **os.environ, "PYTHONWARNINGS": "ignore"},
        start_new_session=True,
    ) as host:
        assert host.stdout
        try:
            address, security = pickle.load(host.stdout)
        except EOFError:
            raise GleaneryError("The local workers could not be started.") from None
        with _client(address, security) as client:
            yield Cluster(client, is_local=True)


def quieten_dask() -> None:
    """Each failure that matters is told in a sentence, where Dask would log a traceback."""
    for logger in map(logging.getLogger, ("distributed", "distributed.client", "tornado.application")):
        logger.handlers, logger.propagate = [logging.NullHandler()], False


def _check_form(address: str) -> None:
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        is_sound = parts.scheme in ("tcp", "tls") and parts.hostname and parts.port and not parts.username
    except ValueError:
        is_sound = False
    if not is_sound:
        raise GleaneryError("Give --cluster the address of a Dask scheduler, such as tcp://HOST:8786.")


@contextmanager
def _client(address: str, security: Security | None) -> Iterator[Client]:
    quieten_dask()
    try:
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            client = Client(address, timeout=CONNECT_SECONDS, security=security, set_as_default=False)
    except (OSError, TypeError) as error:
        cause = "It needs Dask's TLS settings." if isinstance(error, TypeError) else "Is it running there?"
        raise GleaneryError(f"No Dask scheduler answers at {address}. {cause}") from None
    try:
        yield client
    finally:
        client.close(timeout=CONNECT_SECONDS)


def _check_versions(client: Client) -> None:
    for package in _SAME_EVERYWHERE:
        for worker, found in client.run(version, package, on_error="return").items():
            # A worker that has just died is no concern of ours.
            if found != version(package) and not isinstance(found, OSError):
                has = f"{package} {found}" if isinstance(found, str) else f"no {package}"
                raise GleaneryError(
                    f"The worker {worker} has {has}, and this machine has {version(package)}. "
                    "Install the same on all."
                )
