"""A scope's stored buckets: finding them, claiming new ones, and filling those."""

import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from cleaning.stream.summaries.bucket import Span
from pipelines.clock import utc_now
from pipelines.errors import GleaneryError
from pipelines.store.address import Address
from pipelines.store.database import Database
from pipelines.store.dialects import dialect_of
from pipelines.store.schema import summaries
from pipelines.store.summaries.outdating import take_turn
from pipelines.store.summaries.scope import Scope

_IDLE = timedelta(days=30)


class Slot(NamedTuple):
    id: str
    span: Span
    is_filled: bool


def slots(connection: Connection, scope: Scope, window: Span) -> list[Slot]:
    """Return those that touch the window, in order. Of two that overlap, one is left out."""
    c = summaries.c
    query = select(c.id, c.starts_at, c.ends_at, c.body.is_not(None)).where(
        c.source == scope.source,
        c.scope == scope.digest,
        c.ends_at >= window.start,
        c.starts_at <= window.end,
    )
    found: list[Slot] = []
    for id, start, end, is_filled in connection.execute(query.order_by(c.starts_at, c.id)):
        if not found or start >= found[-1].span.end:
            found.append(Slot(id, Span(start, end), bool(is_filled)))
    return found


def body_of(connection: Connection, slot: Slot) -> bytes:
    return connection.scalar(select(summaries.c.body).where(summaries.c.id == slot.id)) or b""


class Keeper:
    """It writes on a connection of its own. After the first refusal it does nothing, and has a `problem`."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._database: Database | None = None
        self.problem: str | None = None

    def claim(self, scope: Scope, spans: Sequence[Span]) -> None:
        """A snapshot that is taken after this may fill any claim that it shows."""
        try:
            with self._open().transaction() as connection:
                take_turn(connection, scope.source)
                self._add(connection, scope, spans)
            # PostgreSQL gives no lock on a row that was replaced during the wait.
            with self._open().transaction() as connection:
                take_turn(connection, scope.source)
        except GleaneryError as error:
            self.problem = str(error)

    def fill(self, slot: Slot, body: bytes) -> None:
        if self.problem:
            return
        try:
            with self._open().transaction() as connection:
                if len(body) <= (dialect_of(connection).most_bytes(connection) or len(body)):
                    connection.execute(summaries.update().where(summaries.c.id == slot.id).values(body=body))
        except GleaneryError as error:
            self.problem = str(error)

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _open(self) -> Database:
        self._database = self._database or Database(self._address, keeps_books=False, hurries=True)
        return self._database

    @staticmethod
    def _add(connection: Connection, scope: Scope, spans: Sequence[Span]) -> None:
        if not spans:
            return
        c, now = summaries.c, utc_now()
        others = select(c.scope).where(c.source == scope.source, c.scope != scope.digest).group_by(c.scope)
        for idle in connection.scalars(others.having(func.max(c.made_at) < now - _IDLE)).all():
            connection.execute(summaries.delete().where(c.source == scope.source, c.scope == idle))
        # Another window may have come first.
        taken = [slot.span for slot in slots(connection, scope, Span(spans[0].start, spans[-1].end))]
        claims = [
            {"id": secrets.token_hex(16), "starts_at": start, "ends_at": end}
            for start, end in spans
            if not any(other.start < end and start < other.end for other in taken)
        ]
        if claims:
            insert = summaries.insert().values(source=scope.source, scope=scope.digest, made_at=now)
            connection.execute(insert, claims)
