"""What three levels of rollups cost: in a harvest, and in a small commit on a small and a large table."""

import argparse
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median

import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1]))

from measure import measure
from scratch_databases import add_server_flags, query, scratch_database, servers

from gleanery.new_folder import make_folder
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.runs.run import Run
from pipelines.source.folder import Folder
from pipelines.store.address import database_address

DEVICES, SECONDS_APART, FILE_ROWS, COMMIT_ROWS, COMMITS = 50, 5, 20_000, 100, 40
SOURCE_FILE = """\
files: data/*.csv
columns:
  device: {{}}
  time: {{type: time}}
  temp: {{type: float}}
  kwh: {{type: float, kind: {kind}}}
key: [device, time]
rollup: {levels}
"""
SETUPS = {
    "none": ("[]", "value"),
    "3 levels": ("[1m, 1h, 1d]", "value"),
    "and a counter": ("[1m, 1h, 1d]", "counter"),
}


def readings(first: int, end: int) -> bytes:
    number = pl.int_range(first, end)
    start = pl.lit(datetime.fromisoformat("2024-01-01T00:00Z"))
    rows = pl.select(
        device=pl.format("d{}", number % DEVICES),
        time=start + pl.duration(seconds=number // DEVICES * SECONDS_APART),
        temp=number * 7919 % 400 / 10,
        kwh=number // DEVICES / 4,
    )
    return rows.write_csv().encode()


def commit_seconds(folder: Path, database: str, first: int) -> float:
    """The median CPU time of this process for a commit of new rows, as a listener makes them."""
    file = Folder(folder).load("s")
    reader, run, times = Reader(file.source), Run(database_address(database, folder), "s", file), []
    for start in range(first, first + COMMITS * COMMIT_ROWS, COMMIT_ROWS):
        page = Page("http://example.org/s.csv", body=readings(start, start + COMMIT_ROWS))
        batch = run.clean([reader.read(page)], may_wait=False)
        assert batch
        began = time.process_time()
        run.write(batch)
        times.append(time.process_time() - began)
    run.finish()
    return median(times)


def costs(server: str | None, levels: str, kind: str, rows: int) -> str:
    with tempfile.TemporaryDirectory() as name, scratch_database(server, folder := Path(name)) as database:
        make_folder(folder)
        (folder / "sources/s.yml").write_text(SOURCE_FILE.format(levels=levels, kind=kind))
        (folder / "data").mkdir()
        small, first = commit_seconds(folder, database, 0), COMMITS * COMMIT_ROWS
        for start in range(first, first + rows, FILE_ROWS):
            (folder / f"data/{start}.csv").write_bytes(readings(start, min(start + FILE_ROWS, first + rows)))
        cost = measure([Path(sys.executable).with_name("gleanery"), "run", "s", "--db", database], folder)
        large = commit_seconds(folder, database, first + rows)
        counted = "count(*) FROM s" if levels == "[]" else "sum(temp_count) FROM s_1d"
        assert query(database, f"SELECT {counted}") == [(rows + 2 * first,)]
    return f"{cost.seconds:.1f} s | {cost.cpu_seconds:.1f} s | {small * 1000:.0f} ms | {large * 1000:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    add_server_flags(parser)
    options = parser.parse_args()
    print(
        "| database | rollups | harvest | its CPU | CPU of a commit, before | and after |\n"
        + "| --- " * 6
        + "|"
    )
    for label, server in {"SQLite": None, **servers(options)}.items():
        for setup, (levels, kind) in SETUPS.items():
            print(f"| {label} | {setup} | {costs(server, levels, kind, options.rows)} |", flush=True)


if __name__ == "__main__":
    main()
