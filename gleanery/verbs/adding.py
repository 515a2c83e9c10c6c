"""The verb that drafts a source file."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gleanery.verbs.options import Name

verbs = typer.Typer()


@verbs.command()
def add(
    name: Name,
    origin: Annotated[str, Argument(metavar="URL_OR_FILE")],
    zone: Annotated[
        str | None, Option("--zone", metavar="ZONE", help="The zone of times that name none.")
    ] = None,
    date_order: Annotated[
        str | None, Option("--date-order", metavar="dmy|mdy|ymd", help="For dates that fit several orders.")
    ] = None,
    decimal: Annotated[
        str | None, Option("--decimal", metavar="point|comma", help="For numbers like 1,234.")
    ] = None,
    rows: Annotated[
        str | None,
        Option("--rows", "--table", metavar="PLACE", help="Where the rows are, if there are several tables."),
    ] = None,
    layout: Annotated[
        Path | None, Option("--layout", metavar="FILE", help="The columns of fixed-width text.")
    ] = None,
    header: Annotated[
        list[str] | None, Option("--header", "-H", metavar="'NAME: VALUE'", help="Send a header. Repeatable.")
    ] = None,
    host: Annotated[
        list[str] | None, Option("--host", metavar="HOST", help="Allow another host. Repeatable.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the source file if there is one.")] = False,
) -> None:
    """Look at an address or a file, and draft sources/NAME.yml."""
    from gleanery.adding.command import add_source
    from gleanery.adding.samples import Origin

    flags = {"--zone": zone, "--date-order": date_order, "--decimal": decimal}
    given = {flag: answer for flag, answer in flags.items() if answer is not None}
    raise typer.Exit(
        add_source(name, Origin(origin, header or [], host or [], layout), given, rows, force=force)
    )
