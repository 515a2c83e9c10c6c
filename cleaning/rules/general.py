"""The general layer: the fixes and the range of a source's column, as rules."""

from datetime import datetime
from decimal import Decimal
from functools import lru_cache

import polars as pl

from cleaning.columns import Bound, Flag
from cleaning.fixes import Fix
from cleaning.rules.expressions.expression import Call, Column, Constant
from cleaning.rules.model import Check, Mend, Rule
from cleaning.rules.running.actions import step_of
from cleaning.rules.running.execution import Execution, Step
from cleaning.rules.running.workbench import Selection, Workbench, Written

# The columns that these rules see: a cell's text, its value, and whether its file gave it as text.
TEXT, VALUE, IS_TEXT = "text", "value", "is_text"


def fix_cells(text: pl.Series, fix: Fix, spared: pl.Series | None) -> tuple[pl.Series, Written | None]:
    columns = {TEXT: text} if spared is None else {TEXT: text, IS_TEXT: ~spared}
    run = Execution(Workbench(columns, len(text)))
    run.stages([[_fix_step(fix, spared is not None)]])
    return run.table.columns[TEXT], next((written for *_, written in run.changes), None)


def out_of_range(values: pl.Series, lowest: Bound, highest: Bound) -> list[pl.Series]:
    """Return a mask of the values outside, if there are any. At least one end must be given."""
    # The ends were read as floats, so whole numbers are compared as floats too.
    run = Execution(
        Workbench({VALUE: values.cast(pl.Float64) if values.dtype == pl.Int64 else values}, len(values))
    )
    run.stages([[_range_step(lowest, highest)]])
    return [Selection(run.table, index).as_mask() for *_, index in run.flags]


@lru_cache(maxsize=4096)
def _fix_step(fix: Fix, only_text: bool) -> Step:
    rule = Rule(fix.name, Mend({TEXT: (fix,)}), Column(IS_TEXT) if only_text else None, layer="general")
    return step_of(rule, {TEXT: "text", IS_TEXT: "bool"})


@lru_cache(maxsize=4096)
def _range_step(lowest: Bound, highest: Bound) -> Step:
    ends = {sign: end for sign, end in ((">=", lowest), ("<=", highest)) if end is not None}
    limits = tuple(Call(sign, (Column(VALUE), _constant(end))) for sign, end in ends.items())
    condition = Call("and", limits) if len(limits) > 1 else limits[0]
    rule = Rule(Flag.OUT_OF_RANGE.value, Check(condition), layer="general")
    is_time = any(isinstance(end, datetime) for end in ends.values())
    return step_of(rule, {VALUE: "time" if is_time else "number"})


def _constant(end: float | datetime) -> Constant:
    return Constant(end.isoformat() if isinstance(end, datetime) else Decimal(repr(end)))
