"""Cuts a script into statements, without holding more than a window of it in memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from pipelines.formats.readers.dumps.mapping import WINDOW, Bytes, count_lines, end_of, release, search
from pipelines.formats.readers.dumps.syntax.dialects import DOLLAR_TAG, SqlDialect, for_bytes
from pipelines.formats.readers.model import BadFile

# Where a statement ends though it has no semicolon.
_NEXT = r"INSERT\s++INTO\b|CREATE\s++TABLE\b|(?:GO|/)[ \t\r]*+(?:\n|\Z)"
_NEXT_IN_SQLSERVER = r"|(?:INSERT|SET|PRINT|USE|CREATE|DELETE|UPDATE|EXEC|END|ALTER\s++TABLE)\b"
# What the client program reads, which ends with its line.
_COMMAND = (
    r"(?:\\|\.[a-z]|@|(?:mysqldump|mariadb-dump|pg_dump|Warning):|(?:DELIMITER|SOURCE|REM|PROMPT|SPOOL)\b"
    r"|(?:GO|/)(?=[ \t\r\d]*+(?:\n|\Z))|SET[ ](?:DEFINE|ECHO|FEEDBACK|SERVEROUTPUT)\b)[^\n]*+"
)
_ROUTINE = (
    r"(?:CREATE|ALTER)\s++(?:(?:OR\s++\w++|TEMP\w*+|(?:NON)?EDITIONABLE|DEFINER\s*+=\s*+\S++)\s++)*+"
    r"(?:TRIGGER|PROC|PROCEDURE|FUNCTION|PACKAGE|EVENT|RULE)\b"
)
# MySQL runs what stands in such a comment.
_CONDITIONAL = r"/\*!\d++\s++(?:SET|CREATE|INSERT|REPLACE|UPDATE|DELETE)\b"
_BLOCK = r"DECLARE\b|BEGIN\s++(?!TRAN|WORK|;)"


@dataclass(frozen=True, slots=True)
class Statement:
    # "insert" may be several in a row that begin alike. A "routine" is defined, and not run.
    kind: Literal["insert", "copy", "command", "routine", "other"]
    dialect: SqlDialect
    line: int
    start: int
    end: int
    # Where the rows of an INSERT or a COPY begin.
    rows: int = 0
    closed: bool = True


class _Patterns:
    def __init__(self, dialect: SqlDialect) -> None:
        following = rf"[ \t]*+(?:{_NEXT}{_NEXT_IN_SQLSERVER if dialect.maker == 'sqlserver' else ''})"
        piece = "(?:" + dialect.piece(r";\n") + rf"|\n(?!{following}))"
        rest = rf"{piece}*+(?:;|(?=\n))"
        self.gap = for_bytes(rf"(?:[\s;\x1a]++|\xef\xbb\xbf|(?!{_CONDITIONAL}){dialect.comment})*+")
        self.head = for_bytes(dialect.insert_head)
        self.inserts = for_bytes(rf"({dialect.insert_head}){rest}(?:\s*+(?:GO\s++)?(?-i:\1){rest})*+")
        self.body = for_bytes(f"{piece}{{0,50000}}+")
        self.routine = for_bytes(f"(?:{dialect.piece(';')})*+")
        self.hidden = for_bytes(f"{dialect.string}|{dialect.quoted}|{dialect.comment}|({DOLLAR_TAG}).*?\\1")


_patterns = cache(_Patterns)


def statement_end(data: Bytes, at: int, dialect: SqlDialect, *, routine: bool = False) -> int:
    """Return the place of the semicolon or line break that ends a statement, or the length of the data."""
    pattern = _patterns(dialect).routine if routine else _patterns(dialect).body
    while at < len(data) and data[at] != ord(";"):
        if (end := end_of(pattern, data, at)) == at:
            if data[at] == ord("\n"):
                break
            tag = data[at : end_of(for_bytes(DOLLAR_TAG), data, at)]
            if not tag or (end := data.find(tag, at + len(tag))) < 0:
                raise BadFile(
                    "the file is cut off, or a quote or comment on this line is never closed.",
                    count_lines(data, 0, at) + 1,
                )
            end += len(tag)
        release(data, at, end)
        at = end
    return at


class Script:
    def __init__(self, data: Bytes, dialect: SqlDialect) -> None:
        self.data, self._dialect, self._delimiter = data, dialect, b";"

    def __iter__(self) -> Iterator[Statement]:
        data, start, end, line = self.data, 0, 0, 1
        while (at := end_of(_patterns(self._dialect).gap, data, end)) < len(data):
            line += count_lines(data, start, at)
            statement = self._at(at, line)
            start, end = at, max(statement.end, at + 1)
            yield statement

    def _at(self, start: int, line: int) -> Statement:
        data, dialect, patterns = self.data, self._dialect, _patterns(self._dialect)
        if head := patterns.head.match(data, start):
            if self._delimiter != b";":
                end = self._delimited(start, line)
                return Statement("insert", dialect, line, start, end, head.end())
            if (end := end_of(patterns.inserts, data, start, start + WINDOW)) > start:
                return Statement("insert", dialect, line, start, end, head.end())
            end = statement_end(data, start, dialect)
            return Statement("insert", dialect, line, start, end, head.end(), end < len(data))
        if (end := self._command(start)) > start:
            return self._copy(start, end, line) or Statement("command", dialect, line, start, end)
        routine = for_bytes(_ROUTINE).match(data, start) is not None
        if self._delimiter != b";":
            end = self._delimited(start, line)
        elif routine or (dialect.maker == "oracle" and for_bytes(_BLOCK).match(data, start)):
            end = self._routine_end(start)
        elif copy := self._copy(start, end := statement_end(data, start, dialect), line):
            return copy
        else:
            self._follow_escaping(start, end)
        return Statement("routine" if routine else "other", dialect, line, start, end, closed=end < len(data))

    def _command(self, start: int) -> int:
        if self._delimiter != b";" and self.data[start : start + len(self._delimiter)] == self._delimiter:
            return start + len(self._delimiter)
        end = end_of(for_bytes(_COMMAND), self.data, start)
        if named := for_bytes(r"DELIMITER\s+(\S+)").match(self.data, start, end):
            self._delimiter = named[1]
        return end

    def _delimited(self, start: int, line: int) -> int:
        dialect, mark = self._dialect, re.escape(self._delimiter.decode("ascii", "replace"))
        body = rf"(?:(?!{mark})(?:{dialect.string}|{dialect.quoted}|{dialect.comment}|\w++|(?!/\*).))*+"
        end = end_of(for_bytes(body), self.data, start)
        if self.data[end : end + len(self._delimiter)] != self._delimiter:
            raise BadFile("the file is cut off: this statement never reaches its DELIMITER.", line)
        return end

    def _routine_end(self, start: int) -> int:
        """A routine's body holds statements of its own."""
        data, dialect = self.data, self._dialect
        if dialect.maker in ("sqlserver", "oracle") and (
            mark := for_bytes(r"\n[ \t]*+(?:GO|/)[ \t\r]*+(?:\n|\Z)").search(data, start)
        ):
            return mark.start()
        depth = 0
        while True:
            end = statement_end(data, start, dialect, routine=True)
            bare = _patterns(dialect).hidden.sub(b" ", data[start:end]).upper()
            for mark_text in re.findall(
                rb"[()]|\b(?:BEGIN|CASE|END(?:\s+(?:IF|LOOP|WHILE|REPEAT|CASE))?)\b", bare
            ):
                depth += mark_text in (b"(", b"BEGIN", b"CASE")
                depth -= mark_text in (b")", b"END") or (mark_text != b"CASE" and mark_text.endswith(b"CASE"))
            if depth <= 0 or end == len(data):
                return end
            start = end + 1

    def _copy(self, start: int, end: int, line: int) -> Statement | None:
        data = self.data
        if not for_bytes(r"\\?COPY\s.*\bFROM\s+STDIN\b").match(data, start, end):
            return None
        rows = data.find(b"\n", end) + 1 or len(data)
        if last := search(rb"\n\\\.(?=\r?\n|\r?\Z)", data, rows - 1):
            return Statement("copy", self._dialect, line, start, last, rows)
        raise BadFile(
            f"the file is cut off: the COPY that begins on line {line} has no closing \\. line.",
            count_lines(data, 0, len(data) - 1) + 1,
        )

    def _follow_escaping(self, start: int, end: int) -> None:
        setting = r"(?:/\*!\d+\s+)?SET\b.*?\b(sql_mode|standard_conforming_strings)\s*(?:=|TO\b)(.*)"
        if found := for_bytes(setting).match(self.data, start, end):
            mysql, value = found[1].lower() == b"sql_mode", found[2].lower()
            escapes = b"no_backslash_escapes" not in value if mysql else b"off" in value
            self._dialect = replace(self._dialect, backslashes=escapes)
