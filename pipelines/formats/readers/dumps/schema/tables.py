"""The tables that a script declares, followed from statement to statement."""

from collections import Counter
from dataclasses import dataclass, field, replace

from pipelines.formats.readers.dumps.schema.columns import DeclaredColumn, alter, define, is_constraint
from pipelines.formats.readers.dumps.syntax.tokens import Tokens
from pipelines.formats.readers.names import column_names

_KINDS = ("OR REPLACE", "GLOBAL", "LOCAL", "TEMPORARY", "TEMP", "UNLOGGED")


@dataclass(eq=False)
class DeclaredTable:
    # The database and the schema. Each is empty where the script does not say.
    home: tuple[str, str]
    name: str
    columns: list[DeclaredColumn] = field(default_factory=list)
    # False for a table that is known only from its rows.
    created: bool = True
    # Whether a query fills it.
    selected: bool = False
    dropped: bool = False
    partitions: list["DeclaredTable"] = field(default_factory=list)


class Schema:
    def __init__(self) -> None:
        self.tables: list[DeclaredTable] = []
        self._by_name: dict[str, list[DeclaredTable]] = {}
        self._database = self._schema = ""

    def apply(self, tokens: Tokens) -> DeclaredTable | None:
        """Follow a statement. Return the table that it creates, if any."""
        if tokens.take("CREATE"):
            tokens.skip(*_KINDS)
            return self._create(tokens) if tokens.take("TABLE") else None
        if tokens.take("ALTER TABLE"):
            tokens.skip("IF EXISTS", "ONLY")
            if table := self.find(tokens.path()):
                self._alter(table, tokens)
        elif tokens.take("DROP TABLE"):
            tokens.skip("IF EXISTS")
            for table in filter(None, [self.find(item.path()) for item in tokens.split()]):
                table.dropped = True
                self._by_name[table.name.casefold()].remove(table)
        elif tokens.take("RENAME TABLE"):
            for item in tokens.split():
                if (table := self.find(item.path())) and item.take("TO"):
                    self._rename(table, item.path()[-1])
        elif tokens.take("USE", "\\ CONNECT", "\\ C"):
            self._database, self._schema = "".join(token.text.strip('`"[];') for token in tokens.rest()), ""
        elif tokens.take("SET SEARCH_PATH =", "SET SEARCH_PATH TO"):
            self._schema = tokens.name()
        return None

    def find(self, path: list[str], *, exact: bool = False) -> DeclaredTable | None:
        home = self._home(path)
        fitting = [
            table
            for table in self._by_name.get(path[-1].casefold(), [])
            if _same_home(table.home, home) and (table.name == path[-1] or not exact)
        ]
        return max(fitting, key=lambda table: (table.name == path[-1], table.home == home), default=None)

    def add(self, path: list[str], *, created: bool = True) -> DeclaredTable:
        self.tables.append(table := DeclaredTable(self._home(path), path[-1], created=created))
        self._by_name.setdefault(table.name.casefold(), []).insert(0, table)
        return table

    def mentioned(self, words: set[str]) -> list[DeclaredTable]:
        return [table for word in words for table in self._by_name.get(word.casefold(), [])]

    def _home(self, path: list[str]) -> tuple[str, str]:
        return self._database, path[-2] if path[1:] else self._schema

    def _create(self, tokens: Tokens) -> DeclaredTable | None:
        lenient = tokens.take("IF NOT EXISTS")
        path = tokens.path()
        if lenient and self.find(path, exact=True):
            return None
        columns: list[DeclaredColumn] = []
        parent = self.find(tokens.path()) if tokens.take("PARTITION OF") else None
        for item in [] if parent else tokens.group() or [tokens]:
            if item.take("LIKE"):
                columns += self._columns_of(item)
            elif item is not tokens and not is_constraint(item):
                columns.append(define(DeclaredColumn(item.name()), item))
        if tokens.take("INHERITS"):
            inherited = [column for item in tokens.group() or [] for column in self._columns_of(item)]
            columns = list({column.name: column for column in inherited + columns}.values())
        table = self.add(path)
        table.columns = [replace(column) for column in parent.columns] if parent else columns
        table.created, table.selected = bool(table.columns), tokens.has("AS", "SELECT")
        if parent:
            parent.partitions.append(table)
        return table

    def _columns_of(self, item: Tokens) -> list[DeclaredColumn]:
        return [replace(column) for column in table.columns] if (table := self.find(item.path())) else []

    def _alter(self, table: DeclaredTable, tokens: Tokens) -> None:
        if tokens.take("RENAME TO", "RENAME AS"):
            self._rename(table, tokens.path()[-1])
        elif tokens.take("ATTACH PARTITION"):
            table.partitions += filter(None, [self.find(tokens.path())])
        elif table.created:
            adding = tokens.dialect.maker == "sqlserver" and tokens.peek().word == "ADD"
            verb = tokens.peek()
            for place, action in enumerate(tokens.split()):
                # SQL Server says ADD once for a whole list.
                alter(table.columns, Tokens([verb] * (adding and place > 0) + action.rest(), tokens.dialect))

    def _rename(self, table: DeclaredTable, name: str) -> None:
        self._by_name[table.name.casefold()].remove(table)
        self._by_name.setdefault(name.casefold(), []).insert(0, table)
        table.name = name


def table_names(tables: list[DeclaredTable]) -> list[str]:
    """Return distinct names, with the database or schema only where it tells tables apart."""
    homes: dict[str, set[tuple[str, str]]] = {}
    for table in tables:
        homes.setdefault(table.name, set()).add(table.home)
    spread = Counter(
        (name, side) for name in homes for side in (0, 1) for _ in {h[side] for h in homes[name]}
    )
    return column_names(
        [
            ".".join(
                [*(part for side, part in enumerate(t.home) if part and spread[t.name, side] > 1), t.name]
            )
            for t in tables
        ]
    )


def _same_home(one: tuple[str, str], other: tuple[str, str]) -> bool:
    # MySQL writes the database where the others write the schema.
    if one[0] != other[0]:
        return (one[1] or one[0]) == (other[1] or other[0]) and not (one[1] and other[1])
    if one[1] and other[1]:
        return one[1] == other[1]
    return not one[0] or one[1] + other[1] in ("", "public", "dbo", one[0])
