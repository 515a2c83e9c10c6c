"""The functions that give NULL for NULL and that z3 decides exactly, and the bounds of some others."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from cleaning.rules.expressions.expression import Constant
from cleaning.rules.expressions.kinds import Term
from cleaning.rules.proofs.formula import Cell, Value, negation, numeral

_PLAIN = {
    "not": "(not {0})",
    "=": "(= {0} {1})",
    "<>": "(not (= {0} {1}))",
    **{operator: f"({operator} {{0}} {{1}})" for operator in ("<", "<=", ">", ">=", "+", "-")},
    "neg": "(- {0})",
    "abs": "(ite (< {0} 0.0) (- {0}) {0})",
    "sign": "(ite (< {0} 0.0) (- 1.0) (ite (> {0} 0.0) 1.0 0.0))",
    "floor": "(to_real (to_int {0}))",
    "ceil": "(- (to_real (to_int (- {0}))))",
    "add_seconds": "(+ {0} {1})",
    "epoch": "{0}",
}
_BOUNDS = {
    "quarter": (1, 4),
    "month": (1, 12),
    "week": (1, 53),
    "day": (1, 31),
    "dayofyear": (1, 366),
    "dayofweek": (0, 7),
    "hour": (0, 23),
    "minute": (0, 59),
    "second": (0, 60),
    "sin": (-1, 1),
    "cos": (-1, 1),
}


def exactly(function: str, operands: Sequence[Value], written: Sequence[Term]) -> tuple[str, str] | None:
    """The term, and where it is NULL although no operand is."""
    terms = [one.term for one in operands]
    if function in _PLAIN and not (function[0] in "<>" and function != "<>" and operands[0].kind == "bool"):
        return _PLAIN[function].format(*terms), "false"
    if function in ("trunc", "cast_int"):
        return _toward_zero(terms[0]), "false"
    is_fixed = [not any(isinstance(part, Cell) for part in one.parts) for one in operands]
    if function == "*" and any(is_fixed):
        return f"(* {terms[0]} {terms[1]})", "false"
    if function in ("/", "%") and is_fixed[1]:
        ratio = f"(/ {terms[0]} {terms[1]})"
        rest = f"(- {terms[0]} (* {terms[1]} {_toward_zero(ratio)}))"
        return ratio if function == "/" else rest, negation(f"(distinct {terms[1]} 0.0)")
    if function == "round":
        match written[1].expression if written[1:] else Constant(Decimal(0)):
            case Constant(Decimal() as digits) if digits in range(-20, 21):
                scale = numeral(Decimal(1).scaleb(int(digits)))
                nudged = f"(+ (* {terms[0]} {scale}) (ite (< {terms[0]} 0.0) (- 0.5) 0.5))"
                return f"(/ {_toward_zero(nudged)} {scale})", "false"
    return None


def _toward_zero(term: str) -> str:
    return f"(to_real (ite (< {term} 0.0) (- (to_int (- {term}))) (to_int {term})))"


def bounds(function: str, term: str, operands: Sequence[Value]) -> Iterator[str]:
    if function in _BOUNDS:
        lowest, highest = map(numeral, _BOUNDS[function])
        yield f"(<= {lowest} {term} {highest})"
    if function in ("length", "instr", "sqrt", "exp") or (function == "*" and operands[0] == operands[1]):
        yield f"(>= {term} 0.0)"
