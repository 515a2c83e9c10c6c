"""The folder in which one source's files are kept, each under a name made from its link."""

import mimetypes
import os
from hashlib import sha256
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from w3lib.url import canonicalize_url

from cleaning.columns import Flag
from pipelines.errors import GleaneryError
from pipelines.local_files.outputs import write_whole
from pipelines.pages.page import LinkedFile

# Python's own table, which unlike the system's is the same on every machine.
_TYPES = mimetypes.MimeTypes()
for _suffix, _type in {".webp": "image/webp", ".mkv": "video/x-matroska", ".m4v": "video/x-m4v"}.items():
    _TYPES.add_type(_type, _suffix)


class Unavailable(Exception):
    """Why a link has no file."""

    def __init__(self, flag: Flag, problem: str) -> None:
        super().__init__(problem)
        self.flag = flag


def too_large(limit: int) -> Unavailable:
    return Unavailable(Flag.TOO_LARGE, f"the file is larger than {limit:,} bytes (`max_size`).")


def is_url(link: str) -> bool:
    return link.lower().startswith(("http://", "https://"))


def type_named_by(link: str) -> str:
    """Return the content type that the link's suffix stands for, or ""."""
    return _TYPES.types_map[True].get(_suffix_of(link), "")


def _suffix_of(link: str) -> str:
    return PurePosixPath(urlsplit(link).path if is_url(link) else link).suffix.lower()


class Shelf:
    def __init__(self, harvest_folder: Path, store: str, source: str) -> None:
        """`store` is FILES_STORE. Nothing is made until a file is kept."""
        if "://" in store.removeprefix("file://"):
            raise GleaneryError(f'FILES_STORE must be a folder on this machine, not "{store}".')
        self.folder = harvest_folder / Path(store.removeprefix("file://")).expanduser() / source
        nearest = next(place for place in (self.folder, *self.folder.parents) if os.path.lexists(place))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise GleaneryError(
                f"Files cannot be kept in {self.folder}: {nearest} is no folder that can be written. "
                "Name another in the setting FILES_STORE."
            )

    def path_for(self, link: str, content_type: str = "") -> Path:
        """No part of the name is the server's choice but a known suffix."""
        name = sha256((canonicalize_url(link) if is_url(link) else link).encode()).hexdigest()[:32]
        suffix = _suffix_of(link) if type_named_by(link) else _TYPES.guess_extension(content_type) or ""
        return self.folder / name[:2] / f"{name}{suffix}"

    def find(self, link: str) -> LinkedFile | None:
        path = self.path_for(link)
        for found in [path] if path.suffix else sorted(path.parent.glob(f"{path.name}*")):
            if found.is_file():
                return LinkedFile(link, found, found.stat().st_size)
        return None

    def keep(self, link: str, body: bytes, content_type: str = "") -> LinkedFile:
        if not body:
            raise Unavailable(Flag.NO_FILE, "the file is empty.")
        path = self.path_for(link, content_type)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole({path: lambda stream: stream.write(body)})
        except GleaneryError as error:
            raise Unavailable(Flag.NOT_FETCHED, str(error)) from None
        except OSError as error:
            problem = f"it cannot be written to {self.folder}: {error.strerror}."
            raise Unavailable(Flag.NOT_FETCHED, problem) from None
        return LinkedFile(link, path, len(body))
