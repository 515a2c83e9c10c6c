"""A small DevTools client, for what WebDriver cannot do: see and steer a page's requests."""

import contextlib
import itertools
import json
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import websocket

from crawler.browser.model import Crashed

Message = dict[str, Any]


class CommandRefused(Exception):
    """The browser answered a command with an error."""


class DevTools:
    def __init__(self, port: int, path: str, timeout: float) -> None:
        # Given a socket, the library does not look for a proxy in the environment.
        connection = socket.create_connection(("127.0.0.1", port), timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket = websocket.create_connection(
            f"ws://127.0.0.1:{port}{path}", socket=connection, suppress_origin=True, skip_utf8_validation=True
        )
        self._socket.settimeout(None)
        self._timeout = timeout
        self._ids = itertools.count(1)
        self._replies: dict[int, Future[Message]] = {}
        self.connected = True
        # By session. They run on the reading thread, so they may `send` but not `call`.
        self.listeners: dict[str, Callable[[str, Message, str], None]] = {}
        threading.Thread(target=self._read, args=(connection,), name="devtools", daemon=True).start()

    def send(self, method: str, session: str | None = None, /, **params: Any) -> Future[Message]:
        command: Message = {"id": next(self._ids), "method": method, "params": params}
        if session:
            command["sessionId"] = session
        reply: Future[Message] = Future()
        self._replies[command["id"]] = reply
        with contextlib.suppress(OSError, websocket.WebSocketException):
            self._socket.send(json.dumps(command))
        if not self.connected:
            self._fail_replies()
        return reply

    def call(self, method: str, session: str | None = None, /, **params: Any) -> Message:
        reply = self.send(method, session, **params).result(self._timeout)
        if "error" in reply:
            raise CommandRefused(reply["error"]["message"])
        result: Message = reply["result"]
        return result

    def _read(self, connection: socket.socket) -> None:
        try:
            with contextlib.suppress(OSError, websocket.WebSocketException):
                while text := self._socket.recv():
                    self._deliver(json.loads(text))
        finally:
            self.connected = False
            connection.close()
            self._fail_replies()

    def _deliver(self, message: Message) -> None:
        if "id" in message:
            if reply := self._replies.pop(message["id"], None):
                reply.set_result(message)
        elif listener := self.listeners.get(message.get("sessionId", "")):
            listener(message["method"], message["params"], message["sessionId"])
            if message["method"] == "Inspector.targetCrashed":
                self._fail_replies()  # a dead tab never answers

    def _fail_replies(self) -> None:
        for number in list(self._replies):
            if reply := self._replies.pop(number, None):
                reply.set_exception(Crashed("the browser died"))
