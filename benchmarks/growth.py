"""What a large table costs: filling it beside filling a tenth, 1,000 new rows, `status` and `export`."""

import argparse
import sys
import tempfile
import threading
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from urllib.parse import parse_qsl, urlsplit

import polars as pl
from measure import Cost, measure
from scratch_databases import add_server_flags, query, scratch_database, servers

from gleanery.new_folder import make_folder

START, MINUTE = datetime(2024, 1, 1, tzinfo=UTC), timedelta(minutes=1)
DEVICES, NEW_ROWS, PAGE_ROWS = 200, 1_000, 5_000
SOURCE_FILE = """\
url: http://127.0.0.1:{port}/readings
since: {{param: start}}
next: {{header: Link}}
columns:
  device: {{}}
  time: {{type: time}}
  temp: {{type: float, missing: [-999], range: [-50, 60]}}
  humidity: {{type: int}}
key: [device, time]
"""


class Api(BaseHTTPRequestHandler):
    """Serves the readings whose numbers are in `held`. Each device has one a minute."""

    protocol_version = "HTTP/1.1"
    held = range(0)

    def do_GET(self) -> None:
        asked = dict(parse_qsl(urlsplit(self.path).query))
        start = datetime.fromisoformat(asked["start"]) if "start" in asked else START
        first = max(int(asked.get("row", 0)), (start - START) // MINUTE * DEVICES, self.held.start)
        end = min(first + PAGE_ROWS, self.held.stop)
        body = b"" if self.path == "/robots.txt" else readings(first, end).write_json().encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        if end < self.held.stop:
            self.send_header("Link", f'</readings?row={end}>; rel="next"')
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def readings(first: int, end: int) -> pl.DataFrame:
    number = pl.int_range(first, end)
    return pl.select(
        device=pl.format("dev-{}", number % DEVICES),
        time=(START + pl.duration(minutes=number // DEVICES)).dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
        temp=pl.when(number.hash(1) % 100 == 0).then(-999).otherwise(number.hash(2) % 400 / 10),
        humidity=number.hash(3) % 100,
    )


class Harvest:
    def __init__(self, stack: ExitStack, server: str | None, port: int) -> None:
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.database = stack.enter_context(scratch_database(server, self._folder))
        make_folder(self._folder)
        settings = f"settings: {{GLEANERY_DB: '{self.database}'}}\n"
        (self._folder / "sources/readings.yml").write_text(SOURCE_FILE.format(port=port) + settings)

    def crawl(self, held: range) -> Cost:
        Api.held = held
        return self.run("scrapy", "crawl", "readings")

    def run(self, program: str, *arguments: str) -> Cost:
        return measure([Path(sys.executable).with_name(program), *arguments], self._folder)


def compare(name: str, server: str | None, port: int, options: argparse.Namespace) -> None:
    with ExitStack() as stack:
        large, rows = Harvest(stack, server, port), options.rows
        tenth = Harvest(stack, server, port).crawl(range(rows // 10))
        filling = large.crawl(range(rows))
        onto_large, onto_empty = [], []
        for _ in range(options.rounds):
            empty, rows = Harvest(stack, server, port), rows + NEW_ROWS
            empty.crawl(range(0))
            onto_empty.append(empty.crawl(range(rows - NEW_ROWS, rows)).seconds)
            onto_large.append(large.crawl(range(rows)).seconds)
        if query(large.database, "SELECT count(*) FROM readings") != [(rows,)]:
            sys.exit(f"{name} does not have {rows:,} rows.")
        others = [["status"], *(["export", "readings", "-o", f"all.{end}"] for end in ("csv", "parquet"))]
        costs = [tenth, filling, *(large.run("gleanery", *command) for command in others)]
    seconds = median(onto_empty), median(onto_large)
    cells = [f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB" for cost in costs]
    cells.insert(2, f"{filling.seconds / tenth.seconds:.1f}, {filling.megabytes / tenth.megabytes:.2f}")
    print(f"| {name} | {seconds[0]:.2f} s | {seconds[1]:.2f} s | {seconds[1] / seconds[0]:.2f} |", end=" ")
    print(*cells, sep=" | ", end=" |\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    add_server_flags(parser)
    options = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as api:
        threading.Thread(target=api.serve_forever, daemon=True).start()
        print("| database | onto none | onto all | ratio | filling a tenth | filling | ratios |", end=" ")
        print("`status` | export to CSV | to Parquet |\n" + "| --- " * 10 + "|")
        for name, server in ({"SQLite": None} | servers(options)).items():
            compare(name, server, api.server_port, options)


if __name__ == "__main__":
    main()
