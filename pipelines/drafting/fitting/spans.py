"""From the start and end in an address to the keys of `since`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from pipelines.clock import utc_now
from pipelines.source.since import EPOCH, zone_of
from pipelines.source.templates import params_in
from pipelines.source.values import duration

_DAY = timedelta(days=1)
_WIDEST_OFFSET = timedelta(hours=14)
_WITHOUT_ZONE = {
    r"\d{4}-\d\d-\d\d": "%Y-%m-%d",
    r"\d{8}": "%Y%m%d",
    r"\d{4}-\d\d-\d\d(T\d\d:\d\d)?": "%Y-%m-%dT%H:%M",
    r"\d{4}-\d\d-\d\d(T[\d:.]+)?": "%Y-%m-%dT%H:%M:%S",
}
_ISO_DURATION = re.compile(r"(?i)P(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?)?")
_DURATION = re.compile(r"\d+[a-z]+")


@dataclass
class AddressSpan:
    """As the address writes it. Its methods raise ValueError for what is no time."""

    start: str | None = None
    end: str | None = None
    length: timedelta | None = None
    zone: str = "UTC"

    def since_keys(self, source: dict[str, Any], remarks: list[str]) -> dict[str, Any]:
        since, keys = source["since"], dict[str, Any]()
        first, until = (self._moment(text, since) for text in (self.start, self.end))
        if first and "step" in since and "end" not in params_in(source) and "next" not in source:
            until = first + duration(since["step"])
        elif self.length and (first or until):
            first, until = first or (until and until - self.length), until or (first and first + self.length)
        elif self.length:
            keys["first"] = _written_length(self.length)
        if (spelling := self._spelling()) and spelling != since.get("format") and not _is_walked_back(source):
            # The server may read it as local time, or a date as a whole day. A long lookback covers that.
            if duration(since.get("lookback", "0s")) >= _DAY:
                keys["format"] = spelling
            else:
                first, until = first and first - _WIDEST_OFFSET, until and until + _WIDEST_OFFSET
                remarks.append("The address's times name no zone, so its span is 14 hours wider at each end.")
        times = {"first": first, "until": until}
        return keys | {key: _written(time) for key, time in times.items() if time}

    def _moment(self, text: str | None, since: dict[str, Any]) -> datetime | None:
        if not text or text == "..":
            return None
        if since.get("format") == "epoch_s" and re.fullmatch(r"[\d.]+", text):
            return EPOCH + timedelta(seconds=float(text))
        # A + that was not escaped has become a space.
        time = datetime.fromisoformat(re.sub(r"(T[\d:.]+) (?=\d\d:?\d\d$)", r"\1+", text))
        return time.replace(tzinfo=time.tzinfo or zone_of(self.zone)).astimezone(UTC).replace(tzinfo=None)

    def _spelling(self) -> str | None:
        given = [text for text in (self.start, self.end) if text and text != ".."]
        fitting = (s for shape, s in _WITHOUT_ZONE.items() if all(re.fullmatch(shape, t) for t in given))
        return next(fitting, None) if given else None


def length_of(text: str, unit: str) -> timedelta:
    if unit != "iso":
        return duration(text + unit)
    if not (match := _ISO_DURATION.fullmatch(text)):
        raise ValueError(text)
    weeks, days, hours, minutes = (int(number or 0) for number in match.groups())
    return timedelta(weeks=weeks, days=days, hours=hours, minutes=minutes)


def first_for(usual: str | None, until: datetime | None, oldest: datetime | None) -> str | None:
    """For an address without a start, return a `first` unless the preset's reaches the rows that came."""
    if not (usual and _DURATION.fullmatch(usual)):
        return None
    assumed = (until or utc_now()) - duration(usual)
    if not until and not (oldest and oldest < assumed):
        return None
    return f"{min(assumed, oldest or assumed) - _DAY:%Y-%m-%d}"


def _is_walked_back(source: dict[str, Any]) -> bool:
    return isinstance(source.get("next"), dict) and "back" in source["next"]


def _written(time: datetime) -> str:
    return f"{time.isoformat()}Z".removesuffix("T00:00:00Z")


def _written_length(length: timedelta) -> str:
    minutes, sizes = length // timedelta(minutes=1), {"d": 1440, "h": 60, "m": 1}
    return next(f"{minutes // size}{unit}" for unit, size in sizes.items() if not minutes % size)
