"""What CREATE TABLE and ALTER TABLE say about columns."""

from dataclasses import dataclass, field

from pipelines.formats.readers.dumps.syntax.tokens import Token, Tokens
from pipelines.formats.readers.model import BadFile

_CONSTRAINTS = (
    "CONSTRAINT",
    "PRIMARY KEY",
    "FOREIGN KEY",
    "UNIQUE",
    "CHECK",
    "PERIOD FOR",
    "SUPPLEMENTAL LOG",
)
_INDEXES = ("KEY", "INDEX", "FULLTEXT", "SPATIAL", "EXCLUDE")
_TYPE_WORDS = ("CHAR", "CHARACTER", "VARCHAR", "VARYING")
_AFTER_DEFAULT = {
    *("NOT", "NULL", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "CONSTRAINT", "COMMENT", "COLLATE"),
    *("ON", "ENABLE", "FIRST", "AFTER", "FOR", "INVISIBLE"),
}
_COUNTED = ("AUTO_INCREMENT", "AUTOINCREMENT", "IDENTITY")
# Stands for a default that only the database can work out.
_COMPUTED = [Token("word", "computed", "COMPUTED")]


@dataclass(eq=False)
class DeclaredColumn:
    # None in a script that never names it.
    name: str | None
    # In capitals, such as CHARACTER VARYING, with [] after it for an array.
    type: str = ""
    # What follows the type in parentheses, such as ["20", "BYTE"].
    size: list[str] = field(default_factory=list)
    default: list[Token] | None = None
    numbered: bool = False
    generated: bool = False


def is_constraint(item: Tokens) -> bool:
    if Tokens(item.rest(), item.dialect).take(*_CONSTRAINTS):
        return True
    if item.peek().word not in _INDEXES:
        return False
    # Outside MySQL, `key varchar(20)` is a column.
    listed = next((token.inner for token in item.rest()[1:6] if token.kind == "group"), [])
    names_columns = bool(listed) and listed[0].kind not in ("number", "string") and listed[0].word != "MAX"
    return names_columns and not item.has("CHECK", "DEFAULT", "REFERENCES", "AS")


def named(columns: list[DeclaredColumn], name: str) -> DeclaredColumn | None:
    exact = (column for column in columns if column.name == name)
    loose = (column for column in columns if (column.name or "").casefold() == name.casefold())
    return next(exact, None) or next(loose, None)


def define(column: DeclaredColumn, item: Tokens) -> DeclaredColumn:
    """Read what follows a column's name."""
    if item.peek().kind in ("word", "quoted") and item.peek().word not in (*_AFTER_DEFAULT, "DEFAULT", "AS"):
        words = [item.path()[-1].upper()]
        while item.peek().word in _TYPE_WORDS and item.peek(1).word != "SET":
            words.append(item.next().word)
        column.size = (
            [token.text.upper() for token in item.next().inner] if item.peek().kind == "group" else []
        )
        array = item.peek().text.startswith("[") or item.peek().word == "ARRAY"
        column.type = " ".join(words) + "[]" * array
    rowid = (
        column.type == "INTEGER" and item.dialect.maker in ("sqlite", "unknown") and item.has("PRIMARY KEY")
    )
    column.numbered = rowid or "SERIAL" in column.type or item.has(*_COUNTED)
    column.generated = not column.numbered and item.has("AS")
    if column.numbered or column.generated:
        column.default = _COMPUTED
    elif not item.has("SET DEFAULT ON") and item.find("DEFAULT") and item:
        column.default = _default(item)
    return column


def alter(columns: list[DeclaredColumn], action: Tokens) -> None:
    """Apply one of the actions of an ALTER TABLE, if it is about columns."""
    verb = action.next().word
    said = action.take("COLUMN")
    lenient = action.take("IF NOT EXISTS", "IF EXISTS")
    if verb not in ("ADD", "MODIFY", "CHANGE", "ALTER", "DROP", "RENAME"):
        return
    for item in action.group() or [action]:
        other = item.peek().word in ("PARTITION", "DEFAULT", "SYSTEM", "INDEX", "KEY")
        if not item or (not said and (other or is_constraint(item))):
            continue
        column = named(columns, name := item.name())
        if verb == "ADD":
            if column is None:
                _place(columns, define(column := DeclaredColumn(name), item), item)
        elif column is None:
            if not lenient and (said or verb in ("MODIFY", "CHANGE")):
                raise BadFile(f'this ALTER TABLE changes a column "{name}" that the table does not have.')
        elif verb == "DROP":
            columns.remove(column)
        else:
            _change(column, verb, item)
            _place(columns, column, item)


def _change(column: DeclaredColumn, verb: str, item: Tokens) -> None:
    if verb == "CHANGE" or (verb == "RENAME" and item.take("TO")):
        column.name = item.name()
    if item.take("SET DEFAULT"):
        column.default = _default(item)
    elif item.take("DROP DEFAULT"):
        column.default = None
    elif item.take("ADD GENERATED"):
        column.default, column.numbered = _COMPUTED, True
    elif item.take("SET DATA TYPE", "TYPE") or item.peek().word not in (
        "SET",
        "DROP",
        "RESET",
        "RESTART",
        "ADD",
    ):
        define(column, item)


def _default(item: Tokens) -> list[Token]:
    tokens = [item.next()]
    while item and item.peek().word not in _AFTER_DEFAULT:
        tokens.append(item.next())
    return tokens


def _place(columns: list[DeclaredColumn], column: DeclaredColumn, item: Tokens) -> None:
    if column not in columns:
        columns.append(column)
    before = named(columns, item.name()) if item.find("AFTER") else None
    if before is not column and (before or item.has("FIRST")):
        columns.remove(column)
        columns.insert(columns.index(before) + 1 if before else 0, column)
