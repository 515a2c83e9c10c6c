"""`gleanery_searches` and `gleanery_queries`."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby

from sqlalchemy import Connection, select

from pipelines.position.searching import QueryDone, SavedSearch, SearchEnd, SearchMark, SearchStart
from pipelines.store.schema import queries, searches


def load_search(connection: Connection, source: str) -> SavedSearch:
    """The queries are left out once their pass has ended."""
    if not (found := connection.execute(select(searches).where(searches.c.source == source)).first()):
        return SavedSearch()
    done = select(*(queries.c[name] for name in ("number", "query", "status", "seen", "answer")))
    done = done.where(queries.c.source == source).order_by(queries.c.number)
    steps = [] if found.has_ended else [QueryDone(*row) for row in connection.execute(done)]
    return SavedSearch(found.recipe, found.has_ended, found.graph, steps)


def search_outcome(connection: Connection, source: str) -> str | None:
    said: str | None = connection.scalar(select(searches.c.outcome).where(searches.c.source == source))
    return said


def save_search(connection: Connection, source: str, run: int, marks: Sequence[SearchMark]) -> None:
    ours = searches.update().where(searches.c.source == source)
    for is_query, group in groupby(marks, lambda mark: isinstance(mark, QueryDone)):
        if is_query:
            connection.execute(
                queries.insert(), [vars(mark) | {"source": source, "run": run} for mark in group]
            )
            continue
        for mark in group:
            if isinstance(mark, SearchStart) and not mark.is_resumed:
                if not connection.scalar(select(searches.c.source).where(searches.c.source == source)):
                    connection.execute(searches.insert().values(source=source))
                _forget_queries(connection, source)
                connection.execute(ours.values(recipe=mark.recipe, has_ended=False))
            elif isinstance(mark, SearchEnd):
                connection.execute(ours.values(asdict(mark) | {"graph": mark.graph or searches.c.graph}))
                if mark.has_ended:
                    connection.execute(queries.update().where(queries.c.source == source).values(answer=None))


def _forget_queries(connection: Connection, source: str) -> None:
    """The graph stays, since it is of use to any pass."""
    connection.execute(queries.delete().where(queries.c.source == source))
    blank = {"has_ended": True, "is_proved": False, "coverage": None, "outcome": None}
    connection.execute(searches.update().where(searches.c.source == source).values(blank))


def forget_lost_rows(connection: Connection, source: str) -> None:
    """Rows have left the table, so the queries that brought any no longer vouch for it."""
    fruitful = queries.c.source == source, queries.c.status == "answered", queries.c.seen > 0
    if connection.scalar(select(queries.c.number).where(*fruitful).limit(1)):
        _forget_queries(connection, source)
