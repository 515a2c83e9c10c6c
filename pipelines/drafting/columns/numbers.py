"""How a column writes its numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from pipelines.drafting.questions import DECIMAL_MARKS, Answers, Question
from pipelines.source.column import Column

Mark = Literal["point", "comma"]

_GAP = r"[ '’\u{a0}\u{202f}\u{2009}]"
_SIGN = r"^[+−-]?"
_PLAIN = _SIGN + r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"
_EITHER = _SIGN + r"[1-9]\d{0,2}[.,]\d{3}$"
_GROUPED: dict[Mark, str] = {
    "point": _SIGN + rf"[1-9]\d{{0,2}}(?:(?:,|{_GAP})\d{{3}})+(?:\.\d*)?$",
    "comma": _SIGN + rf"[1-9]\d{{0,2}}(?:(?:\.|{_GAP})\d{{3}})+(?:,\d*)?$",
}
_UNGROUPED: dict[Mark, str] = {"point": _PLAIN, "comma": _SIGN + r"(?:\d+|\d*,\d+)(?:[eE][+-]?\d+)?$"}
# A letter straight after a whole number may be part of a name, like 12B.
_UNIT = r"(?:\d\s+|[.,]\d+)([^\d\s.,:+/eE-]\S{0,9})$|\d([%°]\S?|[a-zA-Zµμ]{2,4}(?:/\S{1,3})?)$"
# By the sign of it, the fix for a way in which spreadsheets and ledgers write numbers.
_REPAIRS: dict[str, Any] = {
    "[０-９]": "full_width",
    r"^\([\d.,]+\)$": {"pattern": r"^\((.+)\)$", "to": "-$1"},
    r"^[\d.,]+-$": {"pattern": "^(.+)-$", "to": "-$1"},
}


@dataclass(frozen=True)
class Numbers:
    """The cells of a column that may be numbers, after `repairs` and without their unit."""

    label: str
    cells: pl.Series
    unit: str | None
    repairs: list[Any]

    @classmethod
    def among(cls, label: str, cells: pl.Series) -> "Numbers":
        repairs = [fix for sign, fix in _REPAIRS.items() if cells.str.contains(sign).any()]
        # Beside a plain minus, brackets mean something else, such as an estimate.
        repairs = [fix for fix in repairs if fix == "full_width" or not cells.str.contains(r"^[−-]\d").any()]
        for fix in Column.model_validate({"fix": repairs}).spec(label, []).fixes if repairs else ():
            cells = fix.apply(cells)
        found = cells.str.extract_groups(_UNIT).struct.unnest().select(pl.coalesce(pl.all())).to_series()
        units = found.drop_nulls().unique()
        # Beside bare numbers, 5k is 5000.
        if len(units) != 1 or (units[0] in (*"kKmMG",) and found.has_nulls()):
            return cls(label, cells, None, repairs)
        pattern = re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", units[0]) + "$"
        bare = cells.str.strip_suffix(units[0]).str.strip_chars()
        return cls(label, bare, units[0], [*repairs, {"pattern": f" ?{pattern}", "to": ""}])

    def fit(self, mark: Mark) -> pl.Series:
        return self.cells.str.contains(_UNGROUPED[mark]) | self.cells.str.contains(_GROUPED[mark])

    @property
    def share(self) -> float:
        return int((self.fit("point") | self.fit("comma")).sum()) / max(len(self.cells), 1)

    @property
    def proven_mark(self) -> Mark | None:
        point, comma = self.fit("point"), self.fit("comma")
        points, commas = (point & ~comma).sum(), (comma & ~point).sum()
        return None if points == commas == 0 else "point" if points > commas else "comma"

    def fixes(self, others: Iterable[Mark | None], answers: Answers) -> list[Any]:
        """`others` are the marks that the table's columns prove."""
        mark = self.proven_mark or self._mark_like(set(others) - {None}, answers)
        fixes = list(self.repairs)
        is_grouped = self.cells.str.contains(_GROUPED[mark]) & ~self.cells.str.contains(_UNGROUPED[mark])
        # Among decimal commas, a point is as likely a slip as a sign of thousands, unless some cell has both.
        is_slip = (
            mark == "comma" == self.proven_mark and self.cells.filter(is_grouped).str.contains(_EITHER).all()
        )
        fixes += ["thousands"] if is_grouped.any() and not is_slip else []
        return [*fixes, "decimal_comma"] if mark == "comma" else fixes

    def _mark_like(self, others: set[Mark | None], answers: Answers) -> Mark:
        doubtful = self.cells.filter(self.cells.str.contains(_EITHER))
        has_comma = doubtful.str.contains(",").any()
        if doubtful.is_empty() or (has_comma and others == {"comma"}):
            return "comma" if others == {"comma"} else "point"
        if not has_comma and "comma" not in others and answers.given.get("--decimal") != "comma":
            return "point"
        if has_comma and others == {"point"} and "--decimal" not in answers.given:
            return "point"
        doubt = f'In "{self.label}", {doubtful[0]} may have a decimal mark or a mark for thousands.'
        answer = answers.to(Question("--decimal", f"{doubt} Which mark is decimal?", DECIMAL_MARKS))
        return "comma" if answer == "comma" else "point"
