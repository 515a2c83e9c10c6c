"""The `gleanery` command. Each verb imports what it needs, so that the help appears at once."""

import atexit
import gc
import os
import signal
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

from gleanery.verbs import (
    adding,
    discovering,
    files,
    flagging,
    judging,
    listening,
    matching,
    raw_pages,
    reading,
    reporting,
    rules,
    windows,
)
from gleanery.verbs.options import Database, Name, Names, Scheduler, Workers
from pipelines.errors import GleaneryError

app = typer.Typer(
    help="Harvest sensor data from APIs, pages and files into clean SQL tables.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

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
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path()) -> None:
    """Make a harvest folder: scrapy.cfg and sources/."""
    from gleanery.new_folder import make_folder

    print(make_folder(folder))


@app.command()
def demo(folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path("gleanery-demo")) -> None:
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
    name: Name,
    rows: Annotated[int, typer.Option("--rows", "-n", min=1, help="How many rows to show.")] = 10,
    param: Params = None,
) -> None:
    """Show a source's first page, cleaned, and store nothing."""
    from gleanery import api
    from gleanery.crawls.preview_text import print_preview

    raise typer.Exit(print_preview(api.preview(name, params=_pairs(param)), rows))


@app.command()
def run(
    names: Names = None,
    db: Database = None,
    param: Params = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Backfill: fetch from this time on.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="The end of the backfill. By default, now.")
    ] = None,
    skip_failed: Annotated[
        bool, typer.Option("--skip-failed", help="Record what still fails as missing, and stop asking.")
    ] = False,
    cluster: Scheduler = None,
    workers: Workers = None,
) -> None:
    """Harvest sources once."""
    from gleanery import api
    from gleanery.crawls.child import Stopped
    from gleanery.crawls.runs import outcomes
    from gleanery.crawls.telling import overall, tell
    from pipelines.source.folder import Folder

    folder = Folder.around()
    chosen = list(dict.fromkeys(names or folder.names()))
    options = api.run_options(db, _pairs(param), start, end, skip_failed, cluster, workers)
    if not chosen:
        raise GleaneryError("There are no source files in sources/ yet.")
    if len(described := [name for name in chosen if name in folder.names()]) > 1:
        # Rules are left to each run, since one may look in a table that an earlier one fills.
        files = api.check_files(folder, described, with_rules=False)
        if not names:
            # Those of brokers are for `listen`.
            chosen = [file.name for file in files if not file.source.is_pushed] or chosen
    try:
        codes = [tell(outcome) for outcome in outcomes(folder, chosen, options)]
    except Stopped as stop:
        tell(stop.outcome)
        raise typer.Exit(1) from None
    raise typer.Exit(overall(codes))


app.add_typer(matching.verbs)
app.add_typer(listening.verbs)
app.add_typer(adding.verbs)
app.add_typer(discovering.verbs)
app.add_typer(reading.verbs)
app.add_typer(windows.verbs)
app.add_typer(reporting.verbs)
app.add_typer(flagging.verbs)
app.add_typer(raw_pages.verbs)
app.add_typer(judging.verbs)
app.add_typer(files.verbs, name="files")
app.add_typer(rules.cleaning)
app.add_typer(rules.verbs, name="rules")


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
    # Imports make many objects and little garbage. Searching them, also at exit, slows a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="gleanery")
    except GleaneryError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    except SystemExit as end:
        # Typer turns Ctrl-C into this code, and says nothing.
        if end.code == 128 + signal.SIGINT:
            sys.exit("Interrupted.")
        raise
    except BrokenPipeError:
        # Nobody is reading the summary, and Python would try again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
