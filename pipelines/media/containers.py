"""Tells a clip by its first bytes, and a whole one by the sizes that it declares."""

from typing import BinaryIO, Literal

Container = Literal["mp4", "avi", "matroska", "other"]

_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_STILL_BRANDS = (b"heic", b"heix", b"mif1", b"avif", b"crx ")
_OTHERS = (b"FLV\x01", b"OggS", b"\0\0\x01\xba", b"\0\0\x01\xb3", b"\x30\x26\xb2\x75")
_TS_PACKET = 188


def container_of(head: bytes) -> Container | None:
    """A playlist is none of these, so it never reaches the decoder."""
    if head[4:8] in _MP4_BOXES:
        return None if head[8:12] in _STILL_BRANDS else "mp4"
    if head[:4] == b"RIFF" and head[8:12] == b"AVI ":
        return "avi"
    if head[:4] == b"\x1a\x45\xdf\xa3":
        return "matroska"
    is_stream = b"GGGG" in (head[::_TS_PACKET][:4], head[4 :: _TS_PACKET + 4][:4])
    return "other" if is_stream or head.startswith(_OTHERS) else None


def is_cut_short(stream: BinaryIO, container: Container, size: int) -> bool:
    """The decoder would play what there is, and say nothing."""
    at = 0
    while container != "other" and size - at >= 8:
        stream.seek(at)
        if not (length := _length_of_part(stream.read(16), container)):
            return False
        at += length
    return at > size


def _length_of_part(head: bytes, container: Container) -> int | None:
    """Return None for a part that does not say, or for trailing bytes that are no part."""
    if container == "avi":
        return 8 + int.from_bytes(head[4:8], "little") if head[:4] == b"RIFF" else None
    if container == "mp4":
        length = int.from_bytes(head[:4])
        return (int.from_bytes(head[8:16]) if length == 1 else length) if head[4:8].isalnum() else None
    if head[:4] not in (b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"):
        return None
    width = 9 - head[4].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(head[4 : 4 + width]) & unknown
    return None if length == unknown else 4 + width + length
