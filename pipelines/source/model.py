"""A whole source file."""

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import BeforeValidator, Field, PositiveInt, PrivateAttr, model_validator

from cleaning.columns import ColumnSpec
from pipelines.errors import suggest
from pipelines.rules.use import Uses
from pipelines.source.balance import Balance
from pipelines.source.broker import ARRIVED, TOPIC, Broker, is_broker
from pipelines.source.capture import capture_patterns
from pipelines.source.column import Column
from pipelines.source.ratings import Ratings
from pipelines.source.rollup import Rollup
from pipelines.source.search import Search
from pipelines.source.sections import (
    Complaints,
    Csv,
    Dedup,
    Expect,
    Follow,
    Login,
    Names,
    Next,
    Pivot,
    Render,
    RowsAt,
    Substitute,
)
from pipelines.source.since import Since
from pipelines.source.templates import params_in, secrets_in, with_query
from pipelines.source.values import (
    LISTED,
    SHORT,
    Encoding,
    Section,
    Span,
    Texts,
    also_spelt,
    listed,
    one_of,
    wrong,
)
from pipelines.source.yaml_file import is_null

if TYPE_CHECKING:
    from pipelines.rules.rulebook import Rulebook

Format = Literal["json", "jsonl", "csv", "xml", "html", "aligned", "senml", "influx", "influx_csv"]
Method = Literal["GET", "POST"]

_FORMATS = {"tsv": "csv", "ndjson": "jsonl", "jsonlines": "jsonl"}
_FORMATS |= {"influxline": "influx", "lineprotocol": "influx", "influxcsv": "influx_csv"}

_HOMES = {
    "It goes in a column: `columns: {{NAME: {{{}: ...}}}}`.": ("quality", "fix", "range", "unit", "zone"),
    "For a listener, write `broker: {{{}: NAME}}`.": ("group", "client_id"),
    "Write `dedup: {{{}: ...}}`.": ("within", "max_variance", "match"),
    "Write `since: {{{}: ...}}`.": ("first", "lookback"),
    "Write `expect: {{{}: ...}}`.": ("max_age", "max_rejected"),
    "Write `csv: {{{}: ...}}`.": ("sep", "skip"),
    "Write `settings: {{{}: ...}}`.": ("delay", "concurrency", "proxy", "robots", "ca_file"),
}


