"""The values of the factors for one source. What cannot be measured is left out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean, median

import polars as pl

from cleaning.columns import TIME, Flag
from crawler.search.sample_spider import FormVisit
from gleanery.deep_web.ranking.spelling import misspelt
from pipelines.clock import utc_now
from pipelines.source.model import Source
from pipelines.source.ratings import Ratings

# Two visits to one server differ by about this much, however many answers each has timed.
_JITTER_SECONDS, _JITTER_SHARE = 0.004, 0.05
_FAULTS = "|".join((Flag.UNREADABLE, Flag.OUT_OF_RANGE, Flag.UNKNOWN_CODE))


@dataclass(frozen=True)
class Measure:
    value: float
    # The standard error.
    error: float = 0.0


def rated(ratings: Ratings) -> dict[str, Measure]:
    return {name: Measure(fmean(marks)) for name, marks in ratings if marks}


def measures_of(visit: FormVisit, source: Source) -> dict[str, Measure]:
    return dict(_of_form(visit, source)) | dict(_of_data(visit, source))


def _of_form(visit: FormVisit, source: Source) -> Iterator[tuple[str, Measure]]:
    assert visit.interface
    if visit.queries:
        share = min(1.0, visit.failures / visit.queries)
        yield "availability", Measure(1 - share, math.sqrt(share * (1 - share) / visit.queries))
    if visit.seconds:
        seconds = median(visit.seconds)
        spread = 2 * median(abs(each - seconds) for each in visit.seconds) / math.sqrt(len(visit.seconds))
        yield "speed", Measure(seconds, _JITTER_SECONDS + _JITTER_SHARE * seconds + spread)
        yield "encryption", Measure(float(visit.is_encrypted))
        yield "totals", Measure(float(visit.states_total))
    yield "openness", Measure(float(not (source.login or source.uses_browser)))
    form = visit.interface
    yield "fields", Measure(len(form.keywords) + len(form.categories) + len(form.ranges))
    yield "limit", Measure((visit.sample and visit.sample.cap) or form.limit)


def _of_data(visit: FormVisit, source: Source) -> Iterator[tuple[str, Measure]]:
    assert visit.sample
    rows, size, unique = visit.rows, visit.sample.size, Measure(1.0)
    # A constant that the source file adds says nothing about the site.
    names = [name for name in source.columns if name in rows.columns and source.fields_of(name)]
    if rows.height and names:
        faulty = {name: _is_faulty(name) for name in names}
        filled = {name: _is_filled(rows, name) | faulty[name] for name in names}
        shown = [name for name in names if rows.select(filled[name].any()).item()]
        yield "columns", Measure(len(shown))
        cells = pl.sum_horizontal(filled.values())
        yield "completeness", _ratio(rows, cells, pl.lit(len(names)))
        if shown:
            texts = [name for name in shown if rows.schema[name] == pl.String and name not in source.key]
            wrong = faulty | {
                name: faulty[name] | pl.lit(misspelt(rows[name], rows["_weight"])) for name in texts
            }
            right = _ratio(rows, cells - pl.sum_horizontal(wrong.values()), cells)
            # Every cell of a row that cleaning has rejected counts as wrong.
            accepted = min(1.0, float(rows["_weight"].sum()) / math.fsum(visit.sample.weights.values()))
            yield "accuracy", Measure(right.value * accepted, right.error)
        contents = [name for name in shown if name not in source.key] if source.key else shown
        # A column or two, such as a status, are alike in rows that are not duplicates.
        is_telling = bool(contents) and 4 * rows.select(contents).n_unique() > rows.height
        once = 1 / pl.len().over(contents) if is_telling else pl.lit(1.0)
        unique = _ratio(rows, once, pl.lit(1.0))
        yield "uniqueness", _ratio(rows, once, pl.col("_copies"))
        yield from _freshness(rows, [name for name in shown if rows.schema[name] == TIME])
    if size.high is not None or size.is_exhausted:
        error = math.hypot(((size.high or size.low) - size.low) / 4.6, size.rows * unique.error)
        yield "size", Measure(size.rows * unique.value, error)


def _is_faulty(name: str) -> pl.Expr:
    return pl.col("_flags").str.contains(rf"(^|, ){pl.escape_regex(name)}:({_FAULTS})").fill_null(False)


def _is_filled(rows: pl.DataFrame, name: str) -> pl.Expr:
    if rows.schema[name] == pl.String:
        return (pl.col(name).str.strip_chars() != "").fill_null(False)
    return pl.col(name).is_not_null()


def _freshness(rows: pl.DataFrame, times: list[str]) -> Iterator[tuple[str, Measure]]:
    """A row counts 1 if its latest date is today, a half after one year and a third after two."""
    if not times:
        return
    ages = ((utc_now() - pl.col(name)).dt.total_hours() / 24 for name in times)
    # A date well ahead is a plan or a mistake.
    days = pl.min_horizontal(pl.when(age > -2).then(age.clip(0)) for age in ages)
    if rows.select(days.count()).item():
        yield "freshness", _ratio(rows, (1 / (1 + days / 365)).fill_null(0), days.is_not_null())


def _ratio(rows: pl.DataFrame, part: pl.Expr, whole: pl.Expr) -> Measure:
    """The rows of one answer are alike and were drawn together, so the error counts them as one draw."""
    weight = pl.col("_weight")
    frame = rows.select("_draw", "_weight", part=part.cast(pl.Float64), whole=whole.cast(pl.Float64))
    parts, wholes = frame.select(a=weight.dot("part"), b=weight.dot("whole")).row(0)
    value = parts / wholes
    # A row that stands only for itself adds no error.
    residual = (weight * (weight - 1)).clip(0).sqrt() * (pl.col("part") - value * pl.col("whole"))
    squares = frame.group_by("_draw").agg(square=residual.sum() ** 2)["square"]
    return Measure(value, math.sqrt(math.fsum(squares)) / wholes)
