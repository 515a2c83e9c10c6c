"""Gathers a batch, commits it, and only then acknowledges it, for as long as it is let."""

import random
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from crawler.brokers.base import Client, Refused, Target, Unreachable
from crawler.brokers.clients import client_for, require_library
from pipelines.errors import SourceBusy, StoreError
from pipelines.messages.packing import Message, page_of
from pipelines.pages.reader import Reader
from pipelines.runs.report import RunReport
from pipelines.runs.run import Run
from pipelines.source.load import SourceFile
from pipelines.store.address import Address
from pipelines.store.bookkeeping.listeners import LISTENER, Seat, unattended
from pipelines.store.seats import Seating

_FIRST_WAIT_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 30
_LOOK_SECONDS = 0.1
# How often `dedup` does what a run leaves to its end.
_SETTLE_SECONDS = 30
_REMIND_SECONDS = 600
_LEAVE_SECONDS = 10
_MOST_NOTES = 100

T = TypeVar("T")


class Listener:
    def __init__(
        self, file: SourceFile, database: Address, say: Callable[[str], None], is_stopped: Callable[[], bool]
    ) -> None:
        self._file, self._database, self._is_stopped = file, database, is_stopped
        self._target = target = Target.of(file)
        self._print = say
        require_library(target)
        self._reader = Reader(file.source.each_part[0])
        self._seating = Seating(is_shared=bool(target.group))
        self._run = Run(database, file.name, file, seating=self._seating)
        self._seating = replace(self._seating, seat=self._seat().number)
        self._noted: set[str] = set()
        # By unattended seat, when it is next to be warned of.
        self._reminders: dict[int, float] = {}
        self._settled, self._has_new_rows = time.monotonic(), False
        self._is_leaving = self._has_ended = False
        self._retries = _waits()

    def listen(self) -> RunReport:
        """Return the report of its last run: each outage of the database ends one."""
        client = None
        try:
            client = client_for(self._file, self._target, self._say, self._stops_gathering, self._seat)
            client.connect()
            self._say(f"listening to {', '.join(self._target.urls)}")
            self._follow(client)
            self._run.settle()
        except (Refused, Unreachable, StoreError) as error:
            if not (self._is_stopped() and isinstance(error, Unreachable)):
                problem = self._target.secrets.hide(str(error))
                self._end_run(problem)
                raise type(error)(f"{self._file.name}: {problem}") from None
        finally:
            if client:
                client.close()
        return self._run.finish()

    def _follow(self, client: Client) -> None:
        self._despite_outages(client, self._warn_of_unattended)
        while not self._is_stopped():
            try:
                self._pass_on(client)
            except (Refused, Unreachable) as error:
                self._reconnect(client, str(error))
        self._is_leaving, deadline = True, time.monotonic() + _LEAVE_SECONDS
        if client.leave_group():
            while time.monotonic() < deadline:
                if not self._pass_on(client):
                    self._seat().note_topics([])
                    return

    def _pass_on(self, client: Client) -> bool:
        if messages := self._despite_outages(client, client.gather):
            self._despite_outages(client, lambda: self._store(messages))
            self._retries = _waits()
        client.acknowledge()
        if time.monotonic() - self._settled > _SETTLE_SECONDS and not self._is_leaving:
            self._despite_outages(client, self._settle)
        return bool(messages)

    def _settle(self) -> None:
        # Even with nothing to store, a lost connection must show, since the locks went with it.
        self._seat().note_problem(None)
        self._warn_of_unattended()
        if self._has_new_rows:
            self._run.settle()
        self._settled, self._has_new_rows = time.monotonic(), False

    def _warn_of_unattended(self) -> None:
        now = time.monotonic()
        self._reminders = {seat: self._reminders.get(seat, now) for seat in self._seat().unattended_seats()}
        for seat, due in self._reminders.items():
            if due <= now:
                self._say(unattended(seat))
                self._reminders[seat] = now + _REMIND_SECONDS

    def _store(self, messages: list[Message]) -> None:
        run = self._run
        page = page_of(" ".join(self._target.urls), messages, {LISTENER: str(self._seating.seat)})
        batch = run.clean([self._reader.read(page)])
        assert batch
        run.write(batch)
        self._has_new_rows = True
        for doubt in batch.doubts:
            self._note(doubt.partition(":")[0], doubt)
        for detail in batch.rejected["detail"].head(1):
            self._note("rejected", f"gleanery_removed has the rejected rows (first: {detail})")
        for note in run.remarks.notes:
            self._note(note, note)
        run.remarks.notes.clear()

    def _say(self, text: str) -> None:
        self._print(f"{self._file.name}: {self._target.secrets.hide(text)}")

    def _note(self, kind: str, text: str) -> None:
        if kind not in self._noted and len(self._noted) < _MOST_NOTES:
            self._noted.add(kind)
            self._say(text)

    def _reconnect(self, client: Client, problem: str) -> None:
        told = None
        while True:
            if problem != told:
                self._say(f"{problem} Trying again.")
                self._note_problem(client, told := problem)
            client.close()
            if not self._wait(client, next(self._retries)):
                return
            try:
                self._despite_outages(client, client.connect)
                break
            except (Refused, Unreachable) as error:
                # The start of the text is enough, since Kafka's ends with the time that it took.
                problem = problem if str(error)[:100] == problem[:100] else str(error)
        self._note_problem(client, None)
        self._say("connected again.")

    def _note_problem(self, client: Client, problem: str | None) -> None:
        hidden = problem and self._target.secrets.hide(problem)
        self._despite_outages(client, lambda: self._seat().note_problem(hidden))

    def _despite_outages(self, client: Client, step: Callable[[], T]) -> T:
        """The batch stays in hand, and the broker keeps the rest."""
        waits = _waits()
        while True:
            try:
                return step()
            except StoreError as error:
                if self._is_stopped():
                    raise
                self._say(f"{error} Trying again.")
                self._end_run(str(error))
                while not self._reopen():
                    if not self._wait(client, next(waits)):
                        raise
                self._say("the database is back.")
                self._wait(client, next(waits))

    def _reopen(self) -> bool:
        try:
            self._run = Run(self._database, self._file.name, self._file, seating=self._seating)
        except (StoreError, SourceBusy):
            # The server may take minutes to notice that the old connection is gone, and free its locks.
            return False
        self._has_ended = False
        return True

    def _end_run(self, problem: str) -> None:
        if not self._has_ended:
            self._has_ended = True
            self._run.remarks.problem(problem)
            self._run.finish()

    def _wait(self, client: Client, seconds: float) -> bool:
        """Return False if it is to stop."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self._is_stopped():
            client.keep_alive()
            time.sleep(_LOOK_SECONDS)
        return not self._is_stopped()

    def _stops_gathering(self) -> bool:
        return self._is_stopped() and not self._is_leaving

    def _seat(self) -> Seat:
        assert self._run.store.seat
        return self._run.store.seat


def _waits() -> Iterator[float]:
    seconds = _FIRST_WAIT_SECONDS
    while True:
        yield seconds * random.uniform(0.75, 1)
        seconds = min(2 * seconds, _LONGEST_WAIT_SECONDS)
