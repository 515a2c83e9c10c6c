"""A source's `pins` and `review` files."""

import os

import polars as pl

from pipelines.errors import GleaneryError
from pipelines.local_files.pair_files import Pin, check_pins, read_pins, write_review
from pipelines.source.load import SourceFile


class Reviewing:
    def __init__(self, file: SourceFile) -> None:
        """Read the pins, so that a mistake in them stops the run before it changes anything."""
        dedup = file.source.dedup
        assert dedup
        self.pins: list[Pin] = []
        self._review = file.folder / dedup.review if dedup.review else None
        for key, name in {"pins": dedup.pins, "review": dedup.review}.items():
            try:
                if name and (key == "pins" or (file.folder / name).exists()):
                    self.pins += read_pins(file.folder / name)
                    check_pins(self.pins)
            except GleaneryError as error:
                raise file.mistake(("dedup", key), str(error).replace(f"{file.folder}{os.sep}", "")) from None
        if self._review and not os.access(self._review.parent, os.W_OK):
            raise file.mistake(("dedup", "review"), "its folder is missing, or is not writable.")

    def add(self, pairs: pl.DataFrame) -> None:
        if self._review and (pairs.height or not self._review.exists()):
            write_review(self._review, pairs, keep_unpinned=True)
