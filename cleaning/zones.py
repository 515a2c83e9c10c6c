"""Time zones as sources write them: names, offsets and abbreviations."""

import re
from collections.abc import Mapping
from datetime import timedelta
from functools import cache

import polars as pl

# A fixed offset from UTC, or the name of a zone whose offset changes.
Zone = timedelta | str

ABBREVIATIONS = {
    **dict.fromkeys(("Z", "UT", "UTC", "GMT", "WET"), "+00:00"),
    "WEST": "+01:00",
    "CET": "+01:00",
    "CEST": "+02:00",
    "MEZ": "+01:00",
    "MESZ": "+02:00",
    "EET": "+02:00",
    "EEST": "+03:00",
    "JST": "+09:00",
    "KST": "+09:00",
    "HKT": "+08:00",
    "AWST": "+08:00",
    "ACST": "+09:30",
    "ACDT": "+10:30",
    "AEST": "+10:00",
    "AEDT": "+11:00",
    "NZST": "+12:00",
    "NZDT": "+13:00",
    "HST": "-10:00",
    "AKST": "-09:00",
    "AKDT": "-08:00",
    "EST": "-05:00",
    "EDT": "-04:00",
    "CST": "-06:00",
    "CDT": "-05:00",
    "MST": "-07:00",
    "MDT": "-06:00",
    "PST": "-08:00",
    "PDT": "-07:00",
}
# Also the usual name of China's time, so a run says how it read it.
DISPUTED_ABBREVIATION = "CST"

_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-])(?!\d{3}$)(\d{1,2})(?::?([0-5]\d))?", re.ASCII)
_QUARTER_HOUR = 900
_WIDEST_OFFSET = timedelta(hours=15)


@cache
def is_zone_name(name: str) -> bool:
    try:
        pl.Series([0], dtype=pl.Datetime("us")).dt.replace_time_zone(name)
    except pl.exceptions.PolarsError:
        return False
    return name[:1].isalpha()


def declared_zone(text: str) -> Zone | None:
    """Read the zone that a source file names. Here "CET" is the zone, with its summer time."""
    if text != "UTC" and not _OFFSET.fullmatch(text) and is_zone_name(text):
        return text
    return None if text == DISPUTED_ABBREVIATION else zone_in_data(text, {})


def zone_in_data(text: str, abbreviations: Mapping[str, str]) -> Zone | None:
    """Read a zone that came with a row: an abbreviation, an offset, seconds east of UTC, or a name."""
    text = abbreviations.get(text) or ABBREVIATIONS.get(text.upper()) or text
    # "-10800" is seconds; "-0300" and "+1000" are hours and minutes; "+3600" can only be seconds.
    # "-300" may be minutes, or hours and minutes, so it is not read.
    if (match := _OFFSET.fullmatch(text)) and int(match[2]) <= 14:
        size = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return -size if match[1] == "-" else size
    if re.fullmatch(r"[+-]?(?:0|\d{4,5})(?:\.0)?", text):
        offset = timedelta(seconds=float(text))
        return offset if float(text) % _QUARTER_HOUR == 0 and abs(offset) < _WIDEST_OFFSET else None
    return text if is_zone_name(text) else None


def to_utc(wall: pl.Series, zone: Zone) -> tuple[pl.Series, pl.Series]:
    """Return the earlier and the later instant that each wall-clock time can mean.

    They differ only in the hour that a clock change repeats. A time that it skips becomes null.
    """
    if isinstance(zone, timedelta):
        instants = wall - zone
        return instants, instants
    earlier, later = (
        wall.dt.replace_time_zone(zone, ambiguous=side, non_existent="null")
        .dt.convert_time_zone("UTC")
        .dt.replace_time_zone(None)
        for side in ("earliest", "latest")
    )
    return earlier, later
