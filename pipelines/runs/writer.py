"""Cleans and commits groups of pages on a thread of its own, while the next ones are fetched."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable

from pipelines.errors import GleaneryError
from pipelines.pages.page import Page
from pipelines.position.marks import Pause
from pipelines.runs.groups import GROUP_ROWS, Entry, next_group, weight
from pipelines.runs.run import Run
from pipelines.source.model import Source

logger = logging.getLogger(__name__)

# A group is committed when it has GROUP_ROWS or is this old.
GROUP_SECONDS = 0.5
# A group that ends inside the repeated autumn hour waits for the rows that settle it, up to these limits.
LONGEST_WAIT_SECONDS = 10
MOST_WAITING_ROWS = 200_000


class Writer:
    def __init__(self, run: Run, on_change: Callable[[], None]) -> None:
        """`on_change` is called on the writer's thread when there is room again, or a failure."""
        self.has_failed = False
        self._run, self._on_change = run, on_change
        self._queue: deque[Entry | Source] = deque()
        self._queued = self._in_hand = 0
        self._closing = self._is_awaited = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, name="gleanery-writer", daemon=True)
        self._thread.start()

    @property
    def is_full(self) -> bool:
        # Cleaning is many short calls, each of which would wait for the reader to let go of the interpreter.
        # Inserting is a few long ones, so that is when the next group is read.
        return self._queued + self._in_hand >= GROUP_ROWS and not self.has_failed

    def put(self, entry: Entry | Source) -> None:
        """Queue a page, a mark, or the wider source that the pages after it were read with."""
        with self._changed:
            if not self.has_failed:
                self._queue.append(entry)
                self._queued += 0 if isinstance(entry, Source) else weight(entry)
                self._is_awaited = self._is_awaited or isinstance(entry, Pause)
                # The writer is left asleep while its group fills.
                if len(self._queue) == 1 or self.is_full or self._is_awaited:
                    self._changed.notify()

    def close(self) -> None:
        """Block until all that was queued is committed."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        try:
            self._write_all()
            self._run.settle()
        except BaseException as error:  # a panic in polars is no Exception
            if not isinstance(error, GleaneryError):
                logger.exception("Storing failed.")
            self._run.remarks.problem(
                str(error) if isinstance(error, GleaneryError) else f"storing failed: {error!r}"
            )
            self.has_failed = True
            self._on_change()

    def _write_all(self) -> None:
        waiting: list[Entry] = []
        waiting_since = 0.0
        while True:
            waiting_since = waiting_since if waiting else time.monotonic()
            entries, stop, is_last = self._take(has_waiting=bool(waiting))
            waiting += entries
            is_patient = time.monotonic() - waiting_since < LONGEST_WAIT_SECONDS
            may_wait = is_patient and not (is_last or stop) and sum(map(weight, waiting)) < MOST_WAITING_ROWS
            if entries or not may_wait:
                self._write(waiting, may_wait=may_wait)
            self._make_room()
            if isinstance(stop, Pause):
                stop.reached.set()
            elif stop:
                self._run.widen(stop)
            if is_last:
                return

    def _write(self, entries: list[Entry], *, may_wait: bool) -> None:
        """Take the entries out of the list as they are committed."""
        while entries:
            group = next_group(entries, self._run)
            is_all = len(group) == len(entries)
            pages = [entry for entry in group if isinstance(entry, Page)]
            if not (batch := self._run.clean(pages, may_wait=may_wait and is_all)):
                return
            self._run.write(batch, self._make_room if is_all else lambda: None, group)
            del entries[: len(group)]

    def _make_room(self) -> None:
        self._in_hand = 0
        self._on_change()

    def _take(self, *, has_waiting: bool) -> tuple[list[Entry], Source | Pause | None, bool]:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closing or has_waiting, GROUP_SECONDS)
            self._changed.wait_for(
                lambda: self.is_full or self._closing or self._is_awaited,
                GROUP_SECONDS if self._queue or has_waiting else 0,
            )
            entries: list[Entry] = []
            self._is_awaited = False
            while self._queue:
                if isinstance(entry := self._queue.popleft(), Source):
                    return entries, entry, False
                self._in_hand += weight(entry)
                self._queued -= weight(entry)
                if isinstance(entry, Pause):
                    return entries, entry, False
                entries.append(entry)
            return entries, None, self._closing
