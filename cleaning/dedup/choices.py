"""What matching chose, spelt as the flags that would set it."""

import re
import shlex
from collections.abc import Iterable, Mapping

from cleaning.dedup.records.model import Model


def describe(
    model: Model,
    *,
    left_out: Mapping[str, str] | None = None,
    kept_apart: Mapping[str, int] | None = None,
    suggest_id: bool = False,
) -> list[str]:
    """`left_out` gives the reason for each column that the model never saw."""
    hows = [shlex.quote(f"{field.name}={field.comparison}") for field in model.fields]
    width = max(map(len, hows))
    lines = ["Compared:"]
    for field, how in zip(model.fields, hows, strict=True):
        # A column with one value has no weight, and --weight takes no 0.
        weight = shlex.quote(f"{field.name}={field.weight or 0.1:g}")
        lines.append(f"  --compare {how:<{width}}  --weight {weight}")
    scored = {field.name for field in model.fields}
    unscored = {name: "empty, or made of other fields" for name in model.columns if name not in scored}
    lines += describe_left_out(unscored | dict(left_out or {}))
    if model.text:
        lines.append(f'"{model.text}" holds texts, so only retyped copies match.')
    lines += [
        "Searched and grouped with:",
        f"  --sort-by {_listed(model.sort_by)}",
        f"  --window {model.window[0]}:{model.window[1]} "
        f"--cut {model.cut:g} --max-variance {model.max_variance:g}",
    ]
    by_value = {field.name for field in model.fields if field.naming == "by value"}
    for name, pairs in (kept_apart or {}).items():
        line = (
            f'Kept apart: {pairs:,} look-alike {"pair" if pairs == 1 else "pairs"}, since "{name}" differs.'
        )
        hint = f" If it only numbers the rows, give --id {shlex.quote(name)}."
        lines.append(line + hint if suggest_id and (name in by_value or _is_code(model, name)) else line)
    return lines


def describe_left_out(reasons: Mapping[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        by_reason.setdefault(reason, []).append(name)
    told = "; ".join(f"{', '.join(names)} ({reason})" for reason, names in by_reason.items())
    return [f"Not compared: {told}."] if told else []


def _is_code(model: Model, name: str) -> bool:
    return any(field.name == name and field.comparison == "code" for field in model.fields)


def _listed(names: Iterable[str]) -> str:
    """A list in a flag is read as a line of CSV."""
    cells = ('"' + name.replace('"', '""') + '"' if re.search('[,"]|^ ', name) else name for name in names)
    return shlex.quote(",".join(cells))
