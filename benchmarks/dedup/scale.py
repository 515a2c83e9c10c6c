"""Times `gleanery dedup` on 100,000 and 1,000,000 invented rows, and on 100,000 that share one value."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import polars as pl
from invented import invent
from labelled import Labelled
from whole_process import run_gleanery, write_input

CASES = {
    "100,000 rows": (100_000, False),
    "1,000,000 rows": (1_000_000, False),
    "100,000 rows in one city": (100_000, True),
}


def write_table(rows: int, in_one_city: bool, folder: Path) -> Any:
    table = invent("organisations", rows * 4 // 5, copied=0.25, most=1, seed=100)
    write_input(
        replace(table, rows=table.rows.with_columns(city=pl.lit("Lisbon"))) if in_one_city else table, folder
    )
    return table.entities


def main() -> None:
    print("| table | seconds | CPU seconds | peak MB | F1 |\n" + "| --- " * 5 + "|")
    for name, case in CASES.items():
        # In a process of its own, since a child's peak memory starts from its parent's.
        with tempfile.TemporaryDirectory() as scratch:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                entities = pool.submit(write_table, *case, Path(scratch)).result()
            clusters, cost = run_gleanery(Path(scratch))
        f1 = Labelled(name, pl.DataFrame(), entities).score(clusters)[0]
        print(
            f"| {name} | {cost.seconds:.1f} | {cost.cpu_seconds:.1f} | {cost.megabytes:,.0f} | {f1:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
