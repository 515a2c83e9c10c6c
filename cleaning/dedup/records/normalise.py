"""Text without what retyping changes: case, accents, width, punctuation and spacing."""

import polars as pl

IDEOGRAPH = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_BLANKS = ["", "null", "none", "nan", "n a", "unknown"]
# Letters stand in for the signs that tell -5 from 5 and C++ from C.
_MINUS, _PLUS, _SHARP = "\u02c9", "\u1429", "\u1428"
_SIGNS = {
    r"(^|\s)[-\u2212](\d)": f"${{1}}{_MINUS}${{2}}",
    r"(\w)\+\+": f"${{1}}{_PLUS}{_PLUS}",
    r"(\w)\+(\s|$)": f"${{1}}{_PLUS}${{2}}",
    r"\b([a-g])#(\s|$)": f"${{1}}{_SHARP}${{2}}",
}
_MAY_HAVE_SIGN = r"[+#]|(?:^|\s)[-\u2212]\d"
_KEPT = r"\p{L}\p{N}\p{M}\p{Emoji_Presentation}"
# Any run of other characters, but for a lone space, which is as it should be.
_GAP = rf"[^{_KEPT}]{{2,}}|[^{_KEPT} ]"


def normalised(raw: pl.Series) -> pl.Series:
    """Return words with single spaces between them, or null."""
    if 2 * raw.approx_n_unique() > len(raw):  # type: ignore[operator]
        return _words(raw)
    values = raw.drop_nulls().unique()
    return raw.replace_strict(values, _words(values), return_dtype=pl.String)


def _words(text: pl.Series) -> pl.Series:
    """Looking for something costs far less than replacing it, and most columns have nothing to replace."""
    if text.str.contains(r"[^\x00-\x7f]").any():
        text = text.str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "")
    text = text.str.to_lowercase()
    if text.str.contains(_MAY_HAVE_SIGN).any():
        for sign, letters in _SIGNS.items():
            text = text.str.replace_all(sign, letters)
    words = text.str.replace_all(_GAP, " ").str.strip_chars(" ")
    return words.set(words.is_in(_BLANKS).fill_null(False), None)


def spaced(words: pl.Series) -> pl.Series:
    """Make a word of each character in the scripts that are written without spaces."""
    return words.str.replace_all(f"({IDEOGRAPH})", " ${1} ") if words.str.contains(IDEOGRAPH).any() else words
