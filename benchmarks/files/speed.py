"""`files convert` and `check` on a large CSV beside polars alone, and `merge` on many small ones."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).resolve().parents[1]))
from measure import measure

FILES = [Path(sys.executable).with_name("gleanery"), "files"]
# In a process of its own, since a child's peak memory starts from its parent's.
MAKE = """
import sys, polars as pl
n = pl.col("n")
def pick(seed, most): return (n.hash(seed) % most).cast(pl.Int64)
notes = ["", "ok", "door open", "calibrated, then cleaned" if sys.argv[2] == "quoted" else "calibrated"]
pl.LazyFrame({"n": pl.int_range(int(sys.argv[1]), eager=True)}).select(
    device="dev-" + pick(1, 500).cast(pl.String).str.zfill(4),
    time=pl.from_epoch(1_700_000_000 + n).dt.to_string("%Y-%m-%dT%H:%M:%SZ"),
    temp=(pick(2, 6000) - 1000).cast(pl.Decimal(9, 2)) / 100,
    humidity=pick(3, 100),
    status=pick(4, 3).replace_strict([0, 1, 2], ["ok", "low", "fault"]),
    note=pick(5, 4).replace_strict(range(4), notes).replace("", None),
).sink_csv("in.csv")
"""
SCAN = "import polars as pl; rows = pl.scan_csv('in.csv', infer_schema=False); "
TASKS = {
    "convert to Parquet": ("convert in.csv -o ours.parquet", "rows.sink_parquet('polars.parquet')"),
    "convert to CSV": ("convert in.csv -o ours.csv", "rows.sink_csv('polars.csv')"),
    "convert to JSON Lines": ("convert in.csv -o ours.jsonl", "rows.sink_ndjson('polars.jsonl')"),
    "check": (
        "check in.csv --max-length 30",
        "rows.with_row_index().filter(pl.any_horizontal(pl.col(pl.String).str.len_chars() > 30)).collect()",
    ),
}
SAME = (
    "import polars as pl, filecmp; "
    "assert filecmp.cmp('ours.csv', 'in.csv', False) and filecmp.cmp('ours.jsonl', 'polars.jsonl', False); "
    "assert pl.read_parquet('ours.parquet').equals(pl.read_parquet('polars.parquet'))"
)


def large_file(rows: int, rounds: int, kind: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run([sys.executable, "-c", MAKE, str(rows), kind], cwd=folder, check=True)
        print(f"\n{rows:,} rows, {kind}, {(folder / 'in.csv').stat().st_size / 1e6:,.0f} MB")
        print("| task | seconds | polars | ratio | ratio of CPU | peak MB |\n" + "| --- " * 6 + "|")
        for task, (ours, theirs) in TASKS.items():
            commands = ([*FILES, *ours.split()], [sys.executable, "-c", SCAN + theirs])
            pairs = [[measure(command, folder) for command in commands] for _ in range(rounds)]
            cells = [
                *(f"{median(pair[side].seconds for pair in pairs):.1f}" for side in (0, 1)),
                f"{median(a.seconds / b.seconds for a, b in pairs):.2f}",
                f"{median(a.cpu_seconds / b.cpu_seconds for a, b in pairs):.2f}",
                f"{max(a.megabytes for a, _ in pairs):.0f}",
            ]
            print(f"| {task} | {' | '.join(cells)} |", flush=True)
        subprocess.run([sys.executable, "-c", SAME], cwd=folder, check=True)


def many_files(counts: list[int]) -> None:
    print("\n| files | seconds | ms a file | peak MB |\n" + "| --- " * 4 + "|")
    for count in counts:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "in").mkdir()
            for number in range(count):
                header = "device,time,temp" if number % 3 else "device,time,humidity"
                rows = (f"dev-{number},2025-01-01 0{hour}:00,{number % 40}.{hour}\n" for hour in range(5))
                (folder / "in" / f"{number}.csv").write_text(f"{header}\n{''.join(rows)}")
            cost = measure([*FILES, "merge", "in", "-o", "out.csv"], folder)
            with (folder / "out.csv").open() as merged:
                if sum(1 for _ in merged) != 5 * count + 1:
                    sys.exit("The merged file lacks rows.")
            each = 1000 * cost.seconds / count
            print(f"| {count:,} | {cost.seconds:.1f} | {each:.2f} | {cost.megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--files", type=int, nargs="*", default=[10_000, 100_000])
    given = parser.parse_args()
    for kind in ("plain", "quoted") if given.rows else ():
        large_file(given.rows, given.rounds, kind)
    many_files(given.files)
