"""Decides how a table is de-duplicated, and does it. Both the command and the function come through here."""

import numpy as np
import polars as pl

from cleaning.dedup.choices import describe
from cleaning.dedup.partitions import Partitions
from cleaning.dedup.records.engine import Known, find_duplicates
from cleaning.dedup.records.options import Options
from cleaning.dedup.repeats import exact_repeats
from cleaning.dedup.roles import is_lasting_id, is_time_column, looks_like_readings, row_id_columns
from gleanery.matching.findings import Findings
from gleanery.matching.request import Request
from gleanery.matching.row_names import RowNames


def search(rows: pl.DataFrame, request: Request, partitions: Partitions) -> Findings:
    """The request must have been `checked`."""
    if rows.is_empty():
        return Findings(rows, RowNames(rows, request.id), np.empty(0, np.int64), None, [], [])
    if request.options.match is None:
        # An id may be any text, so it says nothing of the table, unless it is the time.
        is_timed = request.id is not None and is_time_column(rows[request.id])
        if reason := looks_like_readings(rows if is_timed or request.id is None else rows.drop(request.id)):
            found = _exact(rows, request, reason, is_timed=is_timed)
            if partitions.are_sent:
                found.warnings.append(
                    "The workers were not used: finding exact repeats is quicker than sending them rows."
                )
            return found
    return _fuzzy(rows, request, partitions)


def _exact(rows: pl.DataFrame, request: Request, reason: str, *, is_timed: bool) -> Findings:
    names = RowNames(rows, request.id)
    choices = [
        f"These look like readings ({reason}), so only exact repeats are removed.",
        f"To match similar rows all the same, name the columns with {request.spell('match')}.",
    ]
    # Equal values at another time, or from another device, are another reading.
    id = None if is_timed or len(names.unclear) else request.id
    if request.id is not None and id is None:
        why = "it is a time" if is_timed else "it is blank or repeated in places"
        choices.append(f'"{request.id}" is compared too, since {why}.')
    is_tuned = request.options != Options() or request.pins
    warnings = ["Pins and the options for matching are not used on readings."] if is_tuned else []
    return Findings(rows, names, exact_repeats(rows, id), None, choices, warnings)


def _fuzzy(rows: pl.DataFrame, request: Request, partitions: Partitions) -> Findings:
    options, id = request.options, request.id
    if id is None:
        asked = {name for _, name in options.columns()}
        numbering = [name for name in row_id_columns(rows) if name not in asked]
        numbering = numbering if len(numbering) < rows.width else []
        id = next(filter(is_lasting_id, numbering), None)
        left_out = {
            name: "only numbers the rows" + (", and is the id" if name == id else "") for name in numbering
        }
    else:
        left_out = {id: "the id"}
    # A row's place must not enter its name.
    lasting = rows.drop(name for name in left_out if name != id)
    names, warnings = RowNames(lasting, id), []
    if len(names.unclear):
        warnings.append(
            f'"{id}" is blank, or shared by rows that differ, in {len(names.unclear):,} of the rows, '
            f"first in row {names.unclear[0] + 1}. Each is matched by its other cells, and named by a digest."
        )
    pins = names.places_of(request.pins, warnings)
    known = Known([(a, b) for pin, a, b in pins if pin.same], [(a, b) for pin, a, b in pins if not pin.same])
    matching = find_duplicates(lasting, options, known, uncompared=left_out, partitions=partitions)
    warnings += [
        f"{pin.place}: {pin.a} and {pin.b} stay together, since other pins join rows that read like them."
        for pin, a, b in pins
        if not pin.same and matching.kept[a] == matching.kept[b]
    ]
    if options.match:
        unmatched = (name for name in rows.columns if name not in options.match and name not in left_out)
        left_out |= dict.fromkeys(unmatched, f"not in {request.spell('match')}")
    choices = describe(
        matching.model, left_out=left_out, kept_apart=matching.kept_apart, suggest_id=request.id is None
    )
    choices += [f"Pins used: {len(pins):,}."] if pins else []
    return Findings(rows, names, matching.kept, matching, choices, warnings)
