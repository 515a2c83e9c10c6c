"""Why a row has no key, and is rejected."""

from collections.abc import Mapping, Sequence

import polars as pl

from cleaning.cells import CleanColumn
from cleaning.columns import Flag
from pipelines.formats.base import excerpt
from pipelines.rules.applying import BY_RULE, Ruled

_KEY_FAULTS = {
    Flag.UNREADABLE: "cannot be read",
    Flag.NOT_A_NUMBER: "is not a number",
    Flag.OUT_OF_RANGE: "is out of range",
    Flag.NO_ZONE: "has no zone",
    Flag.UNKNOWN_ZONE: "has an unknown zone",
    Flag.SKIPPED_HOUR: "is a time that a clock change skipped",
    Flag.UNKNOWN_CODE: "is an unknown code",
}


def key_faults(values: pl.Series, text: pl.Series, flags: pl.Series) -> dict[int, str]:
    is_blank = values.str.strip_chars() == "" if values.dtype == pl.String else False
    empty = (values.is_null() | is_blank).arg_true()
    faults = (
        f'"{excerpt(cell, 60)}" {_KEY_FAULTS[flag]}' if flag else "is missing"
        for cell, flag in zip(text.gather(empty), flags.gather(empty), strict=True)
    )
    return {index: f"key column {values.name}: {fault}" for index, fault in zip(empty, faults, strict=True)}


def key_faults_after(
    ruled: Ruled, key: Sequence[str], text: pl.DataFrame, columns: Mapping[str, CleanColumn]
) -> dict[int, str]:
    """A key cell that rules may write is judged once they have run."""
    causes: dict[int, str] = {}
    for name in (name for name in reversed(key) if name in ruled.cells):
        if faults := key_faults(ruled.cells[name], text[name], columns[name].flags):
            last = dict(ruled.changes.filter(column=name).select("_index", "rule").iter_rows())
            emptied = {
                at: f"{BY_RULE}{last[at]}: empties the key column {name}" for at in faults.keys() & last
            }
            causes |= faults | emptied
    return causes
