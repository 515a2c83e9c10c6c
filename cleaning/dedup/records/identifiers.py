"""Tells sensor-0001 from sensor-0002, and one model number from another, whatever the score."""

import numpy as np
import polars as pl

from cleaning.dedup.records.arrays import Array, Pairs
from cleaning.dedup.records.table import Table

# An e-mail address, a street address, or a date with its month in letters.
_NO_IDENTIFIER = (
    r"@|^\d+\w?,? \p{L}|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\W+\d+(?:\W+\d+)?$"
)
# Pairs with less of a chance are too far apart to need this.
_WORTH_A_LOOK = 0.05
_RESPELT = 0.99
_PAIR_BYTES = 200


def told_apart(table: Table, raw: pl.DataFrame, pairs: Pairs, chance: Array) -> Array:
    """Return, for each pair, the place of a field that names two different things, or -1."""
    vetoes = np.full(len(pairs), -1, np.int16)
    for at, column in enumerate(table.columns):
        if column.field.naming:
            a, b = column.codes[pairs.left], column.codes[pairs.right]
            differ = (a != b) & (a >= 0) & (b >= 0)
            if column.field.naming == "by value":
                vetoes[differ] = at
            elif len(open_ := np.flatnonzero(differ & (chance >= _WORTH_A_LOOK))):
                vetoes[open_[_by_number(table, at, raw[column.field.name], pairs[open_])]] = at
    return vetoes


def _by_number(table: Table, at: int, raw: pl.Series, pairs: Pairs) -> Array:
    words, is_stray = table.columns[at].words, table.is_stray(at)
    parts = table.over_pairs(
        _numbered_apart, pairs, lambda rows: (words[rows], raw[rows], is_stray[rows]), _PAIR_BYTES
    )
    return np.concatenate(list(parts))


def with_respellings(table: Table, pairs: Pairs, chance: Array) -> Array:
    """Return the chances, now high where rows differ only as DHT-11 does from DHT11."""
    open_ = np.flatnonzero((chance >= _WORTH_A_LOOK) & (chance < _RESPELT))
    parts = table.over_pairs(
        _are_respelt, pairs[open_], lambda rows: ([column.words[rows] for column in table.columns],)
    )
    raised = chance.copy()
    raised[open_[np.concatenate(list(parts))]] = _RESPELT
    return raised


def _are_respelt(pairs: Pairs, columns: list[pl.Series]) -> Array:
    same = np.ones(len(pairs), bool)
    for words in columns:
        if same.any():
            a, b = (_unspaced(words[rows[same]]) for rows in (pairs.left, pairs.right))
            same[same.copy()] = a.eq_missing(b).to_numpy()
    return same


def _unspaced(words: pl.Series) -> pl.Series:
    """A space between digits stays, since 1.5 is not 15."""
    return words.str.replace_all(r" (\D)", "${1}").str.replace_all(r"(\D) ", "${1}")


def _numbered_apart(pairs: Pairs, plain: pl.Series, raw: pl.Series, is_stray: Array) -> Array:
    values = pl.DataFrame({"words": plain, "raw": raw.str.normalize("NFKC")})
    words, written = pl.col("words"), pl.col("raw").str.to_lowercase()
    shape = words.str.replace_all(r"\d+", "0").str.replace_all(" ", "")
    tokens = written.str.extract_all(r"[a-z\d]+(?:[-/][a-z\d]+)*").list.eval(
        pl.element().str.replace_all("[-/]", "")
    )
    described = values.select(
        compact=words.str.replace_all(" ", ""),
        shape=shape,
        numbers=words.str.extract_all(r"[1-9]\d*").list.join(" "),
        digits=words.str.replace_all(r"\D", ""),
        models=tokens.list.eval(pl.element().filter(_is_model(pl.element()))),
        is_named=shape.str.contains(r"\p{L}") & ~written.str.contains(_NO_IDENTIFIER),
        has_word=pl.col("raw").str.contains(r"[A-Za-z][a-z]{4}[-/]?\d"),
    )
    a, b = described[pairs.left], described[pairs.right]
    other_numbers = (a["numbers"] != b["numbers"]) & (a["digits"] != b["digits"])
    by_model = _has_own_model(a, b) & _has_own_model(b, a) & ~_share_a_model(a, b)
    # BME280 is not BMP280, but a word before a number may have a typo.
    by_letters = (
        by_model & ~a["has_word"] & ~b["has_word"] & ~pl.Series(is_stray[pairs.left] | is_stray[pairs.right])
    )
    differ = by_letters | (other_numbers & ((a["shape"] == b["shape"]) | by_model))
    return (differ & a["is_named"] & b["is_named"]).fill_null(False).to_numpy()


def _is_model(token: pl.Expr) -> pl.Expr:
    is_measure = token.str.contains(r"^\d+[a-z]{1,6}$")
    return (
        token.str.contains(r"\d\d") & token.str.contains("[a-z]") & ~is_measure & (token.str.len_chars() >= 4)
    )


def _has_own_model(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    models = rows.select("models").with_columns(other=others["compact"]).with_row_index().explode("models")
    lacking = models.filter(~pl.col("other").str.contains(pl.col("models"), literal=True))["index"]
    return pl.repeat(False, rows.height, eager=True).scatter(lacking.unique().sort(), True)


def _share_a_model(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    return rows["models"].list.set_intersection(others["models"]).list.len() > 0
