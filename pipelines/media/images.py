"""Decodes an image with Pillow."""

import re
import warnings
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from cleaning.dedup.media.fingerprint import IMAGE_AREA, Fingerprint, Pixels, fitted, image_view, resized
from pipelines.media.errors import Unreadable
from pipelines.media.frames import MOST_PIXELS, Frames, check_size

# Pillow would hand some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "PPM")
_SIGNS = re.compile(
    rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|GIF8|BM|II[*+]\0|MM\0[*+]|....ftyp|P[1-6]\s", re.DOTALL
)
_ORIENTATION, _SIDEWAYS = 0x0112, (5, 6, 7, 8)
# For lossy formats that do not tell their quality.
_USUAL_COARSENESS = 2.0

# Its remarks on odd metadata and large images would interleave with the report.
warnings.filterwarnings("ignore", module=r"PIL\.")


def starts_like_image(head: bytes) -> bool:
    return bool(_SIGNS.match(head))


def read_image(stream: BinaryIO) -> Fingerprint | None:
    """Return None for a document of several pages, and raise UnidentifiedImageError for what is no image."""
    is_lossless_webp = b"VP8L" in stream.read(64)
    try:
        with Image.open(stream, formats=_FORMATS) as image:
            check_size(*image.size)
            if image.format != "MPO" and getattr(image, "is_animated", False):
                return None if image.format == "TIFF" else _animation(image)
            return _still(image, 0.0 if is_lossless_webp else _coarseness(image))
    except (Unreadable, UnidentifiedImageError):
        raise
    except Image.DecompressionBombError:
        raise Unreadable(f"it has more than {MOST_PIXELS:,} pixels") from None
    except Exception as error:  # each of Pillow's decoders fails in its own way
        cause = "cut short" if "truncated" in str(error).lower() else f"damaged ({error})"
        raise Unreadable(f"the image is {cause}") from None


def _coarseness(image: Image.Image) -> float:
    if tables := getattr(image, "quantization", None):
        # A block's mean is rounded to an eighth of the first step.
        return float(max(table[0] for table in tables.values())) / 16 + 0.1
    is_lossy = image.format in ("WEBP", "AVIF", "GIF") or "jpeg" in str(image.info.get("compression"))
    return _USUAL_COARSENESS if is_lossy or image.mode == "P" else 0.0


def _still(image: Image.Image, coarseness: float) -> Fingerprint:
    width, height = image.size
    has_palette = image.mode == "P" or image.format == "GIF"
    size = fitted(width, height, IMAGE_AREA)
    # A JPEG decodes far quicker at a fraction of its size.
    drafted = image.draft(None, (2 * size[0], 2 * size[1]))
    image.load()
    if not drafted:  # a TIFF turns itself while it loads
        width, height = image.size
        size = fitted(width, height, IMAGE_AREA)
    exif = Image.Exif()
    exif[_ORIENTATION] = turn = image.getexif().get(_ORIENTATION, 1)

    def shrunk(layer: Image.Image) -> Pixels:
        small = layer.resize(size, Image.Resampling.BICUBIC, box=drafted and drafted[1], reducing_gap=3)
        if turn != 1:
            small.info = {"exif": exif.tobytes()}
            small = ImageOps.exif_transpose(small)
        return np.asarray(small)

    if image.mode.startswith(("I", "F")):
        looks = list(_deep(shrunk(image.convert("F")), is_float=image.mode == "F"))
    elif image.has_transparency_data and not _is_opaque(rgba := image.convert("RGBA")):
        looks = [shrunk(layer) for layer in (_on("white", rgba), _on("black", rgba), rgba.convert("RGB"))]
    else:
        looks = [shrunk(image if image.mode == "RGB" else image.convert("RGB"))]
    width, height = (height, width) if turn in _SIDEWAYS else (width, height)
    return Fingerprint(width, height, tuple(map(image_view, looks)), coarseness, has_palette=has_palette)


def _is_opaque(rgba: Image.Image) -> bool:
    return rgba.getchannel("A").getextrema() == (255, 255)


def _on(colour: str, rgba: Image.Image) -> Image.Image:
    ground = Image.new("RGB", rgba.size, colour)
    ground.paste(rgba, mask=rgba)
    return ground


def _deep(levels: Pixels, *, is_float: bool) -> Iterator[Pixels]:
    """Yield it in 8 bits, and stretched, since a sensor may use a sliver of the range."""
    levels = np.nan_to_num(levels, posinf=0, neginf=0).astype(np.float64)
    broad = resized(levels, 16, 16)
    unit = 1 / 255 if is_float else 257
    stretched = 128 + (levels - broad.mean()) * 40 / max(broad.std(), levels.std() / 4, unit / 64)
    for grey in (levels / unit, stretched):
        yield np.dstack([grey.round().clip(0, 255).astype(np.uint8)] * 3)


def _animation(image: Image.Image) -> Fingerprint:
    frames, seconds = Frames(*image.size), 0.0
    for frame in ImageSequence.Iterator(image):
        frame.load()
        if frames.wants(seconds):
            frames.add(np.asarray(_on("white", frame.convert("RGBA"))))
        # Browsers show a frame without a duration for a tenth of a second.
        seconds += (frame.info.get("duration") or 100) / 1000
    return frames.fingerprint(seconds)
