"""Brings a source's tables in line with its file, as a run begins."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from pipelines.errors import GleaneryError
from pipelines.runs.report import Counts
from pipelines.source.model import Source
from pipelines.source.yaml_file import Place
from pipelines.store import schema
from pipelines.store.bookkeeping.known_pages import forget_known_pages
from pipelines.store.bookkeeping.layout import MIXED, Layout, describe_columns
from pipelines.store.bookkeeping.ledger import NEAR_DUPLICATE, Ledger
from pipelines.store.bookkeeping.positions import forget_positions
from pipelines.store.bookkeeping.searches import forget_lost_rows
from pipelines.store.dedup.sort_index import SortIndex
from pipelines.store.dialects import dialect_of
from pipelines.store.quality.flagger import Flagger
from pipelines.store.quality.good_view import GoodView
from pipelines.store.rows.followers import Followers
from pipelines.store.rows.keyed_table import KeyedTable
from pipelines.store.rows.postgres_views import views_set_aside
from pipelines.store.rows.rows_table import RowsTable, held_table
from pipelines.store.rows.top_ups import has_logged_top_ups

if TYPE_CHECKING:
    from pipelines.store.dedup.matches import Matches
    from pipelines.store.dedup.near_duplicates import NearDuplicates


class Misfit(GleaneryError):
    """The source file no longer fits the stored rows."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place


class SourceTables:
    def __init__(
        self, connection: Connection, source: Source, ledger: Ledger, so_far: Counts, *, may_widen: bool
    ) -> None:
        """Raises Misfit. With `may_widen`, a table without a key may gain columns too."""
        self.name, self._ledger = ledger.source, ledger
        self.readings: NearDuplicates | None = None
        self.matches: Matches | None = None
        # What the stored rows went through, to obey a file that has changed.
        self.counts, self.flagged = Counts(), Counter[str]()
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
        self.source, self.layout = source, layout
        self.followers = Followers(connection, self.name, source)
        view = GoodView(self.name, layout)
        with ExitStack() as remaking:
            if old and is_new:
                remaking.enter_context(views_set_aside(connection, view, self.name, None))
                self._start_over(connection, [table, held, index])
            self._open(connection, source, layout, so_far)
        self.notes = [*view.refresh(connection, anew=is_new), *self.flagger.notes()]
        if layout.rules == MIXED:
            remedy = f"`gleanery reclean {self.name}` applies today's"
            self.notes.append(f"older rows went through other rules or look-up tables: {remedy}")

    def _open(self, connection: Connection, source: Source, layout: Layout, so_far: Counts) -> None:
        """Make or widen them, and have their rows obey the file."""
        grouped, marks = bool(source.dedup or layout.dedup), layout.marks_top_ups
        self.rows = RowsTable(self.name, source, grouped=grouped, marks_top_ups=marks)
        held = held_table(self.name, source, marks_top_ups=marks)
        self.keyed = [self.rows]
        # First, since MariaDB commits as it makes a table, and one without a layout would look foreign.
        layout.save(connection, self.name)
        describe_columns(connection, self.name, source)
        self.rows.create_or_widen(connection)
        self.flagger = Flagger(connection, source, self.rows, layout, self._ledger.run)
        self.rows.on_change = self.flagger.notice
        self.followers.prepare(connection, self.rows, anew=self.rows.is_empty(connection))
        self.followers.watch(self.rows)
        if grouped:
            held.create_or_widen(connection)
            if self.rows.allows_long_keys(connection):
                held.allow_long_keys(connection)
            self.counts += self._start_dedup(source, layout).obey_rule(connection)
            self._ledger.count(connection, so_far + self.counts)
        self.followers.settle(connection)
        self.flagged.update(self.flagger.obey_rules(connection))
        if source.dedup:
            self.keyed.append(held)
        elif grouped:
            held.drop(connection)
            SortIndex(self.name).drop(connection)
            self.readings = self.matches = None
            self.rows = RowsTable(self.name, source, grouped=False, marks_top_ups=marks)
            self.rows.on_change = self.flagger.notice
            self.followers.watch(self.rows)

    def _start_dedup(self, source: Source, layout: Layout) -> "NearDuplicates | Matches":
        """These import numpy and more, which other sources do without."""
        if self.rows.time:
            from pipelines.store.dedup import near_duplicates

            self.readings = near_duplicates.NearDuplicates(source, self.rows, self._ledger, layout)
            return self.readings
        from pipelines.store.dedup import matches

        self.matches = matches.Matches(source, self.rows, self._ledger, layout)
        return self.matches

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
