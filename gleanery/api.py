"""The Python API. Each function does what the command of its name does."""

from collections.abc import Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from gleanery.crawls.child import crawl_in_child, spiders_in
from gleanery.crawls.runs import RunOptions, outcomes
from gleanery.shared_names import share
from pipelines.errors import GleaneryError, SourceError
from pipelines.source.folder import Folder

if TYPE_CHECKING:
    from pipelines.items.preview import Preview
    from pipelines.runs.report import RunReport
    from pipelines.source.load import SourceFile

Place = str | PathLike[str]
Params = Mapping[str, str | float | date] | None


def run(
    name: str,
    *,
    folder: Place = ".",
    db: Place | None = None,
    params: Params = None,
    start: str | date | None = None,
    end: str | date | None = None,
    skip_failed: bool = False,
    cluster: str | None = None,
    workers: int | None = None,
) -> "RunReport":
    """Harvest one source. A run that started is reported, not raised: look at `.complete`."""
    options = run_options(db, params, start, end, skip_failed, cluster, workers)
    (outcome,) = outcomes(Folder.around(Path(folder)), [name], options)
    if isinstance(outcome, GleaneryError):
        raise outcome
    return outcome


def run_options(
    db: Place | None,
    params: Params,
    start: str | date | None,
    end: str | date | None,
    skip_failed: bool,
    cluster: str | None,
    workers: int | None,
) -> RunOptions:
    span = {name: time for name, time in (("start", start), ("end", end)) if time is not None}
    return RunOptions(
        address_of(db) if db else None, _texts(params), _texts(span), skip_failed, cluster, workers
    )


def preview(name: str, *, folder: Place = ".", params: Params = None) -> "Preview":
    """Fetch and clean a source's first page, and store nothing."""
    harvest = Folder.around(Path(folder))
    file = harvest.load(name)
    file.require_origin()
    if file.source.is_pushed:
        file.with_params(_texts(params))
        return _preview_of_broker(harvest, file)
    # The project's own feeds would be overwritten with nothing.
    settings = {"GLEANERY_PREVIEW": True, "FEEDS": {}}
    page: Preview = crawl_in_child(harvest.path, name, _texts(params), settings)
    return page


def _preview_of_broker(harvest: Folder, file: "SourceFile") -> "Preview":
    share("crawler")
    from crawler.brokers.clients import first_batch
    from gleanery.stored.which_database import database_for
    from pipelines.items.preview import preview_of

    source = file.with_rules(database_for(harvest, file, None)).source if file.source.rules else file.source
    return preview_of(first_batch(file), source)


def check(*names: str, folder: Place = ".") -> list[str]:
    """Return the names checked, by default all, or raise a SourceError with every mistake."""
    harvest = Folder.around(Path(folder))
    checked = list(names) or harvest.names()
    check_files(harvest, checked, with_rules=True)
    return checked


def check_files(harvest: Folder, names: list[str], *, with_rules: bool) -> list["SourceFile"]:
    files, mistakes = [], []
    for name in names:
        try:
            files.append(file := harvest.load(name))
            if not file.source.has_origin and name not in spiders_in(harvest.path):
                file.require_origin()
            if with_rules and file.source.rules:
                from gleanery.stored.which_database import database_for  # slow to import

                file.with_rules(database_for(harvest, file, None))
        except SourceError as error:
            mistakes.append(str(error))
    if mistakes:
        raise SourceError("\n".join(mistakes))
    return files


def address_of(db: Place) -> str:
    """A plain path starts at the caller's folder, as any path in a command does."""
    return str(db) if "://" in str(db) else str(Path(db).expanduser().absolute())


def _texts(params: Params) -> dict[str, str]:
    for name, value in (params or {}).items():
        if not isinstance(value, str | int | float | date):
            raise GleaneryError(f'Give "{name}" in `params` one value, not {value!r}.')
    return {name: str(value) for name, value in (params or {}).items()}
