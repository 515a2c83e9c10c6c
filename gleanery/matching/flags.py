"""The flags of `gleanery dedup` that steer matching, read into options."""

import csv
from collections.abc import Sequence
from typing import Any

from cleaning.dedup.records.options import Options
from pipelines.errors import GleaneryError


def flag_for(option: str) -> str:
    return "--weight" if option == "weights" else f"--{option.replace('_', '-')}"


def read_options(
    match: Sequence[str] | None,
    compare: Sequence[str] | None,
    weight: Sequence[str] | None,
    sort_by: Sequence[str] | None,
    window: str | None,
    cut: float | None,
    max_variance: float | None,
) -> Options:
    weights = _by_column("--weight", "COL=N", weight)
    return Options(
        match=_columns(match),
        compare=_by_column("--compare", "COL=HOW", compare),
        weights={name: _weight(name, text) for name, text in weights.items()},
        sort_by=_columns(sort_by),
        window=Options.window if window is None else _window(window),
        cut=cut,
        max_variance=max_variance,
    )


def _columns(lists: Sequence[str] | None) -> list[str] | None:
    """Each list is a line of CSV, so that a name with a comma can be put in double quotes."""
    if not lists:
        return None
    lines = (line for given in lists for line in given.splitlines(keepends=True))
    return [name for names in csv.reader(lines, skipinitialspace=True) for name in names if name]


def _by_column(flag: str, form: str, pairs: Sequence[str] | None) -> dict[str, Any]:
    values: dict[str, str] = {}
    for pair in pairs or ():
        name, equals, value = pair.rpartition("=")
        if not equals:
            raise GleaneryError(f'Write {flag} {form}, once for each column, not "{pair}".')
        if values.setdefault(name, value) != value:
            raise GleaneryError(f'{flag}: "{name}" is given twice.')
    return values


def _weight(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise GleaneryError(f'--weight: "{name}" needs a number above 0, not "{text}".') from None


def _window(text: str) -> tuple[int, int]:
    try:
        least, most = map(int, text.split(":"))
    except ValueError:
        raise GleaneryError(f'Write --window LEAST:MOST, such as 3:24, not "{text}".') from None
    return least, most
