"""A place in a binary dump."""

from dataclasses import dataclass

from pipelines.formats.readers.dumps.mapping import Bytes, release
from pipelines.formats.readers.model import BadFile


@dataclass
class ByteCursor:
    data: Bytes
    at: int

    def take(self, size: int) -> bytes:
        start, self.at = self.at, self.at + size
        if size < 0 or self.at > len(self.data):
            raise cut_off()
        release(self.data, start, self.at)
        return self.data[start : self.at]


def cut_off() -> BadFile:
    return BadFile("the dump is cut off or damaged: it ends before all that it announces.")
