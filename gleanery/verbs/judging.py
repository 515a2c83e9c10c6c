"""The verbs that judge databases behind search forms."""

from typing import Annotated

import typer
from typer import Argument, Option

from gleanery.verbs.options import Name

verbs = typer.Typer()

Queries = Annotated[
    int, Option("--queries", min=1, metavar="N", help="The most queries to send to a source.")
]
AsJson = Annotated[bool, Option("--json", help="Print the figures as JSON.")]


@verbs.command()
def sample(
    name: Name,
    queries: Queries = 300,
    seed: Annotated[int | None, Option("--seed", metavar="N", help="Repeat the walk of this number.")] = None,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Write the cleaned sample.")
    ] = None,
    weighted: Annotated[bool, Option("--weighted", help="Write more rows, each with a `_weight`.")] = False,
    as_json: AsJson = False,
) -> None:
    """Draw a random sample through a search form, and estimate the size."""
    from gleanery.deep_web.sample import run_sample

    raise typer.Exit(run_sample(name, queries, seed, output, weighted=weighted, as_json=as_json))


@verbs.command()
def rank(
    names: Annotated[list[str], Argument(metavar="NAME")],
    queries: Queries = 300,
    seed: Annotated[int, Option("--seed", metavar="N", help="Another number takes another walk.")] = 0,
    weight: Annotated[
        list[str] | None,
        Option("--weight", metavar="NAME=NUMBER", help="Multiply the weight of a factor or dimension."),
    ] = None,
    fresh: Annotated[bool, Option("--fresh", help="Sample again, even after a recent sample.")] = False,
    as_json: AsJson = False,
) -> None:
    """Rank databases behind search forms by sixteen factors."""
    from gleanery.deep_web.ranking.command import run_rank

    raise typer.Exit(run_rank(names, queries, seed, weight or [], fresh=fresh, as_json=as_json))
