"""Output files that appear whole or not at all."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import BinaryIO

from pipelines.errors import GleaneryError

Writer = Callable[[BinaryIO], object]


def check_outputs(outputs: Mapping[str, Path], inputs: Mapping[str, Path]) -> None:
    """Raise before the work for what cannot or must not be written after it. Keys name the files' roles."""
    taken = dict(inputs)
    for role, path in outputs.items():
        for other_role, other in taken.items():
            if is_same_file(path, other):
                raise GleaneryError(f"{role} and {other_role} are the same file, {path}. Give each its own.")
        taken[role] = path
        place = real_path(path)
        try:
            if place.exists() and not place.is_file():
                cause = "it is a folder" if place.is_dir() else "it is not an ordinary file"
            elif not place.parent.is_dir():
                cause = f"there is no folder {path.parent}"
            elif not all(os.access(one, os.W_OK) for one in (place, place.parent) if one.exists()):
                cause = "permission denied"
            else:
                continue
        except OSError as error:
            cause = str(error.strerror)
        raise GleaneryError(f"{path} cannot be written: {cause}.")


def is_same_file(a: Path, b: Path) -> bool:
    try:
        return a.samefile(b)
    except OSError:
        return real_path(a) == real_path(b)


def write_whole(writers: Mapping[Path, Writer]) -> None:
    """Write every file under another name, and rename them only when all are written."""
    drafts = {path: draft_of(path) for path in writers}
    try:
        for path, write in writers.items():
            with drafts[path].open("xb") as file:
                if path.exists():
                    shutil.copymode(path, drafts[path])
                write(file)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(real_path(path))
    except OSError as error:
        raise GleaneryError(f"{path} cannot be written: {error.strerror or error}.") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    """Return a hidden name beside it, from which one rename makes it appear."""
    return real_path(path).with_name(f".gleanery-{os.urandom(6).hex()}.part")


def write_piped(write: Writer) -> None:
    try:
        write(sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        sys.stdout = None  # or Python would try again on its way out
        raise GleaneryError(f"The output cannot be written: {error.strerror or error}.") from None


def real_path(path: Path) -> Path:
    # Path.resolve raises on a loop of links.
    return Path(os.path.realpath(path))