def named_columns(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return {name: {} for name in value}
    return (
        {name: {} if keys is None or is_null(keys) else keys for name, keys in value.items()}
        if isinstance(value, dict)
        else value
    )


def _params(value: Any) -> Any:
    """Return the lists that multiply, each as maps from names to values."""
    if isinstance(value, dict):
        return [[v if isinstance(v, dict) else {name: v} for v in listed(vs)] for name, vs in value.items()]
    return [value]


def _render(value: Any) -> Any:
    return {"true": {}, "yes": {}, "false": None, "no": None}.get(str(value).lower(), value)


class Source(Section):
    MISPLACED: ClassVar[Mapping[str, str]] = {
        key: hint.format(key) for hint, keys in _HOMES.items() for key in keys
    }

    # It is laid under the file before that is read as a Source.
    preset: None = None
    # With `query` in it.
    url: Texts = Field([])
    query: dict[str, Texts] = Field({})
    files: Texts = Field([])
    method: Annotated[Method | None, one_of("method", get_args(Method))] = None
    headers: dict[str, str] = Field({})
    body: Any = None
    form: dict[str, Texts] | None = None
    params: Annotated[list[list[dict[str, str]]], BeforeValidator(_params)] = Field([])
    next: Next | None = None
    since: Since | None = None
    follow: Follow | None = None
    login: Login | None = None
    render: Annotated[Render | None, BeforeValidator(_render)] = None
    search: Search | None = None
    max_pages: PositiveInt | None = None
    hosts: Texts = Field([])
    broker: Broker = Field(default_factory=Broker.model_construct)
    settings: dict[str, Any] = Field({})

    format: Annotated[Format | None, one_of("format", get_args(Format)), also_spelt(_FORMATS)] = None
    csv: Csv | None = None
    encoding: Encoding | None = None
    table: str | None = None
    # By name, the first and last character of each fixed-width field.
    layout: dict[str, Span] = Field({})
    rows: RowsAt = RowsAt.model_construct()
    names: Annotated[Names | None, BeforeValidator(lambda v: {LISTED: v} if isinstance(v, list) else v)] = (
        None
    )
    pivot: Pivot | None = None
    captures: Annotated[dict[str, re.Pattern[str]], BeforeValidator(capture_patterns)] = Field(
        {}, alias="capture"
    )
    complaints: Complaints | None = None

    absent: dict[str, Substitute] = Field({})
    reject: dict[str, str] = Field({})
    missing: Texts = Field([])
    columns: Annotated[dict[str, Column], BeforeValidator(named_columns)]
    # They are read only when rows are to be cleaned: see `SourceFile.with_rules`.
    rules: Uses = Field([])
    key: Texts = Field([])
    # A row that lacks a field leaves that cell of its key as it is.
    merge: bool = False
    dedup: Dedup | None = None
    balance: Balance | None = None
    rollup: Rollup = Field({})
    expect: Expect = Field(default_factory=Expect.model_construct)
    # Series that `status` does not wait for: a value of the series' one column, or a map of its columns.
    retired: Annotated[list[str | dict[str, str]], BeforeValidator(listed)] = Field([])
    ratings: Ratings = Field(default_factory=Ratings.model_construct)
    # Each is whole: the source file with one part's overrides. The source itself then stands for the table.
    parts: list["Source"] = Field([])
    _rulebook: "Rulebook | None" = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _query_in_url(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and isinstance(data.get("query"), dict)):
            return data
        if "url" not in data:
            raise wrong("needs `url`.", "query")
        urls = listed(data["url"])
        query: dict[str, Any] = {
            name: [] if is_null(texts) else listed(texts) for name, texts in data["query"].items()
        }
        if not all(isinstance(text, str) for texts in (urls, *query.values()) for text in texts):
            return data
        return data | {"url": [with_query(url, query) for url in urls]}

    @model_validator(mode="after")
    def _check_reject(self) -> Self:
        for name, template in self.reject.items():
            if name not in self.columns:
                raise wrong(f"is not a column. {suggest(name, self.columns)}", "reject", name)
            if secrets_in(template) or params_in(template) - self.captured:
                raise wrong("can only use placeholders that `capture` finds.", "reject", name)
        return self

    @model_validator(mode="after")
    def _check_merge(self) -> Self:
        if self.merge and not (self.key and self.has_origin):
            raise wrong("needs `url` or `files`." if self.key else "needs `key`.", "merge")
        if self.merge and self.balance:
            raise wrong("does not go with `merge`.", "balance")
        return self

    @property
    def rulebook(self) -> "Rulebook | None":
        """With one, `columns` has those that rules add, and `each_part` has not."""
        return self._rulebook

    def with_keys(self, *, rulebook: "Rulebook | None" = None, **keys: Any) -> "Source":
        """Unlike `model_copy`, this keeps nothing that is cached."""
        values: dict[str, Any] = {field: getattr(self, field) for field in Source.model_fields}
        source = Source.model_construct(None, **(values | keys))
        source._rulebook = rulebook or self._rulebook
        return source

    @property
    def each_part(self) -> list["Source"]:
        """What is fetched and read, in order. A part's number counts from 1."""
        return self.parts or [self._rulebook.declared if self._rulebook else self]

    @property
    def has_origin(self) -> bool:
        return bool(self.url or self.files or self.parts)

    @property
    def is_pushed(self) -> bool:
        """Whether a broker sends its pages."""
        return any(is_broker(url) for part in self.parts or [self] for url in part.url)

    @property
    def captured(self) -> set[str]:
        """The placeholders that each page fills itself."""
        names = {name for pattern in self.captures.values() for name in pattern.groupindex}
        return names | {TOPIC, ARRIVED} if self.is_pushed else names

    @property
    def uses_windows(self) -> bool:
        """Whether `{start}` and `{end}` are Gleanery's to fill."""
        return bool(self.since or (self.next and self.next.back))

    @cached_property
    def specs(self) -> dict[str, ColumnSpec]:
        return {name: column.spec(name, self.missing) for name, column in self.columns.items()}

    @cached_property
    def time_axis(self) -> str | None:
        """The first time column of the key, or else of the table."""
        return next((name for name in [*self.key, *self.columns] if self.columns[name].type == "time"), None)

    @cached_property
    def series(self) -> list[str]:
        """The key columns that name a series of readings."""
        return [name for name in self.key if name != self.time_axis] if self.time_axis in self.key else []

    @cached_property
    def variance_bounds(self) -> dict[str, float | None]:
        """The columns that may vary within a near-duplicate group. None is a bound yet to be fitted."""
        bounds = self.dedup.max_variance if self.dedup else {}
        if SHORT not in bounds:
            return bounds
        numeric = [name for name, column in self.columns.items() if column.type in ("int", "float")]
        return {name: bounds[SHORT] for name in numeric if name not in self.key}

    @property
    def uses_browser(self) -> bool:
        return any(part.render or (part.next and part.next.click) for part in self.each_part)

    def fields_of(self, name: str) -> list[str]:
        column = self.columns[name]
        return [] if column.value is not None else column.fields or [name]

    def param_sets(self) -> list[dict[str, str]]:
        return [{k: v for values in choice for k, v in values.items()} for choice in product(*self.params)]
