"""A file's bytes as text. A byte that cannot be decoded is an error, never another character."""

import codecs
import re
from collections.abc import Generator, Iterator
from typing import BinaryIO, Protocol

from w3lib.encoding import read_bom, resolve_encoding

from pipelines.formats.readers.model import BadFile, Hints, Remarks
from pipelines.text import encoding_of

_BLOCK = 2**20
_GUESSED_FROM = 2**18
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
# The bytes that are part of a longer character in some encoding.
_IN_CHARACTERS = bytes(range(ord("0"), 256))


class _Openable(Protocol):
    @property
    def hints(self) -> Hints: ...

    def open(self) -> BinaryIO: ...


def first_text(first_bytes: bytes, encoding: str | None) -> str:
    """Enough to tell a format by: the bytes may end inside a character."""
    codec = _known(encoding) if encoding else read_bom(first_bytes)[0] or "utf-8"
    return first_bytes.decode(codec, "replace").lstrip("\ufeff")


def utf8_blocks(
    content: _Openable, declared: str | None = None, remarks: Remarks | None = None, size: int = _BLOCK
) -> Generator[bytes, None, None]:
    """Yield the text as UTF-8 without a byte-order mark, in whole characters.

    `declared` is what the file says of itself. The user's word and a mark come before it.
    """
    with content.open() as file:
        given = content.hints.encoding
        codec = _known(given) if given else read_bom(file.read(4))[0] or _as_declared(declared)
        file.seek(0)
        blocks = _transcoded(file, codec, size) if codec else _guessed(file, remarks, size)
        for place, block in enumerate(filter(None, blocks)):
            yield block if place else block.removeprefix(codecs.BOM_UTF8)


def _known(encoding: str) -> str:
    try:
        b"a".decode(encoding, "replace")
    except (LookupError, ValueError):
        if not (codec := _as_in_browsers(encoding)):
            raise BadFile(f'--encoding: there is no "{encoding}". Try utf-8, cp1252 or gb18030.') from None
        return codec
    return codecs.lookup(encoding).name.removesuffix("-sig")


def _as_declared(label: str | None) -> str | None:
    """A declaration that could be read without a mark is not in UTF-16, whatever it says."""
    codec = label and _as_in_browsers(label)
    return "utf-8" if codec and codec.startswith("utf") else codec


def _as_in_browsers(label: str) -> str | None:
    codec = resolve_encoding(label)
    return None if codec in ("replacement", "x-user-defined") else "gb18030" if codec == "gbk" else codec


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


def _guessed(file: BinaryIO, remarks: Remarks | None, size: int) -> Iterator[bytes]:
    """Pass ASCII on, so that the encoding is chosen where the first other byte stands, however late."""
    while (block := _read(file, size)) and block.isascii():
        yield block
    if not (first := _NOT_ASCII.search(block)):
        return
    start = file.tell() - len(block)
    file.seek(max(start + first.start() - 100, 0))
    sample = file.read(_GUESSED_FROM)
    # Half a character would rule the right encoding out, and a tag in a cell says nothing of the file.
    codec = encoding_of((sample.rstrip(_IN_CHARACTERS) if file.read(1) else sample).replace(b"<", b" "))
    if remarks and codec != "utf-8":
        remarks.add("note", None, f"Its encoding is taken to be {codec}. If it is not, give --encoding.")
    file.seek(start)
    yield from _transcoded(file, _as_declared(codec) or codec, size)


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
