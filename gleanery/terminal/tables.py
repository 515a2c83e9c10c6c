"""Rows on a terminal."""

import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_LONGEST_CELL = 60
_WIDEST = 10_000


def print_table(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in names:
        table.add_column(_cell(name), overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    Console(width=None if sys.stdout.isatty() else _WIDEST).print(table)


def _cell(value: Any) -> Text:
    """Harvested text is never markup, nor a command to the terminal."""
    if value is None:
        return Text("NULL", style="dim")
    text = str(value.replace(tzinfo=None) if isinstance(value, datetime) else value)
    text = text if text.isprintable() and text == text.strip() else repr(text)
    return Text(text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}...")
