"""Decodes images and clips into fingerprints. Importing the package itself needs no extra."""

from pipelines.extras import require_extra


def require_media() -> None:
    require_extra("media", "Comparing images and clips", "PIL", "cv2")
