"""One source's place in the database: its table, and the dedup by key that guards it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING

import polars as pl
from sqlalchemy import Connection

from pipelines.batches.batch import Batch
from pipelines.errors import GleaneryError, StoreError
from pipelines.position.model import Update
from pipelines.position.searching import SavedSearch
from pipelines.runs.report import Counts
from pipelines.source.model import Source
from pipelines.source.yaml_file import Place
from pipelines.store import schema
from pipelines.store.address import Address
from pipelines.store.bookkeeping.known_pages import KnownPages, forget_known_pages
from pipelines.store.bookkeeping.layout import MIXED, Layout, describe_columns
from pipelines.store.bookkeeping.ledger import NEAR_DUPLICATE, Ledger, raw_page
from pipelines.store.bookkeeping.linked_files import files_owed, record_files
from pipelines.store.bookkeeping.listeners import Seat
from pipelines.store.bookkeeping.positions import forget_positions, load_positions, save_positions
from pipelines.store.bookkeeping.searches import forget_lost_rows, load_search, save_search
from pipelines.store.database import Database, Deadlock
from pipelines.store.dedup.sort_index import SortIndex
from pipelines.store.dialects import dialect_of
from pipelines.store.quality.flagger import Flagger
from pipelines.store.quality.good_view import GoodView
from pipelines.store.rows.followers import Followers
from pipelines.store.rows.keyed_table import KeyedTable
from pipelines.store.rows.merger import Merger
from pipelines.store.rows.postgres_views import views_set_aside
from pipelines.store.rows.rows_table import RowsTable, held_table
from pipelines.store.rows.table_swap import finish_swap
from pipelines.store.rows.top_ups import has_logged_top_ups
from pipelines.store.seats import Seating

if TYPE_CHECKING:
    from pipelines.cluster.tasks import Cluster
    from pipelines.runs.reviewing import Reviewing
    from pipelines.store.dedup.matches import Matches
    from pipelines.store.dedup.near_duplicates import NearDuplicates

_DEADLOCKS_BORNE = 5


class Misfit(GleaneryError):
    """The source file no longer fits the stored rows."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place


