"""Work on the workers of a Dask cluster. Importing the package itself needs no extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pipelines.errors import GleaneryError
from pipelines.extras import require_extra

if TYPE_CHECKING:
    from pipelines.cluster.tasks import Cluster

MOST_LOCAL_WORKERS = 256


@contextmanager
def open_cluster(address: str | None, workers: int | None) -> Iterator["Cluster | None"]:
    """Read `--cluster` and `--workers`. With neither, give None."""
    if address is None and workers is None:
        yield None
        return
    if address is not None and workers is not None:
        raise GleaneryError("Give --cluster for a running cluster, or --workers for a local one, not both.")
    if workers is not None and not 1 <= workers <= MOST_LOCAL_WORKERS:
        raise GleaneryError(f"--workers must be from 1 to {MOST_LOCAL_WORKERS}.")
    require_extra("cluster", "A cluster", "distributed")
    from pipelines.cluster.joining import join, start_local

    with start_local(workers) if workers else join(address or "") as cluster:
        yield cluster
