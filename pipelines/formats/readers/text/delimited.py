"""The table in delimited text."""

from collections.abc import Iterator

from pipelines.formats.pages.csv_cutting import Dialect, Lines, cutter_of
from pipelines.formats.readers.ahead import ahead
from pipelines.formats.readers.framing_others import Title, tables_among, watched
from pipelines.formats.readers.model import Batch, Kind, Table
from pipelines.formats.readers.names import column_names
from pipelines.formats.readers.text.batching import Batcher
from pipelines.formats.readers.text.blemishes import remark_on_nuls, without_nul_runs
from pipelines.formats.readers.text.feed import Text, records_of
from pipelines.formats.readers.text.layout import is_blank, layout_of
from pipelines.formats.readers.text.regular import Shape


def delimited_table(text: Text, dialect: Dialect, *, lone: bool = False) -> Table:
    """`lone` says that there is one column, so that a row with the separator in it is unfit."""
    hints, remarks, told = text.content.hints, text.remarks, int(bool(text.told_sep))
    first_lines = [without_nul_runs(line) for line in text.first_lines]
    joins = hints.rejoin is not False
    layout = layout_of(first_lines[told:], told + 1, dialect, hints.header, lone=lone, joins=joins)
    columns, skip = column_names(layout.top.header), layout.above[-1].last_line if layout.above else told
    titles = [Title(one.line, one.cells, one.raw) for one in layout.above if one is not layout.heading]
    others, their_lines = tables_among(titles if hints.header is None else [], layout.top.header)
    for number, line in enumerate(text.first_lines[:skip], 1):
        remark_on_nuls(line, number, remarks)
    for record in layout.above:
        if record.line in their_lines:
            continue
        if record is not layout.heading:
            kind: Kind = "blank" if is_blank(record.cells) else "comment" if record.raw[0] == "#" else "title"
            remarks.add(kind, record.line, record.raw.strip())
        elif record.raw != "".join(first_lines[record.line - 1 : record.last_line]):
            remarks.add("rejoined", record.line, record.raw.strip())
    for note in layout.notes:
        remarks.add("note", None, note)
    shape = Shape(dialect, layout.length, text.line_end, hints.as_written)

    def batches() -> Iterator[Batch]:
        batcher = Batcher(layout, shape, columns, remarks, rejoin=hints.rejoin)
        if text.is_short:
            lines = Lines(text.first_lines[skip:], skip + 1)
            return batcher.batches(cutter_of(dialect).records(lines, layout.length))
        return ahead(batcher.batches(records_of(text.blocks(), shape, skip)))

    head = "".join([*text.first_lines[:told], *(record.raw for record in layout.above)]) * hints.as_written
    head += text.line_end if head and not head.endswith(("\r", "\n")) else ""
    table = Table(text.content.name, layout.top.header, columns, batches, remarks, dialect.sep or None, head)
    return watched(table, others)
