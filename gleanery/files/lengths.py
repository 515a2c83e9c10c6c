"""How long each column's fields may be: by `--max-length`, or as a CREATE TABLE declares."""

import re
from pathlib import Path, PurePath

from pipelines.errors import GleaneryError, suggest
from pipelines.formats.readers.dumps.schema.lengths import Length, declared_lengths
from pipelines.formats.readers.free_text import open_text
from pipelines.formats.readers.model import BadFile, Hints, Table
from pipelines.wording import some_of


class Lengths:
    def __init__(self, max_length: int | None, ddl: Path | None, ddl_table: str | None) -> None:
        if max_length is None and ddl is None:
            raise GleaneryError("Say how long a field may be: --max-length N, or --ddl schema.sql.")
        if ddl_table and ddl is None:
            raise GleaneryError("--ddl-table needs --ddl schema.sql.")
        self._otherwise = None if max_length is None else Length(max_length, "characters")
        self._ddl, self._tables = ddl, _declared(ddl) if ddl else {}
        if ddl_table:
            named = {name: self._tables[name] for name in self._tables if _bare(name) == _bare(ddl_table)}
            if not named:
                raise GleaneryError(f'{ddl} has no table "{ddl_table}". {suggest(ddl_table, self._tables)}')
            self._tables = named

    def of(self, table: Table, file: str) -> tuple[list[Length | None], list[str]]:
        """Return the limit of each column, and what the user should know about them."""
        if not self._tables or not table.columns:
            return [self._otherwise] * len(table.columns), []
        name = self._meant(table, file)
        declared = {_spelling(column): length for column, length in self._tables[name].items()}
        unknown = [column for column in table.columns if _spelling(column) not in declared]
        if len(unknown) < len(table.columns):
            limits = [declared.get(_spelling(column)) or self._otherwise for column in table.columns]
            is_unchecked = unknown and self._otherwise is None
            return limits, [f'not checked, as "{name}" has no such column: {some_of(unknown)}'] * bool(
                is_unchecked
            )
        if len(self._tables[name]) != len(table.columns):
            raise BadFile(
                f'its {len(table.columns)} columns match the {len(self._tables[name])} of "{name}" in '
                f"{self._ddl} neither by name nor in number."
            )
        limits = [length or self._otherwise for length in self._tables[name].values()]
        return limits, [f'its columns are matched to those of "{name}" by position']

    def _meant(self, table: Table, file: str) -> str:
        if len(self._tables) == 1:
            return next(iter(self._tables))
        for own in (table.name, PurePath(file).name.partition(".")[0]):
            for spell in (str.casefold, _bare):
                if len(named := [name for name in self._tables if spell(name) == spell(own)]) == 1:
                    return named[0]
        columns = set(map(_spelling, table.columns))
        fitting = [
            name for name, declared in self._tables.items() if columns <= set(map(_spelling, declared))
        ]
        if len(fitting) != 1:
            choices = some_of(fitting or list(self._tables))
            raise BadFile(f"say with --ddl-table which table of {self._ddl} it is for: {choices}.")
        return fitting[0]


def _declared(ddl: Path) -> dict[str, dict[str, Length | None]]:
    try:
        with open_text(ddl, Hints()) as text:
            return declared_lengths(text.read())
    except BadFile as error:
        raise GleaneryError(error.at(ddl)) from None


def _bare(table: str) -> str:
    return table.rpartition(".")[2].casefold()


def _spelling(column: str) -> str:
    """A heading "Fixed acidity" is the column fixed_acidity."""
    return re.sub(r"[\W_]+", "_", column.casefold()).strip("_")
