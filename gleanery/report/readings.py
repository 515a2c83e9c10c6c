"""Reads a table's chosen rows: once to judge all series, and again for the drawn ones if they are not all."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from gleanery.report.blocks import PAUSE, Shape, blocks
from gleanery.report.chart_order import choose_charts
from gleanery.report.oddness import FUTURE, ODDITY, STALE, Candidate, Oddness
from gleanery.report.room import MOST_SERIES, Room
from gleanery.report.survey import Survey, may_be_classes
from gleanery.report.traces import Key, TracedSeries, Tracer
from pipelines.health.model import SeriesHealth
from pipelines.store.overview.rows import ChosenRows

# Of each kind of oddness, so many series are remembered: for charts, and to be named.
_REMEMBERED = 400


@dataclass(frozen=True)
class Readings:
    rows: ChosenRows
    shape: Shape
    survey: Survey
    # The odd series, the oddest first, and then some dull ones.
    candidates: dict[Key, Candidate]
    # In the order in which they are least gladly missed.
    charts: list[tuple[Key, str | None]]
    traced: dict[Key, TracedSeries]


def shape_of(rows: ChosenRows, *, declares_gaps: bool) -> Shape:
    table = rows.table
    numbers = [
        column
        for column, type in table.types.items()
        if type in ("int", "float", "bool")
        and column not in (*table.key, *rows.series)
        and rows.filled[column]
    ]
    charted = numbers or ([PAUSE] if table.time else [])
    return Shape(list(table.types), rows.series, table.time, charted, not (declares_gaps or rows.are_events))


def read_rows(
    rows: ChosenRows,
    shape: Shape,
    room: Room,
    health: Sequence[SeriesHealth],
    on_rows: Callable[[int], None],
) -> Readings:
    def stream(columns: Iterable[str], keys: Sequence[Key] = ()) -> Iterable[pl.DataFrame]:
        for frame in rows.stream([column for column in columns if column != PAUSE], keys):
            on_rows(frame.height)
            yield frame

    maybe_classes = _maybe_classes(rows)
    survey, tracer = Survey(shape, maybe_classes), Tracer(shape, room.buckets)
    # In a table with a row for each quantity, a temperature is not compared with a pressure.
    peers = [column for column in shape.series if column != rows.table.device]
    oddness = Oddness(shape, _known_oddities(rows, health), peers, _REMEMBERED)
    all_fit = rows.series_count <= MOST_SERIES and rows.series_count * len(shape.charted) <= room.charts
    readers: list[Survey | Oddness | Tracer] = [survey]
    if shape.charted:
        readers += [oddness, tracer] if all_fit else [oddness]
    for block in blocks(stream([*shape.charted, *maybe_classes]), shape):
        for reader in readers:
            reader.add(block)
    odd, dull = oddness.ranking()
    charts = choose_charts(odd, dull, room.charts)
    if charts and not all_fit:
        wanted: dict[Key, list[str]] = {key: [] for key, _ in charts}
        for key, column in charts:
            wanted[key] += [column] if column else []
        tracer = Tracer(shape, room.buckets, wanted)
        for block in blocks(stream((column for _, column in charts if column), list(wanted)), shape):
            tracer.add(block)
    candidates = {series.key: series for series in (*(series for series, _ in odd), *dull)}
    return Readings(rows, shape, survey, candidates, charts, tracer.series)


def _maybe_classes(rows: ChosenRows) -> list[str]:
    """The first rows show that most columns have too many values, which then need not be read."""
    table = rows.table
    columns = [
        c for c, type in table.types.items() if type in ("text", "int", "bool") and c not in rows.series
    ]
    return [cells.name for cells in rows.sample(columns) if may_be_classes(cells)] if columns else []


def _known_oddities(rows: ChosenRows, health: Sequence[SeriesHealth]) -> pl.DataFrame:
    # The one that fell silent last is the news.
    found = [(one.key, None, STALE, -(one.age_seconds or 0)) for one in health if one.status == "stale"]
    found += [(one.key, None, FUTURE, one.future_rows) for one in health if one.future_rows]
    schema = {
        **{column: rows.table.schema[column] for column in rows.series},
        **dict(list(ODDITY.items())[1:]),
    }
    cells = [(*map(key.get, rows.series), *rest) for key, *rest in found if not rows.are_events]
    return pl.DataFrame(cells, schema, orient="row")
