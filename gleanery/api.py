"""The Python API. Each function does what the command of its name does."""

from collections.abc import Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from gleanery.crawls.child import crawl_in_child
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
) -> "RunReport":
    """Harvest one source. A run that started is reported, not raised: look at `.complete`."""
    harvest = Folder.around(Path(folder))
    settings = ({"GLEANERY_DB": address_of(db)} if db else {}) | (
        {"GLEANERY_SKIP_FAILED": "1"} if skip_failed else {}
    )
    ends = {end_name: time for end_name, time in (("start", start), ("end", end)) if time is not None}
    if ends and not any(part.since for part in harvest.load(name).source.each_part):
        raise GleaneryError(f"{name}: a backfill needs `since`, which says how to ask for a span of time.")
    report: RunReport = crawl_in_child(harvest.path, name, _texts({**(params or {}), **ends}), settings)
    return report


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


def check_files(harvest: Folder, names: list[str], *, with_rules: bool) -> None:
    mistakes = []
    for name in names:
        try:
            file = harvest.load(name)
            if not file.source.has_origin and name not in _spiders_in(harvest):
                file.require_origin()
            if with_rules and file.source.rules:
                from gleanery.stored.which_database import database_for  # slow to import

                file.with_rules(database_for(harvest, file, None))
        except SourceError as error:
            mistakes.append(str(error))
    if mistakes:
        raise SourceError("\n".join(mistakes))


def _spiders_in(folder: Folder) -> list[str]:
    names: list[str] = crawl_in_child(folder.path, None, {}, {})
    return names


def address_of(db: Place) -> str:
    """A plain path starts at the caller's folder, as any path in a command does."""
    return str(db) if "://" in str(db) else str(Path(db).expanduser().absolute())


def _texts(params: Params) -> dict[str, str]:
    for name, value in (params or {}).items():
        if not isinstance(value, str | int | float | date):
            raise GleaneryError(f'Give "{name}" in `params` one value, not {value!r}.')
    return {name: str(value) for name, value in (params or {}).items()}
