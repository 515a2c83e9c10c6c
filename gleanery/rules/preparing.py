"""From the rules that a command names to an engine for one table."""

from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from cleaning.rules.model import Chain
from cleaning.rules.running.engine import Engine
from pipelines.rules.load import load_rules
from pipelines.rules.rule_set import RuleSet
from pipelines.rules.tables import read_tables
from pipelines.rules.use import Use
from pipelines.rules.verdicts import as_source_error
from pipelines.source.values import SHORT


def named_rules(names: Sequence[str], columns: Collection[str] | None = None) -> RuleSet:
    return load_rules([Use.model_validate({SHORT: name or "."}) for name in names], Path(), columns)


def engine_for(rule_set: RuleSet, chain: Chain, schema: pl.Schema, db: str | None) -> Engine:
    address = None
    if any(table.table and not table.file for table in rule_set.tables.values()):
        from gleanery.stored.which_database import database_for, folder_unless_given  # slow to import

        address = database_for(folder_unless_given(db), None, db)
    tables = read_tables(rule_set.tables, address)
    with as_source_error():
        return Engine(chain, schema, tables)


def files_of(rule_set: RuleSet) -> list[Path]:
    return [*rule_set.files, *(table.file for table in rule_set.tables.values() if table.file)]
