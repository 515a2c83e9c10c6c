"""The verbs that read the database: export, status and explain."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gleanery.verbs.options import Database, Devices, End, Name, Names, Start, Where
from pipelines.errors import GleaneryError

verbs = typer.Typer()


@verbs.command()
def status(
    names: Names = None,
    db: Database = None,
    json: Annotated[bool, Option("--json", help="Print everything as JSON.")] = False,
    every: Annotated[bool, Option("--all", help="List every series, not only the odd ones.")] = False,
) -> None:
    """Show how each source is doing. Exit 1 if one is failing or stale."""
    from gleanery.stored.status import judge
    from gleanery.stored.status_text import as_json, as_text
    from gleanery.terminal.lines import say

    sources = judge(names or [], db)
    say(as_json(sources) if json else as_text(sources, every=every))
    raise typer.Exit(0 if all(source.is_healthy for source in sources) else 1)


# So that a key can be a negative number.
@verbs.command(context_settings={"ignore_unknown_options": True})
def explain(
    name: Name,
    key: Annotated[
        list[str] | None,
        Argument(metavar="KEY", help="The row's values in the order of `key`, or COLUMN=VALUE."),
    ] = None,
    db: Database = None,
) -> None:
    """Tell one row's story, from raw page to table."""
    from gleanery.stored.explain import tell_story

    raise typer.Exit(tell_story(name, key or [], db))


@verbs.command()
def export(
    name: Name,
    output: Annotated[
        Path,
        Option(
            "--output", "-o", metavar="FILE", help="A .csv, .parquet, .jsonl or .xlsx file, or - for stdout."
        ),
    ],
    device: Devices = None,
    where: Where = None,
    start: Start = None,
    end: End = None,
    format: Annotated[
        str | None,
        Option("--format", metavar="FORMAT", help="csv, parquet, jsonl or xlsx, whatever the name."),
    ] = None,
    bookkeeping: Annotated[
        bool, Option("--bookkeeping", help="Also write the columns that start with _.")
    ] = False,
    balance: Annotated[
        str | None,
        Option("--balance", metavar="COLUMN", help="Draw as many rows of each class, and add their weights."),
    ] = None,
    per_class: Annotated[
        int | None,
        Option("--per-class", metavar="ROWS", min=1, help="How many. By default, as the rarest class has."),
    ] = None,
    seed: Annotated[
        int | None, Option("--seed", metavar="NUMBER", min=0, help="Draws another sample. The default is 0.")
    ] = None,
    db: Database = None,
) -> None:
    """Write a table to CSV, Parquet, JSON Lines or xlsx."""
    from gleanery.stored import export
    from gleanery.stored.balanced_sample import Sampling
    from gleanery.stored.filters import Filters

    if balance is None and (per_class is not None or seed is not None):
        raise GleaneryError(f"{'--per-class' if per_class else '--seed'} needs --balance COLUMN.")
    sampling = None if balance is None else Sampling(balance, per_class, seed or 0)
    filters = Filters(device or [], where or [], start, end)
    export.export(name, output, filters, db=db, format=format, bookkeeping=bookkeeping, sampling=sampling)
