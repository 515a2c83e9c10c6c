"""The verb that finds a site's forms."""

from typing import Annotated

import typer
from typer import Argument, Option

verbs = typer.Typer()


@verbs.command()
def discover(
    origin: Annotated[str, Argument(metavar="URL_OR_FILE")],
    as_json: Annotated[bool, Option("--json", help="Print a list with one object for each form.")] = False,
    depth: Annotated[int, Option("--depth", min=0, help="How many links deep to walk.")] = 2,
    max_pages: Annotated[int, Option("--max-pages", min=1, help="How many pages to look at.")] = 50,
    render: Annotated[bool, Option("--render", help="Use a browser, for forms that need scripts.")] = False,
    header: Annotated[
        list[str] | None, Option("--header", "-H", metavar="'NAME: VALUE'", help="Send a header. Repeatable.")
    ] = None,
    host: Annotated[
        list[str] | None, Option("--host", metavar="HOST", help="Allow another host's scripts. Repeatable.")
    ] = None,
    add: Annotated[
        str | None, Option("--add", metavar="NAME", help="Draft sources/NAME.yml for a database.")
    ] = None,
    form: Annotated[
        int | None, Option("--form", metavar="N", min=1, help="For --add: the form's number in the list.")
    ] = None,
    zone: Annotated[
        str | None, Option("--zone", metavar="ZONE", help="For --add: the zone of times that name none.")
    ] = None,
    date_order: Annotated[
        str | None, Option("--date-order", metavar="dmy|mdy|ymd", help="For --add: the order of dates.")
    ] = None,
    decimal: Annotated[
        str | None, Option("--decimal", metavar="point|comma", help="For --add: for numbers like 1,234.")
    ] = None,
    force: Annotated[bool, Option("--force", help="For --add: replace the source file.")] = False,
) -> None:
    """Find a site's forms, and tell which have a database behind them."""
    from gleanery.adding.samples import Origin
    from gleanery.deep_web.discovering.command import Reach, Wish, discover_forms

    flags = {"--zone": zone, "--date-order": date_order, "--decimal": decimal}
    given = {flag: answer for flag, answer in flags.items() if answer is not None}
    if add is None and (given or form or force):
        raise typer.BadParameter("--form, --zone, --date-order, --decimal and --force go with --add NAME.")
    wish = None if add is None else Wish(add, form, given, force)
    place = Origin(origin, header or [], host or [])
    raise typer.Exit(discover_forms(place, Reach(depth, max_pages, render), wish, as_json=as_json))
