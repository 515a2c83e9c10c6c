"""Binds a source file's `rules` to its columns, or says why they cannot run there."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import TYPE_CHECKING

import polars as pl

from cleaning.columns import DTYPES, TIME, ColumnType
from cleaning.rules.model import Lookup, Rule
from cleaning.units import are_one_unit, conversion
from pipelines.errors import SourceError
from pipelines.formats.readers.typed_cells import text_of
from pipelines.rules.load import FOR_READERS, load_rules
from pipelines.rules.rule_set import RuleSet
from pipelines.rules.rulebook import Rulebook, bearing_on
from pipelines.rules.tables import read_tables
from pipelines.rules.verdicts import as_source_error, sound_chain
from pipelines.source.checks import naming_mistakes
from pipelines.source.column import Column
from pipelines.source.load import SourceFile
from pipelines.source.model import Source
from pipelines.source.recipe import digest

if TYPE_CHECKING:
    from pipelines.store.address import Address

_TYPES: tuple[ColumnType, ...] = ("int", "float", "bool", "time")
# A pack ends the description of a column like this: [ppb or ug/m3]
_UNITS = re.compile(r"\[([^][]+)\]$")
_HASHED_ROWS = 500_000


def bound(file: SourceFile, database: "Address") -> SourceFile:
    """Return it with its `rulebook`, and with the columns that its rules add."""
    source, place = file.source, f"{file.yaml.label}:{file.yaml.line(('rules',))}"
    rule_set = load_rules(source.rules, file.folder, list(source.columns), f"{place}: rules")
    if mistakes := [*_unit_mistakes(file, rule_set), *_forbidden(file, rule_set)]:
        raise SourceError("\n".join(mistakes))
    # This needs the extra, whose absence `load_rules` has reported.
    from cleaning.rules.running.engine import Engine

    schema = pl.Schema({name: DTYPES[column.type] for name, column in source.columns.items()})
    chain = sound_chain(rule_set, schema)
    tables = {
        name: pl.DataFrame(map(_as_a_column, table))
        for name, table in read_tables(rule_set.tables, database).items()
    }
    with as_source_error():
        engine = Engine(chain, schema, tables, is_typed=True)
    contents = {name: _content(table) for name, table in tables.items()}
    of_key = bearing_on(source.key or list(engine.schema), rule_set.rules)
    rulebook = Rulebook(
        source,
        rule_set.rules,
        engine,
        digest(rule_set.digest, contents),
        digest({rule.id: _meaning(rule, rule_set, contents) for rule in of_key}) if of_key else "",
        rule_set.notes,
    )
    columns = source.columns | _added(source, engine.schema, rule_set)
    return replace(file, source=source.with_keys(columns=columns, rulebook=rulebook))


def _unit_mistakes(file: SourceFile, rule_set: RuleSet) -> Iterator[str]:
    for column in rule_set.pack_columns:
        parts = (part.columns.get(column.name) for part in file.source.each_part)
        ours = next((found.stored_unit for found in parts if found and found.stored_unit), None)
        if not (ours and (stated := _UNITS.search(column.about))):
            continue
        if not any(are_one_unit(ours, unit) for unit in stated[1].split(" or ")):
            yield file.yaml.locate(
                ("columns", column.name, "unit"),
                f"is {ours}, and the pack {column.pack} has its limits for {column.in_pack} in {stated[1]}. "
                + _remedy(ours, stated[1].split(" or ")),
            )


def _remedy(ours: str, units: list[str]) -> str:
    for unit in units:
        with suppress(ValueError):
            conversion(ours, unit)
            return f"Convert it: {{from: {ours}, to: {unit}}}."
    return "If that is the same unit, spell it so. If not, switch its rules `off` in a rule file."


def _forbidden(file: SourceFile, rule_set: RuleSet) -> Iterator[str]:
    source = file.source
    for table in rule_set.tables.values():
        if not table.file and (table.table or "").lower() in (file.name.lower(), f"{file.name.lower()}_good"):
            reason = "since a row's fate would depend on when it came"
            yield f'{table.place}: the rules of "{file.name}" cannot look in its own table, {reason}.'
    asked = {part.balance.by for part in source.each_part if part.balance and part.balance.param}
    for rule in rule_set.rules:
        for name in sorted(rule.writes & source.columns.keys()):
            if source.columns[name].type == "file":
                yield f'{rule.place}: "{name}" is downloaded before rules run. Change it with its `fix`.'
            elif name in asked:
                yield f'{rule.place}: `balance` asks the server by "{name}", so a rule cannot change it.'


def _added(source: Source, schema: pl.Schema, rule_set: RuleSet) -> dict[str, Column]:
    names = [name for name in schema if name not in source.columns]
    writers = {name: [rule for rule in rule_set.rules if name in rule.writes] for name in names}
    for name, problem in naming_mistakes([*source.columns, *names]):
        raise SourceError(f'{writers[name][0].place}: "{name}" cannot be added: {problem}')
    # In the order of their names, since that of the rules means nothing.
    return {
        name: Column.model_validate(
            {
                "type": next((type for type in _TYPES if DTYPES[type] == schema[name]), "text"),
                "about": f"Written by the rules: {', '.join(sorted(rule.id for rule in writers[name]))}",
            }
        )
        for name in sorted(names)
    }


def _as_a_column(cells: pl.Series) -> pl.Series:
    """Give a look-up column one of the types that a table can have, whatever its values."""
    dtype = cells.dtype
    if dtype.is_integer() and dtype not in (pl.UInt64, pl.Int128, pl.UInt128):
        return cells.cast(pl.Int64)
    if dtype.is_float() or (isinstance(dtype, pl.Decimal) and dtype.scale):
        # By way of its digits, a 32-bit 0.1 stays 0.1.
        numbers = (cells if dtype == pl.Float64 else cells.cast(pl.String)).cast(pl.Float64)
        return numbers.set(~numbers.is_finite().fill_null(True), None)
    if dtype in (pl.Date, pl.Datetime):
        return cells.dt.epoch("us").cast(TIME)
    return cells if dtype in (pl.Boolean, pl.String) else text_of(cells)


def _meaning(rule: Rule, rule_set: RuleSet, contents: Mapping[str, str]) -> object:
    (written,) = rule_set.definitions[rule.id]["rules"]
    table = contents[rule.action.table] if isinstance(rule.action, Lookup) else None
    return {key: value for key, value in written.items() if key not in FOR_READERS}, table


def _content(table: pl.DataFrame) -> str:
    """It is stored, and polars' own hashes differ between releases."""
    content = sha256()
    for rows in table.select(sorted(table.columns)).iter_slices(_HASHED_ROWS):
        content.update(rows.write_csv().encode())
    return content.hexdigest()
