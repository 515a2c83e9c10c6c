"""Python's CSV reader stops at a cell of 128 KiB, and a user's own file may hold whole reports."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def long_cells() -> Iterator[None]:
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)
