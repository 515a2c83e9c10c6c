"""`gleanery_flagged`: spans that somebody has flagged by hand, and the flags that they give a row."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import polars as pl
from sqlalchemy import Connection, select

from cleaning.columns import DTYPES, Flag
from cleaning.quality import text
from pipelines.source.recipe import digest
from pipelines.source.typed_words import cell_of, word_of
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.quality.rewriting import rewrite_flags
from pipelines.store.rows.stored_table import Choice, StoredTable
from pipelines.store.schema import flagged


@dataclass(frozen=True)
class Span:
    """From `starts_at` up to but without `ends_at`. None is every value column, or an open end."""

    series: Mapping[str, Any]
    column: str | None
    starts_at: datetime | None
    ends_at: datetime | None
    reason: str
    id: int = field(default=0, compare=False)
    flagged_at: datetime | None = field(default=None, compare=False)

    def __str__(self) -> str:
        words = [self.column or "all values"]
        if self.series:
            words += ["of", *(f"{name}={word_of(cell)}" for name, cell in self.series.items())]
        words += [f"from {word_of(self.starts_at)}"] if self.starts_at else []
        words += [f"until just before {word_of(self.ends_at)}"] if self.ends_at else []
        words += [] if self.starts_at or self.ends_at else ["at any time"]
        return f"span {self.id}, {' '.join(words)}: {self.reason}"


def load_spans(connection: Connection, source: str) -> list[Span]:
    query = select(*(c for c in flagged.c if c.name != "source")).where(flagged.c.source == source)
    records = connection.execute(query.order_by(flagged.c.id)).mappings()
    return [Span(**{**record, "series": _series(record["series"])}) for record in records]


def _series(written: str) -> Mapping[str, Any]:
    """What somebody has miswritten in the table fits no row."""
    try:
        series = json.loads(written)
    except ValueError:
        series = None
    return series if isinstance(series, dict) else {"": written}


class Spans:
    """A source's spans, as they apply to its table today."""

    def __init__(self, spans: Sequence[Span], layout: Layout) -> None:
        self._layout, self._time = layout, layout.time
        self._spelt = {name.lower(): name for name in layout.types}
        self._fitting = [(span, *fit) for span in spans if (fit := self._fit(span))]
        fitting = {span.id for span, _, _ in self._fitting}
        self.misfits = [span for span in spans if span.id not in fitting]
        self.digest = digest([fit for _, *fit in self._fitting]) if self._fitting else ""
        read = {name for _, choice, _ in self._fitting for name in choice.values}
        self._read = sorted({*read, *filter(None, [self._time])})

    def choice_of(self, span: Span) -> Choice | None:
        return next((choice for one, choice, _ in self._fitting if one.id == span.id), None)

    def differences(self, other: "Spans") -> list[Choice]:
        """The rows of the spans that only one of the two has."""
        ours, theirs = ({span.id: choice for span, choice, _ in one._fitting} for one in (self, other))
        return [(ours | theirs)[number] for number in sorted(ours.keys() ^ theirs.keys())]

    def covering(self, row: pl.DataFrame) -> list[Span]:
        return [span for span, choice, _ in self._fitting if row.filter(self._holds(choice, row)).height]

    def flags(self, rows: pl.DataFrame) -> pl.Expr:
        """The rows' `_flags`, with the right ones of these spans."""
        tests: dict[str, list[str]] = {}
        inside = rows.select(
            self._holds(choice, rows).alias(str(span.id)) for span, choice, _ in self._fitting
        )
        for span, _, columns in self._fitting:
            for name in columns if inside[str(span.id)].any() else ():
                tests.setdefault(name, []).append(str(span.id))
        by_hand = [
            inside.select(pl.when(pl.any_horizontal(ids)).then(pl.lit(f"{name}:{Flag.BY_HAND}"))).to_series()
            for name, ids in sorted(tests.items())
        ]
        return text.joined(
            text.of_cleaning(rows["_flags"]), *by_hand, text.only(rows["_flags"], text.CHECKED)
        )

    def apply(self, connection: Connection, table: StoredTable, choice: Choice, run: int) -> None:
        """Near-duplicates get the flags too, since they may come back."""
        for shelf in filter(None, (table, table.near_duplicates())):
            columns = [name for name in self._read if name in shelf.schema]
            rewrite_flags(connection, shelf, choice, columns, self.flags, run)

    def _holds(self, choice: Choice, rows: pl.DataFrame) -> pl.Expr:
        def cells(name: str) -> pl.Expr:
            return pl.col(name) if name in rows else pl.lit(None, DTYPES[self._layout.types[name]])

        tests = [cells(name) == value for name, (value,) in choice.values.items()]
        tests += [cells(self._time) >= choice.start] if self._time and choice.start else []
        tests += [cells(self._time) < choice.end] if self._time and choice.end else []
        return pl.all_horizontal(pl.repeat(True, pl.len()), *tests)

    def _fit(self, span: Span) -> tuple[Choice, list[str]] | None:
        """Return its rows and columns, unless it names what the table no longer has."""
        layout, values = self._layout, {}
        for written, value in span.series.items():
            name = self._spelt.get(written.lower())
            if not name or (cell := cell_of(word_of(value), layout.types[name])) is None:
                return None
            values[name] = [cell]
        if span.column is None:
            columns = [name for name in layout.value_columns if name not in values and name != "device"]
        else:
            columns = [name for name in layout.value_columns if name.lower() == span.column.lower()]
        if not columns or ((span.starts_at or span.ends_at) and not self._time):
            return None
        return Choice(values, span.starts_at, span.ends_at), sorted(columns)
