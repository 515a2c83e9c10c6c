"""Reaches a running scheduler, or starts one with its workers on this machine."""

import asyncio
import logging
import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from importlib.metadata import version
from urllib.parse import urlsplit

from distributed import Client, Security, rpc
from distributed.versions import VersionMismatchWarning

from pipelines.cluster.tasks import Cluster
from pipelines.errors import GleaneryError

CONNECT_SECONDS = 5
# Hashes of rows and pickled frames go from one process to another.
_SAME_EVERYWHERE = ("gleanery", "polars", "distributed")


@contextmanager
def join(address: str) -> Iterator[Cluster]:
    _check_form(address)
    _check_answer(address)
    with closing(Cluster(_client(address, None), is_local=False)) as cluster:
        cluster.wait_for_worker()
        _check_versions(cluster.client)
        yield cluster


@contextmanager
def start_local(workers: int) -> Iterator[Cluster]:
    """It lives in a process of its own, which ends with this one and does not get the terminal's Ctrl-C."""
    threads = str(max((os.cpu_count() or 1) // workers, 1))
    with (
        # For all its temporary files. If one of the two processes is killed, the other removes it.
        tempfile.TemporaryDirectory(prefix="gleanery-", ignore_cleanup_errors=True) as scratch,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "pipelines.cluster.local", str(workers), scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"POLARS_MAX_THREADS": threads, **os.environ, "PYTHONWARNINGS": "ignore", "TMPDIR": scratch},
            start_new_session=True,
        ) as host,
    ):
        assert host.stdout
        try:
            address, security = pickle.load(host.stdout)
        except EOFError:
            raise GleaneryError("The local workers could not be started.") from None
        with closing(Cluster(_client(address, security), is_local=True)) as cluster:
            yield cluster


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


def _check_answer(address: str) -> None:
    """A client would wait for ever on a port that accepts but is no scheduler, such as its dashboard's."""

    async def kind() -> str:
        async with rpc(address, connection_args=Security().get_connection_args("client")) as server:
            return str((await server.identity())["type"])

    quieten_dask()
    try:
        # In a thread, since a notebook's own has a running loop.
        with ThreadPoolExecutor(1) as thread:
            found = thread.submit(asyncio.run, asyncio.wait_for(kind(), CONNECT_SECONDS)).result()
    except Exception as error:
        raise _no_answer(address, error) from None
    if found != "Scheduler":
        raise GleaneryError(f"{address} is a Dask {found.lower()}. Give --cluster the scheduler's address.")


def _no_answer(address: str, error: Exception) -> GleaneryError:
    cause = "It needs Dask's TLS settings." if isinstance(error, TypeError) else "Is it running there?"
    return GleaneryError(f"No Dask scheduler answers at {address}. {cause}")


def _client(address: str, security: Security | None) -> Client:
    quieten_dask()
    try:
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            return Client(address, timeout=CONNECT_SECONDS, security=security, set_as_default=False)
    except OSError as error:
        raise _no_answer(address, error) from None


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
