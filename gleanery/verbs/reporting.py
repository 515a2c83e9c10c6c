"""The verb that writes a page of charts."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from gleanery.verbs.options import Database, Names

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
    start: Annotated[
        str | None, Option("--from", metavar="TIME", help="From this time on. UTC unless it has an offset.")
    ] = None,
    end: Annotated[str | None, Option("--to", metavar="TIME", help="Up to, but without, this time.")] = None,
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
