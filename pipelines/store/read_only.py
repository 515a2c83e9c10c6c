"""Asking the database a question, without the means to change it."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from pipelines.errors import StoreError


class Answer(NamedTuple):
    names: list[str]
    rows: list[tuple[Any, ...]]


def query(path: Path, sql: str) -> Answer:
    """Run one SELECT. A missing file, wrong SQL or an attempt to write raises StoreError."""
    try:
        # With mode=ro, SQLite could not remove its -wal and -shm files on closing.
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True)) as connection:
            connection.execute("PRAGMA query_only=ON")
            cursor = connection.execute(sql)
            return Answer([column[0] for column in cursor.description], cursor.fetchall())
    except sqlite3.Error as error:
        raise StoreError(f"The database {path} cannot be read: {error}.") from None
