"""A whole database at one moment."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection

from pipelines.store import bulk
from pipelines.store.bookkeeping.run_log import RunLog
from pipelines.store.bulk import quoted
from pipelines.store.database import Database
from pipelines.store.dialects import dialect_of
from pipelines.store.rows.stored_table import StoredTable

# A table that `reclean` rebuilds is lost to an older snapshot, so it has to wait.
_KEEP_TABLE = {"postgresql": "LOCK TABLE {} IN ACCESS SHARE MODE", "mysql": "SELECT 1 FROM {} LIMIT 1"}


class Snapshot(Database):
    """While it is `frozen`, every `reading` sees the same moment."""

    _frozen: Connection | None = None

    @contextmanager
    def frozen(self, sources: Sequence[str]) -> Iterator[None]:
        with self.reading() as connection:
            keep = _KEEP_TABLE.get(dialect_of(connection).name, "")
            tables = [name for name in sources if keep and StoredTable.find(connection, name)]
        with self.reading() as connection:
            for table in tables:
                bulk.execute(connection, keep.format(quoted(table)))
            self._frozen = connection
            try:
                yield
            finally:
                self._frozen = None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        if not self._frozen:
            with super().reading() as connection:
                yield connection
            return
        with self._failing():
            yield self._frozen

    def is_held(self, source: str) -> bool:
        """Whether it was held at that moment: a run that has ended since did not die."""
        if super().is_held(source):
            return True
        with self.reading() as connection:
            run = RunLog(connection, source).last()
        with super().reading() as now:
            return bool(run and run["status"] == "running" and not RunLog(now, source).is_running(run["id"]))
