"""One text on each line, in a column called `text`. Blank lines count, so rows are numbered as lines."""

from typing import BinaryIO

import polars as pl

from pipelines.formats.tables.cell_text import text_of
from pipelines.formats.tables.table import BadTable, Table, in_chunks, lines_of


def read(text: str, format: str) -> Table:
    written = lines_of(text if "\n" in text else text.replace("\r", "\n"))
    rows = pl.DataFrame({"text": written.str.strip_suffix("\n").str.strip_suffix("\r")})
    return Table(["text"], rows, format, written=written, notes=_notes(rows["text"]))


def _notes(lines: pl.Series) -> list[str]:
    """Spreadsheets and loggers save tables as .txt too."""
    first = lines.head(200).filter(lines.head(200) != "")
    for separator, suffix in {"\t": ".tsv", ";": ".csv", "|": ".csv", ",": ".csv"}.items():
        counts = first.str.count_matches(separator, literal=True)
        if len(counts) > 3 and counts.n_unique() == 1 and counts[0] > (separator != "\t"):
            return [f"Each line is taken as one text. If the file is a table, end its name in {suffix}."]
    return []


def write(table: Table, format: str, file: BinaryIO) -> None:
    if table.format == format and table.written is not None:
        file.write(table.head.encode())
        file.writelines(in_chunks(table.written))
        return
    if table.rows.width != 1:
        raise BadTable(f"a .txt file holds one column, not {table.rows.width}.")
    texts = text_of(table.rows.to_series()).fill_null("")
    if texts.str.contains("[\r\n]").any():
        raise BadTable("a .txt file cannot hold a text with a line break.")
    file.writelines(in_chunks(texts + "\n"))
