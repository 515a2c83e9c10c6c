"""The verb `dedup`."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gleanery.verbs.file_options import ReadOptions, file_options
from gleanery.verbs.options import Scheduler, Workers
from pipelines.errors import GleaneryError

verbs = typer.Typer()

_ALSO_FOR_FOLDERS = ("source", "output", "clusters", "cluster", "workers")


@verbs.command()
@file_options(without=("layout",))
def dedup(
    context: typer.Context,
    source: Annotated[Path, Argument(metavar="IN", help="A table file, or a folder of images and clips.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="Where the kept rows or files go.")
    ] = None,
    clusters: Annotated[
        Path | None, Option("--clusters", metavar="F.csv", help="Write id,cluster for every row.")
    ] = None,
    id: Annotated[
        str | None, Option("--id", metavar="COL", help="The column that identifies rows. It is not compared.")
    ] = None,
    removed: Annotated[
        Path | None, Option("--removed", metavar="F.csv", help="List the removed rows here, not beside OUT.")
    ] = None,
    review: Annotated[
        Path | None, Option("--review", metavar="F.csv", help="List doubtful pairs, and obey the pins in it.")
    ] = None,
    pins: Annotated[
        Path | None, Option("--pins", metavar="F.csv", help="Pairs that are the same or different: a,b,pin.")
    ] = None,
    match: Annotated[
        list[str] | None, Option("--match", metavar="COL,...", help="Compare only these columns.")
    ] = None,
    compare: Annotated[
        list[str] | None,
        Option("--compare", metavar="COL=HOW", help="exact, number, code, name, phrase or text."),
    ] = None,
    weight: Annotated[
        list[str] | None, Option("--weight", metavar="COL=N", help="How much a column counts.")
    ] = None,
    sort_by: Annotated[
        list[str] | None, Option("--sort-by", metavar="COL,...", help="The sort key of each pass.")
    ] = None,
    window: Annotated[
        str | None, Option("--window", metavar="LEAST:MOST", help="How many rows ahead a pass looks.")
    ] = None,
    cut: Annotated[
        float | None, Option("--cut", metavar="P", help="The chance from which two rows match.")
    ] = None,
    max_variance: Annotated[
        float | None, Option("--max-variance", metavar="V", help="How loose a group may be, from 0 to 1.")
    ] = None,
    *,
    reading: ReadOptions,
    cluster: Scheduler = None,
    workers: Workers = None,
) -> None:
    """Find duplicates in a table, or among images and clips.

    A table is in any format that `gleanery files` reads. What no option sets is chosen from the data.
    """
    if not os.path.exists(source):  # noqa: PTH110 (Path.exists raises on some names)
        raise GleaneryError(f"There is no file or folder {source}.")
    _tell_cluster_from_clusters(cluster, clusters)
    if source.is_dir():
        _refuse_options_for_tables(context, source)
        from gleanery.matching.folder import dedup_folder

        raise typer.Exit(dedup_folder(source, output, clusters, cluster, workers))
    if output is None:
        raise GleaneryError("Say where the kept rows go, with -o OUT. IN is never changed.")
    # The matrices are too narrow to gain from NumPy's threads, which spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from gleanery.matching.command import Files, dedup_file
    from gleanery.matching.flags import read_options

    options = read_options(match, compare, weight, sort_by, window, cut, max_variance)
    files = Files(source, output, clusters, removed, review, pins)
    dedup_file(files, id, options, reading.inputs(), cluster, workers)


def _tell_cluster_from_clusters(cluster: str | None, clusters: Path | None) -> None:
    if cluster and cluster.lower().endswith(".csv"):
        raise GleaneryError(f"--cluster takes a Dask scheduler's address. Did you mean --clusters {cluster}?")
    if clusters and clusters.parts[:1] in (("tcp:",), ("tls:",)):
        raise GleaneryError("--clusters names a file to write. Did you mean --cluster, for a Dask scheduler?")


def _refuse_options_for_tables(context: typer.Context, folder: Path) -> None:
    others = (one for one in context.command.params if one.name not in _ALSO_FOR_FOLDERS)
    if flags := [
        one.opts[0] for one in others if context.params[one.name or ""] not in (one.default, (), [])
    ]:
        raise GleaneryError(f"{folder} is a folder, and only a table takes {', '.join(flags)}.")
