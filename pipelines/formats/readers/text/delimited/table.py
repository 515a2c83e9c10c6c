"""The table in delimited text."""

from collections.abc import Iterator

from pipelines.formats.pages.csv_cutting import Dialect, Lines, cutter_of
from pipelines.formats.readers.ahead import ahead
from pipelines.formats.readers.framing.others import Title, tables_among, watched
from pipelines.formats.readers.model import Batch, Kind, Table
from pipelines.formats.readers.names import column_names
from pipelines.formats.readers.text.delimited.batching import Batcher
from pipelines.formats.readers.text.delimited.blemishes import remark_on_nuls, without_nul_runs
from pipelines.formats.readers.text.delimited.records import records_of
from pipelines.formats.readers.text.delimited.regular import RecordShape
from pipelines.formats.readers.text.delimited.structure import is_blank, structure_of
from pipelines.formats.readers.text.lines import Text


def delimited_table(text: Text, dialect: Dialect, *, lone: bool = False) -> Table:
    """`lone` says that there is one column, so that a row with the separator in it is unfit."""
    hints, remarks, told = text.content.hints, text.remarks, int(bool(text.told_sep))
    first_lines = [without_nul_runs(line) for line in text.first_lines]
    joins = hints.rejoin is not False
    structure = structure_of(first_lines[told:], told + 1, dialect, hints.header, lone=lone, joins=joins)
    columns, skip = (
        column_names(structure.top.header),
        structure.above[-1].last_line if structure.above else told,
    )
    titles = [Title(one.line, one.cells, one.raw) for one in structure.above if one is not structure.heading]
    others, their_lines = tables_among(titles if hints.header is None else [], structure.top.header)
    for number, line in enumerate(text.first_lines[:skip], 1):
        remark_on_nuls(line, number, remarks)
    for record in structure.above:
        if record.line in their_lines:
            continue
        if record is not structure.heading:
            kind: Kind = "blank" if is_blank(record.cells) else "comment" if record.raw[0] == "#" else "title"
            remarks.add(kind, record.line, record.raw.strip())
        elif record.raw != "".join(first_lines[record.line - 1 : record.last_line]):
            remarks.add("rejoined", record.line, record.raw.strip())
    for note in structure.notes:
        remarks.add("note", None, note)
    shape = RecordShape(dialect, structure.length, text.line_end, hints.as_written)

    def batches() -> Iterator[Batch]:
        batcher = Batcher(structure, shape, columns, remarks, rejoin=hints.rejoin)
        if text.is_short:
            lines = Lines(text.first_lines[skip:], skip + 1)
            return batcher.batches(cutter_of(dialect).records(lines, structure.length))
        return ahead(batcher.batches(records_of(text.blocks(), shape, skip)))

    head = "".join([*text.first_lines[:told], *(record.raw for record in structure.above)]) * hints.as_written
    head += text.line_end if head and not head.endswith(("\r", "\n")) else ""
    table = Table(
        text.content.name, structure.top.header, columns, batches, remarks, dialect.sep or None, head
    )
    return watched(table, others)
