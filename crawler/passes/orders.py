"""What the command line and the source file ask of one run."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from scrapy.settings import BaseSettings

from pipelines.clock import utc_now
from pipelines.errors import GleaneryError
from pipelines.source.load import SourceFile
from pipelines.source.recipe import digest
from pipelines.source.values import moment


@dataclass(frozen=True)
class Backfill:
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Orders:
    # The values for `params`.
    params: Mapping[str, str]
    # Digests of the command line's arguments, and of the source file.
    arguments: str
    recipe: str
    backfill: Backfill | None
    max_pages: int | None
    skips_failed: bool
    # All rows must pass through this very run.
    wants_all: bool


def orders_for(file: SourceFile, arguments: Mapping[str, str], settings: BaseSettings) -> Orders:
    params, has_since = dict(arguments), any(part.since for part in file.source.each_part)
    ends: dict[str, str] = {
        name: params.pop(name) for name in ("start", "end") if has_since and name in params
    }
    try:
        skips_failed = settings.getbool("GLEANERY_SKIP_FAILED")
    except ValueError:
        raise GleaneryError("GLEANERY_SKIP_FAILED is true or false.") from None
    return Orders(
        params,
        digest(dict(arguments)),
        digest(file.yaml.data),
        _backfill(file.name, ends) if ends else None,
        file.source.max_pages,
        skips_failed,
        wants_all=bool(settings.getdict("FEEDS")),
    )


def _backfill(name: str, ends: Mapping[str, str]) -> Backfill:
    if "start" not in ends:
        raise GleaneryError(f"{name}: a backfill needs its start too (--from, or -a start=).")
    now = utc_now().replace(microsecond=0)
    try:
        start, end = moment(ends["start"]), moment(ends["end"]) if "end" in ends else now
    except ValueError as error:
        raise GleaneryError(f"{name}: {error}") from None
    if start >= min(end, now):
        cause = "lies in the future" if start >= now else "is not before its end"
        raise GleaneryError(f"{name}: the start of the backfill {cause}.")
    return Backfill(start, min(end, now))
