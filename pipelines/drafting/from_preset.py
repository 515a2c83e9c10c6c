"""A draft that names a preset, with what the preset leaves open: further fields, a zone or a date format."""

from collections.abc import Sequence
from dataclasses import replace

from pipelines.drafting import keys
from pipelines.drafting.candidates.heading import fields_under
from pipelines.drafting.candidates.in_json import leaves
from pipelines.drafting.candidates.model import MAX_FIELDS, Field, Keys
from pipelines.drafting.cells import cells_of, source_of
from pipelines.drafting.columns.names import ColumnNames
from pipelines.drafting.columns.times import time_keys, times_in, times_of
from pipelines.drafting.draft import Draft
from pipelines.drafting.fitting.fit import PresetFit
from pipelines.drafting.from_scratch import cleaned
from pipelines.drafting.questions import Answers
from pipelines.errors import PageError
from pipelines.formats.json_text import DECODER
from pipelines.formats.pages.grid import Grid, position
from pipelines.pages.page import Page, TextRows, zone_column
from pipelines.presets.catalogue import preset_named
from pipelines.source.model import Source
from pipelines.wording import plural


def from_preset(origin: Keys, fit: PresetFit, pages: Sequence[Page], answers: Answers) -> Draft:
    preset = preset_named(fit.preset)
    own = {name: value for name, value in fit.keys.items() if name != "columns"}
    # The preset may have made the address into its `params`.
    given = {name: value for name, value in origin.items() if name in own or name not in ("url", "files")}
    draft = Draft(
        {"preset": fit.preset} | own | given, notes=[f"The preset {fit.preset} fits.", *fit.remarks]
    )
    draft.columns = {name: column and dict(column) for name, column in fit.keys.get("columns", {}).items()}
    for _, name, key in (path.split(".") for path in preset.needs):
        draft.columns[name] = {key: None} | (draft.columns.get(name) or {})
    source = source_of(draft.data)
    if (rows := (page := draft.read(source, pages[0])).rows) is None:
        raise PageError(page.problem)
    for name, column in draft.columns.items():
        if column and None in (column.get("zone", ""), column.get("format", "")):
            draft.columns[name] = _with_time_keys(name, column, rows, source, draft, answers)
    if fit.open_columns and preset.open:
        fields = _open_fields(rows, source, preset.open.column, fit.open_under)[:MAX_FIELDS]
        cells = cells_of(pages, draft.data, fields)
        names = ColumnNames(source.columns)
        given_keys = {"missing": [*preset.open.missing, *source.missing], "optional": preset.open.optional}
        draft.add_columns(fields, times_in(fields, cells), cells, names, None, answers, given=given_keys)
    answers.require_all()
    if len(rows) and not source.merge and (count := keys.clashes(cleaned(draft, pages), source.key)):
        draft.notes.append(
            f"By the preset's key, {plural(count, 'row')} will replace others with different values."
        )
    return draft


def _with_time_keys(
    name: str, column: Keys, rows: TextRows, source: Source, draft: Draft, answers: Answers
) -> Keys:
    if not (times := times_of((Field(name, (name,)),), rows.cells[name])):
        raise PageError(f'the cells of "{name}" are no times of a known form.')
    zone = source.columns[name].zone
    zones = rows.cells.get_column(zone_column(name), default=None)
    found, notes = time_keys(times, zone if zones is None else zones[0], answers)
    draft.notes += notes
    wanted = {key for key, value in column.items() if value is None}
    wanted |= {"fix"} if "format" in wanted else set()
    return column | {key: value for key, value in found.items() if key in wanted}


def _open_fields(rows: TextRows, source: Source, catch_all: str | None, under: str) -> list[Field]:
    """Return the fields that the preset does not read."""
    taken = {path for name in source.columns for path in source.fields_of(name)}
    taken |= {column.zone for column in source.columns.values() if column.zone}
    taken |= {path for substitute in source.absent.values() for path in substitute.fields}
    if isinstance(rows.origin, Grid):
        block = rows.origin.blocks[0]
        places = {_place(block.header, path) for path in taken}
        fields = fields_under(block.header, block.rows)
        return [field for field in fields if _place(block.header, field.path) not in places]
    if catch_all in source.columns:
        fields = leaves(
            [
                DECODER.decode(text)
                for text in rows.cells[catch_all or ""].drop_nulls().unique(maintain_order=True)
            ]
        )
        fields = [replace(field, path=under + field.path) for field in fields]
    else:
        names = (name for name in rows.origin.field_names() if name.startswith(under) and name[0] != "/")
        fields = [Field(name, (*name.removeprefix(under).split("."),)) for name in names]
    return [field for field in fields if field.path not in taken and not _is_pairs(field, source)]


def _place(header: list[str], path: str) -> int | None:
    try:
        return position(header, path)
    except PageError:
        return None


def _is_pairs(field: Field, source: Source) -> bool:
    return bool(source.pivot and field.path == source.pivot.list)
