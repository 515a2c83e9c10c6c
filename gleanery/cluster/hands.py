"""The hands of this worker: one crawl for each job, started by its first share."""

import asyncio
import pickle
import socket
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from crawler.cluster.messages import Ask, Loss, Piece
from gleanery.cluster.job import Job
from gleanery.crawls.child import crawl_in_child
from pipelines.errors import GleaneryError

_LOOK_SECONDS = 0.02
_LAST_SECONDS = 10


class HandProcess:
    def __init__(self, job: Job, settings: Mapping[str, Any]) -> None:
        self._private = TemporaryDirectory(prefix="gleanery-")
        self._socket = str(Path(self._private.name, "hand"))
        self._cause = "the crawl on the worker ended."
        self.is_dismissed = False
        self.thread = threading.Thread(target=self._crawl, args=(job, settings), daemon=True)
        self.thread.start()

    def answer(self, ask: Ask) -> Piece | Loss:
        while self.thread.is_alive():
            try:
                with socket.socket(socket.AF_UNIX) as line, line.makefile("rb") as answers:
                    line.connect(self._socket)
                    line.sendall(pickle.dumps(ask))
                    line.shutdown(socket.SHUT_WR)
                    answer: Piece | Loss = pickle.load(answers)
                    return answer
            except (FileNotFoundError, ConnectionRefusedError):
                time.sleep(_LOOK_SECONDS)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.thread.join(_LAST_SECONDS)
                break
        return Loss(self._cause)

    def _crawl(self, job: Job, settings: Mapping[str, Any]) -> None:
        spider = {"factory": "crawler.cluster.hand.hand_for", "socket": self._socket}
        settings = {**settings, "GLEANERY_SPIDER": spider, "FEEDS": {}}
        try:
            with self._private, job.harvest_folder() as folder:
                crawl_in_child(folder, job.name, job.params, settings, lambda: self.is_dismissed)
        except GleaneryError as error:
            self._cause = str(error).removeprefix(f"{job.name}: ")


_hands: dict[str, HandProcess] = {}
_starting = threading.Lock()


def hand_of(job: Job, settings: Callable[[], Mapping[str, Any]]) -> HandProcess:
    with _starting:
        if job.token not in _hands or not _hands[job.token].thread.is_alive():
            _hands[job.token] = HandProcess(job, settings())
        return _hands[job.token]


async def dismiss(token: str) -> None:
    if hand := _hands.pop(token, None):
        hand.is_dismissed = True
        await asyncio.to_thread(hand.thread.join, _LAST_SECONDS)
