"""A draft for a source that no preset knows."""

from collections.abc import Sequence

import polars as pl

from pipelines.drafting import keys, looks
from pipelines.drafting.candidates.model import MAX_FIELDS, Candidate, Field, Keys
from pipelines.drafting.cells import cells_of, source_of
from pipelines.drafting.columns.names import ColumnNames
from pipelines.drafting.columns.times import times_in
from pipelines.drafting.columns.zones import zone_field, zone_in_preamble
from pipelines.drafting.draft import Draft
from pipelines.drafting.paging import may_be_cut
from pipelines.drafting.questions import Answers
from pipelines.drafting.survey import Survey
from pipelines.errors import PageError
from pipelines.items.preview import preview_of
from pipelines.pages.page import Page
from pipelines.wording import plural

_TIME = "time"


def from_scratch(
    origin: Keys, survey: Survey, pages: Sequence[Page], place: str | None, answers: Answers
) -> Draft:
    """`origin` has the keys with which the pages were got. The survey is of the first page."""
    candidate = survey.candidate(place)
    if len(candidate.fields) > MAX_FIELDS:
        raise PageError(
            f"its rows have more than {MAX_FIELDS} fields. Write a source file for those you need."
        )
    draft = Draft(origin | candidate.keys, notes=list(candidate.notes))
    cells = cells_of(pages, draft.keys, candidate.fields)
    has_own_times = any(field.holds_times for field in candidate.fields if not field.is_of_page)
    times = times_in([field for field in candidate.fields if not (field.is_of_page and has_own_times)], cells)
    named = zone_field(candidate.fields, cells)
    zone = named.path if named else zone_in_preamble(candidate.preamble)
    if times:
        draft.add_time(_TIME, times[0], zone, answers)
    if times and all(field.height for field in times[0].fields):
        draft.notes.append("The rows have no time of their own, so each gets that of what encloses it.")
    in_axis = times[0].fields if times else ()
    fields = [field for field in candidate.fields if field not in in_axis and _is_wanted(field, candidate)]
    draft.add_columns(fields, times[1:], cells, ColumnNames(draft.columns), zone, answers)
    answers.require_all()
    if times:
        _add_key_of_readings(draft, pages)
    else:
        _add_key_of_records(draft, pages)
    _add_paging(
        draft, survey, candidate.count if candidate.keys.get("format", "csv") != "csv" else cells.height
    )
    if others := _other_places(survey.candidates, candidate):
        flag = "`--table`" if "table" in candidate.keys else "`--rows`"
        draft.notes.append(f"There are also rows at {', '.join(others)}. {flag} takes those instead.")
    return draft


def _is_wanted(field: Field, candidate: Candidate) -> bool:
    """What changes with each answer, like the time it was made, would revise every row."""
    if field.is_of_page:
        is_thing = not (looks.DEVICE_WORDS | looks.QUANTITY_WORDS).isdisjoint(looks.words(field.label))
        is_own = any(other.labels[-1] == field.labels[-1] for other in candidate.fields if not other.height)
        return is_thing and looks.names_id(field.label) and not (is_own and len(field.labels) == 1)
    return not (field.height and field.holds_times)


def cleaned(draft: Draft, pages: Sequence[Page]) -> pl.DataFrame:
    source = source_of(draft.data)
    frames = [preview_of(draft.read(source, page), source) for page in pages]
    if frames[0].rows.is_empty():
        raise PageError(frames[0].problem or "none of its rows can be read.")
    return pl.concat([frame.rows.drop("_flags") for frame in frames if frame.rows.height])


def _add_key_of_readings(draft: Draft, pages: Sequence[Page]) -> None:
    draft.keys["key"] = [_TIME]
    rows = cleaned(draft, pages)
    series = keys.series_named(rows, draft.labels, _TIME)
    # The hour that autumn repeats is told apart in each series, so the times are read again.
    draft.keys["key"] = key = [*series, _TIME]
    rows = cleaned(draft, pages) if series else rows
    has_several = pages[1:] or "*" in draft.keys.get("table", "")
    if (whole := keys.completed(rows, draft.labels, key)) is None and has_several:
        whole = _with_file_name(draft, pages, key)
    if whole:
        draft.keys["key"] = whole
        draft.notes.append(f"A reading is known by {', '.join(whole)}. One that comes again replaces it.")
    else:
        del draft.keys["key"]
        draft.notes.append(
            f"There is no `key`: with [{', '.join(key)}], {plural(keys.clashes(rows, key), 'row')} "
            "would replace "
            "others that have different values. Without it, only wholly equal rows are duplicates."
        )


def _with_file_name(draft: Draft, pages: Sequence[Page], key: list[str]) -> list[str] | None:
    """Where each device has a file of its own, only the file's name tells them apart."""
    name = ColumnNames(draft.columns).take("file")
    trial = Draft(
        draft.keys | {"capture": {"file": r"^(?P<file>.+)$"}, "key": [name, *key]},
        {name: {"value": "{file}"}} | draft.columns,
    )
    if keys.clashes(cleaned(trial, pages), [name, *key]):
        return None
    draft.keys, draft.columns = trial.keys, trial.columns
    draft.notes.append(
        "The files have different readings for the same times, so a file's name is in the key."
    )
    return [name, *key]


def _add_key_of_records(draft: Draft, pages: Sequence[Page]) -> None:
    if key := keys.id_among(cleaned(draft, pages), draft.labels):
        draft.keys["key"] = key
        draft.notes.append(f"No time was found. A row is known by {key[0]}, and a later one replaces it.")
    else:
        draft.notes.append("No time and no id were found, so only wholly equal rows are duplicates.")


def _add_paging(draft: Draft, survey: Survey, count: int) -> None:
    draft.keys |= (found := survey.paging(count))
    if "next" in found:
        draft.notes.append(
            "Further pages are asked for as `next` says. Only the first was fetched, so that is untried."
        )
    elif "expect" in found:
        draft.notes.append("The server has more rows than it sent, and no paging was found. Add `next`.")
    elif not survey.page.is_file and (doubt := may_be_cut(survey.page.url, count)):
        draft.notes.append(f"{doubt} No paging was found: see `next` and `since`.")


def _other_places(candidates: list[Candidate], chosen: Candidate) -> list[str]:
    places = (each.place for each in candidates if each.rank[0] and each.count > 1)
    apart = (place for place in places if not (chosen.place.startswith(place) or place == "."))
    return [] if "*" in chosen.keys.get("table", "") else list(dict.fromkeys(apart))[:3]
