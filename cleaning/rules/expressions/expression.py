"""A SQL expression as a tree, from which both the polars code and the formula for proofs are made."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class Constant:
    value: str | Decimal | bool | None


@dataclass(frozen=True)
class Call:
    # An operator or function in lower case, such as `and`, `<=`, `is_null` or `abs`.
    function: str
    arguments: tuple["Expression", ...]


Expression = Column | Constant | Call


def parts_of(*expressions: Expression | None) -> Iterator[Expression]:
    """Yield the expressions and all that is in them, each before its own parts."""
    waiting = [one for one in expressions if one is not None]
    while waiting:
        yield (one := waiting.pop())
        if isinstance(one, Call):
            waiting += one.arguments


def columns_in(*expressions: Expression | None) -> frozenset[str]:
    return frozenset(one.name for one in parts_of(*expressions) if isinstance(one, Column))
