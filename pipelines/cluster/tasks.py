"""Tasks on a cluster. Dask repeats those that a lost worker had, so each must be safe to run twice."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker
from distributed.comm import CommClosedError

from pipelines.errors import GleaneryError

T = TypeVar("T")

# How long a cluster may be without any worker: at the start, and in the midst of work.
FIRST_WORKER_SECONDS = 20
NO_WORKER_SECONDS = 120
# How long a scheduler may take to answer. A frozen one keeps its connections open.
SILENT_SECONDS = 120
_CLOSING_SECONDS = 5
_LOOK_SECONDS = 0.5


class ClusterError(GleaneryError):
    """The cluster failed in the midst of work. What was committed before stays."""

    exit_code = 1


def means_scheduler_lost(error: Exception, client: Client) -> bool:
    return isinstance(error, CancelledError | CommClosedError) or client.status != "running"


class Cluster:
    def __init__(self, client: Client, *, is_local: bool) -> None:
        # With `is_local`, the workers share this machine's files and environment.
        self.client, self.is_local = client, is_local
        self.address: str = client.scheduler.address
        self.silent_seconds = SILENT_SECONDS
        self._empty_since: float | None = None

    @property
    def size(self) -> int:
        """How many tasks it can run at once."""
        try:
            with self._failing():
                return sum(self.client.nthreads(callback_timeout=self.silent_seconds).values())
        except TimeoutError:
            self.close()
            raise ClusterError(
                f"The scheduler at {self.address} has not answered for {self.silent_seconds} s."
            ) from None

    def close(self) -> None:
        with suppress(TimeoutError):
            self.client.close(timeout=_CLOSING_SECONDS)

    def wait_for_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise GleaneryError(
                f"The scheduler at {self.address} has no workers. Start one: dask worker {self.address}"
            ) from None

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future:
        """An argument that is a Future reaches the task as its result."""
        with self._failing():
            return self.client.submit(task, *arguments, pure=False)

    def result(self, future: Future) -> Any:
        """Wait for it, and raise what the task raised."""
        while True:
            with self._failing():
                try:
                    return future.result(_LOOK_SECONDS)
                except TimeoutError:
                    if future.status == "error":
                        raise
            self.check_workers()

    def in_order(self, task: Callable[..., T], arguments: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Yield the task's result for each tuple. Only a few for each worker are under way or waiting."""
        waiting, running, ahead = iter(arguments), deque[Future](), 2 * max(self.size, 1)
        while True:
            running += (self.submit(task, *each) for each in islice(waiting, ahead - len(running)))
            if not running:
                return
            yield self.result(running.popleft())

    def check_workers(self) -> None:
        """Dask itself would wait for ever."""
        self._empty_since = None if self.size else self._empty_since or time.monotonic()
        if self._empty_since and time.monotonic() - self._empty_since > NO_WORKER_SECONDS:
            raise ClusterError(
                f"The scheduler at {self.address} has had no workers for {NO_WORKER_SECONDS} s."
            )

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker:
            raise ClusterError(
                "Several workers died in turn at the same piece of work. Do they have memory enough?"
            ) from None
        except Exception as error:
            if means_scheduler_lost(error, self.client):
                raise ClusterError(f"The scheduler at {self.address} was lost.") from None
            raise
