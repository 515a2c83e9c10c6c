"""The small part of a fingerprint that finds candidates: a thumbnail, and sort keys from its hash."""

from dataclasses import dataclass

import cv2
import numpy as np

from cleaning.dedup.media.fingerprint import Fingerprint, Pixels, View, resized

HASH_BANDS = 6
BANDS = HASH_BANDS + 2

# The thumbnail begins with a few broad averages, which rule out most pairs.
BROAD = 48
_LUMA, _CHROMA = 64 * 64, 2 * 16 * 16
SKETCH_BYTES = BROAD + _LUMA + _CHROMA

_HASH_BITS = 48
_CLIP_FRAMES = 4
# In a plain or even picture most frequencies are 0, and their signs would be noise.
_DEAD_ZONE = 12.0
_LOWEST_FIRST = sorted(((y, x) for y in range(10) for x in range(10)), key=lambda at: (sum(at), at))[1:]


@dataclass(frozen=True)
class Sketch:
    is_clip: bool
    pixels: int
    # One row for each view that a copy may show.
    thumbnails: Pixels


def sketch_of(fingerprint: Fingerprint) -> Sketch:
    thumbnails = np.stack([_thumbnail(view) for view in fingerprint.views])
    return Sketch(fingerprint.is_clip, fingerprint.width * fingerprint.height, thumbnails)


def sort_keys(thumbnail: Pixels, *, is_clip: bool) -> list[int]:
    """Return a key for each band. Each part of the hash leads once, so a flipped bit spoils few orders."""
    frames = thumbnail[BROAD : BROAD + _LUMA].reshape(_CLIP_FRAMES if is_clip else 1, -1)
    bits = np.concatenate([_hash(frame, _HASH_BITS // len(frames)) for frame in frames])
    means = thumbnail[:BROAD].reshape(3, -1).mean(axis=1)
    # Colour orders what has one shape. It leads twice, with its steps in other places, for what has none.
    colour, shifted = _interleaved(means), _interleaved(means + 21)
    keys = [[*np.roll(bits, -band * _HASH_BITS // HASH_BANDS), *colour[:14]] for band in range(HASH_BANDS)]
    keys += [[*steps, *bits[:38]] for steps in (colour, shifted)]
    packed = np.packbits(np.array([[0, is_clip, *key] for key in keys], np.uint8), axis=1)
    return [int(key) for key in packed.view(">i8").ravel()]


def _thumbnail(view: View) -> Pixels:
    frames, side = (1, 64) if view.motion is None else (_CLIP_FRAMES, 32)

    def shrunk(plane: Pixels, size: int) -> Pixels:
        spans = np.stack(
            [resized(span, size, size) for span in np.split(plane.astype(np.float32), view.spans)]
        )
        return np.asarray(spans.reshape(frames, -1, *spans.shape[1:]).mean(axis=1))

    luma, chroma = shrunk(view.luma, side), shrunk(view.chroma, side // 4)
    # Otherwise a copy with jagged edges would be nearer to any smooth picture than to its original.
    luma = np.stack([cv2.GaussianBlur(frame, (3, 3), 0) for frame in luma])
    broad = np.dstack([resized(luma.mean(axis=0), 4, 4), resized(chroma.mean(axis=0), 4, 4)])
    parts = (broad.transpose(2, 0, 1), luma, chroma)
    return np.concatenate([part.ravel() for part in parts]).round().astype(np.uint8)


def _hash(frame: Pixels, bits: int) -> Pixels:
    side = int(len(frame) ** 0.5)
    frequencies = cv2.dct(resized(frame.reshape(side, side).astype(np.float32), 32, 32))
    return np.array([frequencies[at] > _DEAD_ZONE for at in _LOWEST_FIRST[:bits]])


def _interleaved(means: Pixels) -> Pixels:
    """Return the three channels' highest bits, then their next, and so on."""
    return np.unpackbits(means.clip(0, 255).astype(np.uint8)[None], axis=0).ravel()
