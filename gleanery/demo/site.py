"""The demo's web site: a paged API, a table page and a page that a script builds."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

from gleanery.demo.readings import pump_readings, tank_readings, weather_rows

PAGE_ROWS = 250
_JSON, _HTML = "application/json", "text/html; charset=utf-8"


@contextmanager
def serving() -> Iterator[str]:
    """Serve the site on a free loopback port, and yield its address."""
    pages = _pages()

    class Handler(BaseHTTPRequestHandler):
        def handle(self) -> None:
            with suppress(ConnectionError):  # a browser hangs up without notice
                super().handle()

        def do_GET(self) -> None:
            if self.path not in pages:
                self.send_error(404)
                return
            content_type, text = pages[self.path]
            body = text.encode()
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """Keep requests off the terminal."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _pages() -> dict[str, tuple[str, str]]:
    return {
        **{path: (_JSON, text) for path, text in _api_pages()},
        "/weather": (_HTML, _weather_page()),
        "/tanks": (_HTML, (files("gleanery.demo") / "tanks.html").read_text(encoding="utf-8")),
        "/tanks.json": (_JSON, json.dumps(tank_readings())),
    }


def _api_pages() -> Iterator[tuple[str, str]]:
    readings = pump_readings()
    starts = range(0, len(readings), PAGE_ROWS)
    paths = [f"/api/pumps?offset={start}" if start else "/api/pumps" for start in starts]
    for start, path, following in zip(starts, paths, [*paths[1:], None], strict=True):
        yield path, json.dumps({"readings": readings[start : start + PAGE_ROWS], "next": following})


def _weather_page() -> str:
    rows = "\n".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in weather_rows())
    header = "<tr><th>Zeit</th><th>Temperatur (°C)</th><th>Wind (km/h)</th></tr>"
    return f'<!doctype html><title>Wetter</title>\n<table id="hourly">\n{header}\n{rows}\n</table>'
