"""`gleanery.dedup`: the command's work on a polars or pandas frame."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

from cleaning.dedup.records.distinct import as_text
from cleaning.dedup.records.options import Comparison, Options
from gleanery.matching import pandas_frames
from gleanery.matching.columns import named
from gleanery.matching.findings import Findings
from gleanery.matching.request import Request, checked
from gleanery.matching.search import search
from pipelines.cluster import open_cluster
from pipelines.cluster.partitions import partitions_on
from pipelines.errors import GleaneryError
from pipelines.local_files.pair_files import Pin

Frame = TypeVar("Frame")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Deduped(Generic[Frame]):
    """What `dedup` found, in frames of the kind that it was given. Print it to see what was chosen."""

    rows: Frame
    clusters: Frame
    removed: Frame
    review: Frame
    _summary: str

    def __repr__(self) -> str:
        return self._summary


def dedup(
    frame: Frame,
    *,
    id: str | None = None,
    match: str | Sequence[str] | None = None,
    compare: Mapping[str, Comparison] | None = None,
    weights: Mapping[str, float] | None = None,
    sort_by: str | Sequence[str] | None = None,
    window: tuple[int, int] | None = None,
    cut: float | None = None,
    max_variance: float | None = None,
    same: Iterable[tuple[Any, Any]] = (),
    different: Iterable[tuple[Any, Any]] = (),
    cluster: str | None = None,
    workers: int | None = None,
) -> Deduped[Frame]:
    """Find the duplicates in a polars or pandas frame, which is not changed.

    `same` and `different` pin pairs of rows, named by id, or without one as in the result's `review`.
    `cluster` is a Dask scheduler's address, and `workers` starts so many here. The result is the same.
    """
    given: Any = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if isinstance(given, pl.DataFrame):
        header, columns = given.columns, given.get_columns()
    elif pandas_frames.is_pandas(given):
        header, columns = pandas_frames.columns_of(given)
    else:
        raise GleaneryError(f"dedup takes a polars or pandas DataFrame, not {type(frame).__name__}.")
    if not columns and len(given):
        raise GleaneryError("The frame has no columns to compare.")
    options = Options(
        match=_names(match),
        compare=_by_column("compare", compare),
        weights={name: _number("weights", n) for name, n in _by_column("weights", weights).items()},
        sort_by=_names(sort_by),
        window=Options.window if window is None else _window(window),
        cut=None if cut is None else _number("cut", cut),
        max_variance=None if max_variance is None else _number("max_variance", max_variance),
    )
    pins = [*_pins("same", same), *_pins("different", different)]
    rows = named(columns, header)
    request = Request(None if id is None else str(id), options, pins, spell="{}=".format)
    request = checked(request, header, rows.columns)
    with open_cluster(cluster, workers) as opened:
        found = search(rows, request, partitions_on(opened))
        results = _in_polars(given, found) if isinstance(given, pl.DataFrame) else _in_pandas(given, found)
    for warning in found.warnings:
        warnings.warn(warning, stacklevel=2)
    if isinstance(frame, pl.LazyFrame):
        results = [result.lazy() for result in results]
    kept, clusters, removed, review = results
    return Deduped(rows=kept, clusters=clusters, removed=removed, review=review, _summary=found.summary())


def _in_polars(frame: pl.DataFrame, found: Findings) -> list[Any]:
    kept, removed = (
        pl.DataFrame(dict(zip(frame.columns, found.rows.filter(chosen), strict=True)))
        for chosen in (found.stays, ~found.stays)
    )
    return [kept, found.clusters(), found.reasons().hstack(removed.get_columns()), found.review()]


def _in_pandas(frame: Any, found: Findings) -> list[Any]:
    return [
        frame.iloc[found.stays].copy(),
        pandas_frames.to_pandas(found.clusters(), frame.index),
        pandas_frames.beside(found.reasons(), frame.iloc[~found.stays]),
        pandas_frames.to_pandas(found.review()),
    ]


def _names(given: Any) -> list[str] | None:
    if given is None:
        return None
    # A pandas column may be named by a number.
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return [str(name) for name in ([given] if is_one else given)]


def _by_column(option: str, given: Any) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise GleaneryError(f"{option}=: give a dict with columns for keys, not {given!r}.")
    return {str(name): value for name, value in (given or {}).items()}


def _number(option: str, given: Any) -> float:
    if not isinstance(given, Real):
        raise GleaneryError(f"{option}=: give a number, not {given!r}.")
    return float(given)


def _window(given: Any) -> tuple[int, int]:
    match given:
        case (int() | np.integer() as least, int() | np.integer() as most):
            return int(least), int(most)
    raise GleaneryError(f"window=: give (least, most), such as (3, 24), not {given!r}.")


def _pins(verdict: str, pairs: Any) -> Iterator[Pin]:
    if isinstance(pairs, pl.DataFrame) or pandas_frames.is_pandas(pairs) or not isinstance(pairs, Iterable):
        raise GleaneryError(
            f"{verdict}=: give a list of pairs, such as [(1, 2)], not {type(pairs).__name__}."
        )
    for at, pair in enumerate(pairs):
        if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise GleaneryError(f"{verdict}=: give a list of pairs, such as [(1, 2)]. {pair!r} is no pair.")
        a, b = (as_text(pl.DataFrame({"id": [id]})).item() or "" for id in pair)
        yield Pin(a.strip(), b.strip(), verdict == "same", f"{verdict}[{at}]")
