"""Undoes an answer's Content-Encoding.

Scrapy's own middleware passes on as much of a broken stream as it can read, and limits only the size.
"""

import gzip
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import Self

import brotli  # type: ignore[import-untyped]
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import ResponseDataLossError
from scrapy.http import Response, TextResponse
from scrapy.responsetypes import responsetypes

from crawler.downloads.rationing import ROBOTS_BYTES, is_for_robots
from crawler.downloads.retry.host import PassingFault
from pipelines.errors import PageError
from pipelines.formats.expansion import Growth, TooLarge, check_lines, gathered
from pipelines.formats.readers.archives import PIECE_BYTES
from pipelines.formats.unpack import measure

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_ENCODINGS = 3


def _gzip(data: bytes) -> Iterator[bytes]:
    stream = gzip.GzipFile(fileobj=BytesIO(data))
    try:
        yield from iter(partial(stream.read1, PIECE_BYTES), b"")
    except gzip.BadGzipFile as error:
        # Some servers write a little after the stream's end.
        if not (str(error).startswith("Not a gzipped file") and data.startswith(b"\x1f\x8b")):
            raise


def _deflate(data: bytes) -> Iterator[bytes]:
    # Some servers leave out zlib's header.
    has_header = data[0] & 15 == zlib.DEFLATED and int.from_bytes(data[:2]) % 31 == 0
    stream, rest = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS), BytesIO(data)
    while not stream.eof:
        more = stream.unconsumed_tail or rest.read(PIECE_BYTES)
        if not ((piece := stream.decompress(more, PIECE_BYTES)) or more or stream.eof):
            raise EOFError
        yield piece


def _brotli(data: bytes) -> Iterator[bytes]:
    stream = brotli.Decompressor()
    yield stream.process(data, output_buffer_limit=PIECE_BYTES)
    while not stream.is_finished():
        if not (piece := stream.process(b"", output_buffer_limit=PIECE_BYTES)):
            raise EOFError
        yield piece


def _zstd(data: bytes) -> Iterator[bytes]:
    return iter(partial(zstd.ZstdFile(BytesIO(data)).read, PIECE_BYTES), b"")


_DECODERS: dict[bytes, Callable[[bytes], Iterator[bytes]]] = {
    b"gzip": _gzip,
    b"x-gzip": _gzip,
    b"deflate": _deflate,
    b"br": _brotli,
    b"zstd": _zstd,
}


def _pieces(encoding: bytes, data: bytes) -> Iterator[bytes]:
    try:
        yield from _DECODERS[encoding](data) if data else ()
    except (EOFError, OSError, zlib.error, brotli.error, zstd.ZstdError):
        raise PassingFault("the compressed answer was cut short or damaged.", ResponseDataLossError) from None


def _start(encoding: bytes, data: bytes) -> bytes:
    start = b""
    with suppress(PageError):
        for piece in _pieces(encoding, data):
            if len(start := start + piece) >= ROBOTS_BYTES:
                break
    return start


class Decoding:
    """A downloader middleware."""

    def __init__(self, max_bytes: int, *, limits_ratio: bool) -> None:
        self._max_bytes, self._limits_ratio = max_bytes, limits_ratio

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        return cls(settings.getint("DOWNLOAD_MAXSIZE"), limits_ratio=settings.getbool("GLEANERY_LIMIT_RATIO"))

    def process_response(self, request: Request, response: Response) -> Response:
        named = b",".join(response.headers.getlist("Content-Encoding")).lower().split(b",")
        # Servers also put a charset or "none" there.
        encodings = [name for name in map(bytes.strip, reversed(named)) if name in _DECODERS]
        if len(encodings) > MAX_ENCODINGS:
            raise PageError(f"the answer is compressed more than {MAX_ENCODINGS} times over.")
        body = response.body
        if is_for_robots(request):
            for encoding in encodings:
                body = _start(encoding, body)
            return response.replace(body=body[:ROBOTS_BYTES])
        body = self._decoded(body, encodings, request.meta.get("download_maxsize"))
        if not encodings:
            return response
        del response.headers["Content-Encoding"]
        kind = responsetypes.from_args(response.headers, response.url, body=body)
        charset = {"encoding": None} if issubclass(kind, TextResponse) else {}
        return response.replace(cls=kind, body=body, **charset)

    def _decoded(self, body: bytes, encodings: list[bytes], file_limit: int | None) -> bytes:
        """A linked file has a limit of its own, and is kept without being read."""
        limit = self._max_bytes if file_limit is None else file_limit
        received = len(body) if self._limits_ratio and file_limit is None else None
        try:
            for encoding in encodings:
                body = gathered(partial(_pieces, encoding, body), limit, received)
            if file_limit is None:
                # An archive is unpacked only when it is read, where the size that arrived is not known.
                measure(body, Growth(limit, received))
        except TooLarge:
            raise PageError(f"the page is larger than {limit:,} bytes unpacked (DOWNLOAD_MAXSIZE).") from None
        if received is not None:
            check_lines(body)
        return body
