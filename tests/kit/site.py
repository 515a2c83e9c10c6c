"""A web site on loopback that records what it is asked."""

import json
import select
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Asked:
    method: str
    target: str
    headers: Message
    body: bytes
    at: float = field(default_factory=monotonic)

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """A map or list is sent as JSON, text that starts with < as HTML, and other text as plain text.

    An iterator of bytes is sent piece by piece. The connection is then closed, short of any Content-Length.
    """

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)

    def encoded(self):
        if isinstance(self.body, bytes):
            return self.body, "application/octet-stream"
        if isinstance(self.body, str):
            kind = "text/html" if self.body.lstrip().startswith("<") else "text/plain"
            return self.body.encode(), f"{kind}; charset=utf-8"
        return json.dumps(self.body).encode(), "application/json"


# Answers that are none: the connection is reset, or stays silent until the site closes.
RESET, SILENCE = Reply(), Reply()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class _Server(ThreadingHTTPServer):
    # With the usual 5, a burst of connections waits a second for the kernel to try again.
    request_queue_size = 128


class Site:
    """`site["/path"]` is a Reply, a body, or a function from an Asked to either.

    `site["/path/*"]` answers for any last step.
    """

    def __init__(self, tls=None):
        self._routes, self.log = {}, []
        self.closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), self._handler())
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        # As a proxy, it answers plain requests itself, and joins every CONNECT to this site.
        self.tunnel_to = None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __setitem__(self, path, answer):
        self._routes[path] = answer

    def asked(self, path):
        return [request for request in self.log if request.path == path]

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        self.log.append(request)
        otherwise = self._routes.get(f"{request.path.rpartition('/')[0]}/*", Reply("no such page", 404))
        answer = self._routes.get(request.path, otherwise)
        answer = answer(request) if callable(answer) else answer
        return answer if isinstance(answer, Reply) else Reply(answer)

    def _handler(self):
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                with suppress(ConnectionError):  # a crawl that was stopped
                    super().handle()

            def do_GET(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                reply = site._answer(Asked(self.command, self.path, self.headers, sent))
                if reply is SILENCE:
                    self.close_connection = site.closed.wait()
                elif reply is RESET:
                    self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    self.connection.close()
                    self.close_connection = True
                elif isinstance(reply.body, Iterator):
                    self._send(reply, reply.body, {"Content-Type": "text/csv", "Connection": "close"})
                else:
                    body, kind = reply.encoded()
                    self._send(reply, [body], {"Content-Type": kind, "Content-Length": len(body)})

            def _send(self, reply, pieces, headers):
                self.send_response_only(reply.status)
                for name, value in {"Date": self.date_time_string(), **headers, **reply.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                for piece in pieces:
                    self.wfile.write(piece)

            do_POST = do_GET

            def do_CONNECT(self):
                site.log.append(Asked(self.command, self.path, self.headers, b""))
                self.send_response(200 if site.tunnel_to else 407)
                self.end_headers()
                self.close_connection = True
                if site.tunnel_to:
                    _relay(self.connection, site.tunnel_to.port)

            def log_message(self, *_):
                pass

        return Handler


def _relay(client, port):
    with socket.create_connection(("127.0.0.1", port)) as server, suppress(OSError):
        while True:
            for ready in select.select([client, server], [], [])[0]:
                if not (data := ready.recv(65536)):
                    return
                (server if ready is client else client).sendall(data)