class SourceStore:
    """Open for one run. Each method is one transaction."""

    def __init__(
        self, address: Address, name: str, source: Source | None, seating: Seating | None = None
    ) -> None:
        self.name = name
        self.counts = Counts()
        self._readings: NearDuplicates | None = None
        self._matches: Matches | None = None
        self._notes: list[str] = []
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
                for table in self._tables:
                    table.make_room(connection, batch.rows)
                self._followers.make_room(connection, batch.rows)
                self._followers.begin()
            ids = self._ledger.fetch_ids(connection, batch.pages)
            fetch = pl.lit(pl.Series("_fetch", ids, pl.Int64)).gather(pl.col("_page"))
            if any(page.files for page in batch.pages):
                record_files(connection, self.name, self._source, self.run, batch.pages)
            rejected = batch.rejected.with_columns(fetch)
            self._ledger.add_removed(
                connection, "rejected", rejected, raw=rejected["raw"], detail=rejected["detail"]
            )
            for page, number in zip(batch.pages, ids, strict=True):
                if page.known and page.known.rejected:
                    self._ledger.reject_again(connection, page.known.fetch, number)
            if batch.rows is not None and batch.rows.height:
                rows = batch.rows.with_columns(fetch, _run=pl.lit(self.run, pl.Int64))
                merger = Merger(
                    self._table, self._readings or self._matches, self._ledger, self._layout, self._flagger
                )
                merged = merger.merge(connection, batch, rows, on_insert)
                counts += merged.counts
                self._followers.settle(connection)
                flagged = self._flagger.settle(connection)
            learnt = self.known_pages.write(connection, batch, ids, merged)
            save_positions(connection, self.name, progress)
            save_search(connection, self.name, self.run, progress.search)
            self._ledger.count(connection, self.counts + counts)
            self._ledger.keep_bodies(connection, batch.pages)
        self.counts += counts
        self._flagged.update(flagged)
        self.known_pages.keep(learnt)
        return merged.rows.select(self._table.key) if merged else None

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
        return [*self._settle_dedup(reviewing, cluster), *self._notes]

    def flag_notes(self) -> list[str]:
        flagged = ", ".join(f"{count:,} {flag}" for flag, count in sorted((+self._flagged).items()))
        return [f"flagged {flagged}"] if flagged else []

    def _settle_dedup(self, reviewing: "Reviewing | None", cluster: "Cluster | None") -> list[str]:
        if self._matches:
            self._matches.cells.label_files(self._database)
            with self._database.transaction() as connection:
                work = self._matches.gather(connection, reviewing.pins if reviewing else ())
            if work:
                # Outside a transaction, which would keep other sources from writing.
                matching = work.decide(cluster)
                if reviewing:
                    reviewing.add(self._matches.doubtful(work, matching))
                self._commit(partial(self._matches.apply, work=work, matching=matching))
            return self._matches.notes
        if self._readings:
            self._commit(self._readings.fit)
        return []

    def _commit(self, step: Callable[[Connection], Counts]) -> None:
        with self._database.transaction() as connection:
            self._followers.begin()
            if self.seat and (stored := Layout.load(connection, self.name)):
                # `prune` does not wait for a listener to end.
                self._layout.pruned_to = stored.pruned_to
            counts = self.counts + step(connection)
            self._followers.settle(connection)
            flagged = self._flagger.settle(connection)
            self._ledger.count(connection, counts)
        self.counts = counts
        self._flagged.update(flagged)

    def files_owed(self) -> list[tuple[str, str]]:
        with self._database.transaction() as connection:
            return files_owed(connection, self.name, self._source)

    def rows_with(self, keys: pl.DataFrame) -> Iterator[pl.DataFrame]:
        for part in keys.unique(keep="first", maintain_order=True).iter_slices(20_000):
            with self._database.transaction() as connection:
                rows = self._table.with_keys(connection, part)
            yield rows.select(self._declared)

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
        layout, old = Layout.of(source), Layout.load(connection, self.name)
        table, held = RowsTable(self.name, source, grouped=False), held_table(self.name, source)
        index = SortIndex(self.name)
        for ours in (table, held, index):
            if ours.is_foreign(connection) if old else ours.exists(connection):
                raise GleaneryError(
                    f'The database has a table "{ours.name}" that this source did not make. '
                    "Rename one of them."
                )
        for name in source.columns:
            if problem := dialect_of(connection).name_problem(name):
                raise Misfit(("columns", name), f"{problem} Choose another, and read the field with `from`.")
        misfit = old and old.misfit(layout, may_widen=may_widen)
        is_new = not old or not table.exists(connection)
        is_new = is_new or bool(old and table.is_empty(connection) and (misfit or old.dedup))
        if not old or is_new:
            if old:
                layout.pruned_to = old.pruned_to
                # A reclean would bring their rows back.
                layout.marks_top_ups |= old.marks_top_ups and has_logged_top_ups(connection, self.name)
        elif misfit:
            remedy = f"Undo the change, or rebuild the table with `gleanery reclean {self.name}`."
            raise Misfit(misfit[0], f"{misfit[1]} {remedy}")
        else:
            rules, layout = layout.rules, old.widened(layout)
            if table.is_empty(connection):
                forget_known_pages(connection, self.name)
                forget_lost_rows(connection, self.name)
                layout.rules = rules
            source = source.model_copy(update={"key": old.key}) if old.key != source.key else source
        self._source, self._declared, self._layout = source, list(source.columns), layout
        self._followers = Followers(connection, self.name, source)
        view = GoodView(self.name, layout)
        with ExitStack() as remaking:
            if old and is_new:
                remaking.enter_context(views_set_aside(connection, view, self.name, None))
                self._start_over(connection, [table, held, index])
            self._open_tables(connection, source, layout)
        self._notes = [*view.refresh(connection, anew=is_new), *self._flagger.notes()]
        if layout.rules == MIXED:
            remedy = f"`gleanery reclean {self.name}` applies today's"
            self._notes.append(f"older rows went through other rules or look-up tables: {remedy}")

    def _open_tables(self, connection: Connection, source: Source, layout: Layout) -> None:
        """Make or widen them, and have their rows obey the file."""
        grouped, marks = bool(source.dedup or layout.dedup), layout.marks_top_ups
        self._table = RowsTable(self.name, source, grouped=grouped, marks_top_ups=marks)
        held = held_table(self.name, source, marks_top_ups=marks)
        self._tables = [self._table]
        # First, since MariaDB commits as it makes a table, and one without a layout would look foreign.
        layout.save(connection, self.name)
        describe_columns(connection, self.name, source)
        self._table.create_or_widen(connection)
        self._flagger = Flagger(connection, source, self._table, layout, self._ledger.run)
        self._table.on_change = self._flagger.notice
        self._followers.prepare(connection, self._table, anew=self._table.is_empty(connection))
        self._followers.watch(self._table)
        if grouped:
            held.create_or_widen(connection)
            if self._table.allows_long_keys(connection):
                held.allow_long_keys(connection)
            self.counts += self._start_dedup(source, layout).obey_rule(connection)
            self._ledger.count(connection, self.counts)
        self._followers.settle(connection)
        self._flagged.update(self._flagger.obey_rules(connection))
        if source.dedup:
            self._tables.append(held)
        elif grouped:
            held.drop(connection)
            SortIndex(self.name).drop(connection)
            self._readings = self._matches = None
            self._table = RowsTable(self.name, source, grouped=False, marks_top_ups=marks)
            self._table.on_change = self._flagger.notice
            self._followers.watch(self._table)

    def _start_dedup(self, source: Source, layout: Layout) -> "NearDuplicates | Matches":
        """These import numpy and more, which other sources do without."""
        if self._table.time:
            from pipelines.store.dedup import near_duplicates

            self._readings = near_duplicates.NearDuplicates(source, self._table, self._ledger, layout)
            return self._readings
        from pipelines.store.dedup import matches

        self._matches = matches.Matches(source, self._table, self._ledger, layout)
        return self._matches

    def _start_over(self, connection: Connection, tables: Sequence[KeyedTable]) -> None:
        for table in tables:
            table.drop(connection)
        forget_positions(connection, self.name)
        forget_lost_rows(connection, self.name)
        forget_known_pages(connection, self.name)
        removed, columns = schema.removed, schema.columns
        connection.execute(
            removed.delete().where(removed.c.source == self.name, removed.c.reason == NEAR_DUPLICATE)
        )
        connection.execute(columns.delete().where(columns.c.source == self.name))
