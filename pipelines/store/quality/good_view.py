"""The view `NAME_good`: the declared columns, with NULL for each flagged value."""

from contextlib import nullcontext

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from pipelines.source.recipe import digest
from pipelines.store import bulk
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.bulk import quoted
from pipelines.store.dialects import dialect_of

# Every database keeps a table's alias in the text of a view. It says whose the view is, and its version.
_ALIAS = "gleanery_good_"


class GoodView:
    def __init__(self, table: str, layout: Layout) -> None:
        self.name, self._table, self._layout = f"{table}_good", table, layout

    def is_ours(self, connection: Connection) -> bool:
        return _ALIAS in (dialect_of(connection).view_text(connection, self.name) or "")

    def refresh(self, connection: Connection, *, anew: bool = False) -> list[str]:
        """Make it fit the table, and return why if that cannot be done. On MariaDB this may commit.

        A new table needs it `anew`, since the view may have followed the old one to another name.
        """
        dialect = dialect_of(connection)
        alias, query = self._query(connection)
        stored = dialect.view_text(connection, self.name) or ""
        if alias in stored and not anew:
            return []
        if _ALIAS not in stored and dialect.columns(connection, self.name) is not None:
            return [f"{self.name} is not Gleanery's view, and is left as it is"]
        create, drop = f"CREATE VIEW {quoted(self.name)} AS {query}", f"DROP VIEW {quoted(self.name)}"
        ways = [[drop, create] if stored else [create]]
        if stored and dialect.name != "sqlite":
            # This keeps its grants, and the views that read it.
            ways.insert(0, [create.replace("CREATE", "CREATE OR REPLACE", 1)])
        for statements in ways if dialect.has_transactional_ddl else ways[:1]:
            if not (refusal := _attempt(connection, statements)):
                return []
        return [f"the view {self.name} could not be made: {refusal}"]

    def definition(self, connection: Connection) -> str:
        return f"CREATE VIEW {quoted(self.name)} AS {self._query(connection)[1]}"

    def _query(self, connection: Connection) -> tuple[str, str]:
        present = set(dialect_of(connection).columns(connection, self._table) or ())
        names, values = [name for name in self._layout.types if name in present], self._layout.value_columns
        alias = _ALIAS + digest(self._table, names, sorted(values))
        cells = {name: f"{alias}.{quoted(name)}" for name in names}
        cells |= {name: self._value(connection, alias, name) for name in names if name in values}
        listed = ", ".join(f"{cell} AS {quoted(name)}" for name, cell in cells.items())
        return alias, f"SELECT {listed} FROM {quoted(self._table)} AS {alias}"

    def _value(self, connection: Connection, alias: str, name: str) -> str:
        dialect, mention = dialect_of(connection), f", {name}:"
        flags = dialect.concatenated("', '", f"{alias}._flags")
        # The flags of "a, b" and of "b:c" would read as those of "b".
        others = [other for other in self._layout.types if other != name and mention in f", {other}:"]
        for other in sorted(others, key=len, reverse=True):
            flags = f"replace({flags}, {dialect.literal(f', {other}:')}, ', :')"
        is_sound = f"{alias}._flags IS NULL OR {dialect.finder}({flags}, {dialect.literal(mention)}) = 0"
        return f"CASE WHEN {is_sound} THEN {alias}.{quoted(name)} END"


def _attempt(connection: Connection, statements: list[str]) -> str | None:
    """Return why the database refuses. A harvest is worth more than its view."""
    dialect = dialect_of(connection)
    try:
        with connection.begin_nested() if dialect.name == "postgresql" else nullcontext():
            for statement in statements:
                bulk.execute(connection, statement)
    except DBAPIError as error:
        if not (refusal := dialect.refusal(error)):
            raise
        return refusal
    return None
