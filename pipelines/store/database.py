"""An open database: its transactions, and the lock on a source."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Self

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from pipelines.errors import GleaneryError, SourceBusy, StoreError
from pipelines.store import migrating
from pipelines.store.address import Address
from pipelines.store.drivers import driver_for
from pipelines.store.patience import LAST_SECONDS, Patience
from pipelines.store.seats import SEATS, coordinator_lock, listeners_locks, polling_lock, seat_lock, turn_lock


class Deadlock(StoreError):
    """The transaction was undone in favour of another, and can be tried again."""


def _busy(source: str) -> SourceBusy:
    return SourceBusy(f"{source}: another run holds this source.")


class Database:
    def __init__(
        self, address: Address, *, only_reads: bool = False, keeps_books: bool = True, hurries: bool = False
    ) -> None:
        """If it writes and `keeps_books`, the bookkeeping tables are made or brought up to date."""
        self._patience = Patience()
        if hurries:
            self.hurry()
        self._driver = driver_for(address, self._patience, only_reads=only_reads)
        self._errors = (DBAPIError, self._driver.error)
        self._connection: Connection | None = None
        self._failure: str | None = None
        self._turn: str | None = None
        self.label = self._driver.label
        if only_reads:
            return
        self._patience.listen()
        try:
            with self._opening():
                self._connection = self._connect(only_reads=False)
                self._driver.watch(self._connection)
                with self._begun() as connection:
                    if keeps_books and not migrating.is_current(connection, self.label):
                        with self._driver.migrating(connection):
                            migrating.migrate(connection, self.label)
        except BaseException:
            self.close()
            raise

    @classmethod
    def existing(cls, address: Address) -> Self | None:
        """Open it for `reading` alone. Return None if nothing has been harvested into it."""
        if isinstance(address, Path) and not address.exists():
            return None
        database = cls(address, only_reads=True)
        with database._opening(), database._connect(only_reads=True) as connection:
            return database if migrating.is_readable(connection, database.label) else None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """On MariaDB, a statement that makes, changes or drops a table commits what came before it."""
        assert self._connection
        if self._connection.invalidated:
            # The lock on the source went with the connection, so another run may be writing by now.
            raise StoreError(self._failure or f"the connection to the database {self.label} was lost.")
        with self._in_turn(), self._failing(), self._begun() as connection:
            yield connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A snapshot on a connection of its own, which neither waits for writers nor holds them up."""
        with self._failing(), self._connect(only_reads=True) as connection:
            yield connection

    def hold(self, source: str, *, between_polls: bool = False) -> None:
        """Take a source for this process alone. It is let go of when the process dies."""
        polling = [] if between_polls else [polling_lock(source)]
        self._take(source, source, [coordinator_lock(source), *listeners_locks(source), *polling])

    def hold_as_coordinator(self, source: str) -> None:
        """Keep everyone off it but a worker, also between the death of one and the start of the next."""
        self._take(source, coordinator_lock(source), [source, *listeners_locks(source), polling_lock(source)])

    def hold_under_coordinator(self, source: str) -> None:
        """A worker takes the source itself too, since it may outlive its coordinator or be taken for dead."""
        self._take(source, source, [])
        with self._locking() as connection:
            if not self._driver.is_held(connection, coordinator_lock(source)):
                raise GleaneryError(
                    f"{source}: to the worker, {self.label} is not the coordinator's database. "
                    "Give its host a name that is the same on every machine."
                )

    def take_seat(self, source: str, seats: Sequence[int], *, is_shared: bool) -> int:
        """Take the first of these that is free, and from then on write in turn with the other listeners."""
        if not is_shared:
            self.hold(source)
        with self._locking() as connection:
            seat = next((n for n in seats if self._driver.hold(connection, seat_lock(source, n))), None)
        if seat is None:
            raise SourceBusy(f"{source}: {len(SEATS)} listeners share this source already, and no more can.")
        self._turn = turn_lock(source)
        # `hold` takes its lock and then looks at the seats, so one of the two sees the other.
        with self._in_turn(), self._locking() as connection:
            if is_shared and self._any_held(connection, [source, coordinator_lock(source)]):
                raise _busy(source)
        return seat

    def hold_between_batches(self, source: str) -> None:
        """Like `hold`, but if listeners have the source, write in turn with them."""
        if self.seats_taken(source):
            self._turn = turn_lock(source)
        else:
            self.hold(source, between_polls=True)

    def hold_polling(self, source: str) -> None:
        """Be the one that polls it. Each poll is a run, and takes the source itself."""
        with self._locking() as connection:
            if not self._driver.hold(connection, polling_lock(source)):
                raise SourceBusy(f"{source}: another listener polls this source.")

    def is_polled(self, source: str) -> bool:
        with self.reading() as connection:
            return self._driver.is_held(connection, polling_lock(source))

    def is_held(self, source: str) -> bool:
        with self.reading() as connection:
            return self._any_held(connection, [source, *listeners_locks(source)])

    def seats_taken(self, source: str, connection: Connection | None = None) -> list[int]:
        with nullcontext(connection) if connection else self.reading() as looking:
            return [seat for seat in SEATS if self._driver.is_held(looking, seat_lock(source, seat))]

    @property
    def has_failed(self) -> bool:
        return self._failure is not None

    def hurry(self) -> None:
        """Wait only briefly from now on: the run has failed, or the work can be left undone."""
        self._patience.seconds = LAST_SECONDS

    def close(self) -> None:
        self._patience.stop_listening()
        if self._connection and not self._connection.closed:
            with self._driver.in_use():
                with suppress(*self._errors):
                    self._driver.release(self._connection)
                with suppress(*self._errors):
                    self._connection.close()

    def _connect(self, *, only_reads: bool) -> Connection:
        connection = self._driver.connect(only_reads=only_reads)
        connection.info["folder"] = self._driver.folder
        return connection

    def _take(self, source: str, lock: str, unless_held: list[str]) -> None:
        with self._locking() as connection:
            if not self._driver.hold(connection, lock) or self._any_held(connection, unless_held):
                raise _busy(source)

    def _any_held(self, connection: Connection, locks: list[str]) -> bool:
        return any(self._driver.is_held(connection, lock) for lock in locks)

    @contextmanager
    def _locking(self) -> Iterator[Connection]:
        assert self._connection
        with self._failing(), self._driver.in_use(), self._connection.begin():
            yield self._connection

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        """Dedup reads before it writes, so two listeners must not be at it together."""
        if not self._turn:
            yield
            return
        since = time.monotonic()
        with self._locking() as connection:
            while not self._driver.hold(connection, self._turn):
                if not self._patience.lasts(since):
                    self._failure = f"the database {self.label} failed: {self._patience.given_up()}."
                    raise StoreError(self._failure)
        try:
            yield
        finally:
            # After a failure, the lock ends with the connection.
            if not connection.invalidated:
                with suppress(StoreError), self._locking():
                    self._driver.let_go(connection, self._turn)

    @contextmanager
    def _begun(self) -> Iterator[Connection]:
        connection = self._connection
        assert connection
        with self._driver.in_use():
            connection.begin()
            try:
                self._driver.begun(connection)
                yield connection
                connection.commit()
            except BaseException:
                # If this fails too, the first error is the one that names the cause.
                with suppress(*self._errors):
                    connection.rollback()
                raise

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except self._errors as wrapped:
            error = getattr(wrapped, "orig", wrapped)
            failure = f"the database {self.label} failed: {self._driver.cause(error)}."
            if self._driver.is_deadlock(error):
                raise Deadlock(failure) from None
            self._failure = failure
            raise StoreError(failure) from None

    @contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            yield
        except self._errors as wrapped:
            error = getattr(wrapped, "orig", wrapped)
            kind = StoreError if self._driver.may_pass(error) else GleaneryError
            raise kind(f"The database {self.label} cannot be opened: {self._driver.cause(error)}.") from None
