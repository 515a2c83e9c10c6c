"""The rows of INSERT statements: cut up by one regular expression, and made text a column at a time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from operator import itemgetter

import polars as pl

from pipelines.formats.readers.dumps.charsets import NoValue
from pipelines.formats.readers.dumps.mapping import WINDOW, Bytes, end_of, release
from pipelines.formats.readers.dumps.rows.stretches import (
    RowForm,
    RowStretch,
    StatementRows,
    unfit_between,
    unfit_row,
    wrong_value,
)
from pipelines.formats.readers.dumps.rows.values import Notation, truth
from pipelines.formats.readers.dumps.syntax.dialects import DOLLAR_TAG, SqlDialect, for_bytes
from pipelines.formats.readers.dumps.syntax.escapes import MYSQL
from pipelines.formats.readers.dumps.syntax.statements import Statement, statement_end
from pipelines.formats.readers.dumps.syntax.tokens import tokenize
from pipelines.formats.readers.model import Unfit

MOST_NESTED_IN_A_VALUE = 4
# Below this, polars takes longer to start than Python to finish.
_FEW_ROWS = 200
_STRETCH = WINDOW // 2


def width_of(data: Bytes, statement: Statement) -> int:
    """Count the values of the first row."""
    if statement.kind == "copy":
        return data[statement.rows : data.find(b"\n", statement.rows)].count(b"\t") + 1
    found = for_bytes(statement.dialect.gap + f"(?:ROW)?({_any_row(statement.dialect)})").match(
        data, statement.rows, statement.end
    )
    return len(tokenize(found[1].decode("latin-1"), statement.dialect).group() or []) if found else 0


def inserted_rows(parts: Iterable[RowStretch], form: RowForm) -> Iterator[StatementRows]:
    pending, dialect = _Pending(form), form.notation.dialect
    pattern = _row(dialect, len(form.columns))
    for part in parts:
        data, at, end = part.data, part.statement.rows, part.statement.end
        line = part.statement.line + data[part.statement.start : at].count(b"\n")
        while at < end:
            start = at
            found = [row for row in pattern.findall(data, at, min(at + _STRETCH, end)) if row[1]]
            if not found and (long := pattern.match(data, at, end)) and long[2]:
                found = [long.groups(b"")]
            if found:
                at, line = at + sum([len(row[0]) + len(row[1]) for row in found]), pending.add(found, line)
            else:
                at, line = pending.pass_rest(part, at, line)
            release(data, start, at)
            pending.size += at - start
            if pending.size > _STRETCH // 2:
                yield pending.rows()
                pending = _Pending(form)
    yield pending.rows()


class _Pending:
    def __init__(self, form: RowForm) -> None:
        self.size, self._form, self._skips_repeats = 0, form, form.replaces
        # What stands before the row, the row, and its values.
        self._found: list[tuple[bytes, ...]] = []
        self._lines: list[int] = []
        self._unfit: list[Unfit] = []

    def add(self, found: list[tuple[bytes, ...]], line: int) -> int:
        """Return the line on which the last of these rows ends."""
        marks = list(accumulate([text.count(b"\n") for row in found for text in row[:2]], initial=line))
        if all(map(itemgetter(2), found)) and self._form.columns:
            self._found += found
            self._lines += marks[1::2]
            return marks[-1]
        for row, first in zip(found, marks[1::2], strict=True):
            if not row[2]:
                row = (*row[:2], *_value(self._form.notation.dialect).findall(row[1]))
            if len(row) == len(self._form.columns) + 2:
                self._found.append(row)
                self._lines.append(first)
            else:
                reason = f"the row does not have {len(self._form.columns)} values"
                self._unfit.append(unfit_row(row[1], first, reason))
        return marks[-1]

    def pass_rest(self, part: RowStretch, at: int, line: int) -> tuple[int, int]:
        """Go to the end of a statement in which no more rows are found."""
        data, dialect, end = part.data, part.statement.dialect, part.statement.end
        if (start := end_of(for_bytes(rf"{dialect.gap}(?:;{dialect.gap})?"), data, at, end)) == end:
            return end, line
        line += data[at:start].count(b"\n")
        stop = min(max(statement_end(data, start, dialect), start + 1), end)
        rest = unfit_between(data, start, stop, line, "this is no row of values, and is not run")
        if re.match(r"(?is)ON\s+CONFLICT\b.*\bDO\s+NOTHING\s*\Z", rest.raw):
            self._skips_repeats = True
        elif not re.match(r"(?i)RETURNING\b", rest.raw):
            self._unfit.append(rest)
        return stop, rest.last_line

    def rows(self) -> StatementRows:
        rows = StatementRows(self._form, pl.Series(self._lines, dtype=pl.Int64), unfit=self._unfit)
        rows.skips_repeats = self._skips_repeats
        for place in range(len(self._form.columns)):
            rows.cells.append(self._column(rows, place, [row[place + 2] for row in self._found]))
        return rows

    def _column(self, rows: StatementRows, place: int, written: list[bytes]) -> pl.Series:
        column, notation = self._form.columns[place], self._form.notation
        simple = (
            None if len(written) < _FEW_ROWS or notation.holds_bytes(column) else _simple(written, notation)
        )
        others: Sequence[int] = simple[1] if simple else range(len(written))
        texts: list[str | None] = []
        for at in others:
            text, value = written[at].strip().decode(notation.codec, "surrogateescape"), None
            try:
                if len(text) == 7 and text.upper() == "DEFAULT":
                    rows.defaulted.setdefault(column, []).append(at)
                else:
                    value = notation.text(text, column)
            except NoValue as problem:
                reason = wrong_value(column, place, problem)
                rows.failed.setdefault(at, unfit_row(self._found[at][1], self._lines[at], reason))
            texts.append(value)
        cells = pl.Series(texts, dtype=pl.String)
        return cells if not simple else simple[0].scatter(others, cells) if others else simple[0]


def _simple(written: list[bytes], notation: Notation) -> tuple[pl.Series, list[int]] | None:
    """Return the text of the plain literals, and the places of all other values."""
    try:
        if notation.codec == "utf-8":
            cells = pl.Series(written, dtype=pl.Binary).cast(pl.String)
        else:
            cells = pl.Series([value.decode(notation.codec) for value in written])
    except (pl.exceptions.PolarsError, UnicodeError):
        return None
    dialect = notation.dialect
    escapes = {"''": "'", **(MYSQL if dialect.backslashes and dialect.maker != "postgres" else {})}
    inside = "|".join([r"[^'\\]" if dialect.backslashes else "[^']", *map(pl.escape_regex, escapes)])
    is_number = cells.str.contains(r"^-?[0-9]+(?:\.[0-9]+)?$")
    if dialect.maker == "sqlite":
        is_number &= cells.str.len_bytes() <= 17
    if is_number.all():
        return cells, []
    is_string = cells.str.contains(f"^N?'(?:{inside})*'$")
    bodies = cells.str.strip_prefix("N").str.strip_prefix("'").str.strip_suffix("'")
    if bodies.str.contains(r"['\\]").any():
        bodies = bodies.str.replace_many(escapes)
    texts, is_known = bodies.zip_with(is_string, cells), is_string | is_number
    truths = {str(value).lower(): text for value in (True, False) if (text := truth(value, dialect))}
    for word, text in {"NULL": None, "null": None, **truths}.items():
        if (is_word := cells == word).any():
            texts, is_known = texts.set(is_word, text), is_known | is_word
    return texts, (~is_known).arg_true().to_list()


def _piece(dialect: SqlDialect, but: str) -> str:
    dollar = rf"|\$\$.*?\$\$|{DOLLAR_TAG}.*?\$\w++\$" if dialect.maker == "postgres" else ""
    return dialect.piece(but) + dollar


def _any_row(dialect: SqlDialect) -> str:
    row = piece = _piece(dialect, "();")
    for _ in range(MOST_NESTED_IN_A_VALUE):
        row = rf"{piece}|\((?:{row})*+\)"
    return rf"\((?:{row})*+\)"


@cache
def _value(dialect: SqlDialect) -> re.Pattern[bytes]:
    return for_bytes(rf"[(,]((?:{_piece(dialect, '(),;')}|{_any_row(dialect)})*+)")


@cache
def _row(dialect: SqlDialect, width: int) -> re.Pattern[bytes]:
    """Only a row of literals has its values in groups. Where no row follows, the rest matches in none."""
    gap = dialect.gap
    next_insert = rf"(?:ON\s++CONFLICT\s++DO\s++NOTHING)?;?{gap}(?:GO\s++)?{dialect.insert_head}"
    literal = rf"\s*+(-?[\w.]++(?!')|N?{dialect.string})"
    return for_bytes(
        rf"({gap}(?:,|{next_insert})?{gap}(?:ROW)?)"
        rf"(\({','.join([literal] * max(width, 1))}\s*+\)|{_any_row(dialect)})|.+"
    )
