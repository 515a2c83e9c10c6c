"""`gleanery sample`: a near-random sample of the rows behind a form, and their number."""

import json
import secrets
from collections.abc import Iterator

import polars as pl

from cleaning.columns import TIME
from crawler.search.sample_spider import FormVisit
from crawler.search.sampling.size import Size
from gleanery.deep_web.visits import caveats, keep, search_source, visit_form
from gleanery.files.output import Destination, Output
from gleanery.terminal.lines import printable, say
from pipelines.errors import GleaneryError
from pipelines.formats.readers.model import Batch
from pipelines.source.folder import Folder
from pipelines.wording import plural

_FEW = 100


def run_sample(
    name: str, queries: int, seed: int | None, place: str | None, *, weighted: bool, as_json: bool
) -> int:
    """Return the exit code."""
    folder = Folder.around()
    file = search_source(folder, name)
    output = Output(Destination(place), []) if place else None
    if output and output.is_piped and as_json:
        raise GleaneryError("--json and -o - would both write to standard output. Give -o a file.")
    seed = secrets.randbelow(10**6) if seed is None else seed
    visit = visit_form(folder, name, queries, seed)
    if visit.problem:
        say(f"{name}: {printable(visit.problem)}", to_stderr=True)
    if not (sample := visit.sample):
        return 1
    if not visit.problem:
        keep(folder, file, visit, queries)
    rows = _to_write(visit.rows, None if weighted else sample.even, list(file.source.columns))
    notes = list(_notes(visit, len(sample.weights) - visit.rows.height))
    if not weighted and len(sample.even) < min(_FEW, len(sample.weights) / 2):
        notes.append(
            f"the sample has only {plural(rows.height, 'row')}: a few of those seen stand for very many, "
            f"and the others were thinned out to match. --weighted writes {visit.rows.height:,}."
        )
    if output:
        output.write([Batch(rows, pl.int_range(1, rows.height + 1, eager=True))], name, notes.append)
    for note in notes:
        say(f"{name}: {printable(note)}", to_stderr=True)
    size = sample.size
    if as_json:
        figures = {"source": name, "size": size.rows, "low": size.low, "high": size.high, "basis": size.basis}
        error = None if size.high is None else (size.high - size.low) / 2 / max(size.rows, 1)
        counts = {
            "queries": visit.queries,
            "failed": visit.failures,
            "seen": sample.seen,
            "rows": rows.height,
        }
        say(json.dumps(figures | {"error": error} | counts | {"seed": seed, "notes": notes}))
    else:
        work = f"{visit.queries:,} {'query' if visit.queries == 1 else 'queries'} showed {sample.seen:,}"
        drawn = f"{output}." if output else f"-o FILE writes a sample of {plural(rows.height, 'row')}."
        say(f"{name}: {_in_words(size)}. {work} (seed {seed}).\n{drawn}", to_stderr=place == "-")
    return 1 if visit.problem else 0


def _in_words(size: Size) -> str:
    rows = plural(size.rows, "row")
    if size.basis == "counted":
        return f"exactly {rows}, all seen"
    if size.basis == "stated":
        return f"exactly {rows}, as the site states"
    if size.basis == "at least":
        return f"at least {rows}"
    if size.high is None:
        return f"perhaps {rows}, and at least {size.low:,}"
    return f"about {rows} (95% interval: {size.low:,} to {size.high:,})"


def _notes(visit: FormVisit, rejected: int) -> Iterator[str]:
    yield from caveats(visit)
    if visit.failures and not visit.problem:
        yield f"{visit.failures:,} of the queries failed. The last: {visit.last_failure}"
    if rejected:
        yield f"cleaning rejected {plural(rejected, 'row')}, which the size includes."


def _to_write(rows: pl.DataFrame, even: list[str] | None, declared: list[str]) -> pl.DataFrame:
    if not rows.width:
        return pl.DataFrame(schema=dict.fromkeys(declared, pl.String))
    if even is not None:
        rows = pl.DataFrame({"_id": even}, {"_id": pl.String}).join(rows, on="_id", maintain_order="left")
    names = [name for name in rows.columns if not name.startswith("_")]
    rows = rows.select(*names, "_flags", *(["_weight"] if even is None else []))
    return rows.with_columns(pl.col(TIME).dt.replace_time_zone("UTC"))
