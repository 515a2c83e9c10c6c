"""The `balance` key."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Self

import polars as pl
from pydantic import Field, PlainValidator, PositiveInt, model_validator

from cleaning.cells import clean_column
from pipelines.errors import suggest
from pipelines.source.typed_words import cell_of
from pipelines.source.values import Section, listed, wrong
from pipelines.source.yaml_file import Place, is_null

if TYPE_CHECKING:
    from pipelines.source.model import Source

# A value of the column `by`, as it is stored.
Class = str | int | float | bool

_TYPES = ("text", "int", "float", "bool")


def _words(value: Any) -> list[str]:
    """They stay as YAML gave them, since one without quotes may be a number in a JSON body."""
    words = [] if value is None or is_null(value) else list(listed(value))
    if not all(isinstance(word, str) for word in words):
        raise ValueError("write a list like [fault, alarm], or what to ask for each class, like {fault: F}.")
    return words


def _classes(value: Any) -> list[str] | dict[str, list[str]]:
    return (
        {name: _words(words) for name, words in value.items()} if isinstance(value, dict) else _words(value)
    )


class Balance(Section):
    by: str
    param: str | None = None
    min_rows: PositiveInt | None = None
    # As the server spells them; or by stored value, the words that ask for it.
    classes: Annotated[list[str] | dict[str, list[str]], PlainValidator(_classes)] = Field([])
    max_pages: PositiveInt = 100

    @model_validator(mode="before")
    @classmethod
    def _one_word(cls, data: Any) -> Any:
        if isinstance(data, str):
            raise wrong("write a map, like {by: status} or {by: status, param: status, min_rows: 500}.")
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.param is not None and not self.param.strip():
            raise wrong("is empty. Name the parameter that asks for one class.", "param")
        if self.param and not self.min_rows:
            raise wrong("needs `min_rows`, the number of rows that each class should have.", "param")
        if "max_pages" in self.model_fields_set and not self.param:
            raise wrong("needs `param`, the parameter that asks for one class.", "max_pages")
        return self


def declared_classes(source: "Source") -> dict[Class, list[str]]:
    """Return the words that ask the server for each class in `classes`."""
    declared: dict[Class, list[str]] = {}
    for _, value, words in _declared(source):
        if value is not None:
            declared[value] = list(dict.fromkeys([*declared.get(value, ()), *words]))
    return declared


def class_word(value: Class | None) -> str:
    """Return how a class is shown, and how it is asked for unless `classes` says otherwise."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "NULL" if value is None else str(value)


def _declared(source: "Source") -> Iterator[tuple[str, Class | None, list[str]]]:
    """Yield each entry as it is written, as it is stored and as it is asked for."""
    assert source.balance
    spec, classes = source.specs[source.balance.by], source.balance.classes
    if isinstance(classes, dict):
        yield from ((name, cell_of(name, spec.type), words) for name, words in classes.items())
    elif classes:
        values = clean_column(pl.Series(classes, dtype=pl.String), spec).values
        yield from ((word, value, [word]) for word, value in zip(classes, values, strict=True))


def balance_mistakes(source: "Source") -> Iterator[tuple[Place, str]]:
    if not (balance := source.balance):
        if any(part.balance for part in source.parts):
            yield ("balance",), "does not go with `parts`."
        return
    if balance.by not in source.columns:
        yield ("balance", "by"), f'"{balance.by}" is not a column. {suggest(balance.by, source.columns)}'
    elif (type := source.columns[balance.by].type) not in _TYPES:
        yield ("balance", "by"), f"classes are text, numbers or true and false, not of type {type}."
    else:
        hint = "Map what is stored to what is asked for, like {1: fault}."
        for name in (name for name, value, _ in _declared(source) if value is None):
            yield ("balance", "classes"), f'"{name}" is no value of the {type} column {balance.by}. {hint}'
    asked = [part for part in source.each_part if part.url]
    if balance.param and not asked:
        yield ("balance", "param"), "needs `url`. Without a server to ask, write `by` alone."
    if balance.min_rows and asked and not balance.param:
        yield ("balance", "min_rows"), "needs `param`, the parameter that asks the server for one class."
    for part in asked if balance.param else ():
        yield from ((("balance", "param"), mistake) for mistake in _param_mistakes(part, balance.param or ""))


def _param_mistakes(part: "Source", param: str) -> Iterator[str]:
    if part.next and part.next.param == param:
        yield "is `next.param` too. Name the parameter that asks for one class."
    if part.uses_windows and param in ("start", "end", part.since and part.since.param):
        yield "takes a time already. Name the parameter that asks for one class."
    if any(f"{{{param}}}" in re.split(r"(?<![:/])/|\?", url)[0] for url in part.url):
        yield "cannot be part of the host, since the classes come from the server's rows."
