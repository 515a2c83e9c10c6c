"""A window for people, and as JSON."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

from gleanery.terminal.lines import printable
from gleanery.windows.result import Window
from pipelines.source.typed_words import word_of
from pipelines.wording import length, plural

_BAR, _SAMPLE_SHOWN, _LONGEST_TEXT = 30, 5, 40
_LEVELS = "▁▂▃▄▅▆▇█"
_WIDTH = 64


def as_json(window: Window) -> str:
    return json.dumps(_plain(asdict(window)), indent=2)


def as_text(window: Window) -> str:
    head = [f"{window.source}: {plural(window.rows, 'row')}"]
    head += [f"from {word_of(window.start)}"] if window.start else []
    head += [f"until just before {word_of(window.end)}"] if window.end else []
    head += [f"with a half-life of {length(window.half_life.total_seconds())}"] if window.half_life else []
    lines = [" ".join(head)]
    for name, figures in window.columns.items() if window.rows else ():
        lines += ["", name, *(f"  {label:<10} {text}" for label, text in _lines(figures))]
    if shown := window.sample[:: math.ceil(len(window.sample) / _SAMPLE_SHOWN) or 1]:
        lines += ["", f"sample ({len(shown)} of the {len(window.sample)} rows that --json gives)"]
        lines += ["  " + "  ".join(f"{name}={_cell(cell)}" for name, cell in row.items()) for row in shown]
    return "\n".join(map(printable, lines))


def _lines(figures: dict[str, Any]) -> Iterator[tuple[str, str]]:
    def bound(name: str) -> str:
        return f" (within {_cell(error)})" if (error := figures[f"{name}_error"]) else ""

    yield "count", f"{figures['count']:,}"
    if not figures["count"]:
        return
    if "weight" in figures:
        yield "weight", _cell(figures["weight"])
    yield "distinct", f"{figures['distinct']:,}{bound('distinct')}"
    frequent = "; ".join(f"{_cell(one['value'])} x {_cell(one['count'])}" for one in figures["frequent"])
    yield "frequent", frequent + bound("frequent") if frequent else "no value stands out"
    if "mean" not in figures:
        return
    yield "min, max", f"{_cell(figures['min'])} to {_cell(figures['max'])}"
    yield "mean", _cell(figures["mean"]) + bound("mean")
    quantiles = "; ".join(f"{100 * rank:g}% {_cell(value)}" for rank, value in figures["quantiles"].items())
    error = figures["quantiles_error"]
    yield "quantiles", quantiles + (f" (within {max(error, 0.0001):.2%} in rank)" if error else "")
    yield "outline", f"{_drawn(figures['outline'])} (off by {_cell(figures['outline_error'])}, rms)"
    yield "histogram", f"from, count{bound('histogram')}"
    most = max(one["count"] for one in figures["histogram"])
    for one in figures["histogram"]:
        bar = "#" * round(_BAR * one["count"] / most)
        yield "", f"{_cell(one['from']):>12} {_cell(one['count']):>12} {bar}".rstrip()


def _drawn(steps: list[dict[str, Any]]) -> str:
    start, end, means = steps[0]["first"], steps[-1]["last"], [step["mean"] for step in steps]
    low, high = min(means) / 2, max(means) / 2
    drawn = ""
    for at in range(_WIDTH):
        time = start + (end - start) * at // (_WIDTH - 1)
        mean = next(step["mean"] for step in reversed(steps) if step["first"] <= time)
        share = (mean / 2 - low) / (high - low) if high > low else 0
        drawn += _LEVELS[round(share * (len(_LEVELS) - 1)) if math.isfinite(share) else 0]
    return f"{drawn} {_cell(min(means))} to {_cell(max(means))}"


def _cell(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if 1e6 <= abs(cell) < 1e15 else f"{cell:,.7g}"
    if isinstance(cell, str):
        return f'"{cell[:_LONGEST_TEXT]}{"..." * (len(cell) > _LONGEST_TEXT)}"'
    return "NULL" if cell is None else f"{cell:,}" if type(cell) is int else word_of(cell)


def _plain(value: Any) -> Any:
    match value:
        case dict():
            return {key: _plain(entry) for key, entry in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
        case datetime():
            return word_of(value)
        case timedelta():
            return value.total_seconds()
        case float() if not math.isfinite(value):
            return None
    return value
