"""A source that is held for a reclean, with its scratch file."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

from sqlalchemy import select

from pipelines.errors import GleaneryError
from pipelines.source.load import SourceFile
from pipelines.store.address import Address
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.bookkeeping.raw_pages import packed_pages, raw_page
from pipelines.store.database import Database
from pipelines.store.dedup.sort_index import SortIndex
from pipelines.store.dialects import dialect_of
from pipelines.store.reclean.change import Change
from pipelines.store.reclean.fetch_log import Fate, FetchLog
from pipelines.store.reclean.files import LentFiles
from pipelines.store.reclean.old_rows import OldRows
from pipelines.store.reclean.replacement import Replacement
from pipelines.store.reclean.scratch import Scratch, scratch_for
from pipelines.store.rows.rows_table import held_table
from pipelines.store.rows.table_swap import finish_swap
from pipelines.store.schema import flagged


class Rebuild:
    def __init__(
        self, database: Database, scratch: Scratch, snapshot: ExitStack, file: SourceFile, drop_pruned: bool
    ) -> None:
        self._database, self.scratch, self._snapshot = database, scratch, snapshot
        # One snapshot for the whole replay, so that no page is pruned from under it.
        self._live = live = snapshot.enter_context(database.reading())
        if not (stored := Layout.load(live, file.name)):
            raise _never_harvested(file.name, database.label)
        self.change = change = Change(file.name, stored, file.source)
        for table in (change.table, held_table(file.name, change.source), SortIndex(file.name)):
            if table.is_foreign(live):
                raise GleaneryError(
                    f'The database has a table "{table.name}" that this source did not make. '
                    "Rename one of them."
                )
        for column in file.source.columns:
            if problem := dialect_of(live).name_problem(column):
                raise file.mistake(
                    ("columns", column), f"{problem} Choose another, and read the field with `from`."
                )
        self.log = FetchLog(live, scratch, change, drop_pruned=drop_pruned)
        self.old = OldRows(live, scratch, change, self.log)
        self.files = LentFiles(live, scratch, file.name)

    def begin(self, *, keep_gone: bool) -> None:
        """Make the scratch table. With `keep_gone`, the columns that have left the file keep their place."""
        self.layout = self.change.layout(keep_gone=keep_gone)
        with self.scratch.database.transaction() as connection:
            self.change.table.create_or_widen(connection)
            self.layout.save(connection, self.change.name)
            ours = select(flagged).where(flagged.c.source == self.change.name)
            if spans := [dict(span) for span in self._live.execute(ours).mappings()]:
                connection.execute(flagged.insert(), spans)

    def body_of(self, digest: str) -> bytes | None:
        return raw_page(self._live, digest)

    def packed_bodies(self, digests: Collection[str]) -> dict[str, bytes]:
        return packed_pages(self._live, digests)

    def compare(self) -> Replacement:
        self._snapshot.close()
        self.old.clear_top_up_marks()
        with self.scratch.database.transaction() as connection:
            learnt = Layout.load(connection, self.change.name) or self.layout
        layout = replace(
            self.layout, dedup=learnt.dedup, fitted=learnt.fitted, quality=learnt.quality, spans=learnt.spans
        )
        drops = self.log.count(Fate.DROPPED) > 0
        return Replacement(self._database, self.scratch, self.change, layout, self.files, drops_pages=drops)


@contextmanager
def rebuilding(address: Address, file: SourceFile, *, drop_pruned: bool) -> Iterator[Rebuild]:
    # Opening it for writing would make a database that is not there.
    if not (existing := Database.existing(address)):
        raise _never_harvested(file.name, str(address))
    existing.close()
    with closing(Database(address)) as database:
        database.hold(file.name)
        finish_swap(database, file.name)
        with scratch_for(address, file.folder, file.name) as scratch, ExitStack() as snapshot:
            yield Rebuild(database, scratch, snapshot, file, drop_pruned)


def _never_harvested(name: str, database: str) -> GleaneryError:
    return GleaneryError(
        f'The database {database} has no pages of "{name}". Harvest it with `gleanery run {name}`.'
    )
