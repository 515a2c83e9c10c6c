"""A page's bytes, unpacked and, where they are text, decoded."""

import re
from functools import cached_property
from typing import Self

from pipelines.formats.unpack import PARQUET, Member, unpack
from pipelines.text import decode, encoding_of, names_encoding

_UNDECODED = "\N{REPLACEMENT CHARACTER}"
# Office files, dumps and Parquet, and what the readers refuse by name.
_SIGNED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PGDMP", PARQUET, b"%PDF-", b"\x89PNG", b"SQLite format 3\0")
# Oracle's Data Pump, and Excel before 1995.
_OLD_BINARY = re.compile(rb"[\x01-\x1f]\x01|\x09[\0\x02\x04\x08][\x04-\x10]\0")


def is_binary(data: bytes) -> bool:
    """Text has zeros only if it is UTF-16 or UTF-32, or where a logger lost power."""
    start = data[:64]
    if data.startswith(_SIGNED) or b"EXPORT:V" in start[:16]:
        return True
    if b"\0" not in start or start.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")):
        return False
    from pipelines.formats.readers.nested.bson_file import is_bson  # few pages need it

    return is_bson(data, len(data)) or bool(_OLD_BINARY.match(start))


class Body:
    def __init__(
        self,
        data: bytes,
        name: str,
        content_type: str = "",
        encoding: str | None = None,
        notes: list[str] | None = None,
    ) -> None:
        """What is worth knowing about it goes to `notes`."""
        self.members = unpack(data)
        self.name, self.content_type, self.encoding = name, content_type, encoding
        self.notes = [] if notes is None else notes

    @classmethod
    def of_text(cls, text: str, name: str) -> Self:
        body = cls(b"", name)
        body.text = text
        return body

    @cached_property
    def is_text(self) -> bool:
        """Whether it is one text, and no workbook or archive of named files."""
        return len(self.members) == 1 and not self.members[0].name and not is_binary(self.members[0].data)

    @cached_property
    def text(self) -> str:
        return self.text_of(self.members[0]) if self.is_text else ""

    @property
    def is_blank(self) -> bool:
        return self.is_text and (not self.text or self.text.isspace())

    def text_of(self, member: Member) -> str:
        declared = "" if member.name else self.content_type
        declared = f"text/plain; charset={self.encoding}" if self.encoding else declared
        text = decode(member.data, declared)
        is_guessed = not (text.isascii() or names_encoding(member.data, declared))
        if is_guessed and (guess := encoding_of(member.data)) != "utf-8":
            self.notes.append(f"the encoding was taken to be {guess}: if it is not, set `encoding`")
        if _UNDECODED in text and text.count(_UNDECODED) > member.data.count(_UNDECODED.encode()):
            self.notes.append("some characters could not be decoded: check `encoding`")
        return text
