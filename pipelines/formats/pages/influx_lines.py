"""InfluxDB line protocol. A row has a line's tags and fields, by name and as `_tags` and `_fields`."""

import re
from functools import lru_cache
from typing import Any

from pipelines.formats.base import Document, NoRows, Rows, Wanted, excerpt
from pipelines.formats.json_text import Number
from pipelines.formats.pages.made_rows import MadeRows

_NAME = r"(?:[^\\,= \n]|\\.)++"
_NUMBER = r"-?\d++[iu]|[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?"
_TRUTHS = dict.fromkeys(("true", "True", "TRUE", "t", "T"), True)
_TRUTHS |= dict.fromkeys(("false", "False", "FALSE", "f", "F"), False)
_VALUE = rf'{_NUMBER}|"(?:[^"\\]|\\[\s\S])*+"|{"|".join(_TRUTHS)}'
_PAIR = rf"{_NAME}=(?:{_VALUE})"
_POINT = rf"(?P<series>(?:[^\\, \n]|\\.)++(?:,{_NAME}={_NAME})*+) ++(?P<fields>{_PAIR}(?:,{_PAIR})*+)"
_LINE = re.compile(
    rf"[ \t]*+(?:(?:#.*)?|{_POINT}(?: ++(?P<time>-?\d++))?[ \t]*+|(?P<other>.+))(?:\n|\Z)", re.ASCII
)
_FIELD = re.compile(rf"({_NAME})=({_VALUE})(?:,|\Z)", re.ASCII)
_TAG = re.compile(rf",({_NAME})=({_NAME})")
_MEASUREMENT = re.compile(r"(?:[^\\,]|\\.)+")
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?")
# What `influx_inspect export` writes above the points.
_EXPORT_HEAD = "CREATE DATABASE "


class LineProtocolDocument(Document):
    def __init__(self, text: str) -> None:
        self._text = re.sub(r"\r\n?", "\n", text).replace("\ufeff", "").rstrip("\x1a\0")

    def rows(self, wanted: Wanted) -> Rows:
        rows, number = MadeRows(), 1
        # A point that comes again keeps the fields that it does not name again.
        points: dict[tuple[Any, ...], dict[str, Any]] = {}
        for line in _LINE.finditer(self._text):
            if line["series"]:
                measurement, tags, series = _series(line["series"])
                fields = {_plain(name): _value(text) for name, text in _FIELD.findall(line["fields"])}
                row: dict[str, Any] = {"_measurement": measurement}
                if time := line["time"]:
                    fields = points[series, time] = points.get((series, time), {}) | fields
                    row["_time"] = time
                rows.add(tags | fields | row | {"_tags": tags, "_fields": fields}, line[0].strip(), number)
            elif line["other"] and not line["other"].startswith(_EXPORT_HEAD):
                rows.reject(line["other"], number, "it is not line protocol")
            number += line[0].count("\n")
        if rows.places and len(rows.rejected) == len(rows.places):
            raise NoRows(f"no line is line protocol. It starts: {excerpt(self._text)}")
        return rows


@lru_cache(maxsize=2**12)
def _series(text: str) -> tuple[str, dict[str, str], tuple[Any, ...]]:
    """Return the measurement, the tags, and what is equal for them in any order."""
    start = _MEASUREMENT.match(text)
    assert start
    tags = {_plain(name): _plain(value) for name, value in _TAG.findall(text, start.end())}
    return _plain(start[0]), tags, (_plain(start[0]), *sorted(tags.items()))


def _plain(name: str) -> str:
    return re.sub(r"\\([,= ])", r"\1", name) if "\\" in name else name


def _value(text: str) -> str | bool:
    if text.startswith('"'):
        return re.sub(r'\\(["\\])', r"\1", text[1:-1])
    if text in _TRUTHS:
        return _TRUTHS[text]
    digits = text.rstrip("iu")
    return Number(digits if _JSON_NUMBER.fullmatch(digits) else float(digits))
