"""The verbs that work on the raw pages: reclean and prune."""

import sys
from typing import Annotated

import typer

from gleanery.verbs.options import Database, Name, Names, Scheduler, Workers

verbs = typer.Typer()

DryRun = Annotated[bool, typer.Option("--dry-run", help="Count the differences, and change nothing.")]


@verbs.command()
def reclean(
    name: Name,
    dry_run: DryRun = False,
    drop_pruned: Annotated[
        bool, typer.Option("--drop-pruned", help="Remove the rows whose pages were pruned.")
    ] = False,
    freeze_unfit: Annotated[
        bool, typer.Option("--freeze-unfit", help="Keep the rows of pages that no longer fit, as they are.")
    ] = False,
    drop_unfit: Annotated[
        bool, typer.Option("--drop-unfit", help="Remove the rows of pages that no longer fit.")
    ] = False,
    db: Database = None,
    cluster: Scheduler = None,
    workers: Workers = None,
) -> None:
    """Rebuild a table from its raw pages, offline."""
    from gleanery.stored import raw_pages

    print(
        raw_pages.reclean(
            name,
            db=db,
            dry_run=dry_run,
            drop_pruned=drop_pruned,
            freeze_unfit=freeze_unfit,
            drop_unfit=drop_unfit,
            cluster=cluster,
            workers=workers,
        )
    )


@verbs.command()
def prune(
    names: Names = None,
    older_than: Annotated[
        str | None, typer.Option(metavar="AGE", help="Delete the pages last fetched this long ago, like 90d.")
    ] = None,
    max_size: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Delete the oldest until the rest fit, like 2GB.")
    ] = None,
    dry_run: DryRun = False,
    db: Database = None,
) -> None:
    """Delete old raw pages. The rows stay."""
    from gleanery.stored import raw_pages
    from pipelines.errors import SourceBusy

    pruned = raw_pages.prune(*names or (), db=db, older_than=older_than, max_size=max_size, dry_run=dry_run)
    for name in pruned.busy:
        print(f"{name}: another run holds this source, so its pages stay.", file=sys.stderr)
    print(pruned)
    raise typer.Exit(SourceBusy.exit_code if pruned.busy else 0)
