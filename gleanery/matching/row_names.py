"""What rows are called: in results by id or number, and in pins by something that outlasts their order."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from cleaning.dedup.keys import whole_row_key
from cleaning.dedup.records.arrays import Array
from cleaning.dedup.records.distinct import as_text
from pipelines.errors import GleaneryError
from pipelines.formats.readers.typed_cells import text_of
from pipelines.local_files.pair_files import Pin, check_pins

_DIGEST = r"h[\da-f]{12}"


class RowNames:
    def __init__(self, rows: pl.DataFrame, id: str | None) -> None:
        self._rows, self._id = rows, id
        self.ids = pl.int_range(1, rows.height + 1, eager=True) if id is None else rows[id]

    @cached_property
    def _id_texts(self) -> pl.Series:
        return as_text(self.ids.to_frame()).to_series().str.strip_chars()

    @cached_property
    def unclear(self) -> Array:
        """The rows whose id is blank, or also that of a row with other cells."""
        if self._id is None:
            return np.empty(0, np.int64)
        places = (self._id_texts.is_null() | self._id_texts.is_duplicated()).arg_true()
        cells = pl.DataFrame([text_of(column) for column in self._rows[places]])
        shared = pl.DataFrame({"id": self._id_texts[places], "cells": cells.to_struct()})
        is_unclear = pl.col("id").is_null() | (pl.col("cells").n_unique().over("id") > 1)
        return places.filter(shared.select(is_unclear).to_series()).to_numpy()

    def in_results(self, places: Array) -> pl.Series:
        """Return ids or row numbers, of which no two rows with different cells have the same."""
        return self.in_pins(places) if len(self.unclear) else self.ids.gather(places)

    def in_pins(self, places: Array) -> pl.Series:
        if self._id is None:
            return self._digests(places)
        names = self._id_texts.gather(places)
        at = np.flatnonzero(np.isin(places, self.unclear))
        return (
            names.scatter(at, (names[at] + "#").fill_null("") + self._digests(places[at]))
            if len(at)
            else names
        )

    def _digests(self, places: Array) -> pl.Series:
        # The letter stops a spreadsheet from reading a number, such as 12e345.
        cells = pl.DataFrame([text_of(column) for column in self._rows[places]])
        return "h" + whole_row_key(cells).str.head(12)

    def places_of(self, pins: Sequence[Pin], warnings: list[str]) -> list[tuple[Pin, int, int]]:
        """Return the pins whose rows are in the table, with those rows. The others go to `warnings`."""
        if not pins:
            return []
        names = self.in_pins(np.arange(self._rows.height))
        meant = _meant_by({name for pin in pins for name in (pin.a, pin.b)}, names)
        pins = [replace(pin, a=meant[pin.a], b=meant[pin.b]) for pin in pins]
        check_pins(pins)
        place_of = {names[at]: at for at in names.is_in(list(meant.values())).arg_true()}
        unclear = set(self._id_texts.gather(self.unclear).drop_nulls())
        found = []
        for pin in pins:
            unknown = [name for name in (pin.a, pin.b) if name not in place_of]
            if not unknown:
                found.append((pin, place_of[pin.a], place_of[pin.b]))
            elif unknown[0] in unclear:
                choices = names.filter(self._id_texts == unknown[0]).unique().sort().head(5)
                raise GleaneryError(
                    f'{pin.place}: several rows have the id "{unknown[0]}": {", ".join(choices)}. Name one.'
                )
            else:
                warnings.append(f"{pin.place}: the pin is not used, as {self._why_unknown(unknown[0])}")
        return found

    def _why_unknown(self, name: str) -> str:
        if self._id is not None:
            return f'no row has "{name}" in the column "{self._id}".'
        if re.fullmatch(_DIGEST, name):
            return f"no row is {name}. A row's name changes with its cells."
        return f'no row is called "{name}". Without an id column, use the names in the review.'


def _meant_by(asked: set[str], names: pl.Series) -> dict[str, str]:
    """A spreadsheet saves 007 as 7, and pandas 7 as 7.0. Such a name stands for the one id that fits it."""
    meant = {name: name for name in asked}
    if unknown := sorted(asked - set(names.filter(names.is_in(asked)))):
        bare = pl.col("name").str.extract(r"^0*(\d+)(?:\.0+)?$").alias("number")
        fitting = names.to_frame("name").unique().with_columns(bare).unique("number", keep="none")
        pairs = pl.DataFrame({"name": unknown}).with_columns(bare).join(fitting, on="number")
        meant |= dict(pairs.drop("number").iter_rows())
    return meant
