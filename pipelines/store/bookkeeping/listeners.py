"""`gleanery_listeners`: who each listener is to its broker, and how it is doing."""

import json
import secrets
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import Connection, select

from pipelines.store.bookkeeping.raw_pages import raw_page
from pipelines.store.database import Database
from pipelines.store.dialects import dialect_of
from pipelines.store.schema import fetches, listeners, runs
from pipelines.store.seats import SEATS, Seating

# In a page's `params`, the seat of the listener that stored it.
LISTENER = "listener"
_LEAVING = "it is leaving its group."


@dataclass(frozen=True)
class Listed:
    seat: int
    run: int
    run_status: str
    # Those that the broker keeps messages of for it.
    topics: list[str]
    problem: str | None

    @property
    def has_share(self) -> bool:
        return any(topic.startswith("$share/") for topic in self.topics)

    @property
    def was_cut_short(self) -> bool:
        """Of a listener that is not alive."""
        return self.run_status in ("running", "died")


def unattended(seat: int) -> str:
    return f"listener {seat} is gone, and the broker keeps its share. Start another."


def listed(connection: Connection, source: str) -> list[Listed]:
    if not dialect_of(connection).columns(connection, listeners.name):
        return []
    query = (
        select(listeners.c.seat, listeners.c.run, runs.c.status, listeners.c.topics, listeners.c.problem)
        .join(runs, runs.c.id == listeners.c.run)
        .where(listeners.c.source == source)
        .order_by(listeners.c.seat)
    )
    found = connection.execute(query)
    return [
        Listed(seat, run, status, json.loads(topics), problem) for seat, run, status, topics, problem in found
    ]


class Seat:
    """One listener's row. It outlasts the process, so that the next one takes over the broker's session."""

    def __init__(self, database: Database, source: str, number: int) -> None:
        self._database, self._source, self.number = database, source, number
        self._is_mine = (listeners.c.source == source) & (listeners.c.seat == number)
        # MQTT promises only 23 letters and digits.
        self.client_id = f"gleanery{secrets.token_hex(7)}"
        self.topics: list[str] = []

    @classmethod
    def taken(cls, database: Database, source: str, seating: Seating) -> Self:
        """Seats for which the broker keeps messages are filled first, and of a group's the abandoned ones."""
        with database.reading() as connection:
            kept = [one for one in listed(connection, source) if one.topics]
        if seating.is_shared:
            kept.sort(key=lambda one: (not one.was_cut_short, one.run))
        waiting = [one.seat for one in kept]
        seats = [seating.seat] if seating.seat else list(dict.fromkeys([*waiting, *SEATS]))
        return cls(database, source, database.take_seat(source, seats, is_shared=seating.is_shared))

    def runs_of_others(self, connection: Connection) -> list[int]:
        return [other.run for other in self._others(connection)]

    def take(self, connection: Connection, run: int) -> None:
        if row := connection.execute(select(listeners).where(self._is_mine)).first():
            self.client_id, self.topics = row.client_id, json.loads(row.topics)
            connection.execute(listeners.update().where(self._is_mine).values(run=run, problem=None))
        else:
            mine = {"source": self._source, "seat": self.number, "client_id": self.client_id}
            connection.execute(listeners.insert().values(**mine, run=run, topics="[]"))

    def note_topics(self, topics: list[str]) -> None:
        self._update(topics=json.dumps(topics))
        self.topics = topics

    def note_problem(self, problem: str | None) -> None:
        self._update(problem=problem)

    def may_leave(self) -> bool:
        """Whether another listener stays to take its share. Of those that stop at once, the last may not."""
        with self._database.transaction() as connection:
            if not any(other.topics and not other.problem for other in self._others(connection)):
                return False
            connection.execute(listeners.update().where(self._is_mine).values(problem=_LEAVING))
            return True

    def unattended_seats(self) -> list[int]:
        """Return those for which the broker keeps messages that nobody takes."""
        with self._database.transaction() as connection:
            taken = {self.number, *self._database.seats_taken(self._source, connection)}
            return [
                one.seat for one in listed(connection, self._source) if one.topics and one.seat not in taken
            ]

    def has_source_stored(self) -> bool:
        with self._database.transaction() as connection:
            stored = select(fetches.c.id).where(
                fetches.c.source == self._source, fetches.c.kind == "messages"
            )
            return connection.scalar(stored.limit(1)) is not None

    def last_hashes(self, most: int) -> list[str]:
        """Return those of the pages that were stored from this seat, the latest first."""
        params = json.dumps({LISTENER: str(self.number)})
        query = select(fetches.c.hash).where(fetches.c.source == self._source, fetches.c.params == params)
        with self._database.transaction() as connection:
            return list(connection.scalars(query.order_by(fetches.c.id.desc()).limit(most)))

    def body(self, digest: str) -> bytes | None:
        with self._database.transaction() as connection:
            return raw_page(connection, digest)

    def _others(self, connection: Connection) -> list[Listed]:
        taken = set(self._database.seats_taken(self._source, connection)) - {self.number}
        return [other for other in listed(connection, self._source) if other.seat in taken]

    def _update(self, **values: Any) -> None:
        with self._database.transaction() as connection:
            connection.execute(listeners.update().where(self._is_mine).values(values))
