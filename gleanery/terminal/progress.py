"""A count that grows in place on a terminal, and shows nowhere else."""

import sys
import time
from typing import Self

_SECONDS_BETWEEN = 0.2


class Progress:
    def __init__(self, name: str, unit: str = "rows") -> None:
        self.count, self._name, self._unit = 0, name, unit
        self._is_shown, self._due = False, time.monotonic() + _SECONDS_BETWEEN

    def __call__(self, more: int) -> None:
        self.count += more
        if time.monotonic() >= self._due and sys.stderr.isatty():
            self._is_shown, self._due = True, time.monotonic() + _SECONDS_BETWEEN
            print(f"\r\x1b[K{self._name}: {self.count:,} {self._unit}\r", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_shown:
            self._is_shown = False
            print("\x1b[K", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()
