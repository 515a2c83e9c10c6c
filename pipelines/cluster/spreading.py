"""One job on many partitions, in this process or on a cluster, with the results in order."""

import io
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

if TYPE_CHECKING:
    from pipelines.cluster.tasks import Cluster

Partition = TypeVar("Partition")
Result = TypeVar("Result")


def spread(
    cluster: "Cluster | None", job: Callable[[Partition], Result], partitions: Iterable[Partition]
) -> Iterator[Result]:
    """A worker is sent `job` once, and may call it from several threads."""
    if cluster is None:
        yield from map(job, partitions)
        return
    import cloudpickle  # type: ignore[import-untyped]

    # Dask advises to read data on the workers, which do not have our files.
    warnings.filterwarnings("ignore", "Sending large graph")
    # As a task's argument it stays with the scheduler, whereas scattered data dies with its worker.
    sealed = cluster.submit(_SealedJob, cloudpickle.dumps(job))
    for result in cluster.in_order(_work, ((sealed, _pickled(one)) for one in partitions)):
        yield pickle.loads(result)


class _SealedJob:
    """Travels as bytes, so that only the workers spend time and memory on opening it."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled, self._opening = pickled, Lock()
        self._job: Callable[[Any], Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _SealedJob, (self._pickled,)

    def opened(self) -> Callable[[Any], Any]:
        with self._opening:
            self._job = self._job or pickle.loads(self._pickled)
            return self._job


def _work(job: _SealedJob, partition: bytes) -> bytes:
    return _pickled(job.opened()(pickle.loads(partition)))


class _Pickler(pickle.Pickler):
    """Compressed, a frame of text is a quarter of the size, and no slower to pack."""

    def reducer_override(self, thing: object) -> Any:
        if not (isinstance(thing, pl.DataFrame) and thing.width):
            return NotImplemented
        return pl.read_ipc, (thing.write_ipc(None, compression="lz4").getvalue(),)


def _pickled(thing: object) -> bytes:
    _Pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(thing)
    return file.getvalue()
