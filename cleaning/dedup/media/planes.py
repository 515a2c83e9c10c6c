"""What the checks of images and of clips both do to planes of pixels."""

import cv2
import numpy as np

from cleaning.dedup.media.fingerprint import Pixels, resized

# Added to the contrast, so that a plain area has some.
PLAIN = 16.0
SQUARE = np.ones((3, 3), np.uint8)

_LEAST_CORRELATION = 0.3


def alike_in_size(one: Pixels, other: Pixels, shrink: int = 1) -> tuple[Pixels, Pixels]:
    height, width = (-(-min(one.shape[axis], other.shape[axis]) // shrink) for axis in (0, 1))
    return resized(one.astype(np.float32), width, height), resized(other.astype(np.float32), width, height)


def are_unrelated(one: Pixels, other: Pixels, faint: float) -> bool:
    """Tell whether both have detail that is more than `faint`, and it is not the same detail."""
    x, y = (cv2.GaussianBlur(plane, (3, 3), 0) - cv2.blur(plane, (7, 7)) for plane in (one, other))
    return bool(min(x.std(), y.std()) > faint and (x * y).mean() < _LEAST_CORRELATION * x.std() * y.std())


def contrast_of(plane: Pixels) -> Pixels:
    return strongest(cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, SQUARE))


def strongest(channels: Pixels) -> Pixels:
    return channels if channels.ndim == 2 else np.maximum(channels[..., 0], channels[..., 1])
