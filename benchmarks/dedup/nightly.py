"""Times a crawl that adds 500 rows to a small and to a large matched table, and scores the table after it."""

import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import polars as pl
from invented import invent
from whole_process import measure

from gleanery.new_folder import make_folder

NIGHTS, ROWS_A_NIGHT = 4, 500
SOURCE = """
files: drop.csv
columns: {id: {type: int}, name: {}, address: {}, city: {}, phone: {}}
key: [id]
dedup: {match: auto}
"""
CLUSTERS = "SELECT id, _cluster FROM firms UNION ALL SELECT id, _cluster FROM gleanery_near_firms ORDER BY id"


def crawl(folder: Path, rows: pl.DataFrame) -> float:
    make_folder(folder)
    (folder / "sources/firms.yml").write_text(SOURCE)
    rows.write_csv(folder / "drop.csv")
    return measure([Path(sys.executable).with_name("scrapy"), "crawl", "firms"], folder).cpu_seconds


def clusters(folder: Path) -> list[int]:
    with closing(sqlite3.connect(folder / "gleanery.db")) as database:
        return [cluster for _, cluster in database.execute(CLUSTERS)]


def main() -> None:
    print("| rows | CPU seconds at once | a night | F1 at once | night by night |\n" + "| --- " * 5 + "|")
    for size in (10_000, 100_000):
        table = invent("organisations", size * 4 // 5, copied=0.25, most=1, seed=100)
        rows, old = table.rows.with_row_index("id"), size - NIGHTS * ROWS_A_NIGHT
        with tempfile.TemporaryDirectory() as scratch:
            once, nightly = Path(scratch, "once"), Path(scratch, "nightly")
            whole = crawl(once, rows)
            crawl(nightly, rows[:old])
            night = sum(crawl(nightly, part) for part in rows[old:].iter_slices(ROWS_A_NIGHT)) / NIGHTS
            scores = " | ".join(f"{table.score(clusters(folder))[0]:.4f}" for folder in (once, nightly))
        print(f"| {size:,} | {whole:.1f} | {night:.1f} | {scores} |", flush=True)


if __name__ == "__main__":
    main()
