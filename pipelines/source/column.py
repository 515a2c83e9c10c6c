"""A column of a source file, and its translation into what `cleaning` needs."""

import math
import re
from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import available_timezones

import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from cleaning.columns import Bound, ColumnSpec, ColumnType
from cleaning.fixes import NAMED_FIXES, Fix, fix_chain, regex_fix, translation
from cleaning.spelling import nearest
from cleaning.time_formats import NAMED_FORMATS, check_format, writes_zone
from cleaning.times import read_times
from cleaning.units import conversion
from cleaning.zones import Zone, declared_zone, zone_in_data
from pipelines.errors import suggest
from pipelines.sizes import bytes_in
from pipelines.source.quality import Quality
from pipelines.source.values import SHORT, Section, Texts, also_spelt, listed, one_of, wrong

DEFAULT_MAX_SIZE = 50_000_000
Kind = Literal["value", "counter", "increment"]

_OPEN_ENDS = (None, "", "~", "null", "inf", "-inf", ".inf", "-.inf")
_TRANSLATE = "write it as a step of its own, like {translate: codes.csv} or {translate: {1: open, 2: shut}}."
_TYPE_LOOKALIKES = {
    **dict.fromkeys(("str", "string", "varchar"), "text"),
    **dict.fromkeys(("number", "double", "real", "decimal", "numeric"), "float"),
    **dict.fromkeys(("date", "datetime", "timestamp"), "time"),
    **dict.fromkeys(("image", "photo", "video", "clip", "blob", "download"), "file"),
}
_TIME_FORMATS = {
    **{name.replace("_", ""): name for name in NAMED_FORMATS},
    **dict.fromkeys(("iso8601", "rfc3339"), "iso"),
    **dict.fromkeys(("start", "intervalbegin"), "interval_start"),
    "end": "interval_end",
}


def _zone_field(zone: Any) -> Any:
    return (
        next(iter(zone.values())) if isinstance(zone, dict) and list(zone) in (["from"], ["field"]) else zone
    )


def _range_ends(ends: Any) -> Any:
    if isinstance(ends, dict) and ends.keys() <= {"min", "max"}:
        return [ends.get("min"), ends.get("max")]
    return ends


def _size(text: Any) -> int:
    if size := bytes_in(text):
        return size
    raise ValueError("must be more than 0.")


def _known_type(word: Any) -> Any:
    if isinstance(word, str) and word in _TYPE_LOOKALIKES:
        raise ValueError(f'unknown type "{word}". Did you mean "{_TYPE_LOOKALIKES[word]}"?')
    return word


def _needs_no_codes(word: Any) -> Any:
    if word == "translate":
        raise ValueError(_TRANSLATE)
    return word


class FixStep(Section):
    name: Annotated[str | None, one_of("fix", NAMED_FIXES), BeforeValidator(_needs_no_codes)] = Field(
        None, alias=SHORT
    )
    pattern: str | None = None
    to: str | None = None
    translate: dict[str, str] | None = None

    @cached_property
    def step(self) -> str | Fix:
        if self.translate:
            return translation(self.translate)
        return self.name or regex_fix(self.pattern or "", self.to or "")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.translate is not None:
            if not self.translate or self.pattern or self.to is not None:
                raise ValueError(_TRANSLATE)
        elif not self.name and (not self.pattern or self.to is None):
            raise ValueError("a regex fix needs both keys, like {pattern: ' kWh$', to: ''}.")
        _ = self.step
        return self


class Unit(Section):
    name: str | None = Field(None, alias=SHORT)
    old: str | None = Field(None, alias="from")
    to: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.old and self.to:
            conversion(self.old, self.to)
        elif not self.name:
            raise ValueError("write a unit like degC, or a conversion like {from: degF, to: degC}.")
        return self


