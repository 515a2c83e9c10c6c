"""`gleanery dedup` on a table file: reads it, and writes what was found."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from cleaning.dedup.records.options import Options
from gleanery.files.inputs import Inputs
from gleanery.files.remarks import sentences
from gleanery.matching.columns import flattened, named
from gleanery.matching.findings import Findings
from gleanery.matching.flags import flag_for
from gleanery.matching.request import Request, checked
from gleanery.matching.search import search
from gleanery.terminal.lines import printable
from pipelines.cluster import open_cluster
from pipelines.cluster.partitions import partitions_on
from pipelines.errors import GleaneryError
from pipelines.formats.readers.typed_cells import text_of
from pipelines.formats.spreadsheets import write_for_spreadsheet
from pipelines.formats.whole_table import FORMATS, format_to_write, read_whole, write_back
from pipelines.formats.writers.packing import PACKINGS, inner_name
from pipelines.local_files.outputs import Writer, check_outputs, is_same_file, write_whole
from pipelines.local_files.pair_files import Pin, read_pins, review_writer


@dataclass(frozen=True)
class Files:
    table: Path
    out: Path
    clusters: Path | None
    removed: Path | None
    review: Path | None
    pins: Path | None

    @property
    def removed_beside_out(self) -> Path:
        return self.out.parent / f"{Path(inner_name(self.out)).stem}.removed.csv"


def dedup_file(
    files: Files, id: str | None, options: Options, inputs: Inputs, cluster: str | None, workers: int | None
) -> None:
    _check(files)
    pins = _pins(files)
    # Before a long read, so that a wrong address is told at once.
    with open_cluster(cluster, workers) as opened:
        table = read_whole(files.table, inputs.hints, inputs.table)
        columns, header = flattened(table.rows, table.header)
        rows = named(columns, header)
        request = checked(Request(id, options, pins, flag_for), [name or "" for name in header], rows.columns)
        if sys.stderr.isatty():
            print(f"Matching {rows.height:,} rows...", file=sys.stderr)
        found = search(rows, request, partitions_on(opened))
        reports = _reports(files, found)

    kept = table.filter(pl.Series(found.stays))
    write_kept: Writer = partial(write_back, kept, files.out)
    outputs = [("Kept rows", files.out, write_kept), *reports]
    write_whole({path: writer for _, path, writer in outputs})

    warnings = [*map(printable, sentences(str(files.table), table.remarks, table.header)), *found.warnings]
    if (
        files.removed
        and files.removed_beside_out.exists()
        and not is_same_file(files.removed, files.removed_beside_out)
    ):
        warnings.append(f"{files.removed_beside_out} is not from this run.")
    for warning in warnings:
        print(warning, file=sys.stderr)
    print(found.summary(), *(f"{what}: {path}" for what, path, _ in outputs), sep="\n")


def _check(files: Files) -> None:
    reports = {"--clusters": files.clusters, "--removed": files.removed, "--review": files.review}
    outputs = {"OUT": files.out, **{flag: path for flag, path in reports.items() if path}}
    if not files.removed:
        outputs["the list of removed rows (--removed)"] = files.removed_beside_out
    has_own_pins = files.pins and not (files.review and is_same_file(files.pins, files.review))
    check_outputs(
        outputs, {"IN": files.table} | ({"--pins": files.pins} if files.pins and has_own_pins else {})
    )
    format_to_write(files.out)
    for flag, path in reports.items():
        if path and path.suffix.lower() in {*(f".{f}" for f in FORMATS), *PACKINGS} - {".csv", ".txt"}:
            raise GleaneryError(f"{flag} writes CSV, so {path} would be misnamed. End it in .csv.")


def _pins(files: Files) -> list[Pin]:
    pins = read_pins(files.pins) if files.pins else []
    if files.review and files.review.exists() and not (files.pins and is_same_file(files.pins, files.review)):
        pins += read_pins(files.review)
    return pins


def _reports(files: Files, found: Findings) -> list[tuple[str, Path, Writer]]:
    reports: list[tuple[str, Path, Writer]] = []
    # An earlier run's list is emptied, since it would pass for this one's.
    if files.removed or not found.stays.all() or files.removed_beside_out.exists():
        cells = [text_of(column) for column in found.rows.filter(~found.stays)]
        writer = partial(write_for_spreadsheet, _plain(found.reasons()).hstack(cells))
        reports.append(("Removed rows, with reasons", files.removed or files.removed_beside_out, writer))
    if files.clusters:
        reports.append(("Clusters", files.clusters, _plain(found.clusters()).write_csv))
    if files.review:
        pairs = found.review()
        reports.append(
            ("Pairs to review", files.review, review_writer(files.review, pairs, keep_unpinned=False))
        )
    return reports


def _plain(rows: pl.DataFrame) -> pl.DataFrame:
    """An id may be of a type that CSV does not have."""
    return pl.DataFrame([column if column.dtype.is_numeric() else text_of(column) for column in rows])
