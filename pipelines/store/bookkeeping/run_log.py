"""What `gleanery_runs` and `gleanery_missing_spans` say of a source."""

from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, select

from pipelines.store.schema import fetches, missing_spans, runs

_MOST_RUNS = 10_000


class RunLog:
    """A reclean has a number among the runs too, but says nothing of whether harvests work."""

    def __init__(self, connection: Connection, source: str) -> None:
        self._connection, self._source = connection, source
        self._is_harvest = and_(runs.c.source == source, runs.c.kind == "harvest")

    def last(self) -> dict[str, Any] | None:
        return self._last()

    def last_ended(self) -> dict[str, Any] | None:
        return self._last(runs.c.status != "running")

    def last_complete(self) -> dict[str, Any] | None:
        return self._last(runs.c.status == "complete")

    def is_running(self, run: int) -> bool:
        return self._last(runs.c.id == run, runs.c.status == "running") is not None

    def starts(self) -> list[tuple[datetime, bool]]:
        """Return when the latest runs began, and whether each stored a row, from old to new."""
        query = select(runs.c.started_at, runs.c.stored).where(self._is_harvest).order_by(runs.c.id.desc())
        found = self._connection.execute(query.limit(_MOST_RUNS)).all()
        return [(start, stored > 0) for start, stored in reversed(found)]

    def missing_spans(self) -> list[dict[str, Any]]:
        spans = missing_spans.c
        query = (
            select(missing_spans).where(spans.source == self._source).order_by(spans.address, spans.number)
        )
        return [dict(row) for row in self._connection.execute(query).mappings()]

    def _last(self, *tests: ColumnElement[bool]) -> dict[str, Any] | None:
        query = select(runs).where(self._is_harvest, *tests).order_by(runs.c.id.desc()).limit(1)
        row = self._connection.execute(query).mappings().first()
        return dict(row) if row else None


def harvested_sources(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(runs.c.source).distinct()))


def fed_by_spider(connection: Connection, source: str) -> bool:
    """Whether its pages are a hand-written spider's items, which need no source file."""
    urls = select(fetches.c.url).where(fetches.c.source == source).order_by(fetches.c.id.desc())
    return connection.scalar(urls.limit(1)) in (None, f"spider:{source}")
