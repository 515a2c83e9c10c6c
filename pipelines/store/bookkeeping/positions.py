"""`gleanery_positions`, and `gleanery_missing_spans`, which shows analysts what it says is missing."""

import json
from dataclasses import asdict
from functools import cache

import polars as pl
from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from pipelines.position.model import Position, Standing, Update
from pipelines.store import bulk
from pipelines.store.schema import missing_spans, positions
from pipelines.text import storable

_WHOLE_SOURCE = ""


@cache
def _position() -> TypeAdapter[Position]:
    return TypeAdapter(Position)


@cache
def _standing() -> TypeAdapter[Standing]:
    return TypeAdapter(Standing)


def load_positions(connection: Connection, source: str) -> tuple[dict[str, Position], Standing]:
    query = select(positions.c.address, positions.c.state).where(positions.c.source == source)
    states = {row.address: row.state for row in connection.execute(query)}
    standing = _standing().validate_python(json.loads(states.pop(_WHOLE_SOURCE, "{}")))
    return {address: _position().validate_python(json.loads(s)) for address, s in states.items()}, standing


def save_positions(connection: Connection, source: str, update: Update) -> None:
    states = {address: _text(p) for address, p in update.positions.items() if not p.is_blank}
    states |= {_WHOLE_SOURCE: _text(update.standing)} if update.standing else {}
    changed = pl.Series("address", list(update.positions), pl.String).to_frame()
    for table in (positions, missing_spans):
        bulk.delete(connection, table.name, changed.with_columns(source=pl.lit(source)))
    rows = pl.DataFrame({"address": list(states), "state": list(states.values())})
    if states:
        signed = rows.with_columns(source=pl.lit(source))
        bulk.insert(connection, positions.name, signed, replace_by=["source", "address"])
    if missing := [
        {
            "source": source,
            "address": address,
            "number": number,
            "status": "skipped" if span in position.gaps else "failed",
            "url": storable(span.failure.url),
            "starts_at": span.start,
            "ends_at": span.end,
            "run": span.failure.run,
            "problem": storable(span.failure.problem),
        }
        for address, position in update.positions.items()
        for number, span in enumerate([*position.gaps, *position.owed], 1)
        if span.failure
    ]:
        connection.execute(missing_spans.insert(), missing)


def forget_positions(connection: Connection, source: str) -> None:
    for table in (positions, missing_spans):
        connection.execute(table.delete().where(table.c.source == source))


def _text(state: Position | Standing) -> str:
    return json.dumps(asdict(state), default=str)
