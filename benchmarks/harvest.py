"""Harvests one paged sensor API with Gleanery and with its peers, and compares time, memory and size.

The peers and the API come from ../shared/peers. dlt needs `pip install 'dlt[sqlalchemy]'`.
"""

import argparse
import runpy
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

from measure import Cost, measure
from scratch_databases import add_server_flags, query, scratch_database, servers

from gleanery.new_folder import make_folder

PEERS = {"dlt": "dlt_load.py", "stock Scrapy": "scrapy_load.py", "bare inserts": "bare_load.py"}
US = "Gleanery"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--rounds", type=int, default=3, help="each tool runs once in each round")
    parser.add_argument("--peers", type=Path, default=Path(__file__).resolve().parents[2] / "shared/peers")
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has dlt and Scrapy")
    add_server_flags(parser)
    return parser.parse_args()


def run_peer(tool: str, url: str, options: argparse.Namespace, folder: Path) -> Cost:
    script = options.peers.resolve() / PEERS[tool]
    return measure([Path(options.peer_python).absolute(), script, url, folder / "gleanery.db"], folder)


def run_ours(source_file: str, database: str, folder: Path) -> Cost:
    make_folder(folder)
    (folder / "sources/readings.yml").write_text(source_file)
    scrapy = Path(sys.executable).with_name("scrapy")
    return measure([scrapy, "crawl", "readings", "-s", f"GLEANERY_DB={database}"], folder)


def right_table(readings: list[dict[str, Any]]) -> list[tuple[Any, ...]]:
    def cleaned(row: dict[str, Any]) -> tuple[Any, ...]:
        time, temp = (
            row["ts"].replace("T", " ").rstrip("Z"),
            row["temp"] if -50 <= row["temp"] <= 60 else None,
        )
        return row["device"], time, temp, row["humidity"], row["battery"], row["status"].strip().lower()

    return sorted(set(map(cleaned, readings)))


def megabytes(database: str, tables: str = "%") -> float:
    """Return the size of a SQLite file's tables that are named so, with their indexes."""
    names = f"SELECT name FROM sqlite_master WHERE tbl_name LIKE '{tables}'"
    return float(query(database, f"SELECT sum(pgsize) / 1e6 FROM dbstat WHERE name IN ({names})")[0][0])


def report(costs: dict[str, list[Cost]], databases: dict[str, str]) -> None:
    seconds = {tool: median(cost.seconds for cost in runs) for tool, runs in costs.items()}
    print("| tool | seconds (range) | CPU seconds | peak MB | database MB |\n" + "| --- " * 5 + "|")
    for tool, runs in costs.items():
        times, cpu = [cost.seconds for cost in runs], median(cost.cpu_seconds for cost in runs)
        peak = max(cost.megabytes for cost in runs)
        spread = f"{min(times):.1f} to {max(times):.1f}"
        size = f"{megabytes(databases[tool]):.0f}" if tool in (US, *PEERS) else ""
        print(f"| {tool} | {seconds[tool]:.1f} ({spread}) | {cpu:.1f} | {peak:.0f} | {size} |")
    rival = min(("dlt", "stock Scrapy"), key=seconds.__getitem__)
    print(f"\n{US} is {seconds[rival] / seconds[US]:.1f} times as fast as {rival}, the faster peer.")
    whole, rows, raw = (megabytes(databases[US], tables) for tables in ("%", "readings", "gleanery_page%"))
    rest = whole - rows - raw
    print(
        f"It holds {rows:.0f} MB of rows, {raw:.0f} of raw pages, and {rest:.0f} of audit records and logs."
    )
    for tool in (tool for tool in costs if tool not in (US, *PEERS)):
        print(f"{tool} takes {seconds[tool] / seconds[US]:.2f} times as long as on SQLite.")


def main() -> None:
    options = arguments()
    script = options.peers / "sensor_api.py"
    if not script.exists():
        sys.exit(f"There is no {script}. Name its folder with --peers.")
    api = runpy.run_path(str(script))
    ours = {US: None} | {f"{US} on {name}": server for name, server in servers(options).items()}
    costs: dict[str, list[Cost]] = {tool: [] for tool in (*ours, *PEERS)}
    databases: dict[str, str] = {}
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        serve = [sys.executable, str(script), str(options.rows)]
        server = stack.enter_context(subprocess.Popen(serve, stdout=subprocess.PIPE, text=True))
        stack.callback(server.kill)
        url = server.stdout.readline().strip() if server.stdout else ""
        for number in range(options.rounds):
            for tool, runs in costs.items():
                (folder := scratch / f"{tool} {number}").mkdir()
                database = databases[tool] = stack.enter_context(scratch_database(ours.get(tool), folder))
                if tool in ours:
                    runs.append(run_ours(api["SOURCE_FILE"].format(url=url), database, folder))
                else:
                    runs.append(run_peer(tool, url, options, folder))
                print(f"{tool}: {runs[-1].seconds:.1f} s", file=sys.stderr)
                if query(database, "SELECT count(*) FROM readings") != [(options.rows,)]:
                    sys.exit(f"{tool} did not store {options.rows:,} rows.")
        # Only now, since a child's peak memory starts from its parent's.
        right = right_table(api["readings"](options.rows))
        for tool in ours:
            rows = query(
                databases[tool], "SELECT device, time, temp, humidity, battery, status FROM readings"
            )
            if sorted((device, str(time), *rest) for device, time, *rest in rows) != right:
                sys.exit(f"The table of {tool} is wrong.")
        report(costs, databases)


if __name__ == "__main__":
    main()
