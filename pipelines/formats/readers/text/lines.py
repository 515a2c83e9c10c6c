"""A text file as whole lines, of which the first are kept to learn from."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from io import StringIO
from itertools import chain

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.decoding import utf8_blocks
from pipelines.formats.readers.model import BadFile, Remarks

# A logger's card is filled up with NUL, and DOS ends a file with Ctrl-Z.
_FILLING = b"\0\x1a"
_CONTROL = re.compile(r"[\0\x04-\x08\x0e-\x19]")
_TOLD_SEP = re.compile(r'(?i)"?sep=([^\w"\r\n])"?[,;\t]*\s*')
_IN_QUOTES = re.compile(rb'(?<![^\r\n])"((?:[^"\r\n]|"")*+)"(?![^\r\n])')
# A larger one costs more in fresh memory than it saves in calls.
BLOCK = 2**23
# The dialect, the header and the looks of the columns are learnt from the start of a file.
FIRST_LINES = 1000
_FIRST_BLOCK, _FIRST_SIZE, _FEWEST_LINES = 2**16, 2**21, 20


class Text:
    def __init__(self, content: Content) -> None:
        self.content, self.remarks = content, Remarks()
        self.first_lines: list[str] = []
        self._is_in_quotes = False
        # Whether `first_lines` are all there are.
        self.is_short = self._read_start()
        if not self.is_short:
            # The encoding is remarked on when all is read.
            self.remarks = Remarks()
        if all(line.isspace() for line in self.first_lines):
            raise BadFile("the file is empty.")
        told = _TOLD_SEP.fullmatch(self.first_lines[0])
        # What a first line such as `sep=;` tells Excel.
        self.told_sep = told[1] if told else None
        ends = Counter(
            line[len(line.rstrip("\r\n")) :]
            for line in self.first_lines[:1] + self.first_lines[:_FEWEST_LINES]
        )
        self.line_end = ends.most_common(1)[0][0] or "\n"

    def unquote(self) -> None:
        """Take the quotes from around each of `first_lines`, and each line of `blocks`."""
        self._is_in_quotes = True
        self.first_lines = lines_in(unquoted("".join(self.first_lines).encode()))

    def blocks(self) -> Iterator[bytes]:
        blocks = in_whole_lines(utf8_blocks(self.content, remarks=self.remarks, size=BLOCK))
        return map(unquoted, blocks) if self._is_in_quotes else blocks

    def lines(self) -> Iterator[str]:
        if self.is_short:
            return iter(self.first_lines)
        return chain.from_iterable(
            map(lines_in, in_whole_lines(utf8_blocks(self.content, remarks=self.remarks)))
        )

    def _read_start(self) -> bool:
        lines, filled, size = self.first_lines, 0, 0
        wanted = FIRST_LINES + (self.content.hints.header or 0)
        blocks = utf8_blocks(self.content, remarks=self.remarks, size=_FIRST_BLOCK)
        with closing(blocks):
            first = next(blocks, b"")
            _refuse_binary(first.rstrip(_FILLING)[:4096].decode(errors="ignore") or first.decode())
            for block in in_whole_lines(chain([first], blocks)):
                for line in lines_in(block):
                    if filled >= wanted or (
                        size > _FIRST_SIZE and filled >= wanted - FIRST_LINES + _FEWEST_LINES
                    ):
                        return False
                    lines.append(line)
                    filled, size = filled + (not line.isspace()), size + len(line)
        return True


def _refuse_binary(start: str) -> None:
    # A logger that loses power leaves one run of NULs.
    count = len(_CONTROL.findall(re.sub(r"(?<=[\r\n])\0{4,}|\0{4,}(?=[\r\n])", "", start)))
    if count > max(1, len(start) / 30):
        raise BadFile("this cannot be read as text. If it is, give its --encoding.")


def unquoted(lines: bytes) -> bytes:
    return _IN_QUOTES.sub(lambda line: line[1].replace(b'""', b'"'), lines)


def lines_in(text: bytes) -> list[str]:
    return list(StringIO(text.decode(), newline=""))


def in_whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    held: list[bytes | memoryview] = []
    for block in blocks:
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end == len(block) and not any(held):
            yield block
        elif end:
            yield b"".join([*held, memoryview(block)[:end]])
            held = []
        held.append(block[end:])
    if rest := b"".join(held).rstrip(_FILLING):
        yield rest
