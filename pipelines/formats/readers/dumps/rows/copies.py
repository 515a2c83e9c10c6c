"""The rows of PostgreSQL's COPY: a line each, with tabs between the values."""

from collections.abc import Iterator

import polars as pl

from pipelines.formats.readers.dumps.charsets import NoValue, checked
from pipelines.formats.readers.dumps.mapping import WINDOW, release
from pipelines.formats.readers.dumps.rows.stretches import RowForm, RowStretch, StatementRows, wrong_value
from pipelines.formats.readers.dumps.syntax.escapes import POSTGRES, postgres_text
from pipelines.formats.readers.model import BadFile, Unfit


def copied_rows(part: RowStretch) -> Iterator[StatementRows]:
    data, statement, codec = part.data, part.statement, part.form.notation.codec
    at, end = statement.rows, statement.end - len(b"\\.")
    line = statement.line + data[statement.start : at].count(b"\n")
    while at < end:
        stop = data.find(b"\n", min(at + WINDOW, end - 1)) + 1
        block = data[at : stop - 1]
        try:
            lines = pl.Series([block.decode(codec)]).str.split("\n")[0].str.strip_suffix("\r")
        except UnicodeDecodeError as error:
            problem = f"this cannot be read as text in {codec}. Give its --encoding."
            raise BadFile(problem, line + block.count(b"\n", 0, error.start)) from None
        yield _rows(lines, line, part.form)
        release(data, at, stop)
        at, line = stop, line + len(lines)


def _rows(lines: pl.Series, first: int, form: RowForm) -> StatementRows:
    rows, width = StatementRows(form, pl.int_range(first, first + len(lines), eager=True)), len(form.columns)

    def fail(at: int, reason: str) -> None:
        rows.failed.setdefault(at, Unfit(first + at, first + at, reason, lines[at]))

    values = lines.str.split("\t")
    for at in (values.list.len() != width).arg_true():
        fail(at, f"the row does not have {width} values")
    for place, column in enumerate(form.columns):
        written = values.list.get(place, null_on_oob=True)
        cells = written.set(written == "\\N", None)
        if cells.str.contains("\\", literal=True).any():
            rare = (~cells.str.contains(r"^(?:[^\\]|\\[bfnrtv\\])*$")).arg_true().to_list()
            cells, texts = cells.str.replace_many(POSTGRES), []
            for at in rare:
                try:
                    codec = form.notation.codec
                    texts.append(checked(postgres_text(written[at], codec, copied=True), codec))
                except NoValue as problem:
                    texts.append("")
                    fail(at, wrong_value(column, place, problem))
            cells = cells.scatter(rare, texts) if rare else cells
        rows.cells.append(cells)
    return rows
