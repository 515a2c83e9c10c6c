"""Chooses the fields to compare, and how each is compared."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, TypeVar

import numpy as np
import polars as pl

from cleaning.dedup.records.normalise import IDEOGRAPH
from cleaning.dedup.records.options import Comparison, Options

Naming = Literal["by number", "by value"]
Rows = TypeVar("Rows", pl.DataFrame, pl.Series)

_SAMPLE_ROWS = 3_000
_GLANCE_ROWS = 30
_MOST_PARTS = 8
_LONGEST_COMPOSITE = 1_000
_FEW_VALUES = 12
_LEAST_RUN = 5
_MOST_NAMES = 3
_NAME = re.compile("name|title|label|device|station|sensor|product|名|标题")


@dataclass(frozen=True)
class Field:
    name: str
    comparison: Comparison
    # What the field says about which thing a row stands for, in bits, unless the user set it.
    weight: float
    # The user's weight over the one that the data gave.
    emphasis: float = 1.0
    # For a number, the distance between two typical values.
    spread: float = 1.0
    # From 0 to 3: how far its words are turned down, so that a long description does not drown a name.
    muted: int = 0
    # If it names things: whether another number in it keeps two rows apart, or any other value.
    naming: Naming | None = None

    @property
    def is_prose(self) -> bool:
        return self.comparison in ("phrase", "text")


def telling(fields: Sequence[Field]) -> list[bool]:
    """Tell for each field whether it goes far to name a row."""
    most = max(field.weight for field in fields)
    return [not field.muted and field.weight >= 0.75 * most for field in fields]


def sample_of(rows: Rows) -> Rows:
    step = len(rows) // _SAMPLE_ROWS
    return rows[np.arange(0, len(rows), step)] if step > 1 else rows


def comparison_for(raw: pl.Series, words: pl.Series) -> Comparison:
    raw, words = raw.filter(words.is_not_null()), words.drop_nulls()
    if words.is_empty():
        return "exact"
    numbers = raw.str.strip_chars().cast(pl.Float64, strict=False)
    if numbers.is_finite().sum() > 0.9 * len(raw) and (numbers != numbers.round()).sum() > 0.3 * len(raw):
        return "number"
    if words.n_unique() <= min(_FEW_VALUES, len(words) / 8):
        return "exact"
    letters = words.str.len_chars() + words.str.count_matches(IDEOGRAPH)
    if words.str.count_matches(r"\d").sum() > 0.33 * letters.sum() and letters.mean() < 30:  # type: ignore[operator]
        return "code"
    length, spaces = float(letters.mean()), float(words.str.count_matches(" ").mean())  # type: ignore[arg-type]
    return "text" if length > 250 else "name" if spaces < 0.7 and length < 16 else "phrase"


def information(words: pl.Series) -> float:
    """Return the entropy of the values."""
    shares = words.drop_nulls().unique_counts().to_numpy() / max(words.count(), 1)
    return float(-(shares * np.log2(shares)).sum())


def spread_of(raw: pl.Series) -> float:
    numbers = as_numbers(raw)
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return 1.0
    low, high = np.quantile(numbers, [0.25, 0.75])
    return float(high - low or np.ptp(numbers) or 1.0)


def as_numbers(raw: pl.Series) -> np.typing.NDArray[np.float64]:
    numbers = raw.str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def composites(sample: pl.DataFrame) -> set[str]:
    """Return the fields that others make up, as two names make up a full name."""
    # A look at a few rows spares a wide table from comparing each column with each.
    seen_in: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in sample.gather_every(max(1, sample.height // _GLANCE_ROWS)).iter_rows(named=True):
        words = {name: cell.split() for name, cell in row.items() if cell and len(cell) < _LONGEST_COMPOSITE}
        starting: defaultdict[str, list[str]] = defaultdict(list)
        for name in words:
            starting[" ".join(words[name][:2])].append(name)
        for name, own in words.items():
            starts = {*own, *map(" ".join, pairwise(own))} if len(own) > 1 else ()
            seen_in[name].update(
                other for start in starts for other in starting[start] if row[other] != row[name]
            )
    likely = {name: [part for part, _ in parts.most_common(_MOST_PARTS)] for name, parts in seen_in.items()}
    return {name for name, parts in likely.items() if len(parts) > 1 and _is_made_of(sample, name, parts)}


def _is_made_of(sample: pl.DataFrame, whole: str, names: list[str]) -> bool:
    padded, parts = pl.lit(" " + sample[whole] + " "), []
    for name in names:
        repeats = pl.select(padded.str.contains(pl.lit(" " + sample[name] + " "), literal=True)).to_series()
        repeats &= sample[whole] != sample[name]
        if repeats.count() > 20 and repeats.sum() > 0.7 * repeats.count():
            parts.append(name)
    return len(parts) > 1 and sum(_characters(sample[n]) for n in parts) > 0.6 * _characters(sample[whole])


def _characters(words: pl.Series) -> float:
    return float(words.str.len_chars().cast(pl.Int64).sum())


def choose_fields(
    raw: pl.DataFrame, text: pl.DataFrame, options: Options, labels: Collection[str]
) -> list[Field]:
    raws, sample = sample_of(raw), sample_of(text)
    asked = {name for _, name in options.columns()}
    repeated = composites(sample)
    names = [name for name in text.columns if name in asked or (text[name].count() and name not in repeated)]
    names = names or text.columns
    lengths = {name: _characters(text[name]) / max(text[name].count(), 1) for name in names}
    # Only beside a shorter field that tells rows apart can a long one be in the way.
    short = [
        lengths[name] for name in names if lengths[name] > 12 and text[name].n_unique() > text.height / 4
    ]
    usual = max(min(short, default=np.inf), 50)
    bits = {name: round(information(text[name]), 1) for name in names}
    emphasis = {
        name: options.weights[name] / max(bits[name], 0.1) if name in options.weights else 1 for name in names
    }
    fields = []
    for name in names:
        comparison = (
            "exact"
            if name in labels
            else options.compare.get(name) or comparison_for(raws[name], sample[name])
        )
        quieter = max(lengths[name] / usual, 1) * max(emphasis.values()) / emphasis[name]
        fields.append(
            Field(
                name,
                comparison,
                weight=options.weights.get(name, bits[name]),
                emphasis=float(np.clip(emphasis[name], 0, 3)),
                spread=spread_of(raw[name]) if comparison == "number" else 1.0,
                muted=int(np.searchsorted([1.6, 2.5, 5], quieter)),
            )
        )
    return [
        replace(f, naming="by value" if f.name in labels else naming_of(f, fields, text[f.name]))
        for f in fields
    ]


def naming_of(field: Field, fields: list[Field], words: pl.Series) -> Naming | None:
    """Tell whether a field names things, so that another number in it means another thing."""
    values = words.drop_nulls()
    if field.muted or field.comparison == "number" or len(values) < 0.7 * len(words) or values.is_empty():
        return None
    if is_running_number(values):
        return "by value"
    shapes = sample_of(values).str.replace_all(r"\d+", "0").str.replace_all(" ", "")
    # Dates, postcodes and phone numbers name nothing, and often have a wrong digit.
    is_series = shapes.filter(shapes.str.contains(r"^\p{L}.*0")).unique_counts().top_k(5).sum() > 0.5 * len(
        shapes
    )
    rivals = [
        other.weight for other in fields if not other.muted and other.comparison not in ("code", "number")
    ]
    has_models = shapes.str.contains(r"\p{L}0|0\p{L}").sum() > 0.5 * len(shapes)
    if field.comparison == "code":
        return (
            "by number" if is_series or shapes.str.contains(r"\p{L}{3}").sum() > 0.5 * len(shapes) else None
        )
    # Among many fields that say as much, such as a person's names and address, none is the row's name.
    most = max(rivals)
    stands_out = sum(weight >= 0.75 * most for weight in rivals) <= _MOST_NAMES
    is_name = field.weight >= 0.9 * most and (stands_out or _NAME.search(field.name.lower()))
    return "by number" if is_series or has_models or is_name else None


def is_running_number(values: pl.Series) -> bool:
    """Tell whether the values count things off, so that a wrong digit would give another thing's number."""
    numbers = values.cast(pl.Int64, strict=False)
    if numbers.has_nulls() or (different := numbers.n_unique()) < max(0.6 * len(numbers), _LEAST_RUN):
        return False
    return bool(different > 0.5 * (np.ptp(numbers.to_numpy().astype(np.float64)) + 1))
