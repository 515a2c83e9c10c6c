"""Class balance: of the column in `balance.by`, or else of each column with few values."""

from dataclasses import dataclass

from gleanery.report.readings import Readings
from pipelines.source.balance import declared_classes
from pipelines.source.model import Source
from pipelines.store.rows.classes import ClassCount, count_classes
from pipelines.store.rows.top_ups import TOP_UP

_MOST_SHOWN = 30
# In a small table, every column of numbers has few values.
_ROWS_A_VALUE = {"int": 10, "text": 2, "bool": 0}


@dataclass(frozen=True)
class Balance:
    column: str
    # The rarest, from rare to common.
    classes: list[ClassCount]
    count: int
    rows: int
    ordinary: int
    min_rows: int | None = None

    @classmethod
    def of(cls, column: str, classes: list[ClassCount], min_rows: int | None = None) -> "Balance":
        rows, ordinary = sum(one.rows for one in classes), sum(one.ordinary for one in classes)
        shown = classes if len(classes) <= _MOST_SHOWN else classes[:_MOST_SHOWN]
        return cls(column, shown, len(classes), rows, ordinary, min_rows)


def balances(readings: Readings, source: Source | None) -> list[Balance]:
    table, choice = readings.rows.table, readings.rows.choice
    asked = source and source.balance
    if source and asked and asked.by in table.types and (found := count_classes(table, asked.by, choice)):
        seen = {one.value for one in found}
        unseen = [ClassCount(value, 0, 0) for value in declared_classes(source) if value not in seen]
        return [Balance.of(asked.by, [*unseen, *found], asked.min_rows)]
    few = []
    for column, counts in readings.survey.classes.items():
        values = len(counts.keys() - {None})
        if values > 1 and readings.rows.filled[column] >= values * _ROWS_A_VALUE[table.types[column]]:
            ordered = sorted(counts.items(), key=lambda one: (one[0] is None, one[1], one[0]))
            few.append(Balance.of(column, [ClassCount(value, rows, rows) for value, rows in ordered]))
    few.sort(key=lambda balance: (table.types[balance.column] == "int", balance.classes[0].rows))
    if TOP_UP in table.schema:
        # Without the source file, the rows that were topped up would pass for the true rates.
        return [Balance.of(one.column, count_classes(table, one.column, choice) or []) for one in few[:3]]
    return few
