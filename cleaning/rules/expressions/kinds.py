"""Which kind each operand is read as. The engine and the prover both go by this, so they agree."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

import polars as pl

from cleaning.rules.errors import RuleError, suggestion, wide_sign_in
from cleaning.rules.expressions.expression import Call, Column, Constant, Expression
from cleaning.rules.expressions.signatures import SIGNATURES, Kind, Slot

__all__ = [
    "KIND_NAMES",
    "Kind",
    "Term",
    "column_kind",
    "common_kind",
    "kind_of",
    "kinds_of",
    "passed_on",
    "typed",
]

_ORDERINGS = ("<", "<=", ">", ">=", "least", "greatest")
_CHOICES = ("case", "coalesce", "nullif", "least", "greatest")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
KIND_NAMES: dict[Kind, str] = {"number": "a number", "text": "text", "time": "a time", "bool": "a condition"}


@dataclass(frozen=True, eq=False)
class Term:
    """An expression in which every part knows its kind."""

    expression: Expression
    # What it gives, and what that is read as where it stands. Text can be read as any kind, any kind as
    # text, and a condition as 0 or 1.
    gives: Kind
    kind: Kind
    operands: tuple["Term", ...] = ()


def kinds_of(schema: Mapping[str, pl.DataType]) -> dict[str, Kind | None]:
    """None stands for a type, such as a list, that rules cannot use."""
    return {name: kind_of(dtype) for name, dtype in schema.items()}


def kind_of(dtype: pl.DataType) -> Kind | None:
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        return "text"
    if dtype in (pl.Datetime, pl.Date):
        return "time"
    return "number" if dtype.is_numeric() else "bool" if dtype == pl.Boolean else None


def column_kind(name: str, kinds: Mapping[str, Kind | None] | None) -> Kind:
    """Without `kinds`, every name is a column of text."""
    if kinds is None:
        return "text"
    if name not in kinds:
        raise RuleError(f'there is no column "{name}".{suggestion(name, kinds)}')
    if (kind := kinds[name]) is None:
        raise RuleError(f'the column "{name}" holds neither text, numbers, times nor booleans.')
    return kind


def common_kind(*kinds: Kind) -> Kind:
    """Return the kind in which values of these kinds are compared."""
    firm = set(kinds) - {"text"}
    if "time" in firm and len(firm) > 1:
        raise RuleError("a time goes only with another time. epoch(t) gives its seconds.")
    return "number" if "number" in firm else firm.pop() if firm else "text"


def typed(
    expression: Expression, kinds: Mapping[str, Kind | None] | None, wanted: Kind | None = None
) -> Term:
    """Give each part its kind. Raises RuleError for an unknown column, or kinds that do not go together."""
    return _read_as(_natural(expression, kinds), wanted)


def passed_on(term: Term) -> list[Term]:
    """Return the operands of which a choice, such as coalesce, gives one as it is."""
    if not isinstance(call := term.expression, Call) or call.function not in _CHOICES:
        return []
    alike = [one for one, slot in zip(term.operands, _slots(call), strict=True) if slot == "alike"]
    return alike[:1] if call.function == "nullif" else alike


def _natural(expression: Expression, kinds: Mapping[str, Kind | None] | None) -> Term:
    kind: Kind
    if isinstance(expression, Column):
        if kinds is not None and (name := expression.name) not in kinds:
            hint = wide_sign_in(name) or f"""If it is text, write '{name}', and on its own "'{name}'"."""
            raise RuleError(f'there is no column "{name}".{suggestion(name, kinds)} {hint}')
        kind = column_kind(expression.name, kinds)
        return Term(expression, kind, kind)
    if isinstance(expression, Constant):
        value = expression.value
        kind = "number" if isinstance(value, Decimal) else "bool" if isinstance(value, bool) else "text"
        return Term(expression, kind, kind)
    signature = SIGNATURES[expression.function]
    operands = [_natural(argument, kinds) for argument in expression.arguments]
    if any(
        not isinstance(operands[at].expression, Constant) for at in signature.constants if at < len(operands)
    ):
        places = " and ".join(str(at + 1) for at in signature.constants)
        raise RuleError(f"{expression.function} needs a fixed value, not a column, as argument {places}.")
    slots = _slots(expression)
    alike = _alike(expression, [one for one, slot in zip(operands, slots, strict=True) if slot == "alike"])
    kind = alike if signature.result == "alike" else signature.result
    read = (
        _read_as(one, alike if slot == "alike" else slot) for one, slot in zip(operands, slots, strict=True)
    )
    return Term(expression, kind, kind, tuple(read))


def _slots(call: Call) -> list[Slot]:
    count, listed = len(call.arguments), SIGNATURES[call.function].operands
    if call.function == "case":
        return ["bool" if at % 2 == 0 and at < count - 1 else "alike" for at in range(count)]
    return [listed[min(at, len(listed) - 1)] for at in range(count)]


def _alike(call: Call, operands: list[Term]) -> Kind:
    kind = common_kind(*(operand.kind for operand in operands))
    constants = [one.expression.value for one in operands if isinstance(one.expression, Constant)]
    texts = [value for value in constants if isinstance(value, str)]
    if call.function == "case" and texts and not all(_looks_like(kind, text) for text in texts):
        return "text"
    if kind != "text" or call.function not in _ORDERINGS:
        return kind
    # Text is put in order as text only beside written text: "dew_point <= temp" is about numbers.
    if texts:
        return "time" if all(_looks_like("time", text) for text in texts) else "text"
    return "text" if all(_is_cast_to_text(operand) for operand in operands) else "number"


def _looks_like(kind: Kind, text: str) -> bool:
    return bool(_DATE.match(text)) if kind == "time" else False


def _is_cast_to_text(term: Term) -> bool:
    return isinstance(term.expression, Call) and term.expression.function == "cast_text"


def _read_as(term: Term, wanted: Kind | None) -> Term:
    if wanted is None or wanted == term.kind:
        return term
    if "text" not in (term.gives, wanted) and (term.gives, wanted) != ("bool", "number"):
        what = f'the column "{term.expression.name}"' if isinstance(term.expression, Column) else "a value"
        raise RuleError(f"{what} is {KIND_NAMES[term.gives]}, where {KIND_NAMES[wanted]} is needed.")
    return Term(term.expression, term.gives, wanted, term.operands)
