"""A file's rows as a table of their own, with no key and no bookkeeping. It appears whole or not at all."""

import secrets
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import polars as pl
from sqlalchemy import Connection

from pipelines.errors import GleaneryError, StoreError
from pipelines.store import bulk
from pipelines.store.address import Address
from pipelines.store.bulk import quoted
from pipelines.store.database import Database
from pipelines.store.dialects import dialect_of
from pipelines.store.dialects.base import LONGEST_NAME

_HARVESTED = {"_run", "_flags"}


def write_table(
    address: Address, name: str, schema: pl.Schema, frames: Iterable[pl.DataFrame], *, replace: bool
) -> list[str]:
    """Return what the user should know about it."""
    if name.lower().startswith(("gleanery_", "sqlite_")) or not 0 < len(name.encode()) <= LONGEST_NAME:
        raise GleaneryError(f'A table cannot be called "{name}". Give another name with --into.')
    is_new_file = isinstance(address, Path) and not address.exists()
    try:
        with closing(Database(address, keeps_books=False)) as database:
            return _fill(database, name, schema, frames, replace)
    except BaseException as error:
        if is_new_file:
            Path(str(address)).unlink(missing_ok=True)
        if isinstance(error, StoreError):
            raise GleaneryError(f'"{name}" was not written: {error}') from None
        raise


def _fill(
    database: Database, name: str, schema: pl.Schema, frames: Iterable[pl.DataFrame], replace: bool
) -> list[str]:
    draft = f"gleanery_draft_{secrets.token_hex(6)}"
    try:
        with database.transaction() as connection:
            dialect, is_taken = dialect_of(connection), _check_place(connection, name, replace)
            names = _usable_names(connection, schema.names())
            stored = pl.Schema(zip(names, schema.dtypes(), strict=True))
            dialect.create_plain_table(connection, draft, stored)
            for frame in frames:
                bulk.insert(connection, draft, pl.DataFrame(dict(zip(names, frame, strict=True))))
            dialect.put_in_place(connection, draft, name, is_taken=is_taken)
    except BaseException:
        # MariaDB does not undo the making of a table.
        with suppress(StoreError), database.transaction() as connection:
            bulk.execute(connection, f"DROP TABLE IF EXISTS {quoted(draft)}")
        raise
    renamed = ((old, new) for old, new in zip(schema, names, strict=True) if old != new)
    return [f'The database cannot call a column "{old}", so it is "{new}".' for old, new in renamed]


def _check_place(connection: Connection, name: str, replace: bool) -> bool:
    """Tell whether a table is to be replaced."""
    if (columns := dialect_of(connection).columns(connection, name)) is None:
        return False
    if not columns or _HARVESTED.issubset(columns):
        holder = "a source's table" if columns else "something that is no table"
        raise GleaneryError(f'"{name}" is {holder}. Give another name with --into.')
    if not replace:
        raise GleaneryError(
            f'There is a table "{name}" already. Give --replace, or another name with --into.'
        )
    return True


def _usable_names(connection: Connection, names: Sequence[str]) -> list[str]:
    """Databases limit a name's length, and most ignore its case."""
    usable: dict[str, str] = {}
    for place, wanted in enumerate(names, 1):
        name = wanted.replace("\0", "").rstrip()
        if not name or dialect_of(connection).name_problem(name):
            name = f"column_{place}"
        while len(name.encode()) > LONGEST_NAME or name.casefold() in usable:
            name = f"{name.encode()[: LONGEST_NAME - 6].decode(errors='ignore')}_{place}"
            place += 1
        usable[name.casefold()] = name
    return list(usable.values())
