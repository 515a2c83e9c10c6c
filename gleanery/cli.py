"""The `gleanery` command. Each verb imports what it needs, so that the help appears at once."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from pipelines.errors import GleaneryError

app = typer.Typer(
    help="Harvest sensor data from APIs, pages and files into clean SQL tables.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Names = Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="By default, every source.")]
Database = Annotated[
    str | None,
    typer.Option("--db", metavar="URL", help="The database. By default GLEANERY_DB, or else gleanery.db."),
]
Params = Annotated[
    list[str] | None, typer.Option("--param", "-a", metavar="NAME=VALUE", help="Replace a value in `params`.")
]


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"gleanery {version('gleanery')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None: ...


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path()) -> None:
    """Make a harvest folder: scrapy.cfg and sources/."""
    from gleanery.new_folder import make_folder

    print(make_folder(folder))


@app.command()
def demo(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("gleanery-demo")) -> None:
    """Harvest a small, dirty sensor site served on this machine."""
    from gleanery.demo.tour import run_demo

    raise typer.Exit(run_demo(folder))


@app.command()
def check(names: Names = None) -> None:
    """Find mistakes in source files, without fetching anything."""
    from gleanery import api

    checked = api.check(*names or ())
    print("\n".join(f"{name}: ok" for name in checked) or "There are no source files in sources/ yet.")


@app.command()
def preview(
    name: str,
    rows: Annotated[int, typer.Option("--rows", "-n", min=1, help="How many rows to show.")] = 10,
    param: Params = None,
) -> None:
    """Show a source's first page, cleaned, and store nothing."""
    from gleanery import api
    from gleanery.preview_text import print_preview

    raise typer.Exit(print_preview(api.preview(name, params=_pairs(param)), rows))


@app.command()
def run(names: Names = None, db: Database = None, param: Params = None) -> None:
    """Harvest sources once, one after the other."""
    from gleanery import api
    from gleanery.child import Stopped
    from gleanery.telling import overall, tell
    from pipelines.source.folder import Folder

    folder = Folder.around()
    chosen, codes = list(dict.fromkeys(names or folder.names())), []
    params = _pairs(param)
    if not chosen:
        raise GleaneryError("There are no source files in sources/ yet.")
    if len(set(chosen) & set(folder.names())) > 1:
        api.check(*(name for name in chosen if name in folder.names()))
    for name in chosen:
        try:
            codes.append(tell(api.run(name, db=db, params=params)))
        except GleaneryError as error:
            codes.append(tell(error))
        except Stopped as stop:
            tell(stop.outcome)
            raise typer.Exit(1) from None
    raise typer.Exit(overall(codes))


def _flag(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


@app.command()
def dedup(
    context: typer.Context,
    source: Annotated[
        Path, typer.Argument(metavar="IN", help="A table file, or a folder of images and clips.")
    ],
    out: Annotated[Path | None, _flag("OUT", "Where the kept rows go.", "--output", "-o")] = None,
    id: Annotated[str | None, _flag("COL", "The column that identifies rows. It is not compared.")] = None,
    clusters: Annotated[Path | None, _flag("F.csv", "Write id,cluster for every row.")] = None,
    removed: Annotated[Path | None, _flag("F.csv", "List the removed rows here, not beside OUT.")] = None,
    review: Annotated[Path | None, _flag("F.csv", "List doubtful pairs, and obey the pins in it.")] = None,
    pins: Annotated[Path | None, _flag("F.csv", "Pairs that are the same or different: a,b,pin.")] = None,
    match: Annotated[list[str] | None, _flag("COL,...", "Compare only these columns.")] = None,
    compare: Annotated[
        list[str] | None, _flag("COL=HOW", "exact, number, code, name, phrase or text.")
    ] = None,
    weight: Annotated[list[str] | None, _flag("COL=N", "How much a column counts.")] = None,
    sort_by: Annotated[list[str] | None, _flag("COL,...", "The sort key of each pass.")] = None,
    window: Annotated[str | None, _flag("LEAST:MOST", "How many rows ahead a pass looks.")] = None,
    cut: Annotated[float | None, _flag("P", "The chance from which two rows match.")] = None,
    max_variance: Annotated[float | None, _flag("V", "How loose a group may be, from 0 to 1.")] = None,
    encoding: Annotated[str | None, _flag("NAME", "The encoding of IN, such as gb18030.")] = None,
) -> None:
    """Remove duplicates from a table, or find those in a folder of images and clips.

    A table is CSV, TSV, JSON Lines, JSON, Parquet or .txt. What no option sets is chosen from the data.
    """
    if not os.path.exists(source):  # noqa: PTH110 (Path.exists raises on some names)
        raise GleaneryError(f"There is no file or folder {source}.")
    if source.is_dir():
        given = [name for name, value in context.params.items() if value not in (None, (), [])]
        if flags := [
            f"--{name.replace('_', '-')}" for name in given if name not in ("source", "out", "clusters")
        ]:
            raise GleaneryError(f"{source} is a folder, and only a table takes {', '.join(flags)}.")
        from gleanery.dedup_folder import dedup_folder

        raise typer.Exit(dedup_folder(source, out, clusters))
    if out is None:
        raise GleaneryError("Say where the kept rows go, with -o OUT. IN is never changed.")
    from gleanery.dedup_table.command import Files, dedup_file
    from gleanery.dedup_table.flags import read_options

    options = read_options(
        match=match,
        compare=compare,
        weight=weight,
        sort_by=sort_by,
        window=window,
        cut=cut,
        max_variance=max_variance,
    )
    dedup_file(Files(source, out, clusters, removed, review, pins), id, options, encoding)


def _pairs(params: list[str] | None) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in params or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise GleaneryError(f'Write --param NAME=VALUE, not "{pair}".')
        if values.setdefault(name, value) != value:
            raise GleaneryError(f'"{name}" is given twice. Several values go in a list in `params`.')
    return values


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="gleanery")
    except GleaneryError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
