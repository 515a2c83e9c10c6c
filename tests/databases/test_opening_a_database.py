"""Addresses, migrations, and tables that are somebody else's."""

import shutil
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest
from databases_kit import READINGS, count, readings, serve_pages
from kit import databases
from kit.harvest import Harvest
from kit.site import free_port
from sqlalchemy import Engine, event, inspect, make_url

from pipelines.errors import GleaneryError
from pipelines.store import migrating, schema
from pipelines.store.address import database_address
from pipelines.store.database import Database

VERSION = "SELECT version_num FROM gleanery_alembic_version"
on_servers = pytest.mark.parametrize("any_harvest", databases.SERVERS, indirect=True)


@pytest.fixture
def filled(any_harvest):
    any_harvest.source("s", READINGS)
    any_harvest.feed("s", readings(("a", 1, 1)))
    return any_harvest


@pytest.mark.parametrize(
    ("text", "driver", "shown"),
    [
        ("postgres://u:hunter2@db/x", "postgresql+psycopg", "postgres://u@db/x"),
        ("postgresql+psycopg2://u@/x?host=/run&password=hunter2", "postgresql+psycopg", "postgresql://u@/x"),
        ("mariadb://u:hunter2%40@db:3307/x", "mysql+pymysql", "mariadb://u@db:3307/x"),
        ("mysql+pymysql://u:a/hunter2@[::1]/x", "mysql+pymysql", "mysql://u@[::1]/x"),
    ],
)
def test_an_address_is_shown_without_its_password(text, driver, shown):
    address = database_address(text, Path())
    assert (address.url.drivername, str(address)) == (driver, shown)
    assert "hunter2" not in repr(address)


