"""Links in a local file that are paths."""

import os
from pathlib import Path
from stat import S_ISREG

from cleaning.columns import Flag
from crawler.linked_files.shelf import Unavailable, too_large


def path_link(cell: str, listing: Path, folder: Path) -> str:
    """Return the path that a cell of `listing` names, counted from the harvest folder."""
    if "://" in cell or cell.lower().startswith(("file:", "data:")):
        raise Unavailable(Flag.BAD_LINK, "the link is neither a path nor an http or https address.")
    return Path(os.path.relpath(listing.parent / cell, folder)).as_posix()


def read_inside(link: str, folder: Path, limit: int) -> bytes:
    # Symbolic links are followed first, since one may lead out of the folder.
    path = Path(os.path.realpath(folder / link))
    if not path.is_relative_to(folder.resolve()):
        raise Unavailable(Flag.BAD_LINK, "the path leads out of the harvest folder.")
    try:
        status = path.stat()
        if not S_ISREG(status.st_mode):
            raise Unavailable(Flag.BAD_LINK, "it is not a regular file.")
        if status.st_size > limit:
            raise too_large(limit)
        return path.read_bytes()
    except OSError as error:
        flag = Flag.NOT_FETCHED if isinstance(error, PermissionError) else Flag.NO_FILE
        raise Unavailable(flag, f"it cannot be read: {error.strerror}.") from None
