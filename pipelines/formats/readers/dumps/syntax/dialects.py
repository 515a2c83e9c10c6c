"""How each kind of SQL writes its strings, names and comments, and which kind a script is in."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

Maker = Literal["mysql", "postgres", "sqlite", "sqlserver", "oracle", "unknown"]

DOLLAR_TAG = r"\$(?:[A-Za-z_]\w*+)?\$"
WORD = r"(?:[\w$]|[^\x00-\x7f])++"
_PLAIN = r"'[^']*+(?:''[^']*+)*+'"
_ESCAPED = r"'[^'\\]*+(?:(?:\\.|'')[^'\\]*+)*+'"
# The first that stands outside strings and comments decides.
_SIGNS = r"""
    (?P<mysql>--\ (?:MySQL|MariaDB|phpMyAdmin|Adminer\ \S+\ MySQL)\ |/\*M?!\d|^\#|`|\bENGINE\s*=
        |\b(?:AUTO_INCREMENT|UNSIGNED|(?:TINY|MEDIUM|LONG)TEXT)\b|^DELIMITER\ |^LOCK\ TABLES
        |\bINSERT\s+IGNORE\b
        |^SET\ (?:NAMES\ utf8|FOREIGN_KEY_CHECKS|SQL_MODE)|(?<!\w)'[^'\\\n]*+\\'[a-z])
    |(?P<postgres>--\ PostgreSQL\ |\bFROM\s+stdin\b|\bpg_catalog\b|::[a-z]|\$\w*\$|\bE'|^\\[a-z]
        |^SET\ (?:client_encoding|search_path|standard_conforming_strings|statement_timeout)
        |\b(?:(?:BIG)?SERIAL\s+(?:PRIMARY|NOT)|BYTEA|JSONB|TIMESTAMPTZ)\b)
    |(?P<sqlite>^PRAGMA\ |\ABEGIN\ TRANSACTION;|\bAUTOINCREMENT\b|\bsqlite_sequence\b)
    |(?P<sqlserver>^GO\s*$|\bdbo\b|\bIDENTITY\s*\(\d|^SET\ (?:ANSI_NULLS|NOCOUNT|IDENTITY_INSERT)|^USE\ \[)
    |(?P<oracle>\bN?VARCHAR2\b|^SET\ DEFINE\ |^REM\ |^PROMPT\ |\bto_date\s*\()
    |'[^']*+'|"[^"\n]*+"|--[^\n]*+|/\*.*?(?:\*/|\Z)
"""


@dataclass(frozen=True)
class SqlDialect:
    """Its properties are regular expressions without groups."""

    maker: Maker
    # Whether a backslash escapes in ordinary strings.
    backslashes: bool = False

    @property
    def string(self) -> str:
        if self.backslashes:
            return _ESCAPED
        return rf"(?:(?<=\bE){_ESCAPED}|(?<!\bE){_PLAIN})" if self.maker == "postgres" else _PLAIN

    @property
    def quoted(self) -> str:
        double = (_ESCAPED if self.backslashes and self.maker == "mysql" else _PLAIN).replace("'", '"')
        brackets = r"|\[[^\]]*+(?:\]\][^\]]*+)*+\]" if self._brackets else ""
        return f"(?:{double}|{_PLAIN.replace(_PLAIN[0], '`')}{brackets})"

    @property
    def comment(self) -> str:
        if self.maker == "mysql":
            return r"(?:(?:--(?![\d(.])|#)[^\n]*+|(?>/\*.*?\*/))"
        if self.maker in ("postgres", "sqlserver"):
            return r"(?:--[^\n]*+|/\*(?:[^*/]++|(?>/\*.*?\*/)|/(?!\*)|\*(?!/))*+\*/)"
        return r"(?:--[^\n]*+|(?>/\*.*?\*/))"

    @property
    def gap(self) -> str:
        return rf"\s*+(?:{self.comment}\s*+)*+"

    @property
    def insert_head(self) -> str:
        """An INSERT up to its first row."""
        gap, name = self.gap, f"(?:{self.quoted}|{_PLAIN}|#?{WORD})"
        return (
            r"(?:INSERT|REPLACE)\b(?:\s++(?:(?:LOW|HIGH)_PRIORITY|DELAYED|IGNORE|OR\s++\w++|INTO)\b)*+"
            rf"{gap}{name}(?:\.{name})*+{gap}(?:\((?:{self.quoted}|{self.comment}|[^();])*+\){gap})?"
            r"(?:OVERRIDING\s++\w++\s++VALUE\s++)?VALUES?\b"
        )

    def piece(self, but: str) -> str:
        """A string, name, comment or run of other characters, without `but` or a dollar quote."""
        special = "#" if self.maker == "mysql" else r"\[" if self._brackets else ""
        dollar = rf"(?<=[\w$])\$|(?!{DOLLAR_TAG})\$" if self.maker == "postgres" else r"\$"
        return (
            rf"""[^'"`/$\-{special}{but}]++|{self.string}|{self.quoted}|{self.comment}|-|/(?!\*)|{dollar}"""
        )

    @property
    def _brackets(self) -> bool:
        return self.maker in ("sqlserver", "sqlite", "unknown")


def dialect_of(first_text: str) -> SqlDialect:
    makers: dict[str | None, Maker] = {
        maker: maker for maker in ("mysql", "postgres", "sqlite", "sqlserver", "oracle")
    }
    signs = re.finditer(_SIGNS, first_text, re.I | re.S | re.M | re.X)
    maker = makers.get(next((sign.lastgroup for sign in signs if sign.lastgroup), None), "unknown")
    return SqlDialect(maker, backslashes=maker == "mysql")


@cache
def for_bytes(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode(), re.I | re.S)
