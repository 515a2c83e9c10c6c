"""What the fetch log and the audit records say of one source's rows."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, select

from pipelines.store.bookkeeping.ledger import NEAR_DUPLICATE, raw_page
from pipelines.store.schema import changes, fetches, removed

Record = dict[str, Any]


class AuditLog:
    """A `row` is a key in JSON, as `ledger.as_json` writes it."""

    def __init__(self, connection: Connection, source: str) -> None:
        self._connection, self._source = connection, source

    def fetch(self, number: int | None) -> Record | None:
        return next(iter(self._all(select(fetches).where(fetches.c.id == number))), None)

    def body(self, digest: str) -> bytes | None:
        return raw_page(self._connection, digest)

    def changes(self, row: str, fetch_ids: Iterable[int]) -> list[Record]:
        ours = (changes.c.fetch_id.in_(fetch_ids), changes.c.source == self._source, changes.c.row == row)
        return self._all(select(changes).where(*ours).order_by(changes.c.id))

    def removals(self, reason: str, row: str, limit: int) -> tuple[list[Record], int]:
        """Return the latest records, and how many there are."""
        tests = self._removed(reason, removed.c.row == row)
        count = self._connection.scalar(select(func.count()).select_from(removed).where(*tests))
        return self._all(select(removed).where(*tests).order_by(removed.c.id.desc()).limit(limit)), count or 0

    def near_duplicates_of(self, pieces: Sequence[str]) -> list[Record]:
        """Return at least those whose `kept` has all these pieces of text."""
        tests = self._removed(NEAR_DUPLICATE, *(removed.c.kept.contains(p, autoescape=True) for p in pieces))
        return self._all(select(removed).where(*tests).order_by(removed.c.row))

    def rejected_with(self, pieces: Sequence[str], limit: int) -> list[Record]:
        """Return the latest rejected rows that may have all these pieces of text."""
        tests = self._removed("rejected", *(removed.c.raw.contains(p, autoescape=True) for p in pieces))
        return self._all(select(removed).where(*tests).order_by(removed.c.id.desc()).limit(limit))

    def fetches_with_rejections(self, limit: int) -> list[int]:
        """Return the last fetch of each body with rejected rows, the latest first."""
        last = func.max(fetches.c.id)
        rejecting = select(removed.c.fetch_id).where(*self._removed("rejected"))
        query = select(last).where(fetches.c.id.in_(rejecting)).group_by(fetches.c.hash)
        return list(self._connection.scalars(query.order_by(last.desc()).limit(limit)))

    def rejected_in(self, fetch: int) -> list[Record]:
        return self._all(select(removed).where(removed.c.fetch_id == fetch, removed.c.reason == "rejected"))

    def _removed(self, reason: str, *tests: ColumnElement[bool]) -> list[ColumnElement[bool]]:
        return [removed.c.source == self._source, removed.c.reason == reason, *tests]

    def _all(self, query: Select[Any]) -> list[Record]:
        return [dict(row) for row in self._connection.execute(query).mappings()]
