"""Backslash escapes in strings and in the rows of a COPY."""

import re

from pipelines.formats.readers.dumps.charsets import NoValue

MYSQL = {"\\0": "\0", "\\b": "\b", "\\n": "\n", "\\r": "\r", "\\t": "\t", "\\Z": "\x1a", "\\\\": "\\"}
MYSQL |= {"\\'": "'", '\\"': '"', "\\%": "\\%", "\\_": "\\_"}
POSTGRES = {"\\b": "\b", "\\f": "\f", "\\n": "\n", "\\r": "\r", "\\t": "\t", "\\v": "\v", "\\\\": "\\"}
_BYTE = r"\\(?P<octal>[0-7]{1,3})|\\x(?P<hex>[0-9a-fA-F]{1,2})"
_IN_COPY = re.compile(rf"{_BYTE}|\\.?", re.S)
_IN_STRING = re.compile(rf"{_BYTE}|\\(?P<point>u[0-9a-fA-F]{{4}}|U[0-9a-fA-F]{{8}})|\\.|''", re.S)


def mysql_text(body: str, quote: str) -> str:
    return re.sub(rf"(?s)\\.|{quote}{quote}", lambda found: MYSQL.get(found[0], found[0][1]), body)


def postgres_text(body: str, codec: str, *, copied: bool = False) -> str:
    text = (_IN_COPY if copied else _IN_STRING).sub(_postgres_escape, body)
    if re.search("[\udc80-\udcff]", text := _paired(text)):
        try:
            return text.encode(codec, "surrogateescape").decode(codec, "surrogateescape")
        except UnicodeError:
            return text
    return text


def unicode_text(body: str) -> str:
    """As `unistr` and U&'' read it."""
    escape = r"\\(\\|u?[0-9a-fA-F]{4}|\+[0-9a-fA-F]{6}|U[0-9a-fA-F]{8})"
    return _paired(
        re.sub(
            escape, lambda found: "\\" if found[1] == "\\" else character(found[1].lstrip("uU+"), 16), body
        )
    )


def character(digits: str, base: int) -> str:
    try:
        return chr(int(digits, base))
    except (ValueError, OverflowError):
        raise NoValue("names a character that does not exist") from None


def _postgres_escape(found: re.Match[str]) -> str:
    if found.lastgroup == "point":
        return character(found["point"][1:], 16)
    if found.lastgroup:
        byte = int(found[found.lastgroup], 8 if found.lastgroup == "octal" else 16) & 0xFF
        return chr(byte if byte < 0x80 else 0xDC00 + byte)
    if found[0] == "\\":
        raise NoValue("ends in a lone backslash")
    return POSTGRES.get(found[0], found[0][1])


def _paired(text: str) -> str:
    pair = "[\ud800-\udbff][\udc00-\udfff]"
    return re.sub(pair, lambda found: found[0].encode("utf-16", "surrogatepass").decode("utf-16"), text)