class Column(Section):
    fields: Texts = Field([], alias="from")
    value: str | None = None
    type: Annotated[ColumnType, one_of("type", get_args(ColumnType)), BeforeValidator(_known_type)] = "text"
    format: Annotated[str | None, also_spelt(_TIME_FORMATS)] = None
    zone: Annotated[str | None, BeforeValidator(_zone_field)] = None
    zones: dict[str, str] = Field({})
    fix: Annotated[list[FixStep], BeforeValidator(listed)] = Field([])
    missing: Texts = Field([])
    range: Annotated[list[str | None], BeforeValidator(_range_ends)] = Field([None, None])
    unit: Unit | None = None
    quality: Quality | None = None
    kind: Annotated[Kind, one_of("kind", get_args(Kind))] = "value"
    max_size: Annotated[int, BeforeValidator(_size)] = DEFAULT_MAX_SIZE
    optional: bool = False
    about: str | None = None

    @cached_property
    def fixed_zone(self) -> Zone | None:
        """The zone that the source file names outright. Any other `zone` is a field or a placeholder."""
        return declared_zone(self.zone) if self.zone else None

    @property
    def expects_notation(self) -> bool:
        """Whether it would misread a time or a number that its file stores as such."""
        if self.type == "time":
            return self.format not in (None, "iso")
        return any(fix.name == "decimal_comma" for fix in self.fix)

    @property
    def stored_unit(self) -> str | None:
        return (self.unit.to or self.unit.name) if self.unit else None

    def spec(self, name: str, common_markers: list[str]) -> ColumnSpec:
        unit = self.unit
        return ColumnSpec(
            name=name,
            type=self.type,
            fixes=fix_chain([fix.step for fix in self.fix]),
            missing=(*common_markers, *self.missing),
            range=(self._bound(0), self._bound(1)),
            conversion=conversion(unit.old, unit.to) if unit and unit.old and unit.to else None,
            time_format=self.format,
            zone_abbreviations=self.zones,
        )

    def _bound(self, end: int) -> Bound:
        text = self.range[end]
        if text is None or text in _OPEN_ENDS:
            return None
        if self.type == "time":
            moment: Bound = read_times(pl.Series([text]), ColumnSpec("", "time"), "UTC")["time"].item()
            if moment is None:
                raise wrong(f'"{text}" is not a time like 2020-01-31 or 2020-01-31T12:00Z.', "range")
            return moment
        number: float | None = pl.Series([text]).cast(pl.Float64, strict=False).item()
        if number is None or math.isnan(number):
            raise wrong(f'"{text}" is not a number.', "range")
        return number

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.fields and self.value is not None:
            raise wrong("a column has `from` or `value`, not both.", "value")
        for key in ("format", "zone", "zones"):
            if getattr(self, key) and self.type != "time":
                raise wrong("is for columns with `type: time`.", key)
        if "max_size" in self.model_fields_set and self.type != "file":
            raise wrong("is for columns with `type: file`.", "max_size")
        if self.unit and self.unit.old and self.type != "float":
            raise wrong("a conversion needs `type: float`.", "unit")
        if self.kind != "value" and self.type not in ("int", "float"):
            raise wrong("needs `type: int` or `float`.", "kind")
        if self.quality:
            self.quality.check_type(self.type)
        self._check_range()
        self._check_format()
        self._check_zones()
        return self

    def _check_range(self) -> None:
        if len(self.range) != 2:
            raise wrong("write [lowest, highest], with null for an open end.", "range")
        if self.range != [None, None] and self.type not in ("int", "float", "time"):
            raise wrong("needs `type: int`, `float` or `time`.", "range")
        lowest: Any = self._bound(0)
        if lowest is not None and self._bound(1) is not None and lowest > self._bound(1):
            raise wrong("the lowest value comes first.", "range")

    def _check_format(self) -> None:
        if not self.format or self.format in NAMED_FORMATS:
            return
        if "%" not in self.format:
            hint = suggest(
                self.format, NAMED_FORMATS, lead="Write a pattern like '%d.%m.%Y %H:%M', or one of"
            )
            raise wrong(f'unknown time format "{self.format}". {hint}', "format")
        try:
            check_format(self.format)
        except ValueError as error:
            raise wrong(str(error), "format") from None
        if not self.zone and not writes_zone(self.format):
            raise wrong(
                "times in this format have no offset. Add `zone`, like UTC or Europe/Berlin.", "format"
            )

    def _check_zones(self) -> None:
        for abbreviation, zone in self.zones.items():
            if zone_in_data(zone, {}) is None:
                raise wrong(f'"{zone}" is not an offset like +08:00, or a zone.', "zones", abbreviation)
        if not self.zone or self.fixed_zone is not None:
            return
        names = sorted(available_timezones())
        if self.zone == "CST":
            raise wrong('"CST" has several meanings. Write America/Chicago, Asia/Shanghai or -06:00.', "zone")
        if re.fullmatch(r"[+-]?[\d:.]+", self.zone):
            raise wrong(f'"{self.zone}" is not an offset. Write it like +01:00.', "zone")
        regions = {name.partition("/")[0] for name in names if "/" in name}
        region, slash, _ = self.zone.partition("/")
        same_city = [name for name in names if name.endswith("/" + self.zone)]
        if same_city or (slash and "{" not in self.zone and nearest(region, regions)):
            hint = suggest(same_city[0] if same_city else self.zone, names, lead="Zones are named like")
            raise wrong(f'unknown zone "{self.zone}". {hint}', "zone")
