"""The verbs under `gleanery files`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pipelines.errors import GleaneryError

if TYPE_CHECKING:
    from gleanery.files.inputs import Inputs

verbs = typer.Typer(no_args_is_help=True, help="Convert, check, merge, sort and mend files of any format.")

In = Annotated[Path, Argument(metavar="IN")]
Many = Annotated[list[str], Argument(metavar="IN...", help="Files, folders, or patterns in quotes.")]
Out = Annotated[
    str,
    Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A .csv, .tsv, .jsonl, .json, .parquet, .xlsx or .db file, a database URL, or - for stdout.",
    ),
]
Table = Annotated[
    str | None, Option("--table", metavar="NAME", help="Which table, by name or number from 1.")
]
Encoding = Annotated[str | None, Option("--encoding", metavar="NAME", help="By default, detected.")]
Sep = Annotated[str | None, Option("--sep", metavar="SIGN", help="The separator, or tab or space.")]
Header = Annotated[
    int | None, Option("--header", metavar="LINE", min=0, help="The header's line. 0 for none.")
]
Layout = Annotated[
    Path | None, Option("--layout", metavar="FILE", help="The name, start and length of fixed-width columns.")
]
MaxUnpacked = Annotated[
    int | None,
    Option("--max-unpacked", metavar="MIB", min=1, help="What an archive or workbook may unpack to."),
]
NoRejoin = Annotated[bool, Option("--no-rejoin", help="Take short lines as short rows, and join none.")]
Format = Annotated[str | None, Option("--format", metavar="FORMAT", help="That of OUT, whatever its name.")]
Into = Annotated[
    str | None, Option("--into", metavar="TABLE", help="The SQL table. By default, named as IN.")
]
Replace = Annotated[bool, Option("--replace", help="Replace the SQL table, if there is one.")]
Numbers = Annotated[bool, Option("--numbers", help="Write numbers in text files as numbers. 007 stays text.")]


@verbs.callback()
def _before_each() -> None:
    # Nothing here multiplies matrices, and NumPy's threads spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@verbs.command()
def convert(
    file: In,
    output: Out,
    table: Table = None,
    encoding: Encoding = None,
    sep: Sep = None,
    header: Header = None,
    layout: Layout = None,
    no_rejoin: NoRejoin = False,
    max_unpacked: MaxUnpacked = None,
    format: Format = None,
    into: Into = None,
    replace: Replace = False,
    numbers: Numbers = False,
) -> None:
    """Write a file's table in another format, or into SQL."""
    from gleanery.files.convert import convert
    from gleanery.files.output import Wish

    inputs = inputs_of(table, encoding, sep, header, layout, max_unpacked, False if no_rejoin else None)
    raise typer.Exit(convert(file, inputs, Wish(output, format, into, replace, numbers)))


@verbs.command()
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
    table: Table = None,
    encoding: Encoding = None,
    sep: Sep = None,
    header: Header = None,
    layout: Layout = None,
    no_rejoin: NoRejoin = False,
    max_unpacked: MaxUnpacked = None,
) -> None:
    """List every overlong field. Exit 1 if there is one."""
    from gleanery.files.check import check
    from gleanery.files.lengths import Lengths

    inputs = inputs_of(table, encoding, sep, header, layout, max_unpacked, False if no_rejoin else None)
    raise typer.Exit(check(files, inputs, Lengths(max_length, ddl, ddl_table), as_json=json))


@verbs.command()
def merge(
    files: Many,
    output: Out,
    table: Table = None,
    all_tables: Annotated[
        bool, Option("--all-tables", help="Take every sheet or table, and every file of an archive.")
    ] = False,
    encoding: Encoding = None,
    sep: Sep = None,
    header: Header = None,
    layout: Layout = None,
    no_rejoin: NoRejoin = False,
    max_unpacked: MaxUnpacked = None,
    format: Format = None,
    into: Into = None,
    replace: Replace = False,
    numbers: Numbers = False,
) -> None:
    """Put many files into one, with columns matched by name."""
    from gleanery.files.merge import merge
    from gleanery.files.output import Wish

    if all_tables and table is not None:
        raise GleaneryError("Give --table or --all-tables, not both.")
    inputs = inputs_of(table, encoding, sep, header, layout, max_unpacked, False if no_rejoin else None)
    raise typer.Exit(
        merge(files, inputs, Wish(output, format, into, replace, numbers), every_table=all_tables)
    )


