"""Which two fields of a form bound one value, and how a bound is written in them."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise

from crawler.search.forms.parsing import TYPED, Control
from crawler.search.model import Kind, Range

_LOW = "min minimum from lo low lower start begin since after first gte ge von desde ks qs 1"
_HIGH = "max maximum to hi high upper end until till before last lte le bis hasta js jz zz 2"
# A digit, or a word that names may have for another reason, pairs only numbers and dates.
_WEAK = frozenset(("1", "2", "first", "last"))
_ENDS = dict.fromkeys(_LOW.split(), 0) | dict.fromkeys(_HIGH.split(), 1)
_GLUED = re.compile(r"(min|max|from|to|start|end|begin)(.{3,})|(.{2,}?)(min|max|from|to|start|end|begin)")
_SAYS_LOW = re.compile(r"(?i)\b(from|min(imum)?|start|between|since|at least)\b|最小|最低|起|开始|從|从|下限")
_SAYS_HIGH = re.compile(r"(?i)\b(to|max(imum)?|end|until|at most)\b|最大|最高|止|结束|至|到|上限")
_JOINS = re.compile(r"(?i)\W*(to|and|until|bis|至|到)\W*|\s*[-–—~～－]+\s*")
_SAYS_DATE = re.compile(
    r"(?i)(?<![a-z])(date|day|datum)(?![a-z])|(start|end|from|to|min|max|begin)date|\bdate(?=[a-z])|日期|时间|rq$|sj$"
)
_SAYS_PLACE = re.compile(r"(?i)\b(city|station|airport|origin|destination|currency)\b|出发|到达")
_DATE_PATTERN = re.compile(r"(?i)(yyyy|mm|dd)([-./]?)(mm|dd)\2(yyyy|dd)")
_WHOLE = re.compile(r"-?\d{1,18}")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+", name)]


def range_pairs(fields: Sequence[Control]) -> list[tuple[Control, Control]]:
    """Return them in page order, paired by their names or else by the labels of neighbours."""
    free = [field for field in fields if _may_bound(field)]
    pairs = list(_by_name(free))
    for low, high in pairwise(fields):
        taken = [field.name for pair in pairs for field in pair]
        if all(field in free and field.name not in taken for field in (low, high)) and _by_label(low, high):
            pairs.append((low, high))
    return sorted(pairs, key=lambda pair: fields.index(pair[0]))


def range_of(low: Control, high: Control, column_types: dict[str, str]) -> Range | None:
    """Return None for two lists that do not offer every number between their ends."""
    if "select" in (low.kind, high.kind):
        numbers = whole_options(low)
        if not numbers or numbers != whole_options(high) or numbers[-1] - numbers[0] >= len(numbers):
            return None
        return Range(low.name, high.name, "int", str(numbers[0]), str(numbers[-1]), "1")
    kind, step = _kind_of(low, high, column_types), low.attributes.get("step", "")
    minimum, maximum = _bound(low.attributes.get("min"), kind), _bound(high.attributes.get("max"), kind)
    return Range(low.name, high.name, kind, minimum, maximum, None if kind == "date" else _bound(step, kind))


def whole_options(control: Control) -> list[int]:
    return sorted({int(option.value) for option in control.options if _WHOLE.fullmatch(option.value)})


def written(bound: str, kind: Kind, control: Control) -> str:
    """A text field may show how it wants a date, like dd/mm/yyyy."""
    pattern = _date_pattern(control) if kind == "date" and control.kind != "date" else None
    if not pattern:
        return bound
    year, month, day = bound.split("-")
    return pattern.lower().replace("yyyy", year).replace("mm", month).replace("dd", day)


def _may_bound(field: Control) -> bool:
    if field.kind == "select":
        return len(whole_options(field)) >= max(len(field.options) - 1, 2)
    return field.kind in TYPED - {"email", "url", "textarea"}


def _is_measured(field: Control) -> bool:
    return field.kind in ("number", "range", "date", "select") or _is_date(field)


def _end_of(name: str) -> tuple[str, str] | None:
    """Return the word that makes it an end, and the rest of the name."""
    words = words_of(name)
    for word in sorted(words, key=lambda word: word in _WEAK):
        if word in _ENDS:
            return word, "".join(other for other in words if other != word)
    glued = _GLUED.fullmatch("".join(words))
    return (glued[1] or glued[4], glued[2] or glued[3]) if glued else None


def _by_name(fields: Sequence[Control]) -> Iterator[tuple[Control, Control]]:
    stems: dict[str, dict[int, Control]] = {}
    for field in fields:
        if end := _end_of(field.name):
            word, stem = end
            is_doubtful = word in _WEAK or (not stem and _SAYS_PLACE.search(field.label))
            if not is_doubtful or _is_measured(field):
                stems.setdefault(stem, {}).setdefault(_ENDS[word], field)
    return ((ends[0], ends[1]) for ends in stems.values() if len(ends) == 2)


def _by_label(low: Control, high: Control) -> bool:
    if low.kind != high.kind:
        return False
    first, second = (f"{field.label} {field.attributes.get('placeholder', '')}" for field in (low, high))
    if not _is_measured(low) and _SAYS_PLACE.search(f"{first} {second}"):
        return False
    return bool(_JOINS.fullmatch(high.label) or (_SAYS_LOW.search(first) and _SAYS_HIGH.search(second)))


def _date_pattern(field: Control) -> str | None:
    found = _DATE_PATTERN.search(" ".join([field.label, *field.attributes.values()]))
    return found[0] if found else None


def _is_date(field: Control) -> bool:
    hints = [field.label, " ".join(words_of(field.name)), field.attributes.get("class", "")]
    is_said = field.kind not in ("number", "range") and any(map(_SAYS_DATE.search, hints))
    return field.kind == "date" or is_said or bool(_date_pattern(field) or _bound(field.value, "date"))


def _kind_of(low: Control, high: Control, column_types: dict[str, str]) -> Kind:
    stem = (_end_of(low.name) or ("", low.name))[1]
    names = {stem, *words_of(low.label)}
    types = {kind for name, kind in column_types.items() if "".join(words_of(name)) in names}
    if _is_date(low) or _is_date(high) or ("time" in types and low.kind not in ("number", "range")):
        return "date"
    step = low.attributes.get("step", "").lower()
    return "float" if step == "any" or "." in step or "float" in types else "int"


def _bound(text: str | None, kind: Kind) -> str | None:
    text = (text or "").strip()
    if kind != "date":
        return text if re.fullmatch(r"-?\d{1,18}" + r"(\.\d{1,18})?" * (kind == "float"), text) else None
    try:
        return date.fromisoformat(text).isoformat() if "-" in text else None
    except ValueError:
        return None
