"""The bytes of small binary files."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl


def zipped(members):
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def parquet(**columns):
    pl.DataFrame(columns).write_parquet(file := BytesIO())
    return file.getvalue()
