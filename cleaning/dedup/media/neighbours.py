"""Candidates by sorted neighbourhood: one order for each band, and a window that widens in a crowd."""

from collections.abc import Sequence

import cv2
import numpy as np

from cleaning.dedup.media.fingerprint import Pixels
from cleaning.dedup.media.sketch import BROAD, Sketch, sort_keys

WINDOW = 32
WIDEST_WINDOW = 512

# Copies differ by less than this in every broad average.
_BROAD_LEVELS = 20


class Neighbours:
    def __init__(self, sketches: Sequence[Sketch]) -> None:
        counts = [len(sketch.thumbnails) for sketch in sketches]
        self._first_row = np.cumsum([0, *counts])
        self._owner = np.repeat(np.arange(len(sketches)), counts)
        self._is_clip = np.repeat([sketch.is_clip for sketch in sketches], counts)
        self._thumbnails = np.concatenate([sketch.thumbnails for sketch in sketches])
        self._broad = self._thumbnails[:, :BROAD].astype(np.int16)
        keys = [sort_keys(row, is_clip=sketch.is_clip) for sketch in sketches for row in sketch.thumbnails]
        self._orders = np.argsort(np.array(keys).T, axis=1, kind="stable")
        self._places = np.argsort(self._orders, axis=1)

    def nearest(self, file: int, leaders: Pixels) -> list[tuple[int, float]]:
        """Return the leaders of the file's neighbours with their distances, the nearest first.

        `leaders` has each file's, or -1. A copy stands for its leader, so that many cannot crowd it out.
        """
        distances: dict[int, float] = {}
        for row in range(self._first_row[file], self._first_row[file + 1]):
            found = np.unique(leaders[self._owner[self._alike(row)]])
            if (found := found[found >= 0]).size:
                rows = self._rows_of(found)
                # Without a copy's own noise in them, only the leaders rank fairly.
                own = self._thumbnails[row]
                gaps = [cv2.norm(own, self._thumbnails[other]) for other in rows.tolist()]
                for at in np.argsort(gaps, kind="stable")[:WINDOW]:
                    leader = int(self._owner[rows[at]])
                    distances[leader] = min(distances.get(leader, np.inf), float(gaps[at]))
        return sorted(distances.items(), key=lambda entry: entry[::-1])

    def _rows_of(self, files: Pixels) -> Pixels:
        first, end = self._first_row[files], self._first_row[files + 1]
        return np.concatenate([(first + view)[first + view < end] for view in range((end - first).max())])

    def _alike(self, row: int) -> Pixels:
        width = WINDOW
        while True:
            places = (self._places[:, row, None] + np.arange(-width, width + 1)).clip(0, len(self._owner) - 1)
            rows = np.unique(np.take_along_axis(self._orders, places, axis=1))
            is_close = np.abs(self._broad[rows] - self._broad[row]).max(axis=1) < _BROAD_LEVELS
            alike: Pixels = rows[is_close & (self._is_clip[rows] == self._is_clip[row])]
            if len(alike) < width / 2 or width >= WIDEST_WINDOW:
                return alike
            width *= 4
