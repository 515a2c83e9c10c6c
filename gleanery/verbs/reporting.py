"""The verb that writes a page of charts."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from gleanery.verbs.options import Database, End, Names, Start

verbs = typer.Typer()


@verbs.command()
def report(
    names: Names = None,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The page to write.")] = Path(
        "report.html"
    ),
    device: Annotated[
        list[str] | None, Option("--device", metavar="VALUE", help="Chart only this device. Repeatable.")
    ] = None,
    where: Annotated[
        list[str] | None, Option("--where", metavar="COLUMN=VALUE", help="Chart only these rows. Repeatable.")
    ] = None,
    start: Start = None,
    end: End = None,
    db: Database = None,
) -> None:
    """Write one HTML page with each source's health, counts and charts."""
    from gleanery.report.command import write_report
    from gleanery.stored.filters import Filters
    from gleanery.terminal.lines import say

    written = write_report(names or [], output, Filters(device or [], where or [], start, end), db=db)
    for note in written.notes:
        say(note, to_stderr=True)
    say(str(written))
