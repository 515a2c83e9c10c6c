"""The keys of a source file that have keys of their own."""

import math
import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PlainValidator,
    PositiveInt,
    model_validator,
)

from cleaning.dedup.records.options import Comparison, Options
from pipelines.source.values import LISTED, SHORT, Duration, Section, Texts, one_of, wrong

_SEPARATORS = {
    **dict.fromkeys(("tab", r"\t"), "\t"),
    **dict.fromkeys(("space", "spaces", "whitespace", r"\s", r"\s+", " +"), " "),
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
}


def _step(text: Any) -> Any:
    if text != "rows" and not (str(text).isdecimal() and int(text) > 0):
        raise ValueError('write a number, or "rows" to count the rows received.')
    return text


def _bounds(value: Any) -> Any:
    def bound(text: Any) -> float | None:
        if text == "auto":
            return None
        if isinstance(text, str) and text.lstrip(".")[:1].isdecimal() and math.isfinite(float(text)):
            return float(text)
        raise ValueError('write "auto", or a bound for each column, like {temp: 0.01, humidity: auto}.')

    return {
        name: bound(text) for name, text in (value if isinstance(value, dict) else {SHORT: value}).items()
    }


def _window(value: Any) -> Any:
    sizes = value.split(":") if isinstance(value, str) else value
    if not isinstance(sizes, list) or len(sizes) not in (1, 2):
        raise ValueError("write the least and the most rows to look ahead, like [3, 24].")
    return sizes[0], sizes[-1]


def _separator(text: Any) -> Any:
    text = _SEPARATORS.get(str(text).lower(), text)
    if isinstance(text, str) and (len(text) != 1 or text in '"\r\n'):
        raise ValueError('write one character, "tab" or "space".')
    return text


def _header_line(text: Any) -> Any:
    if isinstance(text, list):
        raise ValueError("is the header's line number. A list of field names goes in `names`.")
    return {"false": 0, "no": 0, "none": 0, "true": 1, "yes": 1}.get(str(text).lower(), text)


def _share(text: Any) -> int | float:
    if not (match := re.fullmatch(r"(100|\d{1,2}(?:\.\d+)?) ?%|(\d{1,18})", str(text))):
        raise ValueError("write a share like 5%, or a number of rows.")
    return float(match[1]) if match[1] else int(match[2])


class RowsAt(Section):
    path: str = Field("", alias=SHORT)
    zip: Annotated[str | None, AfterValidator(lambda path: path or ".")] = None

    @model_validator(mode="before")
    @classmethod
    def _unquoted(cls, data: Any) -> Any:
        """Without quotes, YAML reads the path [] as a list."""
        return {SHORT: "[]"} if data == [] else data


class Pivot(Section):
    list: Annotated[str, AfterValidator(lambda path: path.removesuffix("[]"))]
    name: str
    value: str


class Csv(Section):
    sep: Annotated[str | None, BeforeValidator(_separator)] = None
    # Counted from 1, after the skipped lines; 0 means that there is none.
    header: Annotated[NonNegativeInt | None, BeforeValidator(_header_line)] = None
    skip: NonNegativeInt = 0
    units: NonNegativeInt = 0


class Next(Section):
    link: str | None = Field(None, alias=SHORT)
    param: str | None = None
    cursor: str | None = Field(None, alias="from")
    header: str | None = None
    click: str | None = None
    back: PositiveInt | None = None
    start: NonNegativeInt | None = None
    step: Annotated[Literal["rows"] | int, BeforeValidator(_step)] = 1
    size: PositiveInt | None = None
    # The pointer is known to be spelt right, so a first page without it is worth no note.
    optional: bool = False

    @model_validator(mode="before")
    @classmethod
    def _named_link(cls, data: Any) -> Any:
        is_map = isinstance(data, dict)
        return {SHORT if key == "link" else key: value for key, value in data.items()} if is_map else data

    @property
    def counts(self) -> bool:
        return bool(self.param) and not (self.cursor or self.header or self.back)

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = self.model_fields_set - {"optional"}
        if self.cursor and not self.param:
            raise wrong("needs `param`, the parameter in which the cursor is sent back.", "from")
        ways = (
            {"link"},
            {"click"},
            {"back", "param"},
            {"header", "param"},
            {"param", "cursor"},
            {"param", "start", "step", "size"},
        )
        if not given & {"link", "click", "header", "param", "back"} or not any(given <= way for way in ways):
            raise ValueError(
                "write a path or selector, {param: page}, {param: offset, step: rows}, "
                "{param: cursor, from: PATH}, {header: Link}, {click: SELECTOR} or {back: ROWS}."
            )
        return self


class Follow(Section):
    link: str
    rows: RowsAt = RowsAt.model_construct()


class Login(Section):
    url: str
    form: dict[str, str] = Field({})
    client_id: str | None = None
    client_secret: str | None = None
    scope: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.form) == bool(self.client_id) or bool(self.client_id) != bool(self.client_secret):
            raise ValueError(
                "write {url, form: {FIELD: VALUE}}, or {url, client_id, client_secret} for OAuth."
            )
        return self


class Render(Section):
    wait: str | None = None
    scroll: bool = False


class Dedup(Section):
    within: Duration | None = None
    # None stands for "auto", and the key SHORT for every numeric column, or for a group of records.
    max_variance: Annotated[dict[str, float | None], BeforeValidator(_bounds)] = Field({})
    match: Texts | None = None
    compare: dict[str, Annotated[Comparison, one_of("comparison", get_args(Comparison))]] = Field({})
    weights: dict[str, float] = Field({})
    sort_by: Texts | None = None
    window: Annotated[tuple[int, int], BeforeValidator(_window)] = Options.window
    cut: float | None = None
    pins: str | None = None
    review: str | None = None

    @property
    def options(self) -> Options:
        match = None if self.match == ["auto"] else self.match
        bound = self.max_variance.get(SHORT)
        return Options(match, self.compare, self.weights, self.sort_by, self.window, self.cut, bound)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.within is None) == (self.match is None):
            raise ValueError(
                "write {within: 2s} for readings, or {match: auto} or {match: [COLUMNS]} for records."
            )
        if self.match is None and (others := self.model_fields_set - {"within", "max_variance"}):
            raise wrong("goes with `match`, not with `within`.", min(others))
        if self.match is not None and self.max_variance.keys() - {SHORT}:
            raise wrong("with `match`, it is one number from 0 to 1 for the whole group.", "max_variance")
        return self


class Expect(Section):
    min_rows: NonNegativeInt = 0
    total: str | None = None
    max_age: Duration | None = None
    # A float is a percentage, and an int a number of rows.
    max_rejected: Annotated[int | float | None, PlainValidator(_share)] = None


class Names(Section):
    path: str | None = Field(None, alias=SHORT)
    given: Texts = Field([], alias=LISTED)


class Substitute(Section):
    """What stands in for a field that a row lacks."""

    value: str | None = Field(None, alias=SHORT)
    fields: Texts = Field([], alias="from")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.value is None) == (not self.fields):
            raise ValueError("write a value, or another field like {from: BARO}.")
        return self


class Complaints(Section):
    """Where a JSON answer has the server's own complaints."""

    error: str | None = None
    warning: str | None = None
