"""Compressed files, known by their first bytes."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from io import BytesIO
from typing import Any

from pipelines.errors import PageError

MAX_UNPACKED_BYTES = 512 * 2**20

_OPENERS: dict[bytes, Callable[[BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an xlsx workbook",
    b"\xd0\xcf\x11\xe0": "an xls workbook",
    b"%PDF-": "a PDF file",
    b"PAR1": "a Parquet file",
}


def unpack(data: bytes) -> bytes:
    for magic, opener in _OPENERS.items():
        if data.startswith(magic):
            try:
                with opener(BytesIO(data)) as packed:
                    data = packed.read(MAX_UNPACKED_BYTES + 1)
            except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
                raise PageError(f"the compressed file is damaged or cut off: {error}.") from None
            if len(data) > MAX_UNPACKED_BYTES:
                raise PageError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB.")
    for magic, kind in _NOT_TEXT.items():
        if data.startswith(magic):
            raise PageError(f"this is {kind}, not JSON, CSV, XML or HTML.")
    return data