@verbs.command()
def sort(
    folder: Annotated[Path, Argument(metavar="DIR")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new or empty folder.")],
    table: Table = None,
    encoding: Encoding = None,
    sep: Sep = None,
    header: Header = None,
    max_unpacked: MaxUnpacked = None,
) -> None:
    """Copy mixed files into folders by their header."""
    from gleanery.files.sort import sort

    raise typer.Exit(sort(folder, output, inputs_of(table, encoding, sep, header, None, max_unpacked)))


@verbs.command()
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
    encoding: Encoding = None,
    max_unpacked: MaxUnpacked = None,
    format: Format = None,
    into: Into = None,
    replace: Replace = False,
    numbers: Numbers = False,
) -> None:
    """Turn the records in free text into rows."""
    from gleanery.files.copies import Copies
    from gleanery.files.extract import Extraction
    from gleanery.files.output import Output, Wish
    from gleanery.files.patterns import RecordPattern

    if (copy is None) != (copy_to is None):
        raise GleaneryError(
            "--copy and --copy-to go together: --copy 'photos/{file}' --copy-to 'by_id/{id}'."
        )
    records = RecordPattern(pattern)
    chosen = records.columns(re.findall(r"[^,\s]+", columns))
    copies = None if copy is None or copy_to is None else Copies(copy, copy_to, records.names)
    extraction = Extraction(
        file, records, chosen, copies, inputs_of(None, encoding, None, None, None, max_unpacked)
    )
    raise typer.Exit(
        extraction.write(Output(Wish(output, format, into, replace, numbers), [file]), strict=strict)
    )


@verbs.command()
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
    table: Table = None,
    encoding: Encoding = None,
    sep: Sep = None,
    header: Header = None,
    layout: Layout = None,
    no_rejoin: NoRejoin = False,
    max_unpacked: MaxUnpacked = None,
    format: Format = None,
    into: Into = None,
    replace: Replace = False,
    numbers: Numbers = False,
) -> None:
    """Replace codes by their labels, and list unknown codes."""
    from gleanery.files.output import Output, Wish
    from gleanery.files.translate import translate
    from pipelines.local_files.dictionary import load_dictionary

    inputs = inputs_of(table, encoding, sep, header, layout, max_unpacked, False if no_rejoin else None)
    place = Output(Wish(output, format, into, replace, numbers), [file, dictionary])
    labels = load_dictionary(dictionary, code, label)
    raise typer.Exit(translate(file, labels, column or [], inputs, place, strict=strict))


@verbs.command()
def rejoin(
    file: In,
    output: Out,
    table: Table = None,
    encoding: Encoding = None,
    sep: Sep = None,
    header: Header = None,
    max_unpacked: MaxUnpacked = None,
    format: Format = None,
    into: Into = None,
    replace: Replace = False,
    numbers: Numbers = False,
) -> None:
    """Mend records that unquoted line breaks have broken."""
    from gleanery.files.convert import convert
    from gleanery.files.output import Wish

    inputs = inputs_of(table, encoding, sep, header, None, max_unpacked, rejoin=True)
    raise typer.Exit(convert(file, inputs, Wish(output, format, into, replace, numbers), counts_joins=True))


def inputs_of(
    table: str | None,
    encoding: str | None,
    sep: str | None,
    header: int | None,
    layout: Path | None,
    max_unpacked: int | None,
    rejoin: bool | None = None,
) -> "Inputs":
    from gleanery.files.hints import hints_from
    from gleanery.files.inputs import Inputs

    return Inputs(hints_from(encoding, sep, header, layout, max_unpacked, rejoin), table)
