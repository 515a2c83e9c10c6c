"""`gleanery clean`, and the verbs under `gleanery rules`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gleanery.verbs.file_options import Format, In, ReadOptions, WriteOptions, file_options
from gleanery.verbs.options import Scheduler, Workers
from pipelines.errors import GleaneryError

cleaning = typer.Typer()
verbs = typer.Typer(no_args_is_help=True, help="Check, draw and learn cleaning rules.")

RuleFiles = Annotated[list[str], Argument(metavar="F", help="Rule files, or names of packs.")]
Database = Annotated[
    str | None, Option("--db", metavar="URL", help="The database of the tables that rules look up.")
]


@cleaning.command()
@file_options()
def clean(
    file: In,
    rules: Annotated[
        list[str], Option("--rules", metavar="F", help="A rule file, or a pack's name. Repeatable.")
    ],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="OUT", help="As for `files convert`.")
    ] = None,
    changes: Annotated[
        Path | None,
        Option("--changes", metavar="F.csv", help="Lists what each rule did. By default, beside OUT."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the changes per rule. OUT is not written.")
    ] = False,
    strict: Annotated[bool, Option("--strict", help="Exit 1 if a row is flagged or rejected.")] = False,
    no_flags: Annotated[bool, Option("--no-flags", help="Do not add the column _flags.")] = False,
    db: Database = None,
    cluster: Scheduler = None,
    workers: Workers = None,
    *,
    reading: ReadOptions,
    writing: WriteOptions,
) -> None:
    """Apply rules to a file."""
    from gleanery.rules.clean import clean
    from pipelines.cluster import open_cluster

    if output is None and not dry_run:
        raise GleaneryError("Give -o OUT, or --dry-run to see only what would change.")
    inputs = reading.inputs()
    destination = None if dry_run or output is None else writing.to(output)
    with open_cluster(cluster, workers) as joined:
        code = clean(
            file, rules, inputs, destination, changes, db, joined, strict=strict, marks_rows=not no_flags
        )
    raise typer.Exit(code)


@verbs.command()
@file_options()
def check(
    rules: RuleFiles,
    data: Annotated[
        Path | None, Option("--data", metavar="IN", help="A file whose columns the rules must fit.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print the findings as JSON.")] = False,
    db: Database = None,
    *,
    reading: ReadOptions,
) -> None:
    """Prove that rules are sound. Exit 1 if they are not."""
    from gleanery.rules.check import check

    inputs = reading.inputs()
    raise typer.Exit(check(rules, data, inputs, db, as_json=json))


@verbs.command()
def graph(
    rules: Annotated[list[str], Argument(metavar="F", help="Rule files or packs, or one .pnml file.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT", help="A .svg, .dot, .txt, .pnml or, from PNML, .yml file."),
    ] = None,
    format: Format = None,
) -> None:
    """Draw the chain of rules, or export or import it as PNML."""
    from pipelines.rules.load import require_rules_extra

    require_rules_extra()
    from gleanery.rules.graph import graph

    raise typer.Exit(graph(rules, output, format))


@verbs.command()
@file_options()
def learn(
    file: In,
    output: Annotated[Path, Option("--output", "-o", metavar="F", help="The rule file to write.")],
    force: Annotated[bool, Option("--force", help="Replace F if there is one.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Propose rules from a dirty file, without labels."""
    from gleanery.rules.learn import learn

    inputs = reading.inputs()
    raise typer.Exit(learn(file, output, inputs, force=force))
