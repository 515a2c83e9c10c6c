"""Unit conversion: pint finds the factors once, and polars applies them."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import lcm
from typing import Any

import polars as pl


@dataclass(frozen=True)
class Conversion:
    scale: Fraction
    offset: Fraction

    def apply(self, values: pl.Series) -> pl.Series:
        # Whole factors and a final rounding keep binary noise out: 98.6 °F is 37.0 °C, not 36.99999999999999.
        divisor = lcm(self.scale.denominator, self.offset.denominator)
        converted = (values * float(self.scale * divisor) + float(self.offset * divisor)) / float(divisor)
        return converted.round(10) if self.offset else converted.round_sig_figs(15)


@cache
def _registry() -> Any:
    import pint  # slow to load, and few sources convert

    return pint.UnitRegistry(non_int_type=Fraction)


def conversion(old: str, new: str) -> Conversion:
    """Return the conversion between two units. Raises ValueError when there is no linear one."""
    registry = _registry()
    for unit in (old, new):
        try:
            registry.parse_units(unit)
        except Exception:  # pint's parser lets tokenizer and arithmetic errors through
            raise ValueError(f'unknown unit "{unit}". Write units like degC, hPa, km/h, ft**3/s.') from None
    try:
        zero, one, two = (Fraction(registry.Quantity(Fraction(n), old).to(new).magnitude) for n in range(3))
    except Exception:  # likewise
        hint = " Temperatures are degC, degF and K." if {old, new} & {"C", "F"} else ""
        raise ValueError(f'"{old}" cannot be converted to "{new}".{hint}') from None
    if abs((two - one) - (one - zero)) > abs(one - zero) / 10**9:
        raise ValueError(f'"{old}" and "{new}" are not on one linear scale.')
    return Conversion(one - zero, zero)
