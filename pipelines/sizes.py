"""Sizes in bytes, as users write them in flags and source files."""

import re

from pydantic import ByteSize, TypeAdapter

from pipelines.errors import GleaneryError

# Pydantic would read the start of any text, and so take "1,5GB" for one byte.
_SIZE = re.compile(r"(?i)\d{1,18}(\.\d+)? ?(([kmgt]i?)?b|[kmgt])?")


def bytes_in(size: object) -> int:
    if not _SIZE.fullmatch(str(size)):
        raise ValueError(f'"{size}" is not a size. Write it like 500kB, 20MB or 2GiB.')
    return int(TypeAdapter(ByteSize).validate_python(str(size)))


def bytes_in_flag(flag: str, size: str | int) -> int:
    try:
        return bytes_in(size)
    except ValueError as error:
        raise GleaneryError(f"{flag}: {error}") from None
