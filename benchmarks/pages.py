"""HTML pages a second, as served and as Chromium renders them, beside a plain Scrapy spider."""

import argparse
import json
import sys
import tempfile
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from measure import measure
from scratch_databases import query

from gleanery.new_folder import make_folder

START, PAGE_ROWS = datetime(2026, 1, 1, tzinfo=UTC), 50
SOURCE_FILE = """\
url: {url}
rows: table.readings
next: a.next
columns:
  device: {{from: Device}}
  time: {{from: Time, type: time}}
  temp: {{from: Temperature, type: float}}
  humidity: {{from: Humidity, type: int}}
key: [device, time]
"""
RENDER = "render: {wait: table.readings td}\n"
PAGE = """\
<!doctype html><html><head><title>Readings</title></head><body><nav><ul>{menu}</ul></nav>
<table class="readings"><thead><tr><th>Device</th><th>Time</th><th>Temperature</th><th>Humidity</th></tr>
</thead><tbody>{rows}</tbody></table>{link}</body></html>"""
MENU = "".join(f'<li class="item"><a href="/stations/{n}">Station {n}</a></li>' for n in range(200))
SCRIPT = """<script>fetch("/data/%d").then(answer => answer.json()).then(rows => {
  const cells = row => row.map(cell => `<td>${cell}</td>`).join("");
  document.querySelector("tbody").innerHTML = rows.map(row => `<tr>${cells(row)}</tr>`).join("");
})</script>"""


def readings(page: int) -> list[tuple[str, str, float, int]]:
    time = f"{START + timedelta(minutes=page):%Y-%m-%dT%H:%M:%SZ}"
    return [(f"dev-{n:02}", time, (page * 7 + n) % 400 / 10, (page + n) % 100) for n in range(PAGE_ROWS)]


class Site(BaseHTTPRequestHandler):
    """`/served/N` has its rows, and `/rendered/N` a script that fetches them. Each links to N - 1."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        kind, _, number = self.path[1:].partition("/")
        if not number.isdecimal():
            self.send_error(404)
            return
        page = int(number)
        link = f'<a class="next" href="/{kind}/{page - 1}">Older</a>' if page > 1 else ""
        if kind == "data":
            text = json.dumps(readings(page))
        elif kind == "rendered":
            text = PAGE.format(menu=MENU, rows="", link=link + SCRIPT % page)
        else:
            rows = (f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in readings(page))
            text = PAGE.format(menu=MENU, rows="".join(rows), link=link)
        self.send_response(200)
        self.send_header("Content-Type", "application/json" if kind == "data" else "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        pass


def harvest(url: str, pages: int, *, is_ours: bool, is_rendered: bool) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if is_ours:
            make_folder(folder)
            (folder / "sources/readings.yml").write_text(SOURCE_FILE.format(url=url) + RENDER * is_rendered)
            cost = measure([Path(sys.executable).with_name("scrapy"), "crawl", "readings"], folder)
        else:
            peer = Path(__file__).resolve().with_name("pages_peer.py")
            cost = measure([sys.executable, peer, url, "gleanery.db", *["--render"] * is_rendered], folder)
        stored = query(f"sqlite:///{folder}/gleanery.db", "SELECT device, temp, humidity FROM readings")
    right = [(row[0], *row[2:]) for page in range(1, pages + 1) for row in readings(page)]
    if sorted(stored) != sorted(right):
        sys.exit(f"The table from {url} is wrong.")
    return cost.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--served", type=int, default=2_000, help="how many pages")
    parser.add_argument("--rendered", type=int, default=100, help="how many pages")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        print("| HTML | pages | Gleanery, pages a second | plain Scrapy | ratio |\n" + "| --- " * 5 + "|")
        for kind in ("served", "rendered"):
            if not (pages := getattr(options, kind)):
                continue
            url = f"http://127.0.0.1:{site.server_port}/{kind}/{pages}"
            rounds = [
                [harvest(url, pages, is_ours=side, is_rendered=kind == "rendered") for side in (True, False)]
                for _ in range(options.rounds)
            ]
            ours, theirs = (pages / median(seconds) for seconds in zip(*rounds, strict=True))
            print(f"| {kind} | {pages:,} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
