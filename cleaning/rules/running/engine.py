"""Runs a chain of rules on batches of rows."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from cleaning.rules.errors import RuleError
from cleaning.rules.expressions.kinds import kinds_of
from cleaning.rules.expressions.values import nulls
from cleaning.rules.model import Chain, Lookup, Repeat, Rule
from cleaning.rules.running.actions import condition_of, step_of
from cleaning.rules.running.added_columns import with_added_columns
from cleaning.rules.running.execution import Action, Execution, Loop, Stages, Step
from cleaning.rules.running.lookups import Lookups
from cleaning.rules.running.workbench import Workbench

CHANGES = pl.Schema({"index": pl.UInt32, **dict.fromkeys(("column", "before", "after", "rule"), pl.String)})
FLAGS = pl.Schema({"index": pl.UInt32, **dict.fromkeys(("rule", "column", "flag"), pl.String)})
REJECTED = pl.Schema({"index": pl.UInt32, "rule": pl.String})

_WORTH_THREADS = 50_000


@dataclass(frozen=True)
class Outcome:
    # All the rows, the rejected ones too. `index` in the other frames is a place in this one.
    rows: pl.DataFrame
    # In the order of the steps.
    changes: pl.DataFrame
    flags: pl.DataFrame
    rejected: pl.DataFrame


class Engine:
    """Raises RuleError, with the rule's place, for a rule that does not fit the columns or its table."""

    def __init__(
        self,
        chain: Chain,
        schema: Mapping[str, pl.DataType],
        tables: Mapping[str, pl.DataFrame] | None = None,
        *,
        is_typed: bool = False,
    ) -> None:
        """With `is_typed`, added columns get their own types even if all the given ones are text."""
        self._anew = partial(Engine, chain, schema, tables, is_typed=is_typed)
        # In the order in which they run.
        self.ids = [rule.id for rule in in_order(chain)]
        # A column of nulls has no type of its own that could hold a value.
        given = pl.Schema(
            {name: pl.String() if dtype == pl.Null else dtype for name, dtype in schema.items()}
        )
        self.schema = with_added_columns(list(in_order(chain)), given, tables or {}, is_typed=is_typed)
        self._kinds = kinds_of(self.schema)
        self._lookups = Lookups(tables or {}, self.schema)
        self._yielded_to = {rule for part in _parts(chain) for ids in part.yields_to.values() for rule in ids}
        self._stages = self._prepare(chain, {}, {})

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process compiles the rules and indexes the tables for itself."""
        return self._anew, ()

    def run(self, rows: pl.DataFrame) -> Outcome:
        """What becomes of a row does not depend on the others."""
        columns = {name: nulls(dtype, rows.height) for name, dtype in self.schema.items() if name not in rows}
        for cells in rows:
            columns[cells.name] = cells.cast(pl.String) if cells.dtype == pl.Null else cells.rechunk()
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            run = Execution(
                Workbench(columns, rows.height), pool.map if rows.height >= _WORTH_THREADS else map
            )
            run.stages(self._stages)
        changes = [(one.index, column, one.before, one.after, rule) for rule, column, one in run.changes]
        # A loop may raise one flag in each round, and a rule may read one cell twice.
        flags: dict[tuple[str, str | None, str], pl.Series] = {}
        for rule, column, flag, index in run.flags:
            earlier = flags.get(key := (rule, column, flag.value))
            flags[key] = index if earlier is None else pl.concat([earlier, index]).unique().sort()
        return Outcome(
            pl.DataFrame(
                {name: run.table.columns[name] for name in dict.fromkeys([*rows.columns, *self.schema])}
            ),
            _frame(changes, CHANGES),
            _frame([(index, *key) for key, index in flags.items()], FLAGS),
            _frame([(index, rule) for rule, index in run.rejected], REJECTED),
        )

    def _prepare(
        self, chain: Chain, loops: Mapping[str, Chain], yields_to: Mapping[str, tuple[str, ...]]
    ) -> Stages:
        loops, yields_to = {**loops, **chain.loops}, {**yields_to, **chain.yields_to}
        return [[self._step(rule, loops, yields_to) for rule in stage] for stage in chain.stages]

    def _step(self, rule: Rule, loops: Mapping[str, Chain], yields_to: Mapping[str, tuple[str, ...]]) -> Step:
        body = self._prepare(loops[rule.id], loops, yields_to) if isinstance(rule.action, Repeat) else []
        try:
            step = step_of(rule, self._kinds, self._action(rule, body, loops))
        except (RuleError, pl.exceptions.PolarsError) as error:
            place = f"{rule.place}: " if rule.place else ""
            raise RuleError(f'{place}rule "{rule.id}": {str(error).splitlines()[0]}') from None
        return replace(step, yields_to=yields_to.get(rule.id, ()), is_yielded_to=rule.id in self._yielded_to)

    def _action(self, rule: Rule, body: Stages, loops: Mapping[str, Chain]) -> Action | None:
        if isinstance(action := rule.action, Lookup):
            return self._lookups.action(action)
        if not isinstance(action, Repeat):
            return None
        condition = condition_of(action.condition, self._kinds) if action.condition else None
        writes = frozenset(name for one in in_order(loops[rule.id], loops) for name in one.writes)
        return lambda rows: [Loop(rows, body, condition, action.at_most, writes)]


def _parts(chain: Chain) -> Iterator[Chain]:
    yield chain
    for body in chain.loops.values():
        yield from _parts(body)


def in_order(chain: Chain, loops: Mapping[str, Chain] | None = None) -> Iterator[Rule]:
    loops = {**(loops or {}), **chain.loops}
    for rule in (rule for stage in chain.stages for rule in stage):
        yield rule
        if isinstance(rule.action, Repeat):
            yield from in_order(loops[rule.id], loops)


def _frame(parts: Sequence[tuple[pl.Series | str | None, ...]], schema: pl.Schema) -> pl.DataFrame:
    """Each part starts with its index. A text in it stands for all its rows."""
    columns = {}
    for at, (name, dtype) in enumerate(schema.items()):
        column = pl.Series(dtype=dtype)
        for part in parts:
            piece, index = part[at], part[0]
            assert isinstance(index, pl.Series)
            if not isinstance(piece, pl.Series):
                piece = pl.Series([piece], dtype=dtype).new_from_index(0, len(index))
            column.append(piece)
        columns[name] = column
    return pl.DataFrame(columns)
