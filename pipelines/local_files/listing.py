"""The files that a path, a folder or a pattern stands for."""

import glob
import re
from pathlib import Path


def files_matching(pattern: str, folder: Path, *, below: bool = False) -> list[str]:
    """Return names that count from `folder`, day9 before day10. `below` takes a folder's subfolders too."""
    path = folder / pattern
    if path.is_file():
        return [pattern]
    if path.is_dir():
        pattern = f"{glob.escape(pattern.rstrip('/'))}/{'**/' * below}*"
    names = glob.iglob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return sorted((name for name in names if _is_meant(folder / name)), key=_natural)


def _is_meant(path: Path) -> bool:
    # An office program keeps "~$name" beside a file that is open.
    return not path.name.startswith("~$") and not path.is_dir()


def _natural(name: str) -> tuple[list[str | int], str]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", name))], name
