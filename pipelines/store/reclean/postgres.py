"""PostgreSQL's table is altered and not replaced, since its grants, policies and views would go with it."""

from collections.abc import Sequence

import polars as pl
from sqlalchemy import Connection

from pipelines.store import bulk
from pipelines.store.dialects import dialect_of
from pipelines.store.dialects.base import index_name, listed, quoted
from pipelines.store.quality.good_view import GoodView
from pipelines.store.reclean.change import Change
from pipelines.store.rows.postgres_views import views_set_aside
from pipelines.store.rows.rows_table import ROW_DIGEST

_OWN_INDEXES = """
    SELECT CASE
        WHEN indisprimary THEN format('ALTER TABLE %s DROP CONSTRAINT %I', indrelid::regclass, relname)
        ELSE format('DROP INDEX %I', relname) END
    FROM pg_index JOIN pg_class AS c ON c.oid = indexrelid
    WHERE indrelid = to_regclass(?) AND (indisprimary OR starts_with(relname, 'gleanery_'))
"""


def empty_and_alter(
    live: Connection, change: Change, present: Sequence[str], dropped: Sequence[str], view: GoodView
) -> None:
    table, types, name = change.table, dialect_of(live).types, quoted(change.name)
    renamed = {old: now for old, now in change.renamed.items() if old != now and old in present}
    columns = {renamed.get(column, column): column for column in present}
    # A text that joins the key takes the key's collation.
    joining = [
        column
        for column in change.source.key
        if column not in change.old.key and table.schema[column] == pl.String
    ]
    retyped = [column for column in dict.fromkeys([*change.retyped, *joining]) if column in columns]
    steps = [f"DROP {quoted(column)}" for column in dropped if column in columns]
    for column, dtype in table.schema.items():
        sql_type = types[dtype] + ' COLLATE "C"' * (column in table.key and dtype == pl.String)
        if column not in columns:
            steps.append(f"ADD {quoted(column)} {sql_type}")
        elif column in retyped:
            steps.append(f"ALTER {quoted(column)} TYPE {sql_type} USING NULL")
    old_key = [change.renamed.get(column, column) for column in change.old.key or [ROW_DIGEST]]
    steps += [
        f"ALTER {quoted(column)} DROP NOT NULL"
        for column in old_key
        if column in columns and column not in dropped
    ]

    bulk.execute(live, f"LOCK TABLE {name}")
    with views_set_aside(live, view, change.name, [*dropped, *(columns[column] for column in retyped)]):
        bulk.execute(live, f"DELETE FROM {name}")
        for statement in bulk.execute(live, _OWN_INDEXES, (name,)).scalars().all():
            bulk.execute(live, statement)
        for old, now in renamed.items():
            bulk.execute(live, f"ALTER TABLE {name} RENAME {quoted(old)} TO {quoted(now)}")
        if steps:
            bulk.execute(live, f"ALTER TABLE {name} {', '.join(steps)}")
    key = f"CONSTRAINT {index_name('key', change.name)} PRIMARY KEY ({listed(table.key)})"
    bulk.execute(live, f"ALTER TABLE {name} ADD {key}")
