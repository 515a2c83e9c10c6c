"""Cleans and commits groups of pages on a thread of its own, while the next ones are fetched."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable

from pipelines.errors import GleaneryError
from pipelines.page import Page
from pipelines.run import Run
from pipelines.source.model import Source

logger = logging.getLogger(__name__)

# A group is committed when it is this large or this old.
GROUP_ROWS = 40_000
GROUP_SECONDS = 0.5
# A group that ends inside the repeated autumn hour waits for the rows that settle it, up to these limits.
LONGEST_WAIT_SECONDS = 10
MOST_WAITING_ROWS = 200_000

_BYTES_PER_ROW = 400
_ROWS_PER_PAGE = 10


def _weight(page: Page) -> int:
    """What a page costs to hold, in rows."""
    return max(page.row_count, len(page.body or b"") // _BYTES_PER_ROW, _ROWS_PER_PAGE)


class Writer:
    def __init__(self, run: Run, on_change: Callable[[], None]) -> None:
        """`on_change` is called on the writer's thread when there is room again, or a failure."""
        self.has_failed = False
        self._run, self._on_change = run, on_change
        self._queue: deque[Page | Source] = deque()
        self._queued = self._in_hand = 0
        self._closing = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, name="gleanery-writer", daemon=True)
        self._thread.start()

    @property
    def is_full(self) -> bool:
        # Cleaning is many short calls, each of which would wait for the reader to let go of the interpreter.
        # Inserting is a few long ones, so that is when the next group is read.
        return self._queued + self._in_hand >= GROUP_ROWS and not self.has_failed

    def put(self, entry: Page | Source) -> None:
        """Queue a page, or the wider source that the pages after it were read with."""
        with self._changed:
            if not self.has_failed:
                self._queue.append(entry)
                self._queued += _weight(entry) if isinstance(entry, Page) else 0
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
        group: list[Page] = []
        waiting_since = 0.0
        while True:
            waiting_since = waiting_since if group else time.monotonic()
            pages, wider, is_last = self._take(has_waiting=bool(group))
            group += pages
            is_patient = time.monotonic() - waiting_since < LONGEST_WAIT_SECONDS
            may_wait = is_patient and not (is_last or wider) and sum(map(_weight, group)) < MOST_WAITING_ROWS
            batch = self._run.clean(group, may_wait=may_wait) if group and (pages or not may_wait) else None
            if batch:
                self._run.write(batch, self._make_room)
                group = []
            self._make_room()
            if wider:
                self._run.widen(wider)
            if is_last:
                return

    def _make_room(self) -> None:
        self._in_hand = 0
        self._on_change()

    def _take(self, *, has_waiting: bool) -> tuple[list[Page], Source | None, bool]:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closing or has_waiting, GROUP_SECONDS)
            self._changed.wait_for(
                lambda: self.is_full or self._closing, GROUP_SECONDS if self._queue or has_waiting else 0
            )
            pages: list[Page] = []
            while self._queue:
                if isinstance(entry := self._queue.popleft(), Source):
                    return pages, entry, False
                pages.append(entry)
                self._in_hand += _weight(entry)
                self._queued -= _weight(entry)
            return pages, None, self._closing
