"""Decides the flags of `quality` again around each row that is written to a table or leaves it."""

from collections import Counter
from collections.abc import Iterable

import polars as pl
from sqlalchemy import Connection

from cleaning.quality import text
from cleaning.quality.checks import NEIGHBOURS, Plan
from cleaning.quality.reach import out_of_reach
from cleaning.quality.readings import SERIES
from cleaning.quality.verdicts import quality_flags
from pipelines.source.quality_plan import Order
from pipelines.store.quality.rewriting import set_flags
from pipelines.store.quality.windows import Windows
from pipelines.store.rows.keyed_table import KeyedTable

# The rows whose flags may change, those that they depend on, and a few for repeats and empty cells.
_FIRST_REACHES = 3


class Checker:
    """Its methods return, by flag, how many more there are now."""

    def __init__(self, table: KeyedTable, plan: Plan, order: Order, run: int) -> None:
        self._table, self._plan, self._order, self._run = table, plan, order, run
        self._windows = Windows(table, order, [*plan.columns, "_flags"])
        self._reach = max((checks.reach for checks in plan.columns.values()), default=NEIGHBOURS)
        self._changed: list[pl.DataFrame] = []

    def notice(self, rows: pl.DataFrame) -> None:
        if rows.height:
            self._changed.append(rows.select(*self._order.series, self._order.axis))

    def check_changes(self, connection: Connection) -> Counter[str]:
        changed, self._changed = self._changed, []
        return self._check(
            connection, self._windows.pieces_with(connection, pl.concat(changed)) if changed else ()
        )

    def check_all(self, connection: Connection) -> Counter[str]:
        self._changed = []
        return self._check(connection, self._windows.all_pieces(connection))

    def _check(self, connection: Connection, work: Iterable[pl.DataFrame]) -> Counter[str]:
        gained: Counter[str] = Counter()
        for pieces in work:
            margin = _FIRST_REACHES * self._reach
            while pieces.height:
                windows = self._windows.around(connection, pieces, margin)
                changes, too_short = self._decide(self._windows.rows_in(connection, windows), windows)
                set_flags(connection, self._table, changes, self._run)
                gained.update(_tally(changes["_flags"]))
                gained.subtract(_tally(changes["_old"]))
                pieces, margin = too_short.select(pieces.columns), 4 * margin
        return gained

    def _decide(self, rows: pl.DataFrame, windows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the rows whose flags differ from the `_old`, and the windows that are too short to tell."""
        rows, axis = rows.with_row_index("_at"), pl.col(self._order.axis)
        margins = {
            "_first": rows.filter(axis < pl.col("_from")).reverse(),
            "_last": rows.filter(axis > pl.col("_to")),
        }
        is_open, is_affected = pl.lit(False), pl.repeat(True, rows.height, eager=True)
        for end, margin in margins.items():
            # Where the series itself ends, nothing is cut off.
            cut = windows.drop_nulls(end)
            context = out_of_reach(margin.join(cut, SERIES, "semi", maintain_order="left"), self._plan)
            spare = out_of_reach(context, self._plan)
            is_open |= pl.col(end).is_not_null() & ~pl.col(SERIES).is_in(spare[SERIES].implode())
            is_affected.scatter(context["_at"], False)
        too_short = windows.filter(is_open)
        rows = rows.with_columns(_affected=is_affected).join(too_short, SERIES, "anti", maintain_order="left")
        flags = text.joined(text.without(rows["_flags"], text.CHECKED), quality_flags(rows, self._plan))
        rows = rows.with_columns(flags, _old="_flags")
        return rows.filter("_affected", pl.col("_flags").ne_missing(pl.col("_old"))), too_short


def _tally(flags: pl.Series) -> dict[str, int]:
    if not flags.count():
        return {}
    found = pl.select(text.entries(pl.lit(text.only(flags, text.CHECKED))).explode().drop_nulls())
    return dict(found.to_series().value_counts().rows())
