"""Numbers, times and flags as the page spells them."""

import re
from datetime import datetime
from typing import Any

from gleanery.report.blocks import PAUSE
from pipelines.source.typed_words import word_of
from pipelines.wording import length

_WORDS = {
    PAUSE: "time since the reading before",
    "never_ran": "never ran",
    "no_file": "no source file",
    "rate": "rate of change",
    "reset": "counter reset",
    "shift": "shift in level",
    "by_hand": "flagged by hand",
    "future": "dated in the future",
    "jump": "sudden jump",
    "high": "higher than the others",
    "low": "lower than the others",
    "flat": "flatter than the others",
    "empty": "emptier than the others",
}


def words(name: str) -> str:
    """For Gleanery's own names of states and flags."""
    return _WORDS.get(name) or name.replace("_", " ")


def column_title(column: str) -> str:
    return _WORDS[PAUSE] if column == PAUSE else column


def count(number: int) -> str:
    return f"{number:,}".replace("-", "−")


def signed(number: int) -> str:
    return f"{number:+,}".replace("-", "−")


def share(part: int, whole: int) -> str:
    """A sliver is not rounded to nothing, nor all but a sliver to everything."""
    percent = 100 * part / whole if whole else 0
    if 0 < percent < 0.01:
        return "<0.01%"
    if 99.9 < percent < 100:
        return ">99.9%"
    return f"{round(percent, 2 if percent < 1 else 1):g}%"


def width(part: int, whole: int) -> str:
    """Of a bar, which stays visible however rare its rows are."""
    return f"{max(100 * part / whole, 0.6):.2f}%" if part > 0 < whole else "0"


def moment(time: datetime, since: datetime | None = None) -> str:
    """The end of a span does not repeat the day of its beginning."""
    return f"{time:%H:%M}" if since and since.date() == time.date() else time.isoformat(" ", "minutes")


def padding_shown(text: str) -> str:
    return re.sub("^ +| +$", lambda spaces: "␣" * len(spaces[0]), text)


def between(start: datetime, end: datetime) -> str:
    return length((end - start).total_seconds())


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    return moment(value) if isinstance(value, datetime) else "NULL" if value is None else word_of(value)
