"""Where a sample names its zone, other than in the times themselves."""

import re
from collections.abc import Sequence

from cleaning.zones import ABBREVIATIONS, declared_zone, zone_in_data
from pipelines.drafting import looks
from pipelines.drafting.candidates.model import Field
from pipelines.drafting.cells import Cells, filled

_ZONE_WORDS = (
    r"(?:UTC|GMT) ?[+-]\d\d?(?::?\d\d)?|[A-Z][a-z]+/[A-Z][\w/]+|(?<![A-Za-z])(?:(?i:utc|gmt)|"
    + "|".join(sorted(ABBREVIATIONS.keys() - {"UT", "Z", "WET", "WEST", "CST"}))
    + ")(?![A-Za-z])"
)
_ZONE_FIELD = re.compile(r"(?:utc|gmt|tz|zone) ?offset|\btz\b|time ?zone|^zone$")


def zone_named_in(text: str) -> str | None:
    for match in re.finditer(_ZONE_WORDS, text):
        name = match[0] if "/" in match[0] else match[0].upper().replace(" ", "")
        if name in ("UTC", "GMT") or zone_in_data(name, {}) is not None:
            return "UTC" if name in ("UTC", "GMT") else ABBREVIATIONS.get(name, name)
    return None


def zone_in_preamble(text: str) -> str | None:
    """It counts only where a sentence is about the times, and where no other sentence disagrees."""
    about = re.findall(
        r"(?i)(?:time[ _]?zone|zeitzone|\btz\b|\btime(?:s|stamps)? (?:are|is|in)\b)(.{0,40})", text
    )
    zones = {zone_named_in(rest) for rest in about} - {None}
    return zones.pop() if len(zones) == 1 else None


def zone_field(fields: Sequence[Field], cells: Cells) -> Field | None:
    """An offset goes first: a server that gives one has applied it to every row."""
    named = [field for field in fields if _ZONE_FIELD.search(" ".join(looks.words(field.labels[-1])))]
    for field in sorted(named, key=lambda field: ("offset" not in field.label.lower(), field.height)):
        zones = filled(cells.of(field)).unique()
        is_field = declared_zone(field.path) is None
        if is_field and 0 < len(zones) < 100 and all(zone_in_data(zone, {}) is not None for zone in zones):
            return field
    return None
