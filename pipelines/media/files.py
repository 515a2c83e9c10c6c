"""What a file is: a picture or clip, a damaged one, or something else."""

from hashlib import file_digest
from io import BufferedReader
from pathlib import Path

from PIL import UnidentifiedImageError

from cleaning.dedup.media.fingerprint import Fingerprint
from pipelines.media.clips import read_clip
from pipelines.media.containers import container_of
from pipelines.media.errors import Unreadable
from pipelines.media.images import read_image, starts_like_image

_IMAGES = ".jpg .jpeg .jpe .png .webp .gif .bmp .tif .tiff .avif .ppm .pgm .heic .heif .jxl"
_CLIPS = ".mp4 .m4v .mov .3gp .avi .mkv .webm .flv .ogv .mpg .mpeg .m2ts .wmv"
_MEDIA = frozenset(f"{_IMAGES} {_CLIPS}".split())
# A camera's raw file opens as a TIFF of its preview, and cover art as a clip of one frame.
_RAW = ".dng .nef .nrw .cr2 .cr3 .arw .srf .sr2 .pef .orf .rw2 .srw .3fr .iiq .erf .dcr .kdc"
_SOUND = ".m4a .m4b .mka .ogg .oga .opus .wma"
_NEVER_PICTURES = frozenset(f"{_RAW} {_SOUND}".split())
_SURE_SIGNS = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8")
# macOS keeps a file's attributes beside it, as ._NAME.
_ATTRIBUTES = b"\0\x05\x16\x07"
_HEAD = 1024


def digest_of(path: Path) -> str | OSError:
    try:
        with path.open("rb") as stream:
            return file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        return error


def may_be_media(path: Path) -> bool:
    """Tell from its name and first bytes alone, or raise OSError."""
    with path.open("rb") as stream:
        head = stream.read(_HEAD)
    if path.suffix.lower() in _NEVER_PICTURES or head.startswith(_ATTRIBUTES):
        return False
    return path.suffix.lower() in _MEDIA or starts_like_image(head) or bool(container_of(head))


def fingerprint_of(path: Path) -> Fingerprint | None:
    """Go by its content. Return None for another kind of file, and raise Unreadable or OSError."""
    if not may_be_media(path):
        return None
    with path.open("rb") as stream:
        head = stream.read(_HEAD)
        stream.seek(0)
        try:
            return _decoded(stream, head, path.stat().st_size)
        except Unreadable:
            is_sure = head.startswith(_SURE_SIGNS) or (not path.suffix and container_of(head))
            if is_sure or path.suffix.lower() in _MEDIA:
                raise
            return None


def _decoded(stream: BufferedReader, head: bytes, size: int) -> Fingerprint | None:
    try:
        return read_image(stream)
    except UnidentifiedImageError:
        if container := container_of(head):
            return read_clip(stream, container, size)
        raise Unreadable("it is no image or clip that can be read" if head else "it is empty") from None
