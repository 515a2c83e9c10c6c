"""The keys of a rule file."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from cleaning.fixes import fix_chain
from cleaning.rules import model
from cleaning.rules.expressions.expression import Constant, Expression
from cleaning.rules.expressions.sql import parse
from cleaning.rules.model import LAYERS, Layer
from pipelines.rules.use import Uses
from pipelines.source.column import FixStep
from pipelines.source.values import Section, Texts, listed, one_of, wrong
from pipelines.source.yaml_file import is_null

MOST_ROUNDS = 1_000
_ACTIONS = ("check", "set", "fix", "reject", "lookup", "repeat")
_LOOKUP_WAYS: tuple[Literal["agrees", "fill", "replace"], ...] = ("agrees", "fill", "replace")


def _expression(text: Any) -> Expression:
    if text is None or text == "":
        raise ValueError("has no value. Write null to empty a cell, or \"''\" for an empty text.")
    if not isinstance(text, str):
        raise ValueError("must be one SQL expression. If it starts with { or [, put it in quotes.")
    return Constant(None) if is_null(text) else parse(text)


def _pairs(columns: Any) -> Any:
    """Columns that have the same name in both tables may be listed."""
    if isinstance(columns, dict):
        return columns
    pairs: dict[Any, Any] = {}
    for one in listed(columns):
        if not isinstance(one, str | dict):
            return columns
        pairs |= one if isinstance(one, dict) else {one: one}
    return pairs


def _filled(entries: Any) -> Any:
    if not entries:
        raise ValueError("is empty.")
    return entries


def _id(text: str) -> str:
    # Flags are listed as `a:b, c:d`.
    if not re.fullmatch(r"[^\s,:]+(?: [^\s,:]+)*", text) or len(text) > 100 or not text.isprintable():
        raise ValueError("an id has at most 100 characters, and no comma or colon.")
    return text


Sql = Annotated[Expression, PlainValidator(_expression)]
Pairs = Annotated[dict[str, str], BeforeValidator(_pairs), AfterValidator(_filled)]
Cell = Annotated[str | None, BeforeValidator(lambda cell: None if is_null(cell) else cell)]
Steps = Annotated[list[FixStep], BeforeValidator(listed), AfterValidator(_filled)]
LayerName = Annotated[Layer, one_of("layer", LAYERS)]


class PeriodKeys(Section):
    time: str
    start: str = Field(alias="from")
    to: str | None = None


class LookupKeys(Section):
    file: str | None = None
    table: str | None = None
    rows: list[dict[str, Cell]] | None = None
    on: Pairs
    agrees: Pairs | None = None
    fill: Pairs | None = None
    replace: Pairs | None = None
    period: PeriodKeys | None = None

    def action(self, table: str) -> model.Lookup:
        period = model.Period(self.period.time, self.period.start, self.period.to) if self.period else None
        for how in _LOOKUP_WAYS:
            if columns := getattr(self, how):
                return model.Lookup(table, self.on, how, columns, period)
        return model.Lookup(table, self.on, "exists", period=period)

    @property
    def their_columns(self) -> list[str]:
        bounds = (self.period.start, self.period.to) if self.period else ()
        return [*self.on.values(), *self.action("").columns.values(), *filter(None, bounds)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.rows is None) == (self.file is None and self.table is None):
            raise wrong("needs one of `file`, `table` and `rows`.")
        if len(ways := [how for how in _LOOKUP_WAYS if getattr(self, how)]) > 1:
            raise wrong(f"has `{ways[0]}` already. Make this a rule of its own.", ways[1])
        return self


class RepeatKeys(Section):
    rules: Annotated[Texts, AfterValidator(_filled)]
    condition: Sql | None = Field(None, alias="while")
    at_most: int

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 0 < self.at_most <= MOST_ROUNDS:
            raise wrong(f"must be from 1 to {MOST_ROUNDS:,}.", "at_most")
        return self


class RuleKeys(Section):
    id: Annotated[str, AfterValidator(_id)]
    layer: LayerName | None = None
    when: Sql | None = None
    check: Sql | None = None
    empty: Texts = Field([])
    set: Annotated[dict[str, Sql], AfterValidator(_filled)] | None = None
    fix: Annotated[dict[str, Steps], AfterValidator(_filled)] | None = None
    reject: Sql | None = None
    lookup: LookupKeys | None = None
    repeat: RepeatKeys | None = None
    after: Texts = Field([])
    before: Texts = Field([])
    conflicts: Texts = Field([])
    # For readers only.
    about: str | None = None
    support: str | None = None
    examples: Annotated[list[Any], BeforeValidator(listed)] = Field([])

    def rule(self, layer: Layer, place: str, table: str) -> model.Rule:
        """`table` is the name by which the engine gets the look-up table."""
        neighbours = (tuple(self.after), tuple(self.before), tuple(self.conflicts))
        return model.Rule(self.id, self._action(table), self.when, *neighbours, self.layer or layer, place)

    def _action(self, table: str) -> model.Action:
        if self.check:
            return model.Check(self.check, tuple(self.empty))
        if self.set:
            return model.Set(self.set)
        if self.fix:
            return model.Mend({name: fix_chain([s.step for s in steps]) for name, steps in self.fix.items()})
        if self.lookup:
            return self.lookup.action(table)
        if self.repeat:
            return model.Repeat(tuple(self.repeat.rules), self.repeat.condition, self.repeat.at_most)
        assert self.reject
        return model.Reject(self.reject)

    @model_validator(mode="after")
    def _check(self) -> Self:
        actions = [key for key in _ACTIONS if getattr(self, key)]
        if not actions:
            raise wrong(f'the rule "{self.id}" does nothing. Give it one of: {", ".join(_ACTIONS)}.')
        if actions[1:]:
            raise wrong(f"the rule has `{actions[0]}` already. Make this a rule of its own.", actions[1])
        if self.empty and not self.check:
            raise wrong("is for a rule with `check`. Elsewhere, `set` the column to null.", "empty")
        return self


class RuleFile(Section):
    layer: LayerName = "custom"
    about: str | None = None
    # What each column is expected to hold, for readers.
    columns: dict[str, str] = Field({})
    use: Uses = Field([])
    off: Texts = Field([])
    rules: list[RuleKeys] = Field([])
