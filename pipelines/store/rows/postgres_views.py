"""PostgreSQL alters or drops nothing that a view reads, so the views are dropped and made again."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from pipelines.errors import GleaneryError
from pipelines.store import bulk
from pipelines.store.bulk import quoted
from pipelines.store.dialects import dialect_of
from pipelines.store.quality.good_view import GoodView

# The views that read some columns of a table, and those that read them, each with what makes it again.
_VIEWS = """
    WITH RECURSIVE reader (view, depth) AS (
        SELECT ev_class, 1 FROM pg_depend JOIN pg_rewrite AS r ON r.oid = objid AND classid = r.tableoid
        LEFT JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
        WHERE refobjid = to_regclass(?) AND (? OR attname = ANY (?))
        UNION
        SELECT ev_class, depth + 1 FROM reader JOIN pg_depend ON refobjid = view
        JOIN pg_rewrite AS r ON r.oid = objid AND classid = r.tableoid AND ev_class <> view
    )
    SELECT name, c.oid = to_regclass(?) AS is_good_view, relkind = 'v' AND NOT relhastriggers AND NOT EXISTS (
            SELECT FROM pg_attribute WHERE attrelid = c.oid AND attacl IS NOT NULL
        ) AS is_plain,
        ARRAY[
            format(
                'CREATE VIEW %s %s AS %s',
                name, 'WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(c.oid)
            ),
            format('COMMENT ON VIEW %s IS %L', name, obj_description(c.oid, 'pg_class')),
            format('ALTER VIEW %s OWNER TO %s', name, relowner::regrole)
        ] || ARRAY(
            SELECT format(
                'GRANT %s ON %s TO %s %s', privilege_type, name,
                CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END
            ) FROM aclexplode(relacl)
        ) AS statements
    FROM (SELECT view, view::regclass::text AS name, max(depth) AS depth FROM reader GROUP BY view) AS v
    JOIN pg_class AS c ON c.oid = view ORDER BY depth
"""


def broken_view(source: str, view: str, cause: str) -> GleaneryError:
    return GleaneryError(
        f"{source}: the view {view} would not outlast the change, since {cause}. "
        "Drop it, try again, and make it anew."
    )


@contextmanager
def views_set_aside(
    live: Connection, good: GoodView, table: str, columns: Sequence[str] | None
) -> Iterator[None]:
    """Do without the views that read these columns, or with None the table. `good` follows the change."""
    views = []
    if dialect_of(live).name == "postgresql" and columns != []:
        asked = (quoted(table), columns is None, list(columns or [""]), quoted(good.name))
        views = list(bulk.execute(live, _VIEWS, asked))
    is_ours = bool(views) and good.is_ours(live)
    for view in reversed(views):
        if not view.is_plain:
            raise broken_view(table, view.name, "it is materialized, or has triggers or grants on columns")
        _run_for(live, table, view.name, [f"DROP VIEW {view.name}"])
    yield
    for view in views:
        create = good.definition(live) if view.is_good_view and is_ours else view.statements[0]
        _run_for(live, table, view.name, [create, *view.statements[1:]])


def _run_for(live: Connection, table: str, view: str, statements: Sequence[str]) -> None:
    try:
        for statement in statements:
            bulk.execute(live, statement)
    except DBAPIError as error:
        if not (cause := dialect_of(live).refusal(error)):
            raise
        raise broken_view(table, view, f"PostgreSQL says: {cause}") from None
