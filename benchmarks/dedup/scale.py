"""Times `gleanery dedup` on invented tables: in one process, and on workers whose memory is limited."""

import argparse
import hashlib
import logging
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import polars as pl
from invented import invent
from labelled import Labelled
from whole_process import Cost, run_gleanery, write_input

KINDS = ("organisations", "one city", "comments")
_HEADER = (
    "| table | rows | workers | seconds | CPU seconds: command | scheduler | workers "
    "| peak MB: command | a worker | F1 | same files |"
)


def write_table(kind: str, rows: int, folder: Path) -> Any:
    """In the kind `one city`, all organisations share a value."""
    table = invent(kind.replace("one city", "organisations"), rows * 4 // 5, copied=0.25, most=1, seed=100)
    if kind == "one city":
        table = replace(table, rows=table.rows.with_columns(city=pl.lit("Lisbon")))
    write_input(table, folder)
    return table.entities


def _usage() -> tuple[float, float]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time(), peak / 1e6


def timed(folder: Path, workers: int, memory_limit: str) -> tuple[Any, Cost, list[str]]:
    """Return the clusters, the command's cost, the scheduler's and workers' CPU, and a worker's peak."""
    if not workers:
        return *run_gleanery(folder, "--review", "review.csv"), ["", "", ""]
    import dask
    from distributed import LocalCluster

    from pipelines.cluster.local import SETTINGS

    with (
        dask.config.set(SETTINGS),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=memory_limit,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            env={"POLARS_MAX_THREADS": "1"},
        ) as cluster,
        cluster.get_client() as client,
    ):
        before, started = client.run(_usage), time.process_time()
        found = run_gleanery(folder, "--review", "review.csv", "--cluster", cluster.scheduler_address)
        scheduler, after = time.process_time() - started, client.run(_usage)
    if set(before) != set(after):
        sys.exit(f"A worker outgrew {memory_limit}, and was restarted.")
    cpu = sum(after[worker][0] - before[worker][0] for worker in after)
    return *found, [f"{scheduler:.1f}", f"{cpu:.1f}", f"{max(usage[1] for usage in after.values()):,.0f}"]


def _apart(work: Any, *arguments: Any) -> Any:
    """In a process of its own, since a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def _digest_of_outputs(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in ("out.csv", "out.removed.csv", "clusters.csv", "review.csv"):
        digest.update((folder / name).read_bytes())
        (folder / name).unlink()
    return digest.hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=KINDS, default=KINDS[0])
    parser.add_argument("--rows", nargs="+", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--workers", nargs="+", type=int, default=[0, 1, 2], help="0 is one process")
    parser.add_argument("--memory-limit", default="500MB", help="of each worker")
    options = parser.parse_args()
    print(f"{_HEADER}\n{'| --- ' * (_HEADER.count('|') - 1)}|")
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as scratch:
            folder, digests = Path(scratch), set()
            truth = Labelled(options.kind, pl.DataFrame(), _apart(write_table, options.kind, rows, folder))
            for workers in options.workers:
                clusters, cost, (*cpu, peak) = _apart(timed, folder, workers, options.memory_limit)
                digests.add(_apart(_digest_of_outputs, folder))
                cells = [options.kind, f"{len(clusters):,}", str(workers), f"{cost.seconds:.1f}"]
                cells += [f"{cost.cpu_seconds:.1f}", *cpu, f"{cost.megabytes:,.0f}", peak]
                cells += [f"{truth.score(clusters)[0]:.3f}", "yes" if len(digests) == 1 else "NO"]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
