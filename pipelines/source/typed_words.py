"""A value that somebody typed, read as a cell of its column."""

import math
import re
from datetime import UTC, datetime
from typing import Any

from cleaning.columns import ColumnType
from pipelines.errors import GleaneryError
from pipelines.source.values import moment
from pipelines.text import storable

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "time": "a time like 2025-01-31, 2025-01-31T12:00 (UTC) or 2025-01-31T13:00+01:00",
}


def cell_of(word: str, type: ColumnType) -> Any:
    """Return None for a word that is not of the type."""
    try:
        match type:
            case "int":
                return number if -(2**63) <= (number := int(word)) < 2**63 else None
            case "float":
                return float(word) if math.isfinite(float(word)) else None
            case "bool":
                return _TRUTH.get(word.lower())
            case "time":
                return _time(word)
    except ValueError:
        return None
    return storable(word)


def required_cell(word: str, type: ColumnType, place: str) -> Any:
    if (cell := cell_of(word, type)) is None:
        raise GleaneryError(f'{place}: "{word}" is not {_KINDS[type]}.')
    return cell


def word_of(cell: Any) -> str:
    """Return what to type for a cell."""
    if isinstance(cell, datetime):
        in_utc = cell.astimezone(UTC).replace(tzinfo=None) if cell.tzinfo else cell
        return f"{in_utc.isoformat()}Z"
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def _time(word: str) -> datetime:
    text = re.sub(r"\s*(UTC|GMT|Z)$", "Z", word.strip().upper())
    if match := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T\s]+(\d\d?)(.*))?", text):
        year, month, day, hour, rest = match.groups("")
        text = f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest.replace(' ', '')}"
    return moment(text)
