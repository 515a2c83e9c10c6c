"""Text without what retyping changes: case, accents, width, punctuation and spacing."""

import polars as pl

IDEOGRAPH = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_BLANKS = ["", "null", "none", "nan", "n a", "unknown"]
# Letters stand in for the signs that tell -5 from 5 and C++ from C.
_MINUS, _PLUS, _SHARP = "\u02c9", "\u1429", "\u1428"


def normalised(raw: pl.Series) -> pl.Series:
    """Return words with single spaces between them, or null."""
    values = raw.drop_nulls().unique()
    return raw.replace_strict(values, pl.select(_words(pl.lit(values))).to_series(), return_dtype=pl.String)


def _words(text: pl.Expr) -> pl.Expr:
    plain = text.str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "").str.to_lowercase()
    signed = (
        plain.str.replace_all(r"(^|\s)[-\u2212](\d)", f"${{1}}{_MINUS}${{2}}")
        .str.replace_all(r"(\w)\+\+", f"${{1}}{_PLUS}{_PLUS}")
        .str.replace_all(r"(\w)\+(\s|$)", f"${{1}}{_PLUS}${{2}}")
        .str.replace_all(r"\b([a-g])#(\s|$)", f"${{1}}{_SHARP}${{2}}")
    )
    words = signed.str.replace_all(r"[^\p{L}\p{N}\p{M}\p{Emoji_Presentation}]+", " ").str.strip_chars(" ")
    return pl.when(~words.is_in(_BLANKS)).then(words)


def spaced(words: pl.Series) -> pl.Series:
    """Make a word of each character in the scripts that are written without spaces."""
    return words.str.replace_all(f"({IDEOGRAPH})", " ${1} ") if words.str.contains(IDEOGRAPH).any() else words
