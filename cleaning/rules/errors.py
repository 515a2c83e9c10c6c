"""What can be wrong with a rule."""

from collections.abc import Iterable

from cleaning.spelling import nearest

_WIDE_SIGNS = dict(zip("（），＝＜＞＋－＊／％＇＂‘’“”", "(),=<>+-*/%'\"''\"\"", strict=True))


class RuleError(ValueError):
    """The rule cannot be read or run. No row has been touched."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return a sentence, with a space before it, that offers the nearest choice. Empty if none is near."""
    return f' Did you mean "{match}"?' if (match := nearest(word, choices)) else ""


def wide_sign_in(text: str) -> str:
    """Return a sentence on the full-width and curly signs that look like SQL's. Empty if there are none."""
    if not (signs := [sign for sign in dict.fromkeys(text) if sign in _WIDE_SIGNS]):
        return ""
    plain = " ".join(_WIDE_SIGNS[sign] for sign in signs)
    return f"SQL takes only plain signs: type {plain} for {' '.join(signs)}."
