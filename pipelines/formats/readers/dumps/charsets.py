"""The encodings that a script declares, and its bytes in a form that can be searched for quotes."""

import codecs
import re
from dataclasses import dataclass

from w3lib.encoding import read_bom

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.decoding import utf8_blocks
from pipelines.formats.readers.dumps.mapping import Bytes, mapped, spooled
from pipelines.formats.readers.dumps.syntax.dialects import Maker
from pipelines.formats.readers.model import BadFile, Remarks

DECLARATION = re.compile(
    r"""^(?:(?:/\*!\d+\s+)?SET\s+(?:NAMES|CHARACTER\s+SET|(?P<brief>character_set_client)\s*=
    |client_encoding\s*(?:=|TO\b))|\\encoding)\s*['"]?(?P<name>[@\w-]+)""",
    re.I | re.M | re.X,
)
_ALIASES = {"utf8mb3": "utf8", "utf8mb4": "utf8", "unicode": "utf8", "binary": "utf8", "sql_ascii": "utf8"}
_ALIASES |= {"koi8": "koi8_r", "koi8r": "koi8_r", "koi8u": "koi8_u", "sjis": "cp932", "eucjpms": "euc_jp"}
# MySQL's latin1 is cp1252 with the five gaps filled.
_GAPS = {0xDC00 + byte: byte for byte in b"\x81\x8d\x8f\x90\x9d"}


class NoValue(Exception):
    """Why a cell has no value that can be given."""


@dataclass(frozen=True)
class Coding:
    codec: str
    heeds_declarations: bool = False
    # Whether the bytes are no longer those of the file.
    transcoded: bool = False


def codec_named(name: str, maker: Maker) -> str:
    name = re.sub(r"^win(?=\d)", "cp", name.lower())
    try:
        codec = "cp1252" if (name, maker) == ("latin1", "mysql") else _ALIASES.get(name, name)
        if b"'a'".decode(codec) == "'a'":
            return codecs.lookup(codec).name
    except (LookupError, ValueError):
        pass
    raise BadFile(f'it declares the encoding "{name}", which is not known. Give its --encoding.')


def checked(text: str, codec: str) -> str:
    """Refuse what was decoded with `surrogateescape` and is not all text."""
    if text.isascii():
        return text
    text = text.translate(_GAPS) if codec == "cp1252" else text
    if re.search("[\ud800-\udfff]", text):
        raise NoValue(f"is not text in {codec}. Give the file's --encoding")
    return text


def searchable(content: Content, maker: Maker, remarks: Remarks) -> tuple[Bytes, Coding]:
    """Leave the script as it is where that can be, because binary values stand in it beside the text."""
    found = DECLARATION.search(content.first_text)
    named = found["name"] if found and not re.match("@|sql_ascii|default", found["name"], re.I) else None
    given = content.hints.encoding or read_bom(content.first_bytes)[0]
    declared = codec_named(named, maker) if named and not given else None
    old_mac = "\r" in content.first_text and "\n" not in content.first_text
    if not old_mac:
        if declared and _keeps_ascii(declared):
            return mapped(content), Coding(declared, heeds_declarations=True)
        if given and _keeps_ascii(given):
            return mapped(content), Coding(codecs.lookup(given).name.removesuffix("-sig"))
        if not (given or declared) and sum(map(len, utf8_blocks(content))) == content.size:
            return mapped(content), Coding("utf-8")
    blocks = (
        block.replace(b"\r", b"\n") if old_mac else block for block in utf8_blocks(content, declared, remarks)
    )
    return spooled(content, blocks), Coding("utf-8", transcoded=True)


def _keeps_ascii(codec: str) -> bool:
    """In GBK and its like, the second byte of a character can be that of a backslash."""
    try:
        return bytes(range(128)).decode(codec).isascii() and all(
            bytes([first, second]).decode(codec, "replace")[1:] == chr(second)
            for first in (0x41, 0x88, 0xA4, 0xE0)
            for second in b"\\`A"
        )
    except (LookupError, ValueError):
        return False
