"""The verbs under `gleanery files`."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gleanery.verbs.file_options import In, Out, ReadOptions, WriteOptions, file_options
from pipelines.errors import GleaneryError

verbs = typer.Typer(no_args_is_help=True, help="Convert, check, merge, sort and mend files of any format.")

Many = Annotated[list[str], Argument(metavar="IN", help="Files, folders, or patterns in quotes.")]


@verbs.callback()
def _before_each() -> None:
    # Nothing here multiplies matrices, and NumPy's threads spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@verbs.command()
@file_options()
def convert(file: In, output: Out, reading: ReadOptions, writing: WriteOptions) -> None:
    """Write a file's table in another format, or into SQL."""
    from gleanery.files.convert import convert

    raise typer.Exit(convert(file, reading.inputs(), writing.to(output)))


@verbs.command()
@file_options()
def check(
    files: Many,
    max_length: Annotated[
        int | None, Option("--max-length", metavar="N", min=0, help="The most characters in a field.")
    ] = None,
    ddl: Annotated[
        Path | None, Option("--ddl", metavar="FILE", help="Take each column's length from a CREATE TABLE.")
    ] = None,
    ddl_table: Annotated[
        str | None, Option("--ddl-table", metavar="NAME", help="Which table of --ddl, if that is not clear.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print a list of file, line, column and length.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """List every overlong field. Exit 1 if there is one."""
    from gleanery.files.check import check
    from gleanery.files.lengths import Lengths

    raise typer.Exit(check(files, reading.inputs(), Lengths(max_length, ddl, ddl_table), as_json=json))


@verbs.command()
@file_options()
def merge(
    files: Many,
    output: Out,
    all_tables: Annotated[
        bool, Option("--all-tables", help="Take every sheet or table, and every file of an archive.")
    ] = False,
    *,
    reading: ReadOptions,
    writing: WriteOptions,
) -> None:
    """Put many files into one, with columns matched by name."""
    from gleanery.files.merge import merge

    if all_tables and reading.table is not None:
        raise GleaneryError("Give --table or --all-tables, not both.")
    raise typer.Exit(merge(files, reading.inputs(), writing.to(output), every_table=all_tables))


@verbs.command()
@file_options(without=("layout", "no_rejoin"))
def sort(
    folder: Annotated[Path, Argument(metavar="DIR")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new or empty folder.")],
    *,
    reading: ReadOptions,
) -> None:
    """Copy mixed files into folders by their header."""
    from gleanery.files.sort import sort

    raise typer.Exit(sort(folder, output, reading.inputs()))


@verbs.command()
@file_options(without=("table", "sep", "header", "layout", "no_rejoin"))
def extract(
    file: In,
    pattern: Annotated[
        str, Option("--pattern", metavar="REGEX", help="One record, with a group for each column.")
    ],
    output: Out,
    columns: Annotated[
        str, Option("--columns", metavar="NAME,...", help="The groups to write, in this order.")
    ] = "",
    copy: Annotated[
        str | None,
        Option("--copy", metavar="PATH", help="The file that a record refers to: 'photos/{file}'."),
    ] = None,
    copy_to: Annotated[
        str | None, Option("--copy-to", metavar="PATH", help="The name of its copy: 'by_id/{id}'.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Exit 1 if any text is unmatched.")] = False,
    *,
    reading: ReadOptions,
    writing: WriteOptions,
) -> None:
    """Turn the records in free text into rows."""
    from gleanery.files.copies import FileCopies
    from gleanery.files.extract import Extraction
    from gleanery.files.output import Output
    from gleanery.files.patterns import RecordPattern

    if (copy is None) != (copy_to is None):
        raise GleaneryError(
            "--copy and --copy-to go together: --copy 'photos/{file}' --copy-to 'by_id/{id}'."
        )
    records = RecordPattern(pattern)
    chosen = records.columns(re.findall(r"[^,\s]+", columns))
    copies = None if copy is None or copy_to is None else FileCopies(copy, copy_to, records.names)
    extraction = Extraction(file, records, chosen, copies, reading.inputs())
    raise typer.Exit(extraction.write(Output(writing.to(output), [file]), strict=strict))


@verbs.command()
@file_options()
def translate(
    file: In,
    dictionary: Annotated[
        Path, Option("--dictionary", metavar="FILE", help="A table of column, code and label, or a YAML map.")
    ],
    output: Out,
    column: Annotated[
        list[str] | None, Option("--column", metavar="NAME", help="Translate only this column. Repeatable.")
    ] = None,
    code: Annotated[
        str | None, Option("--code", metavar="NAME", help="The dictionary's column of codes.")
    ] = None,
    label: Annotated[
        str | None, Option("--label", metavar="NAME", help="The dictionary's column of labels.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Exit 1 if a code is unknown.")] = False,
    *,
    reading: ReadOptions,
    writing: WriteOptions,
) -> None:
    """Replace codes by their labels, and list unknown codes."""
    from gleanery.files.output import Output
    from gleanery.files.translate import translate
    from pipelines.local_files.dictionary import load_dictionary

    inputs = reading.inputs()
    place = Output(writing.to(output), [file, dictionary])
    labels = load_dictionary(dictionary, code, label)
    raise typer.Exit(translate(file, labels, column or [], inputs, place, strict=strict))


@verbs.command()
@file_options(without=("layout", "no_rejoin"))
def rejoin(file: In, output: Out, reading: ReadOptions, writing: WriteOptions) -> None:
    """Mend records that unquoted line breaks have broken."""
    from gleanery.files.convert import convert

    raise typer.Exit(convert(file, reading.inputs(is_broken=True), writing.to(output), counts_joins=True))
