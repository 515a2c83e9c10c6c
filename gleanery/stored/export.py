"""`gleanery export`: a table, or some of its rows, to a file."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import polars as pl

from gleanery.stored.balanced_sample import Sample, Sampling
from gleanery.stored.filters import Filters, choice_of, unknown_devices
from gleanery.stored.reading_table import reading_table
from gleanery.terminal.lines import printable
from gleanery.terminal.progress import Progress
from pipelines.errors import GleaneryError
from pipelines.formats.writers.files import BINARY_FORMATS, format_for, write_frames
from pipelines.formats.writers.workbook import check_height
from pipelines.local_files.outputs import check_outputs, write_piped, write_whole
from pipelines.store.address import Address
from pipelines.wording import plural

STANDARD_OUTPUT = Path("-")


def export(
    name: str,
    output: Path,
    filters: Filters,
    *,
    db: str | None,
    format: str | None,
    bookkeeping: bool,
    sampling: Sampling | None = None,
) -> None:
    is_piped = output == STANDARD_OUTPUT
    format = format_for(output, format or ("csv" if is_piped else None))
    if is_piped and format in BINARY_FORMATS and sys.stdout.isatty():
        raise GleaneryError(f"{format} is not text. Give -o a file, or redirect the output.")
    with reading_table(name, db, or_rollup=True) as reading:
        table, choice = reading.table, choice_of(reading.table, filters)
        schema = table.schema if bookkeeping else table.declared
        if not is_piped:
            check_output(output, reading.address)
        sample = Sample(table, choice, sampling) if sampling else None
        if format == "xlsx":
            check_height(sample.rows if sample else table.count(choice))
        notes, progress = (
            [*unknown_devices(table, choice), *(sample.notes() if sample else ())],
            Progress(name),
        )
        written = sample.widened(schema) if sample else schema

        def write(file: BinaryIO) -> None:
            frames = sample.stream(schema) if sample else table.stream(schema, choice)
            with closing(frames), progress:
                notes.extend(write_frames(written, _counted(frames, progress), format, output, file))

        write_piped(write) if is_piped else write_whole({output: write})
    for note in notes:
        print(printable(note), file=sys.stderr)
    if not is_piped:
        drawn = printable(f", {sample}") if sample and sample.rows else ""
        print(f"{name}: {plural(progress.count, 'row')} written to {output}{drawn}")


def check_output(output: Path, address: Address) -> None:
    beside = ("", "-wal", "-shm", "-journal") if isinstance(address, Path) else ()
    for suffix in beside:
        check_outputs(
            {"The output": output}, {"the database": Path(f"{Path(str(address)).resolve()}{suffix}")}
        )
    check_outputs({"The output": output}, {})


def _counted(frames: Iterable[pl.DataFrame], progress: Progress) -> Iterator[pl.DataFrame]:
    for frame in frames:
        progress(frame.height)
        yield frame
