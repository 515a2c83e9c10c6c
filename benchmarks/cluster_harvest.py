"""Harvests into PostgreSQL with one process, one worker and two, and shows whose CPU time it takes."""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
from measure import compile_packages
from scratch_databases import query, scratch_database

from gleanery.new_folder import make_folder

PAGE_ROWS = 2_000
COLUMNS = """
columns:
  device: {}
  time: {type: time}
  temp: {type: float, range: [-50, 60]}
  humidity: {type: int}
  battery: {type: float}
  status: {fix: [trim, lower]}
key: [device, time]
"""
ROLES = ["command", "Dask", "leads", "hands", "PostgreSQL"]
WRITTEN = "SELECT pg_database_size(current_database()), pg_current_wal_lsn() - '0/0'"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def write_pages(folder: Path, count: int) -> None:
    first = datetime(2025, 1, 1, tzinfo=UTC)
    for page in range(count):
        rows = [
            {
                "device": f"sensor-{page:04}",
                "time": (first + timedelta(minutes=n)).isoformat(),
                "temp": (n * page) % 700 / 10 - 5,
                "humidity": n % 100,
                "battery": 3 + n % 70 / 100,
                "status": " OK" if n % 50 == 0 else "ok",
            }
            for n in range(PAGE_ROWS)
        ]
        (folder / f"{page}.json").write_text(json.dumps(rows))
        head = "".join(f"<th>{name}</th>" for name in rows[0])
        body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row.values())}</tr>" for row in rows)
        (folder / f"{page}.html").write_text(f"<table><tr>{head}</tr>{body}</table>")


def source_file(site: str, ending: str, pages: range) -> str:
    rows = "rows: table\n" if ending == "html" else ""
    return f"url: {site}/{{n}}.{ending}\nparams: {{n: {list(pages)}}}\n{rows}{COLUMNS}"


def role_of(process: psutil.Process) -> str:
    if "child_main" not in " ".join(process.cmdline()):
        return "Dask"
    return (
        "hands" if any(line.laddr.endswith("/hand") for line in process.net_connections("unix")) else "leads"
    )


def postgres_seconds() -> float:
    """Of a server on this machine, with its ended connections."""
    found = (process.info for process in psutil.process_iter(["name", "cpu_times"]))
    return sum(
        sum(each["cpu_times"][:4]) for each in found if each["name"] == "postgres" and each["cpu_times"]
    )


def timed(command: list[str], folder: Path) -> tuple[float, Counter[str]]:
    """Its processes are looked at ten times a second, so each one's last moments are missed."""
    roles: dict[int, str] = {}
    spent: dict[int, float] = {}
    before, started = postgres_seconds(), time.perf_counter()
    with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as run:
        roles[run.pid] = "command"
        while run.poll() is None:
            with suppress(psutil.Error):
                for process in (run, *run.children(recursive=True)):
                    spent[process.pid] = sum(process.cpu_times()[:2])
                    if roles.get(process.pid) not in ("command", "hands") and spent[process.pid] < 3:
                        roles[process.pid] = role_of(process)
            time.sleep(0.1)
    seconds = time.perf_counter() - started
    if run.returncode:
        sys.exit(f"{' '.join(command)} failed.")
    by_role = Counter({"PostgreSQL": postgres_seconds() - before})
    for pid, cpu_seconds in spent.items():
        by_role[roles.get(pid, "Dask")] += cpu_seconds
    return seconds, by_role


def harvest(sources: dict[str, str], workers: int, server: str) -> tuple[list[float], list[object]]:
    """Return a line of figures, and a digest of each table."""
    with tempfile.TemporaryDirectory() as private, scratch_database(server, Path(private)) as database:
        make_folder(folder := Path(private))
        for name, text in sources.items():
            (folder / f"sources/{name}.yml").write_text(text)
        command = [str(Path(sys.executable).with_name("gleanery")), "run", "--db", database]
        before = query(database, WRITTEN)[0]
        seconds, by_role = timed(command + (["--workers", str(workers)] if workers else []), folder)
        grown = [
            float(now - then) / 1e6 for then, now in zip(before, query(database, WRITTEN)[0], strict=True)
        ]
        digest = (
            "SELECT count(*), sum(hashtext((device, time, temp, humidity, battery, status, _flags)::text))"
        )
        tables: list[object] = [query(database, f"{digest} FROM {name}") for name in sources]
        return [seconds, *(by_role[role] for role in ROLES), *grown], tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", required=True)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    count = options.rows // PAGE_ROWS
    compile_packages()
    with tempfile.TemporaryDirectory() as pages:
        write_pages(Path(pages), count)
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=pages))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        loads = {
            "one page": {"a": source_file(site, "json", range(1))},
            "one source, JSON": {"a": source_file(site, "json", range(count))},
            "one source, HTML": {"a": source_file(site, "html", range(count))},
            "two sources, JSON": {"ab"[n]: source_file(site, "json", range(n, count, 2)) for n in range(2)},
        }
        print(f"| harvest | workers | seconds | CPU seconds: {' | '.join(ROLES)} | MB: stored | WAL |")
        print("| --- " * 10 + "|")
        for label, sources in loads.items():
            tables = []
            for workers in (0, 1, 2):
                figures, table = harvest(sources, workers, options.postgres)
                tables.append(table)
                cells = " | ".join(f"{figure:.1f}" for figure in figures)
                print(f"| {label} | {workers or 'none'} | {cells} |", flush=True)
            if tables.count(tables[0]) != len(tables):
                sys.exit("The tables differ.")


if __name__ == "__main__":
    main()
