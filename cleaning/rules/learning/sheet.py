"""The table as the rules proposed so far leave it."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cleaning.fixes import NAMED_FIXES, regex_fix, translation
from cleaning.rules.learning.proposal import (
    Action,
    Conform,
    Forbid,
    Pattern,
    Proposal,
    Replace,
    Rewrite,
    Step,
)
from cleaning.rules.learning.shapes import MOMENT, NUMBER, is_marker

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

_EXAMPLES, _EXAMPLE_LENGTH = 3, 60


class Column:
    """Its distinct values, commonest first, and each row's place among them: -1 if it has no value."""

    def __init__(self, name: str, cells: pl.Series) -> None:
        self.name, self.cells = name, cells.alias("value").replace("", None)
        tally = self.cells.drop_nulls().value_counts().sort("count", "value", descending=[True, False])
        tally = tally.filter(pl.col("value").str.strip_chars() != "")
        marked = is_marker(tally["value"])
        others = tally.filter(~marked)
        self.markers: dict[str, int] = dict(tally.filter(marked).iter_rows())
        self.has_values = len(others) > 0
        # Among words, "unknown" is a value like any other.
        with_digits = others["count"].filter(others["value"].str.contains("[0-9]"))
        if int(with_digits.sum()) > 0.7 * int(others["count"].sum()):
            tally = others
        self.texts = tally["value"]
        self.counts: Ints = tally["count"].to_numpy().astype(np.int64)
        self.filled = int(self.counts.sum())

    @cached_property
    def values(self) -> list[str]:
        return self.texts.to_list()

    @cached_property
    def codes(self) -> Ints:
        if not self.filled:
            return np.full(len(self.cells), -1)
        places = pl.int_range(len(self.texts), eager=True)
        return self.cells.replace_strict(self.texts, places, default=-1).fill_null(-1).to_numpy()

    def matching(self, pattern: str) -> Mask:
        return self.texts.str.contains(pattern).to_numpy()

    def count(self, which: Mask) -> int:
        return int(self.counts[which].sum())

    def share(self, pattern: str) -> float:
        return self.count(self.matching(pattern)) / max(self.filled, 1)

    @cached_property
    def is_numeric(self) -> bool:
        return self.share(rf"^\s*{NUMBER}\s*$") >= 0.7

    @cached_property
    def is_measured(self) -> bool:
        """Numbers, perhaps with a unit, but not codes of one length such as postcodes."""
        if (
            self.share(r"^\s*[\p{Sc}<>]?\s*[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?\s*(?:[^\d\s]{1,12}[23]?)?\s*$")
            < 0.7
        ):
            return False
        return self.share(rf"^\d{{{max(len(self.values[0]), 5)}}}$") < 0.7

    @cached_property
    def is_time(self) -> bool:
        return self.share(MOMENT) >= 0.7


class Sheet:
    def __init__(self, columns: Sequence[pl.Series], height: int) -> None:
        self.height = height
        texts = (cells for cells in columns if cells.dtype == pl.String)
        self.columns = {cells.name: Column(cells.name, cells) for cells in texts}
        self.proposals: list[Proposal] = []

    @cached_property
    def lone_ideographs(self) -> frozenset[str]:
        """Those that only one value of the table has. A typo brings one in more often than a name does."""
        found = [one.texts.str.extract_all(r"\p{Han}").list.unique() for one in self.columns.values()]
        tally = pl.concat(found).explode().drop_nulls().alias("sign").value_counts()
        return frozenset(tally.filter(pl.col("count") == 1)["sign"])

    def propose(self, name: str, topic: str, about: str, action: Action, support: int) -> None:
        """Apply a rule to the column, and keep it if it changes or flags a cell."""
        before = self.columns[name].cells
        after, hit = self._outcome(before, action)
        if not hit.any():
            return
        keys = [key for key in action.on if key != name] if isinstance(action, Replace) else []
        shown = [before, after, *(self.columns[key].cells for key in keys)]
        cases = _frame(shown).filter(hit).group_by(pl.all(), maintain_order=True).len()
        cases = cases.sort("len", descending=True, maintain_order=True).head(_EXAMPLES)
        examples = tuple(_example(*case) for case in cases.drop("len").iter_rows())
        proposal = Proposal(self._free_id(f"{name}_{topic}"), about, name, action, support, examples)
        self.proposals.append(proposal)
        if proposal.writes:
            self.columns[name] = Column(name, after)

    def _outcome(self, cells: pl.Series, action: Action) -> tuple[pl.Series, pl.Series]:
        match action:
            case Conform():
                return cells, ~cells.str.contains(action.pattern).fill_null(True)
            case Forbid():
                hit = cells.is_in(list(action.values)).fill_null(False)
                return (cells.set(hit, None) if action.empties else cells), hit
            case Rewrite():
                after = rewritten(cells, action.steps)
            case Replace():
                keys = _frame([self.columns[key].cells for key in action.on])
                table = pl.DataFrame(
                    action.rows, dict.fromkeys([*keys.columns, "right"], pl.String), orient="row"
                )
                right = keys.join(table, keys.columns, "left", maintain_order="left")["right"]
                after = cells.fill_null(right) if action.only_empty else right.fill_null(cells)
        return after, after.ne_missing(cells)

    def _free_id(self, words: str) -> str:
        stem = re.sub(r"[\W_]+", "_", words.lower()).strip("_")[:80]
        taken = {proposal.id for proposal in self.proposals}
        ids = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
        return next(one for one in ids if one not in taken)


def rewritten(cells: pl.Series, steps: Sequence[Step]) -> pl.Series:
    for step in steps:
        if isinstance(step, str):
            cells = NAMED_FIXES[step](cells)
        else:
            fix = regex_fix(step.pattern, step.to) if isinstance(step, Pattern) else translation(step)
            cells = fix.apply(cells)
    return cells


def _frame(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """By position, since polars takes a name such as * or ^a$ for a selector."""
    return pl.DataFrame({str(at): cells for at, cells in enumerate(columns)})


def _example(before: str | None, after: str | None, *keys: str) -> str:
    change = _short(before) if before == after else f"{_short(before)} -> {_short(after)}"
    return f"{change} ({', '.join(map(_short, keys))})" if keys else change


def _short(text: str | None) -> str:
    if text is None:
        return "(empty)"
    return text if len(text) <= _EXAMPLE_LENGTH else text[: _EXAMPLE_LENGTH - 3] + "..."
