"""The verb `window`."""

from typing import Annotated

import typer
from typer import Option

from gleanery.verbs.options import Database, Devices, End, Name, Start, Where

verbs = typer.Typer()


@verbs.command()
def window(
    name: Name,
    start: Start = None,
    end: End = None,
    last: Annotated[
        str | None, Option("--last", metavar="DURATION", help="So long before now, or before --to.")
    ] = None,
    half_life: Annotated[
        str | None, Option("--half-life", metavar="DURATION", help="A reading so much older weighs half.")
    ] = None,
    device: Devices = None,
    where: Where = None,
    column: Annotated[
        list[str] | None, Option("--column", metavar="COLUMN", help="Only this column. Repeatable.")
    ] = None,
    quantile: Annotated[
        list[float] | None, Option("--quantile", metavar="RANK", help="From 0 to 1, like 0.95. Repeatable.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print everything as JSON.")] = False,
    db: Database = None,
) -> None:
    """Show a table's statistics over a span of time."""
    from gleanery.stored.filters import Filters
    from gleanery.terminal.lines import printable, say
    from gleanery.windows.query import RANKS, answer
    from gleanery.windows.text import as_json, as_text

    filters = Filters(device or [], where or [], start, end)
    found = answer(name, filters, last, half_life, column or [], quantile or RANKS, db)
    for note in found.notes:
        say(printable(note), to_stderr=True)
    say(as_json(found) if json else as_text(found))
    raise typer.Exit(0)
