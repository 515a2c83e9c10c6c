"""One source's place in the database: its table, and the dedup by key that guards it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import polars as pl
from sqlalchemy import Connection

from pipelines.batches.batch import Batch
from pipelines.errors import StoreError
from pipelines.position.model import Update
from pipelines.position.searching import SavedSearch
from pipelines.runs.report import Counts
from pipelines.source.model import Source
from pipelines.store.address import Address
from pipelines.store.bookkeeping.known_pages import KnownPages
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.bookkeeping.ledger import Ledger, raw_page
from pipelines.store.bookkeeping.linked_files import files_owed, record_files
from pipelines.store.bookkeeping.listeners import Seat
from pipelines.store.bookkeeping.positions import load_positions, save_positions
from pipelines.store.bookkeeping.searches import load_search, save_search
from pipelines.store.database import Database, Deadlock
from pipelines.store.rows.merger import Merger
from pipelines.store.rows.table_swap import finish_swap
from pipelines.store.seats import Seating
from pipelines.store.source_tables import SourceTables

if TYPE_CHECKING:
    from pipelines.cluster.tasks import Cluster
    from pipelines.runs.reviewing import Reviewing

_DEADLOCKS_BORNE = 5


class SourceStore:
    """Open for one run. Each method is one transaction."""

    def __init__(
        self, address: Address, name: str, source: Source | None, seating: Seating | None = None
    ) -> None:
        self.name = name
        self.counts = Counts()
        # Items give their columns only once some have come.
        self._has_tables = False
        # By quality flag, how many the run has added.
        self._flagged: Counter[str] = Counter()
        self._database = Database(address)
        try:
            self.seat = self._hold(seating)
            finish_swap(self._database, name)
            with self._database.transaction() as connection:
                alive = self.seat.runs_of_others(connection) if self.seat else []
                self._ledger = Ledger(connection, name, alive)
                self.stored_layout = Layout.load(connection, name)
                if source:
                    self._adopt(connection, source, may_widen=False)
                self.positions, self.standing = load_positions(connection, name)
                self.known_pages = KnownPages(connection, name, source)
                if self.seat:
                    self.seat.take(connection, self._ledger.run)
        except BaseException:
            self._database.close()
            raise
        self.run = self._ledger.run

    def _hold(self, seating: Seating | None) -> Seat | None:
        if seating and seating.is_coordinated:
            self._database.hold_under_coordinator(self.name)
            return None
        if not seating or seating.is_poll:
            self._database.hold(self.name, between_polls=bool(seating))
            return None
        return Seat.taken(self._database, self.name, seating)

    def widen(self, source: Source) -> None:
        """Go on with columns that were inferred from items."""
        with self._database.transaction() as connection:
            self._adopt(connection, source, may_widen=True)

    def write(
        self, batch: Batch, progress: Update, on_insert: Callable[[], None] = lambda: None
    ) -> pl.DataFrame | None:
        """Commit a group of pages with their rows, audit records, counts and position. Return the rows' keys.

        `on_insert` is called when what is left to do is mostly the database's work.
        """
        for _ in range(_DEADLOCKS_BORNE):
            with suppress(Deadlock):
                return self._write(batch, progress, on_insert)
        return self._write(batch, progress, on_insert)

    def _write(self, batch: Batch, progress: Update, on_insert: Callable[[], None]) -> pl.DataFrame | None:
        repeats = [page.known for page in batch.pages if page.known]
        rejected_again = sum(known.rejected for known in repeats)
        counts = Counts(
            pages=len(batch.pages),
            seen=batch.seen,
            duplicates=sum(known.seen for known in repeats) - rejected_again,
            rejected=batch.rejected.height + rejected_again,
        )
        merged, flagged = None, Counter[str]()
        with self._database.transaction() as connection:
            if batch.rows is not None:
                for table in self._tables.keyed:
                    table.make_room(connection, batch.rows)
                self._tables.followers.make_room(connection, batch.rows)
                self._tables.followers.begin()
            ids = self._ledger.fetch_ids(connection, batch.pages)
            fetch = pl.lit(pl.Series("_fetch", ids, pl.Int64)).gather(pl.col("_page"))
            if any(page.files for page in batch.pages):
                record_files(connection, self.name, self._tables.source, self.run, batch.pages)
            rejected = batch.rejected.with_columns(fetch)
            self._ledger.add_removed(
                connection, "rejected", rejected, raw=rejected["raw"], detail=rejected["detail"]
            )
            for page, number in zip(batch.pages, ids, strict=True):
                if page.known and page.known.rejected:
                    self._ledger.reject_again(connection, page.known.fetch, number)
            if batch.rows is not None and batch.rows.height:
                rows = batch.rows.with_columns(fetch, _run=pl.lit(self.run, pl.Int64))
                tables = self._tables
                near = tables.readings or tables.matches
                merger = Merger(tables.rows, near, self._ledger, tables.layout, tables.flagger)
                merged = merger.merge(connection, batch, rows, on_insert)
                counts += merged.counts
                tables.followers.settle(connection)
                flagged = tables.flagger.settle(connection)
            learnt = self.known_pages.write(connection, batch, ids, merged)
            save_positions(connection, self.name, progress)
            save_search(connection, self.name, self.run, progress.search)
            self._ledger.count(connection, self.counts + counts)
            self._ledger.keep_bodies(connection, batch.pages)
        self.counts += counts
        self._flagged.update(flagged)
        self.known_pages.keep(learnt)
        return merged.rows.select(self._tables.rows.key) if merged else None

    def raw_page(self, digest: str) -> bytes | None:
        """It may be called from any thread."""
        with self._database.reading() as connection:
            return raw_page(connection, digest)

    def saved_search(self, name: str) -> SavedSearch:
        """That of any source in the database. It may be called from any thread."""
        with self._database.reading() as connection:
            return load_search(connection, name)

    def settle(self, reviewing: "Reviewing | None" = None, cluster: "Cluster | None" = None) -> list[str]:
        """Do what needs all of the run's rows, and return what is worth telling."""
        return [*self._settle_dedup(reviewing, cluster), *self._tables.notes] if self._has_tables else []

    def flag_notes(self) -> list[str]:
        flagged = ", ".join(f"{count:,} {flag}" for flag, count in sorted((+self._flagged).items()))
        return [f"flagged {flagged}"] if flagged else []

    def _settle_dedup(self, reviewing: "Reviewing | None", cluster: "Cluster | None") -> list[str]:
        if matches := self._tables.matches:
            matches.cells.label_files(self._database)
            with self._database.transaction() as connection:
                work = matches.gather(connection, reviewing.pins if reviewing else ())
            if work:
                # Outside a transaction, which would keep other sources from writing.
                matching = work.decide(cluster)
                if reviewing:
                    reviewing.add(matches.doubtful(work, matching))
                self._commit(partial(matches.apply, work=work, matching=matching))
            return matches.notes
        if self._tables.readings:
            self._commit(self._tables.readings.fit)
        return []

    def _commit(self, step: Callable[[Connection], Counts]) -> None:
        with self._database.transaction() as connection:
            self._tables.followers.begin()
            if self.seat and (stored := Layout.load(connection, self.name)):
                # `prune` does not wait for a listener to end.
                self._tables.layout.pruned_to = stored.pruned_to
            counts = self.counts + step(connection)
            self._tables.followers.settle(connection)
            flagged = self._tables.flagger.settle(connection)
            self._ledger.count(connection, counts)
        self.counts = counts
        self._flagged.update(flagged)

    def files_owed(self) -> list[tuple[str, str]]:
        with self._database.transaction() as connection:
            return files_owed(connection, self.name, self._tables.source)

    def rows_with(self, keys: pl.DataFrame) -> Iterator[pl.DataFrame]:
        for part in keys.unique(keep="first", maintain_order=True).iter_slices(20_000):
            with self._database.transaction() as connection:
                rows = self._tables.rows.with_keys(connection, part)
            yield rows.select(list(self._tables.source.columns))

    def finish(self, status: str, problems: tuple[str, ...]) -> None:
        """After a failure that has been reported, this is only tried briefly, and is not reported again."""
        has_failed = self._database.has_failed
        try:
            if has_failed:
                self._database.hurry()
            with self._database.transaction() as connection:
                self._ledger.finish(connection, status, problems)
        except StoreError:
            if not (has_failed and problems):
                raise
        finally:
            self._database.close()

    def _adopt(self, connection: Connection, source: Source, *, may_widen: bool) -> None:
        self._tables = SourceTables(connection, source, self._ledger, self.counts, may_widen=may_widen)
        self._has_tables = True
        self.counts += self._tables.counts
        self._flagged.update(self._tables.flagged)
