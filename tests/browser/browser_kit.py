"""Loopback sites, and short ways to send a browser to them."""

import asyncio
import contextlib
import json
import re
import ssl
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from crawler.browser import BrowserOptions, Visit

PRELUDE = """<!doctype html><link rel="icon" href="data:,"><style>.row {height: 30px}</style><script>
const $ = (css) => document.querySelector(css);
const range = (from, to) => Array.from({length: Math.max(to - from, 0)}, (_, i) => from + i);
const markup = (numbers) => numbers.map((n) => `<div class="row">r${n}</div>`).join("");
const show = (numbers) => { $("#list").innerHTML = markup(numbers); };
const add = (numbers) => $("#list").insertAdjacentHTML("beforeend", markup(numbers));
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const get = async (from, to, delay = 0) => (await fetch(`/rows?from=${from}&to=${to}&delay=${delay}`)).json();
</script>"""


@dataclass
class Reply:
    body: str = ""
    status: int = 200
    headers: dict | None = None


def page(script="", body='<div id="list"></div>'):
    return Reply(f'{PRELUDE}<body>{body}<script type="module">{script}</script>')


def redirect(url):
    return Reply(status=302, headers={"Location": url})


class Site(ThreadingHTTPServer):
    """A route is a Reply, or a function from the query to one. None hangs up without an answer."""

    def __init__(self, host="127.0.0.1", certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"{'https' if certificate else 'http'}://{host}:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.routes = {"/rows": self.rows}
        self.requests = []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def rows(self, query):
        self.closing.wait(float(query["delay"]))
        return Reply(json.dumps(list(range(int(query["from"]), int(query["to"])))))

    def never(self, _query):
        self.closing.wait()

    def headers_at(self, path):
        return [headers for asked, headers in self.requests if asked == path]

    def visit(self, home=None, **changes):
        if home:
            self.routes["/"] = home
        usual = {"url": f"{self.url}/", "rows": ".row", "wait": None, "scroll": False, "click": None}
        return Visit(**usual | {"hosts": frozenset(), "headers": {}, "cookies": {}} | changes)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.requests.append((url.path, self.headers))
        route = self.server.routes.get(url.path, Reply("no such page", 404))
        if reply := route(dict(parse_qsl(url.query))) if callable(route) else route:
            body = reply.body.encode()
            headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
            self.send_response(reply.status)
            for name, value in (headers | (reply.headers or {})).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def handle(self):
        with contextlib.suppress(OSError):  # the browser has hung up
            super().handle()

    def log_message(self, *_):
        pass


def options(executables, **changes):
    usual = {"size": 1, "user_agent": "gleanery-test", "timeout": 30, "proxy": None}
    return BrowserOptions(executables, **usual | {"verify_certificates": True, "max_bytes": 0} | changes)


async def snapshots(pool, visit):
    async with pool.tab(visit) as tab:
        found = []
        while snapshot := await tab.next_page():
            found.append(snapshot)
        assert tab.finished
        return found


def read(pool, visit):
    return asyncio.run(snapshots(pool, visit))


def numbers(snapshot):
    return [int(number) for number in re.findall(r">r(\d+)<", snapshot.html)]


def pages(pool, visit):
    return [numbers(snapshot) for snapshot in read(pool, visit)]


def every_row(pool, visit):
    return sorted({number for rows in pages(pool, visit) for number in rows})
