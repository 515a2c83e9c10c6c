"""The form that most cells of a column have: fixes that bring the others to it, and a check for the rest."""

import re
from itertools import groupby

import numpy as np
import polars as pl

from cleaning.fixes import may_be_grouped
from cleaning.rules.learning.proposal import Conform, Pattern, Rewrite
from cleaning.rules.learning.shapes import NUMBER, literal, shapes
from cleaning.rules.learning.sheet import Column, Sheet, rewritten

_FEWEST_ROWS = 20
# By named fix: what a cell that needs it contains, and what the fix does.
_TIDYING = {
    "control_chars": (r"[\p{Cc}\u{200b}\u{feff}]", "Removes invisible characters"),
    "full_width": (r"[\u{ff01}-\u{ff5e}\u{3000}]", "Narrows full-width characters"),
    "html_entities": (r"&#?\w+;", "Decodes HTML entities"),
    "trim": (r"^\s|\s$", "Removes the spaces around a value"),
    "collapse_spaces": (r"\s\s", "Makes one space of several"),
}
_DAY_OR_MONTH_FIRST = r"^(\d\d)[./-](\d\d)[./-](\d{4})"


def tidy(sheet: Sheet, name: str) -> None:
    """Propose a named fix if the few cells that it changes mostly become numbers or known values."""
    for fix, (sign, words) in _TIDYING.items():
        column = sheet.columns[name]
        if not 0 < column.share(sign) <= 0.4:
            continue
        # Spaces that bring all cells to one width are meant.
        if fix in ("trim", "collapse_spaces") and column.texts.str.len_chars().n_unique() == 1:
            continue
        fixed = rewritten(column.texts, [fix])
        changed = (fixed != column.texts).to_numpy()
        usual = column.texts.filter(~changed)
        is_usual = fixed.is_in(usual.implode()) | fixed.str.contains(rf"^\s*{NUMBER}\s*$")
        if (shape := _usual_shape(column)) is not None:
            is_usual |= shapes(fixed) == shape
        if column.count(changed & is_usual.to_numpy()) > column.count(changed) / 2:
            about = f"{words}, as in the rest of {name}."
            sheet.propose(name, fix, about, Rewrite((fix,)), column.count(~changed))


def unify_numbers(sheet: Sheet, name: str) -> None:
    column = sheet.columns[name]
    plain = column.matching(rf"^{NUMBER}$")
    commas = column.matching(r"^[+-]?\d+(?:,\d+)+(?:\.\d+)?$")
    if not commas.any() or column.count(plain) < 0.6 * column.filled:
        return
    grouped = column.matching(r"^[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?$")
    has_points = column.matching(r"^[+-]?\d+\.\d+$") & ~may_be_grouped(column.texts).to_numpy()
    thousands = column.matching(r"^[+-]?\d{4,}(?:\.\d+)?$")
    if (grouped == commas).all():
        # Among numbers below a thousand, 1,234 is their usual style, or else a decimal comma.
        if column.count(thousands) > column.count(commas) and not column.share(r"\.\d{3}$") > 0.1:
            about = f"Removes the commas between thousands, which most of {name} does without."
            sheet.propose(name, "thousands", about, Rewrite(("thousands",)), column.count(thousands))
    elif column.count(has_points) > column.count(commas) and not (grouped.any() and thousands.any()):
        about = f"Writes a decimal point for a comma, as most of {name} does."
        step = Pattern(r"^([+-]?\d+),(\d+)$", "$1.$2")
        sheet.propose(name, "decimal_comma", about, Rewrite((step,)), column.count(has_points))


def unify_layout(sheet: Sheet, name: str) -> None:
    """Give dates, telephone numbers and the like the separators that most of them have."""
    column = sheet.columns[name]
    usual = _usual_shape(column, 0.75)
    runs = re.findall("9+", usual or "")
    if usual is None or len(runs) < 3 or not re.fullmatch(r"[9a ()./:-]+", usual):
        return
    support = column.count((shapes(column.texts) == usual).to_numpy())
    is_iso = usual.startswith("9999-99-99")
    if "a" not in usual:
        numbers = iter(range(1, len(runs) + 1))
        layout = re.sub("9+", lambda _: f"${next(numbers)}", usual)
        # 01/02/2024 and 01.02.2024 may be different days.
        if [len(run) for run in runs[:2]] != [2, 2]:
            pattern = r"^\(?" + "[ ()./:-]{1,2}".join(rf"(\d{{{len(run)}}})" for run in runs) + r"\)?$"
            about = f"Writes {name} with its usual separators."
            sheet.propose(name, "layout", about, Rewrite((Pattern(pattern, layout),)), support)
    if is_iso:
        _turn_dates(sheet, name, support)


def _turn_dates(sheet: Sheet, name: str, support: int) -> None:
    parts = sheet.columns[name].texts.str.extract_groups(_DAY_OR_MONTH_FIRST).struct.unnest()
    is_day_first, is_month_first = ((parts[group] > "12").any() for group in "12")
    if is_day_first != is_month_first:
        step = Pattern(_DAY_OR_MONTH_FIRST, "$3-$2-$1" if is_day_first else "$3-$1-$2")
        about = f"Puts the year first in the dates that begin with the {'day' if is_day_first else 'month'}."
        sheet.propose(name, "dates", about, Rewrite((step,)), support)


def expect_form(sheet: Sheet, name: str) -> None:
    column = sheet.columns[name]
    if column.filled < _FEWEST_ROWS:
        return
    if column.is_numeric and column.is_measured:
        pattern, form = f"^ *{NUMBER} *$", "a number"
    elif (shape := _usual_shape(column)) and re.fullmatch(r"[9a _()./:%+#-]{1,40}", shape):
        pattern, form = f"^{''.join(_pattern_for(sign, len(list(run))) for sign, run in groupby(shape))}$", ""
    else:
        return
    fitting = column.matching(pattern)
    if column.count(fitting) >= 0.9 * column.filled:
        form = form or f"written like {column.values[int(np.argmax(fitting))]}"
        about = f"Flags the rows where {name} is not {form}."
        sheet.propose(name, "form", about, Conform(pattern), column.count(fitting))


def _pattern_for(sign: str, length: int) -> str:
    if sign == "9":
        return "[0-9]" if length == 1 else f"[0-9]{{{length}}}"
    return r"\p{L}+" if sign == "a" else literal(sign * length)


def _usual_shape(column: Column, share: float = 0.9) -> str | None:
    """The shape of most cells, if it has digits: words have no form to keep to."""
    if column.share("[0-9]") < share:
        return None
    tally = pl.DataFrame({"shape": shapes(column.texts), "count": column.counts}).group_by("shape").sum()
    usual = tally.filter(pl.col("count") >= share * column.filled)["shape"]
    return usual[0] if len(usual) and "9" in usual[0] else None
