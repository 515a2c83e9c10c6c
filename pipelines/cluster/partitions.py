"""Hands a cluster to the matching of records, which knows only of a mapper."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from cleaning.dedup.partitions import IN_THIS_PROCESS, Partitions
from pipelines.cluster.spreading import spread

if TYPE_CHECKING:
    from pipelines.cluster.tasks import Cluster

T = TypeVar("T")

# Bytes of cells in a task. A worker needs some forty times as much to work on them.
_SIZE = 3_000_000


def partitions_on(cluster: "Cluster | None") -> Partitions:
    """The cluster must stay open while the result of the matching is in use."""
    return Partitions(partial(_starmap, cluster), _SIZE, are_sent=True) if cluster else IN_THIS_PROCESS


def _starmap(cluster: "Cluster", task: Callable[..., T], arguments: Iterable[tuple[Any, ...]]) -> Iterator[T]:
    return spread(cluster, partial(_call, task), arguments)


def _call(task: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    return task(*arguments)
