"""The kinds of value that source keys take, each read from YAML's text."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Annotated, Any, ClassVar, Final

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator
from pydantic_core import PydanticCustomError
from w3lib.encoding import resolve_encoding

from pipelines.errors import suggest
from pipelines.source.yaml_file import is_null

# Where a section may be written as one word, the word is filed under this key.
SHORT: Final = "="
# And where it may be written as a list, the list under this.
LISTED: Final = "[]"

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}
_SECONDS |= {"mo": 31 * 86400, "y": 366 * 86400}
_LONGEST_DURATION = timedelta(days=3660)
_KEY_LOOKALIKES = {
    "timezone": "zone",
    "tz": "zone",
    "fields": "columns",
    "primary_key": "key",
    "path": "from",
    "field": "from",
    "delimiter": "sep",
    "separator": "sep",
    "skiprows": "skip",
    "replace": "to",
    "regex": "pattern",
    "description": "about",
    "sheet": "table",
}


def wrong(message: str, *place: str | int) -> PydanticCustomError:
    """A mistake at `place`, counted from the section that is being checked."""
    return PydanticCustomError("source", "{message}", {"message": message, "place": place})


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, ignored_types=(cached_property,), defer_build=True)
    # For keys that belong further in, where to put them.
    MISPLACED: ClassVar[Mapping[str, str]] = {}

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        if isinstance(data, str) and SHORT in keys:
            return {SHORT: data}
        if not isinstance(data, dict):
            return data
        for key in data:
            if key not in keys:
                alike = _KEY_LOOKALIKES.get(key) or str(key)
                meant = alike if alike in keys else key
                hint = suggest(meant, [k for k in keys if k not in (SHORT, LISTED)])
                if alike in cls.MISPLACED:
                    hint = cls.MISPLACED[alike]
                elif data[key] is None and ":" in key:
                    hint = "Put a space after the colon."
                elif data[key] is None and len(data) > 1:
                    hint += " Text with a comma in it needs quotes."
                raise wrong(f'unknown key "{key}". {hint}', key)
            if data[key] is None:
                raise wrong("has no value. If the value starts with #, put it in single quotes.", key)
        # As a marker, null is the word that some servers write.
        return {key: value for key, value in data.items() if key == "missing" or not is_null(value)}


def one_of(what: str, choices: Iterable[str]) -> BeforeValidator:
    def check(word: Any) -> Any:
        if not isinstance(word, str):
            return word
        for choice in choices:
            if choice.lower() == word.lower():
                return choice
        raise ValueError(f'unknown {what} "{word}". {suggest(word, choices)}')

    return BeforeValidator(check)


def also_spelt(words: Mapping[str, str]) -> BeforeValidator:
    """Accept other usual spellings, whatever their case and with or without spaces, - and _."""

    def respell(word: Any) -> Any:
        return words.get(re.sub(r"[ _-]", "", word.lower()), word) if isinstance(word, str) else word

    return BeforeValidator(respell)


def checked_by(check: Callable[[str], object]) -> AfterValidator:
    def keep(text: str) -> str:
        check(text)
        return text

    return AfterValidator(keep)


def listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def duration(text: Any) -> timedelta:
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([a-z]+)", str(text))
    if not match or match[2] not in _SECONDS:
        raise ValueError(f'"{text}" is not a duration. Write it like 500ms, 2s, 5m, 1h or 7d.')
    seconds = float(match[1]) * _SECONDS[match[2]]
    if seconds > _LONGEST_DURATION.total_seconds():
        raise ValueError("a duration can be at most ten years.")
    return timedelta(seconds=seconds)


def moment(text: Any) -> datetime:
    """Read a date or a time into UTC. Without an offset, that is what it is in."""
    try:
        time = datetime.fromisoformat(str(text))
        time = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    except (ValueError, OverflowError):
        time = None
    if time is None or not 1000 < time.year < 9000:
        raise ValueError(f'"{text}" is not a time like 2024-01-31 or 2024-01-31T12:00Z.')
    return time


def _span(text: Any) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,6})(?: ?- ?(\d{1,6}))?", str(text))
    if not found or not 0 < int(found[1]) <= int(found[2] or found[1]):
        raise ValueError("write the first and the last character, counted from 1, like 7-12.")
    return int(found[1]), int(found[2] or found[1])


def _check_encoding(name: str) -> None:
    # The decoder would pass over a name that browsers do not know, and guess.
    if not resolve_encoding(name):
        raise ValueError(f'unknown encoding "{name}". Try utf-8, utf-16, cp1252 or gb18030.')


Texts = Annotated[list[str], BeforeValidator(listed)]
Span = Annotated[tuple[int, int], BeforeValidator(_span)]
Duration = Annotated[timedelta, BeforeValidator(duration)]
Encoding = Annotated[str, checked_by(_check_encoding), also_spelt({"utf8sig": "utf-8"})]
