"""Samples a clip's frames as they are decoded, and holds the limits on what is decoded."""

from cleaning.dedup.media.fingerprint import FRAME_AREA, Fingerprint, Pixels, clip_view, fitted, resized
from pipelines.media.errors import Unreadable

MOST_PIXELS = 80_000_000
LONGEST_SECONDS = 600
MOST_FRAMES = 40_000
# Ten minutes of 1080p at 30 frames a second.
MOST_CLIP_PIXELS = 40_000_000_000

_MOST_SAMPLES = 1024
_COARSENESS = 3.0


def check_size(width: int, height: int, frames: float = 1, seconds: float = 0) -> None:
    if width * height > MOST_PIXELS:
        raise Unreadable(f"it has more than {MOST_PIXELS:,} pixels")
    if seconds > LONGEST_SECONDS:
        raise Unreadable(f"the clip is longer than {LONGEST_SECONDS // 60} minutes")
    if frames > MOST_FRAMES:
        raise Unreadable(f"the clip has more than {MOST_FRAMES:,} frames")
    if frames * width * height > MOST_CLIP_PIXELS:
        raise Unreadable(f"the clip has more than {MOST_CLIP_PIXELS:,} pixels in all")


class Frames:
    def __init__(self, width: int, height: int) -> None:
        self.count = 0
        self._size, self._step = (width, height), 1
        self._samples: list[Pixels] = []
        self._starts: list[float] = []

    def wants(self, start: float) -> bool:
        """Count a frame that is shown from this second on. If it is wanted, `add` comes next."""
        self.count += 1
        # A header may understate the length.
        check_size(*self._size, self.count, start)
        if len(self._samples) == _MOST_SAMPLES:
            self._samples, self._starts, self._step = self._samples[::2], self._starts[::2], self._step * 2
        if is_wanted := (self.count - 1) % self._step == 0:
            self._starts.append(start)
        return is_wanted

    def add(self, rgb: Pixels) -> None:
        self._samples.append(resized(rgb, *fitted(*self._size, FRAME_AREA)))

    def fingerprint(self, seconds: float) -> Fingerprint:
        view = clip_view(self._samples, self._starts, seconds)
        return Fingerprint(*self._size, (view,), _COARSENESS, self.count, seconds)
