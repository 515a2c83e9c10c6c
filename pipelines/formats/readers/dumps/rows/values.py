"""One value of an INSERT as text: a literal, or one of the few expressions that dump programs write."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass

from pipelines.formats.readers.dumps.charsets import NoValue, checked
from pipelines.formats.readers.dumps.schema.columns import DeclaredColumn
from pipelines.formats.readers.dumps.syntax.dialects import SqlDialect
from pipelines.formats.readers.dumps.syntax.escapes import character, mysql_text, postgres_text, unicode_text
from pipelines.formats.readers.dumps.syntax.tokens import NUMBER, Token, Tokens, tokenize
from pipelines.formats.readers.model import BadFile

_Value = str | bytes | None

_NUMBER = re.compile(f"-?{NUMBER}")
_PLAIN_STRING = re.compile(r"N?'[^'\\]*'")
_BINARY = re.compile(r"\w*BLOB|(VAR)?BINARY|BIT|GEOM\w+|(MULTI)?(POINT|LINESTRING|POLYGON)")
_WHOLE = re.compile(r"(TINY|SMALL|MEDIUM|BIG)?INT(EGER)?|BIT")
# What stays as it is written when it is cast.
_TIMES = ("DATE", "TIME", "TIMESTAMP", "TO_DATE", "TO_TIMESTAMP", "TO_TIMESTAMP_TZ")
_NOT_RUN = "cannot be worked out without running the script"


@dataclass(frozen=True)
class Notation:
    """How the values at some place in a script are written."""

    dialect: SqlDialect
    codec: str
    transcoded: bool = False

    def holds_bytes(self, column: DeclaredColumn) -> bool:
        return self.dialect.maker == "mysql" and _BINARY.fullmatch(column.type) is not None

    def text(self, written: str, column: DeclaredColumn) -> str | None:
        """`written` was decoded with `surrogateescape`. Raises NoValue."""
        if written == "NULL":
            return None
        if _NUMBER.fullmatch(written):
            return self._number(written)
        if _PLAIN_STRING.fullmatch(written) and not self.holds_bytes(column):
            return checked(written[written.index("'") + 1 : -1], self.codec)
        try:
            return self.evaluated(tokenize(written, self.dialect).rest(), column)
        except BadFile:
            raise NoValue(_NOT_RUN) from None

    def evaluated(self, tokens: list[Token], column: DeclaredColumn) -> str | None:
        value = self._whole(Tokens(tokens, self.dialect))
        if isinstance(value, str) and tokens[-1].kind in ("string", "quoted") and self.holds_bytes(column):
            value = self._bytes(value)
        if not isinstance(value, bytes):
            return value and checked(value, self.codec)
        if self.dialect.maker == "mysql" and _WHOLE.fullmatch(column.type) and len(value) <= 8:
            return str(int.from_bytes(value))
        if self.dialect.maker == "mysql" and re.search("CHAR|TEXT|JSON", column.type):
            return checked(value.decode(self.codec, "surrogateescape"), self.codec)
        return binary_text(value)

    def _whole(self, tokens: Tokens) -> _Value:
        value = self._term(tokens)
        while tokens:
            if tokens.take("::"):
                _pass_type(tokens)
            elif self.dialect.maker != "mysql" and tokens.take("||"):
                value = self._joined([value, self._term(tokens)])
            else:
                raise NoValue(_NOT_RUN)
        return value

    def _term(self, tokens: Tokens) -> _Value:
        token, maker = tokens.next(), self.dialect.maker
        if token.kind == "string" or (token.text[:1] == '"' and maker in ("mysql", "sqlite", "unknown")):
            return self._string(token)
        if token.kind == "dollar":
            return token.text[(tag := token.text.index("$", 1) + 1) : -tag]
        if token.kind == "number":
            return self._number(token.text)
        if token.kind == "group":
            return self._whole(Tokens(token.inner, self.dialect))
        if token.word in ("-", "+") and tokens.peek().kind == "number":
            return self._number(token.word.strip("+") + tokens.next().text)
        if token.word == "NULL":
            return None
        if token.word in ("TRUE", "FALSE"):
            return truth(token.word == "TRUE", self.dialect) or token.text
        if token.word[:2] in ("0X", "0B") and maker in ("mysql", "sqlserver", "unknown"):
            return self._digits(token.word[1], token.word[2:])
        if token.word == "U" and tokens.take("&") and tokens.peek().kind == "string":
            return unicode_text(self._string(tokens.next()))
        if token.word == "_BINARY" and not tokens.peek().word.startswith("_"):
            return self._bytes(value) if isinstance(value := self._term(tokens), str) else value
        if tokens.peek().kind == "string":
            return self._prefixed(token.word, tokens.next())
        if (arguments := tokens.group()) is not None:
            return self._called(token.word, arguments)
        raise NoValue(_NOT_RUN)

    def _string(self, token: Token) -> str:
        quote, body = token.text[0], token.text[1:-1]
        if not self.dialect.backslashes:
            return body.replace(quote * 2, quote)
        return (
            postgres_text(body, self.codec) if self.dialect.maker == "postgres" else mysql_text(body, quote)
        )

    def _prefixed(self, prefix: str, token: Token) -> _Value:
        if prefix == "E":
            return postgres_text(token.text[1:-1], self.codec)
        if prefix == "B" and self.dialect.maker != "mysql":
            return token.text[1:-1]
        if prefix in ("X", "B") and self.dialect.maker != "postgres":
            return self._digits(prefix, token.text[1:-1])
        if prefix in ("N", *_TIMES) or (prefix.startswith("_UTF8") and self.codec == "utf-8"):
            return self._string(token)
        raise NoValue(_NOT_RUN)

    def _called(self, name: str, arguments: list[Tokens]) -> _Value:
        if name == "CAST" and len(arguments) == 1 and (tokens := arguments[0]).has("AS"):
            value = self._term(tokens)
            if tokens.take("AS") and not isinstance(value, bytes):
                _pass_type(tokens)
                if not tokens:
                    return value
            raise NoValue(_NOT_RUN)
        values = [self._whole(argument) for argument in arguments]
        if not (texts := [value for value in values if isinstance(value, str)]) or texts != values:
            raise NoValue(_NOT_RUN)
        if name == "REPLACE" and len(texts) == 3 and 0 < len(texts[1]) >= len(texts[2]):
            return texts[0].replace(texts[1], texts[2])
        if name in ("CHAR", "CHR", "NCHAR"):
            text = "".join(character(code, 10) for code in texts)
            if text.isascii() or self.dialect.maker in ("sqlite", "postgres"):
                return text
        if name == "UNISTR" and len(texts) == 1:
            return unicode_text(texts[0])
        if name.startswith("TO_") and name in _TIMES:
            return texts[0]
        if name in ("UNHEX", "HEXTORAW") and len(texts) == 1:
            return self._digits("X", texts[0])
        raise NoValue(_NOT_RUN)

    def _joined(self, values: list[_Value]) -> str:
        if (texts := [value for value in values if isinstance(value, str)]) != values:
            raise NoValue(_NOT_RUN)
        return "".join(texts)

    def _number(self, written: str) -> str:
        if self.dialect.maker != "sqlite" or written.lstrip("-").isdigit():
            return written
        if math.isinf(number := float(written)):
            return "-Inf" if number < 0 else "Inf"
        # SQLite dumps a real number with more digits than it has.
        return re.sub(r"^(-?\d)e", r"\1.0e", repr(number)) if len(written) > 17 else written

    def _digits(self, base: str, digits: str) -> bytes:
        try:
            if base == "B":
                return int(digits or "0", 2).to_bytes((len(digits) + 7) // 8)
            return bytes.fromhex("0" * (len(digits) % 2) + digits)
        except (ValueError, OverflowError):
            raise NoValue("has a wrong digit") from None

    def _bytes(self, text: str) -> bytes:
        if not (self.transcoded and not text.isascii()):
            with suppress(UnicodeError):
                return text.encode(self.codec, "surrogateescape")
        raise NoValue("is binary, and cannot be told from the text around it. Dump it with --hex-blob")


def truth(value: bool, dialect: SqlDialect) -> str | None:
    """Return a boolean as the database prints it, if that is known."""
    return {"postgres": "ft", "mysql": "01", "sqlite": "01"}.get(dialect.maker, (None, None))[value]


def binary_text(value: bytes) -> str:
    """Return bytes that are readable UTF-8 as that text, and others as \\x and their digits."""
    text = value.decode(errors="surrogateescape")
    return "\\x" + value.hex() if re.search("^\\\\x|[\0-\b\v\f\x0e-\x1f\x7f\udc80-\udcff]", text) else text


def _pass_type(tokens: Tokens) -> None:
    while tokens.peek().kind in ("word", "quoted", "group") or tokens.peek().word in (".", "[", "]"):
        if tokens.next().word == "AT":
            raise NoValue(_NOT_RUN)
