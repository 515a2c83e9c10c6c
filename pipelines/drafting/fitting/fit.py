"""Which preset describes an answer, and what a source file must say beside its name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pipelines.drafting.candidates.model import Keys
from pipelines.drafting.fitting.addresses import PresetRequest, request_at
from pipelines.drafting.fitting.sample import (
    PresetSample,
    has_wrong_times,
    lacks_its_key,
    mistyped,
    oldest_time,
)
from pipelines.drafting.fitting.spans import first_for
from pipelines.pages.page import TextRows
from pipelines.presets.catalogue import Preset, preset_named, preset_names
from pipelines.presets.merging import as_plain
from pipelines.presets.overlay import is_one_place, with_preset
from pipelines.presets.requests import query_of
from pipelines.source.load import checked
from pipelines.source.model import Source
from pipelines.source.templates import params_in
from pipelines.source.values import listed
from pipelines.source.yaml_file import Mistake


@dataclass(frozen=True)
class PresetFit:
    preset: str
    # All that the file needs beside `preset`. None is null.
    keys: dict[str, Any]
    # The data has fields beyond the preset's columns, and their paths start with this.
    open_columns: bool
    open_under: str
    remarks: list[str]


def fitting_preset(origin: str, is_file: bool, text: str) -> PresetFit | None:
    """Return the preset whose signs the text shows, and which reads it. Its real address goes first."""
    sample = PresetSample(origin, is_file, text)
    for name, preset, keys, remarks in _candidates(sample):
        for case in preset.fits.cases:
            if sample.shows(case):
                keys = _joined(keys, as_plain(case.keys))
                remarks = [*remarks, case.remark] if case.remark else remarks
        if fit := _fit(name, preset, keys, remarks, sample):
            return fit
    return None


def _candidates(sample: PresetSample) -> Iterator[tuple[str, Preset, Keys, list[str]]]:
    presets = {name: preset_named(name) for name in preset_names()}
    for name, preset in presets.items() if not sample.is_file else ():
        if not _doubtful_zones(preset, sample) and (request := request_at(sample.origin, preset)):
            yield name, preset, _at_real_address(request, preset), request.remarks
    for name, preset in presets.items():
        if any(map(sample.shows, preset.fits.signs)):
            yield name, preset, *_as_it_stands(preset, sample)


def _doubtful_zones(preset: Preset, sample: PresetSample) -> list[str]:
    asked = {} if sample.is_file else {name: text.lower() for name, text in query_of(sample.origin).items()}
    return [column for column, query in preset.zone_if.items() if not query.items() <= asked.items()]


def _at_real_address(request: PresetRequest, preset: Preset) -> Keys:
    # It has answered without the preset's key, or with one that the file will have in `headers`.
    keys = _joined({"params": _no_secrets(preset)}, request.keys())
    return {key: value for key, value in keys.items() if value != {}}


def _as_it_stands(preset: Preset, sample: PresetSample) -> tuple[Keys, list[str]]:
    source, remarks = preset.source, []
    keys: Keys = {"files" if sample.is_file else "url": sample.origin}
    if not sample.is_file:
        is_paged = preset.fits.paged_at and re.search(preset.fits.paged_at, sample.origin.partition("?")[0])
        if dropped := [key for key in (("since",) if is_paged else ("next", "since")) if key in source]:
            keys |= dict.fromkeys(dropped)
            named = " and ".join(f"`{key}`" for key in dropped)
            remarks.append(f"The address is fetched as it stands, without the preset's {named}.")
        keys |= {"params": secrets} if (secrets := _no_secrets(preset)) else {}
    elif not is_one_place(keys):
        in_key = params_in([source["columns"][name].get("value") for name in listed(source.get("key", []))])
        if names := [name for name, param in preset.takes.items() if name in in_key and not param.otherwise]:
            keys["capture"] = {"file": "^" + "".join(f"(?=(?P<{name}>.[^.]*))" for name in names)}
            remarks.append(f"The files do not name their {names[0]}, so each file's own name stands for it.")
    if doubtful := _doubtful_zones(preset, sample):
        keys["columns"] = {name: {"zone": None} for name in doubtful}
    return keys, remarks


def _no_secrets(preset: Preset) -> Keys:
    return {name: None for name, param in preset.takes.items() if param.secret and not param.optional}


def _fit(name: str, preset: Preset, keys: Keys, remarks: list[str], sample: PresetSample) -> PresetFit | None:
    if not (source := _source(name, keys)) or (rows := sample.rows(source)) is None:
        return None
    if not (_is_its_data(rows, source, preset, keys, sample) if len(rows) else _is_its_request(keys)):
        return None
    remarks = [*preset.fits.remarks, *remarks]
    if source.since:
        keys = _with_start(keys, preset, source.since.until, oldest_time(rows, source))
        remarks += _about_span(keys, preset)
    if rows.origin.is_relative:
        remarks.append("Its times are relative, and count from the moment at which it is read.")
    columns: Keys = {column: {"type": "text"} for column in mistyped(rows, source)}
    # Only a column that may hold anything can be text as well.
    if not all(source.columns[column].optional for column in columns):
        return None
    remarks += [f"{column} holds words, so it is text." for column in columns]
    for column in source.columns if preset.fits.labels else ():
        label = sample.at((preset.fits.labels or "").format(column=column))
        if isinstance(label, str) and label.strip() and source.columns[column].optional:
            columns.setdefault(column, {})["about"] = label
    keys = _joined(keys, {"columns": columns}) if columns else keys
    return PresetFit(name, keys, bool(preset.open), preset.open.under if preset.open else "", remarks)


def _is_its_data(rows: TextRows, source: Source, preset: Preset, keys: Keys, sample: PresetSample) -> bool:
    if not any(sample.shows(signs, rows) for signs in preset.fits.signs) or lacks_its_key(rows, source):
        return False
    return _awaits_the_user(preset, keys) or not has_wrong_times(rows, source)


def _is_its_request(keys: Keys) -> bool:
    """An answer without rows is known by its address alone, so that must say more than a path."""
    named = [value for name, value in keys.get("params", {}).items() if value and name != "host"]
    return bool(named) and not keys.keys() & {"url", "files"}


def _source(name: str, keys: Keys) -> Source | None:
    # The origin is no template, and is not fetched here.
    places: Keys = {key: re.sub(r"[{}]", "_", keys[key]) for key in ("url", "files") if key in keys}
    try:
        laid = with_preset({"preset": name, **_dated(keys), **places})
    except Mistake:
        return None
    source, mistakes = checked(laid)
    return source.each_part[0] if source and not mistakes else None


def _dated(keys: Keys) -> Keys:
    """`until` needs a date in `first`, which the rows will give."""
    since = keys.get("since") or {}
    return (
        _joined(keys, {"since": {"first": since["until"]}})
        if since.keys() & {"first", "until"} == {"until"}
        else keys
    )


def _awaits_the_user(preset: Preset, keys: Keys) -> bool:
    """Times cannot be judged without their zone and format."""
    columns = filter(None, keys.get("columns", {}).values())
    return bool(preset.needs) or any(None in (c.get("zone", ""), c.get("format", "")) for c in columns)


def _with_start(keys: Keys, preset: Preset, until: datetime | None, oldest: datetime | None) -> Keys:
    first = first_for(preset.source["since"].get("first"), until, oldest)
    return _joined({**keys, "since": {"first": first}}, keys) if first else keys


def _about_span(keys: Keys, preset: Preset) -> Iterator[str]:
    since = keys.get("since", {})
    if "until" in since:
        yield f"The address ends at {since['until']}. Take `until` out of `since` to keep up."
    if "first" not in since and (usual := preset.source["since"].get("first")):
        yield f"The address has no start, so the first run has the preset's: `since: {{first: {usual}}}`."


def _joined(keys: Keys, more: Keys) -> Keys:
    """Unlike an overlay, it keeps the nulls."""
    both = {
        key: _joined(keys[key], value)
        for key, value in more.items()
        if isinstance(value, dict) and isinstance(keys.get(key), dict)
    }
    return keys | more | both