@pytest.mark.parametrize(
    "text",
    [
        *("postgresql://u:a@hunter2@db/x", "postgresql://u:a@hunter2/b@db/x", "postgresql://u:hunter2/x"),
        *("postgresql:/u:hunter2@db/x", "u:hunter2@db/x", "host=db password=hunter2", "mysql://u:hunter2@db"),
        *("oracle://u:hunter2@db/x", "mysql://u:hunter2@db:99999/x"),
    ],
)
def test_a_wrong_address_is_refused_without_its_password(text):
    with pytest.raises(GleaneryError) as raised:
        database_address(text, Path())
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("scheme", "library", "extra"), [("postgres", "psycopg", "postgres"), ("mariadb", "pymysql", "mysql")]
)
def test_a_missing_driver_names_its_extra(scheme, library, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(GleaneryError, match=rf"pip install 'gleanery\[{extra}\]'"):
        Database(database_address(f"{scheme}://127.0.0.1:{free_port()}/x", Path()))


@on_servers
def test_a_server_that_says_no_is_told_in_one_line(any_harvest, site):
    url = make_url(any_harvest.url)
    for wrong, code, cause in [
        (url.set(database="gleanery_test_absent"), 2, "gleanery_test_absent"),
        (url.set(username="gleanery_absent", password="hunter2"), 2, "gleanery_absent"),
        (url.set(host="127.0.0.1", port=free_port(), password="hunter2", query={}), 1, "refused"),
        (url.update_query_dict({"colour": "red"}), 2, "colour"),
    ]:
        with pytest.raises(GleaneryError, match=f": .*{cause}") as raised:
            Database(database_address(wrong.render_as_string(hide_password=False), Path()))
        assert (raised.value.exit_code, "\n" in str(raised.value)) == (code, False)
    any_harvest.source("s", serve_pages(site, 1))
    wrong = url.set(username="gleanery_absent", password="hunter2").render_as_string(hide_password=False)
    told = any_harvest.crawl("s", "-L", "DEBUG", "-s", f"GLEANERY_DB={wrong}", exits=2)
    assert "hunter2" not in told.stdout + told.stderr


def test_opening_to_read_makes_and_changes_nothing(any_harvest):
    assert Database.existing(any_harvest.database) is None
    assert not list(any_harvest.path.glob("gleanery.db*"))
    any_harvest.rows("CREATE TABLE mine (n int)")
    assert Database.existing(any_harvest.database) is None
    assert databases.tables(any_harvest.url) == {"mine"}
    Database(any_harvest.database).close()
    with pytest.raises(GleaneryError), Database.existing(any_harvest.database).reading() as connection:
        connection.exec_driver_sql("INSERT INTO mine VALUES (1)")


def shape(harvest):
    with Database.existing(harvest.database).reading() as connection:
        found = inspect(connection)
        return {
            table: (
                [
                    (c["name"], repr(c["type"]), c["nullable"], c.get("autoincrement"))
                    for c in found.get_columns(table)
                ],
                found.get_pk_constraint(table)["constrained_columns"],
                sorted((index["name"], index["column_names"]) for index in found.get_indexes(table)),
                [(key["referred_table"], key["options"]) for key in found.get_foreign_keys(table)],
            )
            for table in found.get_table_names()
        }


class Killed(BaseException):
    pass


def kill_before(statement, number, action):
    """Cut the action off as it is about to send the statement for that time."""
    seen = []

    def look(_connection, _cursor, sql, *_):
        seen.extend([sql] * (statement in sql))
        if len(seen) == number:
            raise Killed

    event.listen(Engine, "before_cursor_execute", look)
    with suppress(Killed):
        action()
    event.remove(Engine, "before_cursor_execute", look)
    assert len(seen) == number


def test_migrations_that_are_cut_short_end_at_the_tables_of_a_new_database(any_harvest, tmp_path):
    any_harvest.rows("CREATE TABLE gleanery_alembic_version (version_num varchar(32) NOT NULL PRIMARY KEY)")
    for statement, number in [("CREATE TABLE", 3), ("CREATE INDEX", 3), ("INSERT INTO gleanery_alembic", 1)]:
        kill_before(statement, number, lambda: Database(any_harvest.database))
    Database(any_harvest.database).close()
    with (
        databases.throwaway(any_harvest.kind) as url,
        closing(Database((new := Harvest(tmp_path / "new", url)).database)),
    ):
        migrated, made = shape(any_harvest), shape(new)
    assert made.keys() == schema.bookkeeping.tables.keys()
    assert migrated | {schema.versions.name: None} == made | {schema.versions.name: None}
    assert any_harvest.column(VERSION) == [schema.REVISIONS[-1]]


def test_failed_requests_move_to_their_new_table_even_if_that_is_cut_short(filled):
    filled.rows("ALTER TABLE gleanery_missing_spans RENAME TO gleanery_old")
    filled.rows("CREATE TABLE gleanery_gaps AS SELECT * FROM gleanery_old")
    filled.rows("DROP TABLE gleanery_old")
    filled.rows("INSERT INTO gleanery_gaps VALUES ('s', 'a', 1, 'failed', 'http://h', NULL, NULL, 1, '500')")
    filled.rows("UPDATE gleanery_alembic_version SET version_num = '0005'")
    kill_before("DROP TABLE gleanery_gaps", 1, lambda: Database(filled.database))
    Database(filled.database).close()
    assert filled.rows("SELECT url, problem FROM gleanery_missing_spans") == [("http://h", "500")]


def test_a_first_run_that_is_cut_short_anywhere_leaves_nothing_foreign(any_harvest):
    any_harvest.source("s", READINGS + "dedup: {within: 2s}")
    for statement in ("CREATE INDEX", 'CREATE TABLE "s"', 'CREATE TABLE "gleanery_near_s"'):
        kill_before(statement, 1, lambda: any_harvest.feed("s", readings(("a", 1, 1))))
    assert any_harvest.feed("s", readings(("a", 1, 1))).stored == 1


def test_a_later_gleanery_upgrades_on_open_and_this_one_then_refuses(filled, tmp_path, monkeypatch):
    filled.rows("CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")
    later = shutil.copytree(migrating.MIGRATIONS, tmp_path / "100% later")
    (later / "versions/9999_later.py").write_text(
        "from sqlalchemy import Column, Integer\nfrom pipelines.store.migrations.steps import create_table\n"
        f"revision, down_revision = '9999', {schema.REVISIONS[-1]!r}\n"
        "def upgrade(): create_table('gleanery_later', Column('n', Integer))"
    )
    with monkeypatch.context() as patch:
        patch.setattr(migrating, "MIGRATIONS", later)
        patch.setattr(schema, "REVISIONS", (*schema.REVISIONS, "9999"))
        with pytest.raises(GleaneryError, match="older Gleanery"):
            Database.existing(filled.database)
        assert filled.feed("s", readings(("a", 1, 1))).duplicates == 1
    assert (filled.column(VERSION), count(filled, "gleanery_later")) == (["9999"], 0)
    assert filled.column("SELECT version_num FROM alembic_version") == ["theirs"]
    assert "Upgrade Gleanery" in filled.crawl("s", exits=2).stderr
    assert count(filled, "gleanery_runs") == 2


def test_an_up_to_date_database_opens_without_alembic(harvest):
    opening = "from pipelines.store.database import *; import sys; Database(Path('gleanery.db')).close()"
    Database(harvest.database).close()
    loaded = harvest.command("python", "-c", f"{opening}; print(*sys.modules)").stdout.split()
    assert not {"alembic", "psycopg", "pymysql"} & set(loaded)


@pytest.mark.parametrize("name", ["gleanery_runs", "gleanery_alembic_version"])
def test_a_foreign_table_with_a_bookkeeping_name_is_left_alone(any_harvest, name):
    any_harvest.rows(f"CREATE TABLE {name} AS SELECT 1 AS mine")
    with pytest.raises(GleaneryError, match=f'"{name}" that this Gleanery did not make') as raised:
        Database(any_harvest.database)
    assert (raised.value.exit_code, databases.tables(any_harvest.url)) == (2, {name})


def test_a_foreign_table_or_view_with_a_sources_name_is_left_alone(filled):
    filled.source("t", READINGS)
    filled.rows("ALTER TABLE s RENAME TO old")
    for source, kind, name, query in [
        ("t", "TABLE", "t", "SELECT 1 AS mine"),
        ("t", "VIEW", "t", "SELECT 1 AS mine"),
        ("t", "TABLE", "gleanery_near_t", "SELECT 1 AS mine"),
        ("s", "TABLE", "s", "SELECT 1 AS mine FROM old WHERE 1 = 0"),
        ("s", "TABLE", "s", "SELECT * FROM old"),
        ("s", "VIEW", "s", "SELECT * FROM old"),
    ]:
        filled.rows(f"CREATE {kind} {name} AS {query}")
        before = filled.rows(f"SELECT * FROM {name}")
        with pytest.raises(GleaneryError, match=f'"{name}" that this source did not make'):
            filled.feed(source, readings(("b", 2, 2)))
        assert (filled.rows(f"SELECT * FROM {name}"), count(filled, "gleanery_runs")) == (before, 1)
        filled.rows(f"DROP {kind} {name}")
    assert filled.feed("s", readings(("a", 1, 1))).stored == 1
