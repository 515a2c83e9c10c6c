"""Short ways to write a chain by hand and run it."""

import polars as pl

from cleaning.rules.expressions.sql import parse
from cleaning.rules.model import Chain, Check, Rule, Set
from cleaning.rules.running.engine import Engine


def setting(id="r", when=None, **values):
    return Rule(id, Set({name: parse(text) for name, text in values.items()}), when and parse(when))


def checking(condition, id="r", when=None, empties=()):
    return Rule(id, Check(parse(condition), empties), when and parse(when))


def run(rows, *stages, tables=None, **chain):
    """Each stage is a rule or a list of them."""
    rows = pl.DataFrame(rows)
    stages = tuple(tuple(stage) if isinstance(stage, list) else (stage,) for stage in stages)
    tables = {name: pl.DataFrame(table) for name, table in (tables or {}).items()}
    return Engine(Chain(stages, **chain), rows.schema, tables).run(rows)


def values(expression, **columns):
    return run(columns or {"x": ["x"]}, setting(out=expression)).rows["out"].to_list()


def flags(outcome):
    return sorted(outcome.flags.select("index", "column", "flag").rows(), key=str)
