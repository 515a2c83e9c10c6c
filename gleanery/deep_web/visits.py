"""Sample a form in a child process, and keep for a day what was measured."""

import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from crawler.search.sample_spider import FormVisit
from gleanery.crawls.child import crawl_in_child
from gleanery.deep_web.ranking.measuring import Measure, measures_of
from pipelines.errors import GleaneryError
from pipelines.local_files.outputs import write_whole
from pipelines.source.folder import Folder
from pipelines.source.load import SourceFile
from pipelines.source.recipe import digest

_KEPT_SECONDS = 86_400


class Kept(BaseModel):
    recipe: str
    taken: float
    budget: int
    first_answer: str | None
    measures: dict[str, Measure]
    caveats: list[str]


def search_source(folder: Folder, name: str) -> SourceFile:
    file = folder.load(name)
    if not file.source.search:
        raise GleaneryError(f"{name} has no `search` key. Only a database behind a form can be sampled.")
    file.secrets()
    return file


def visit_form(folder: Folder, name: str, queries: int, seed: int, known: str | None = None) -> FormVisit:
    """It ends at once if the first answer is the `known` one."""
    factory = "crawler.search.sample_spider.sample_spider_for"
    spider = {"factory": factory, "queries": queries, "seed": seed, "known": known}
    # The sampler repeats a failed query itself, so that each try counts against the budget.
    settings = {"GLEANERY_SPIDER": spider, "GLEANERY_PREVIEW": True, "FEEDS": {}, "RETRY_TIMES": 0}
    visit: FormVisit = crawl_in_child(folder.path, name, {}, settings)
    return visit


def caveats(visit: FormVisit) -> list[str]:
    notes = list(visit.notes)
    if visit.sample and (size := visit.sample.size).reason:
        unbounded = "" if size.high else ", and the size has no upper bound"
        notes.append(
            size.reason if size.is_exhausted else f"the sample may be skewed{unbounded}: {size.reason}"
        )
    return [f"{note}." for note in notes]


def keep(folder: Folder, file: SourceFile, visit: FormVisit, budget: int) -> Kept:
    measures = measures_of(visit, file.source)
    kept = Kept(
        recipe=_recipe(file),
        taken=time.time(),
        budget=budget,
        first_answer=visit.first_answer,
        measures=measures,
        caveats=caveats(visit),
    )
    # It only saves queries, so a folder that cannot be written is no fault.
    with suppress(OSError, GleaneryError):
        _path(folder, file).parent.mkdir(exist_ok=True)
        write_whole({_path(folder, file): lambda out: out.writelines([kept.model_dump_json().encode()])})
    return kept


def recent(folder: Folder, file: SourceFile, budget: int) -> Kept | None:
    try:
        kept = Kept.model_validate_json(_path(folder, file).read_bytes())
    except (OSError, ValidationError):
        return None
    is_recent = 0 <= time.time() - kept.taken < _KEPT_SECONDS
    return kept if is_recent and kept.recipe == _recipe(file) and kept.budget >= budget else None


def _path(folder: Folder, file: SourceFile) -> Path:
    return folder.path / ".samples" / f"{file.name}.json"


def _recipe(file: SourceFile) -> str:
    return digest(file.source.model_dump(exclude={"ratings"}, exclude_defaults=True))
