"""Lists every file below a folder."""

import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Listing:
    """Names count from the folder, with / between their parts."""

    files: list[str] = field(default_factory=list)
    # By name, why something that is no file was passed over, and why a folder could not be listed.
    skipped: dict[str, str] = field(default_factory=dict)
    closed: dict[str, str] = field(default_factory=dict)


def list_files(folder: Path) -> Listing:
    listing, waiting = Listing(), [""]
    while waiting:
        prefix = waiting.pop()
        try:
            with os.scandir(folder / prefix) as found:
                entries = list(found)
        except OSError as error:
            listing.closed[prefix] = f"it cannot be read: {error.strerror}"
            continue
        for entry in entries:
            name = prefix + entry.name
            if entry.is_dir(follow_symlinks=False):
                waiting.append(f"{name}/")
            elif cause := _why_no_file(entry):
                listing.skipped[name] = cause
            else:
                listing.files.append(name)
    listing.files.sort()
    return listing


def _why_no_file(entry: os.DirEntry[str]) -> str | None:
    try:
        if entry.is_file():
            return None
        if entry.is_dir():
            return "a link to a folder is not followed"
        entry.stat()
    except OSError:
        return "the link leads nowhere"
    # Reading a pipe would wait for ever.
    return "it is not an ordinary file"
