"""Decodes images and clips into fingerprints. Importing the package itself needs no extra."""

from importlib.util import find_spec

from pipelines.errors import GleaneryError


def require_media() -> None:
    if not (find_spec("PIL") and find_spec("cv2")):
        raise GleaneryError(
            "Comparing images and clips needs the extra `media`: pip install 'gleanery[media]'"
        )
