"""SenML (RFC 8428) in JSON: each record is a row, with its base fields resolved."""

from datetime import datetime
from decimal import Decimal, DecimalException
from typing import Any

from pipelines.errors import PageError
from pipelines.formats.base import Document, NoRows, Rows, Wanted, excerpt
from pipelines.formats.json_text import Number
from pipelines.formats.pages.json_document import JsonDocument
from pipelines.formats.pages.made_rows import MadeRows

_BASE = ("bn", "bt", "bu", "bv", "bs", "bver")
_VALUES = ("v", "vs", "vb", "vd", "s")
_NEWEST_VERSION = 10
# A time below this counts from now, and any other from 1970.
_FIRST_ABSOLUTE = 2**28


class SenmlDocument(Document):
    def __init__(self, text: str, fetched: datetime, *, lines: bool) -> None:
        self._text, self._now = text, Decimal(int(fetched.timestamp()))
        self._json = JsonDocument(text, lines=lines)

    def find(self, path: str, *, link: bool = False) -> Any:
        return self._json.find(path, link=link)

    def message(self, path: str) -> str | None:
        return self._json.message(path)

    def rows(self, wanted: Wanted) -> Rows:
        rows, place = MadeRows(), 0
        for pack in self._json.values_at(wanted.rows.path):
            if not isinstance(pack, list):
                raise NoRows(f"it is no list of SenML records. It starts: {excerpt(self._text)}")
            base: dict[str, Any] = {}
            for record in pack:
                place += 1
                if isinstance(record, dict):
                    base |= {key: record[key] for key in _BASE if key in record}
                    self._add(rows, base, record, place)
                else:
                    rows.reject(record, place, "it is no record")
        return rows

    def _add(self, rows: MadeRows, base: dict[str, Any], record: dict[str, Any], place: int) -> None:
        if must_know := next((key for key in record if key.endswith("_")), None):
            raise PageError(
                f'record {place} has "{excerpt(must_know, 60)}", an extension that changes its meaning.'
            )
        if record and record.keys() <= set(_BASE) and "bv" not in record:
            return
        try:
            if _number(base, "bver") > _NEWEST_VERSION:
                raise PageError(
                    f"it is SenML of version {base['bver']}, and {_NEWEST_VERSION} is the newest known."
                )
            row = _resolved(base, record)
            time = _number(base, "bt") + _number(record, "t")
            if time < _FIRST_ABSOLUTE:
                time, rows.is_relative = time + self._now, True
        except (ValueError, DecimalException) as error:
            rows.reject(
                record, place, str(error) if isinstance(error, ValueError) else "a number is too large"
            )
        else:
            rows.add(row | {"t": Number(time)}, base | record, place)


def _resolved(base: dict[str, Any], record: dict[str, Any]) -> dict[str, Any]:
    row = {key: value for key, value in record.items() if key not in _BASE}
    names = base.get("bn") or "", record.get("n") or ""
    if not all(isinstance(name, str) for name in names):
        raise ValueError("its name is no text")
    row["n"] = "".join(names)
    row |= {"bn": names[0]} if names[0] else {}
    row |= {"u": unit} if (unit := record.get("u") or base.get("bu")) else {}
    # A base value alone is the value.
    if "bv" in base and ("v" in record or record.keys().isdisjoint(_VALUES)):
        row["v"] = Number(_number(base, "bv") + _number(record, "v"))
    if "bs" in base and "s" in record:
        row["s"] = Number(_number(base, "bs") + _number(record, "s"))
    return row


def _number(fields: dict[str, Any], key: str) -> Decimal:
    try:
        number = Decimal(fields.get(key, "0")) if isinstance(fields.get(key, ""), str) else None
    except DecimalException:
        number = None
    if number is None or not number.is_finite():
        raise ValueError(f'"{key}" is not a number')
    return number
