"""The verb that follows a source for good."""

from typing import Annotated

import typer

from gleanery.verbs.options import Database, Name

verbs = typer.Typer()


@verbs.command()
def listen(
    name: Name,
    every: Annotated[
        str | None,
        typer.Option("--every", metavar="DURATION", help="Poll a source that has no broker, like 30s."),
    ] = None,
    db: Database = None,
) -> None:
    """Follow a broker, or poll a source, until it is stopped."""
    from gleanery.crawls.stop_signals import StopSignals

    # First, so that a signal during the slow imports is a request to stop like any other.
    signals = StopSignals()
    signals.has_crawl_begun = True
    from gleanery.crawls import listening

    raise typer.Exit(listening.listen(name, every, db, lambda: signals.is_asked))
