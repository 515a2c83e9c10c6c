"""`export --balance`: a stratified sample, with weights that restore the true rates."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from random import Random
from typing import Any

import polars as pl

from pipelines.errors import GleaneryError
from pipelines.source.balance import class_word
from pipelines.store.rows.classes import MOST_CLASSES, ClassCount, count_classes, rows_to_draw_from
from pipelines.store.rows.stored_table import Choice, StoredTable
from pipelines.wording import plural, some_of

WEIGHT = "weight"
# No declared column starts with _.
_WEIGHT_ON_CLASH = "_weight"


@dataclass(frozen=True)
class Sampling:
    column: str
    # None for as many as the rarest class has.
    per_class: int | None
    seed: int


class Sample:
    """Each class's rows are counted first, so one pass can draw them without holding any."""

    def __init__(self, table: StoredTable, choice: Choice, sampling: Sampling) -> None:
        table.require_column(sampling.column)
        classes = count_classes(table, sampling.column, choice)
        if classes is None:
            raise GleaneryError(
                f"--balance: {sampling.column} has more than {MOST_CLASSES:,} values. "
                "Choose a column that sorts the rows into classes."
            )
        self._table, self._choice, self._sampling, self._classes = table, choice, sampling, classes
        # NULL comes last, so a few rows without a class do not shrink the sample.
        self._size = sampling.per_class or (classes[0].rows if classes else 0)
        self.rows = sum(min(each.rows, self._size) for each in classes)
        self.weight = _WEIGHT_ON_CLASH if WEIGHT in map(str.lower, table.types) else WEIGHT

    def widened(self, schema: pl.Schema) -> pl.Schema:
        return pl.Schema({**schema, self.weight: pl.Float64()})

    def stream(self, schema: pl.Schema) -> Generator[pl.DataFrame]:
        urn = Urn(self._classes, self._size, self._sampling.seed)
        with closing(rows_to_draw_from(self._table, schema, self._choice)) as frames:
            for frame in frames:
                weights = pl.Series(self.weight, urn.draw(frame[self._sampling.column].to_list()), pl.Float64)
                if weights.count():
                    yield frame.with_columns(weights).filter(weights.is_not_null())

    def notes(self) -> Iterator[str]:
        column, classes = self._sampling.column, self._classes
        named = [each for each in classes if each.value is not None]
        if self.weight != WEIGHT:
            yield f"The table has a column called {WEIGHT}, so the sample's weights are in {self.weight}."
        if short := [f"{class_word(each.value)} ({each.rows:,})" for each in named if each.rows < self._size]:
            yield f"Fewer than {self._size:,} rows, so all were taken: {some_of(short)}."
        if self._size == 1 and not self._sampling.per_class and named and named[-1].rows > 1:
            yield f"The rarest class, {class_word(named[0].value)}, has one row. --per-class draws more."
        if len(named) < len(classes):
            yield f"{column} is NULL in {plural(classes[-1].rows, 'row')}. That is drawn as one more class."
        if unseen := [class_word(each.value) for each in classes if not each.ordinary]:
            yield f"Only top-ups have brought these classes, so their weight is 0: {some_of(unseen)}."

    def __str__(self) -> str:
        is_even = all(each.rows >= self._size for each in self._classes)
        size = f"{'' if is_even else 'up to '}{self._size:,}"
        return f"{size} for each of {plural(len(self._classes), 'value')} of {self._sampling.column}"


class Urn:
    """Selection sampling: a row is taken with the chance `still wanted / still to come` of its class."""

    def __init__(self, classes: Sequence[ClassCount], size: int, seed: int) -> None:
        self._to_come = {each.value: each.rows for each in classes}
        self._wanted = {each.value: min(each.rows, size) for each in classes}
        self._weights = {each.value: each.ordinary / self._wanted[each.value] for each in classes}
        # Python promises the same numbers from this method in every version.
        self._random = Random(seed).random

    def draw(self, values: Iterable[Any]) -> list[float | None]:
        """Take the classes of the next rows. Return the weight of each that is drawn, and else None."""
        weights: list[float | None] = []
        to_come, wanted = self._to_come, self._wanted
        for value in values:
            is_drawn = self._random() * to_come[value] < wanted[value]
            to_come[value] -= 1
            wanted[value] -= is_drawn
            weights.append(self._weights[value] if is_drawn else None)
        return weights
