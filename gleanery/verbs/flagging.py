"""The verb that flags readings by hand."""

from typing import Annotated

import typer
from typer import Option

from gleanery.verbs.options import Database, End, Name, Start
from pipelines.errors import GleaneryError

verbs = typer.Typer()


@verbs.command()
def flag(
    name: Name,
    device: Annotated[
        list[str] | None, Option("--device", metavar="VALUE", help="The device whose readings are wrong.")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option("--where", metavar="COLUMN=VALUE", help="Names the series by another column. Repeatable."),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option("--column", metavar="COLUMN", help="Only this value. Repeatable. By default, all."),
    ] = None,
    start: Start = None,
    end: End = None,
    reason: Annotated[
        str | None, Option("--reason", metavar="TEXT", help="Why these readings are not to be trusted.")
    ] = None,
    remove: Annotated[
        list[int] | None, Option("--remove", metavar="ID", help="Take back this span. Repeatable.")
    ] = None,
    db: Database = None,
) -> None:
    """Flag a span of one series by hand. With only NAME, list the spans."""
    from gleanery.stored import flagging
    from gleanery.stored.filters import Filters
    from gleanery.terminal.lines import say

    describes_a_span = any(given is not None for given in (device, where, column, start, end, reason))
    if remove and describes_a_span:
        raise GleaneryError(f"--remove takes only the id of a span. `gleanery flag {name}` lists them.")
    if describes_a_span:
        say(flagging.flag(name, Filters(device or [], where or [], start, end), column or [], reason, db))
    else:
        say(flagging.unflag(name, remove, db) if remove else flagging.listing(name, db))
