"""Text to numbers and booleans. What cannot be read exactly becomes null."""

import polars as pl

_LARGEST_EXACT_FLOAT = 2**53
_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "on", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "off", "0", "0.0"), False
)


def to_float(text: pl.Series) -> pl.Series:
    """Read decimal numbers. NaN and the infinities are no readings, and become null."""
    values = text.cast(pl.Float64, strict=False)
    if values.null_count() > text.null_count():
        values = text.str.replace("\N{MINUS SIGN}", "-", literal=True).cast(pl.Float64, strict=False)
    return pl.select(pl.when(values.is_finite()).then(values)).to_series()


def to_int(text: pl.Series) -> pl.Series:
    """Read whole numbers, "12.0" and "1e3" included. Nothing is rounded."""
    values = text.cast(pl.Int64, strict=False)
    if values.null_count() == text.null_count():
        return values
    decimal = to_float(text)
    whole = (decimal == decimal.floor()) & (decimal.abs() < _LARGEST_EXACT_FLOAT)
    return pl.select(
        pl.coalesce(
            text.str.replace(r"\.0*$", "").cast(pl.Int64, strict=False),
            pl.when(whole).then(decimal.cast(pl.Int64, strict=False)),
        )
    ).to_series()


def to_bool(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)


def is_not_a_number(text: pl.Series) -> pl.Series:
    return text.str.contains(r"^(?i)[+-]?(?:nan|inf|infinity)$").fill_null(False)
