"""Throwaway databases on the two servers, and plain SQL against any of the three kinds.

GLEANERY_TEST_POSTGRES and GLEANERY_TEST_MARIADB name other servers than the local ones.
"""

import atexit
import getpass
import os
import re
import secrets
import sqlite3
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from decimal import Decimal
from functools import cache

from sqlalchemy import make_url

from kit import needs

KINDS = ["sqlite", "postgres", "mariadb"]
SERVERS = KINDS[1:]
_LOCAL = {
    "postgres": ["postgresql://postgres@127.0.0.1/postgres", f"postgresql://{getpass.getuser()}@/postgres"],
    "mariadb": [
        "mysql://root@127.0.0.1",
        f"mysql://{getpass.getuser()}@localhost?unix_socket=/run/mysqld/mysqld.sock",
    ],
}


def kind_of(url):
    return {"po": "postgres", "my": "mariadb", "ma": "mariadb"}.get(str(url)[:2], "sqlite")


def connect(url):
    """Return the driver's own connection, as an analyst has it. On the servers it commits each statement."""
    if kind_of(url) == "sqlite":
        return sqlite3.connect(url, timeout=30, isolation_level=None, check_same_thread=False)
    url = make_url(url)
    given = {"host": url.host, "port": url.port, "user": url.username, "password": url.password, **url.query}
    given = {name: value for name, value in given.items() if value}
    if kind_of(url) == "postgres":
        import psycopg

        return psycopg.connect(**given, dbname=url.database, autocommit=True, connect_timeout=10)
    import pymysql

    mode = "ANSI_QUOTES,PIPES_AS_CONCAT,STRICT_ALL_TABLES"
    # Unless the URL asks for TLS: PyMySQL would read all of the system's certificates for each connection.
    given["ssl_disabled"] = not any(name.startswith("ssl") for name in given)
    return pymysql.connect(**given, database=url.database, autocommit=True, sql_mode=mode)


def rows(url, sql, *parameters):
    """The SQL has `?` and "double quotes" everywhere, and the values come back as SQLite gives them."""
    with closing(connect(url)) as connection:
        cursor = connection.cursor()
        if parameters and kind_of(url) != "sqlite":
            marker = r"\"[^\"]*\"|'[^']*'|(\?)"
            sql = re.sub(marker, lambda found: "%s" if found[1] else found[0], sql.replace("%", "%%"))
        cursor.execute(sql, *([parameters] if parameters else []))
        return [tuple(map(_plain, row)) for row in cursor.fetchall()] if cursor.description else []


def tables(url):
    """Return the names of the tables and views."""
    here = "SELECT table_name FROM information_schema.tables WHERE table_schema = "
    queries = {
        "sqlite": "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')",
        "postgres": here + "current_schema()",
        "mariadb": here + "database()",
    }
    return {name for (name,) in rows(url, queries[kind_of(url)])}


@contextmanager
def throwaway(kind, server=None):
    """Yield the URL of an empty database, or None for SQLite, whose file lies in the harvest folder."""
    name = f"gleanery_test_{secrets.token_hex(6)}"
    if kind == "sqlite":
        yield None
    elif kind == "postgres":
        # A schema is made in a hundredth of the time of a database.
        home = server or _postgres_database()
        rows(home, f"CREATE SCHEMA {name}")
        url = make_url(home).update_query_dict({"options": f"-csearch_path={name}"})
        try:
            yield url.render_as_string(hide_password=False)
        finally:
            if server:
                rows(home, f"DROP SCHEMA {name} CASCADE")
    else:
        home = server or server_of(kind)
        # The defaults that would do the most harm.
        rows(home, f"CREATE DATABASE {name} CHARACTER SET latin1 COLLATE latin1_swedish_ci")
        try:
            yield make_url(home).set(database=name).render_as_string(hide_password=False)
        finally:
            for (number,) in rows(home, "SELECT id FROM information_schema.processlist WHERE db = ?", name):
                with suppress(Exception):  # it may have ended by itself
                    rows(home, f"KILL {number}")
            rows(home, f"DROP DATABASE {name}")


def server_of(kind):
    url, problem = answering(kind)
    if not url:
        needs.missing(f"no {kind} server answers ({problem}). Name one in GLEANERY_TEST_{kind.upper()}")
    return url


@cache
def answering(kind):
    named, problems = os.environ.get(f"GLEANERY_TEST_{kind.upper()}"), []
    for url in [named] if named else _LOCAL[kind]:
        try:
            rows(url, "SELECT 1")
            return url, None
        except Exception as error:
            problems.append(str(error).partition("\n")[0])
    return None, problems[0]


@cache
def _postgres_database():
    home, name = server_of("postgres"), f"gleanery_test_{secrets.token_hex(6)}"
    rows(home, f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'")
    atexit.register(rows, home, f"DROP DATABASE {name} WITH (FORCE)")
    # Settings that a careless client would trip over.
    rows(home, f"ALTER DATABASE {name} SET timezone = 'Asia/Kathmandu'")
    # No test crashes this server, so no commit need wait for its disk.
    rows(home, f"ALTER DATABASE {name} SET synchronous_commit = off")
    return make_url(home).set(database=name).render_as_string(hide_password=False)


def _plain(value):
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return str(value) if isinstance(value, datetime) else int(value) if isinstance(value, bool) else value
