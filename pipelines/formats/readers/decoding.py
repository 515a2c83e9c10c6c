"""A file's bytes as text. A byte that cannot be decoded is an error, never another character."""

import codecs
import re
from collections.abc import Generator, Iterator
from io import BufferedReader, RawIOBase, TextIOWrapper
from typing import Any, BinaryIO, Protocol, TextIO

from w3lib.encoding import read_bom, resolve_encoding, to_unicode

from pipelines.formats.readers.model import BadFile, Hints, Remarks
from pipelines.text import encoding_of

_BLOCK = 2**20
_GUESSED_FROM = 2**18
_NOT_ASCII = re.compile(rb"[\x80-\xff]")


class _Openable(Protocol):
    @property
    def hints(self) -> Hints: ...

    def open(self) -> BinaryIO: ...


def first_text(first_bytes: bytes, encoding: str | None) -> str:
    """Enough to tell a format by: the bytes may end inside a character."""
    codec = _known(encoding) if encoding else read_bom(first_bytes)[0] or "utf-8"
    return first_bytes.decode(codec, "replace").lstrip("\ufeff")


def open_utf8(content: _Openable, declared: str | None = None, remarks: Remarks | None = None) -> BinaryIO:
    """Return `utf8_blocks` as a stream that cannot seek."""
    return BufferedReader(_Stream(utf8_blocks(content, declared, remarks)), 2**16)


def open_text(content: _Openable, declared: str | None = None, remarks: Remarks | None = None) -> TextIO:
    """Return the text with its line ends as they are."""
    return TextIOWrapper(open_utf8(content, declared, remarks), "utf-8", newline="")


def utf8_blocks(
    content: _Openable, declared: str | None = None, remarks: Remarks | None = None, size: int = _BLOCK
) -> Generator[bytes, None, None]:
    """Yield the text as UTF-8 without a byte-order mark, in whole characters.

    `declared` is what the file says of itself. The user's word and a mark come before it.
    """
    with content.open() as file:
        given = content.hints.encoding
        codec = _known(given) if given else read_bom(file.read(4))[0]
        file.seek(0)
        if codec:
            blocks = _transcoded(file, codec, size)
        else:
            blocks = _unmarked(file, resolve_encoding(declared) if declared else None, remarks, size)
        for place, block in enumerate(filter(None, blocks)):
            yield block if place else block.removeprefix(codecs.BOM_UTF8)


def _known(encoding: str) -> str:
    try:
        b"a".decode(encoding, "replace")
    except (LookupError, ValueError):
        if not (codec := resolve_encoding(encoding)) or codec in ("replacement", "x-user-defined"):
            raise BadFile(f'--encoding: there is no "{encoding}". Try utf-8, cp1252 or gb18030.') from None
        return codec
    return codecs.lookup(encoding).name.removesuffix("-sig")


def _read(file: BinaryIO, size: int) -> bytes:
    """Go on to a near line end, which spares a reader of lines from copying the block."""
    start = file.tell()
    file.seek(start + size)
    size += len(file.readline(size // 8))
    file.seek(start)
    return file.read(size)


def _transcoded(file: BinaryIO, codec: str, size: int) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(codec)()
    while True:
        block, state = _read(file, size), decoder.getstate()
        try:
            is_plain = codec == "utf-8" and block and not state[0] and block.isascii()
            yield block if is_plain else decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            unread = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else len(block)
            raise _undecodable(codec, _line_at(file, file.tell() - unread, codec)) from None
        if not block:
            return


def _unmarked(file: BinaryIO, codec: str | None, remarks: Remarks | None, size: int) -> Iterator[bytes]:
    """Pass ASCII on, so that the encoding is chosen where the first other byte stands, however late."""
    while (block := _read(file, size)) and block.isascii() and not codec:
        yield block
    if not block:
        return
    start = file.tell() - len(block)
    if not codec and (first := _NOT_ASCII.search(block)):
        codec = _guessed(file, start + first.start())
        if remarks and codec != "utf-8":
            remarks.add("note", None, f"Its encoding is taken to be {codec}. If it is not, give --encoding.")
    file.seek(start)
    if not codec or codec.startswith("utf"):
        # A declaration that could be read without a mark is not in UTF-16, whatever it says.
        yield from _transcoded(file, "utf-8", size)
        return
    # The browsers' tables know more characters than Python's of the same name.
    while block := file.read(size) + _to_next_break(file):
        text = to_unicode(block, codec)
        if (at := text.find("\ufffd")) >= 0:
            line = _line_at(file, file.tell() - len(block), codec) + _breaks(text[:at])
            raise _undecodable(codec, line)
        yield text.encode()


def _guessed(file: BinaryIO, at: int) -> str:
    file.seek(max(at - 100, 0))
    sample = file.read(_GUESSED_FROM) + _to_next_break(file)
    # A tag in a cell says nothing of the file.
    return encoding_of(sample.replace(b"<", b" "))


def _to_next_break(file: BinaryIO) -> bytes:
    """Read up to a byte that is part of no longer character in any encoding."""
    parts = []
    while part := file.read(4096):
        if found := re.search(rb"\r\n|[\0-/]", part):
            file.seek(found.end() - len(part), 1)
            parts.append(part[: found.end()])
            break
        parts.append(part)
    return b"".join(parts)


def _line_at(file: BinaryIO, offset: int, codec: str) -> int:
    file.seek(0)
    decoder, line, last = codecs.getincrementaldecoder(codec)("replace"), 1, ""
    while block := file.read(max(min(_BLOCK, offset - file.tell()), 0)):
        text = last + decoder.decode(block)
        line, last = line + _breaks(text) - _breaks(last), text[-1:]
    return line


def _breaks(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def _undecodable(codec: str, line: int) -> BadFile:
    return BadFile(f"this cannot be read as text in {codec}. Give its --encoding.", line)


class _Stream(RawIOBase):
    def __init__(self, blocks: Generator[bytes, None, None]) -> None:
        self._blocks, self._rest = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(filter(None, self._blocks), b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    def close(self) -> None:
        self._blocks.close()
        super().close()
