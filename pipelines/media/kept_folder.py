"""The folder that gets a copy of each kept file."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pipelines.errors import GleaneryError
from pipelines.local_files.outputs import real_path


def is_inside(path: Path, folder: Path) -> bool:
    return real_path(path).is_relative_to(real_path(folder))


def check_kept_folder(out: Path, folder: Path) -> None:
    """Raise before the work unless `out` is new or empty, and outside `folder`."""
    if is_inside(out, folder):
        raise GleaneryError(
            f"OUT, {out}, lies in {folder}, which is never changed. Name a folder outside it."
        )
    try:
        if os.path.lexists(out) and not out.is_dir():
            cause = "it exists, and is no folder"
        elif out.is_dir() and any(out.iterdir()):
            cause = "it is not empty, and nothing is ever replaced. Name a new folder"
        elif not out.parent.is_dir():
            cause = f"there is no folder {out.parent}"
        elif not os.access(out if out.is_dir() else out.parent, os.W_OK):
            cause = "permission denied"
        else:
            return
    except OSError as error:
        cause = str(error.strerror)
    raise GleaneryError(f"{out} cannot take the kept files: {cause}.")


@contextmanager
def copied(folder: Path, names: Iterable[str], out: Path) -> Iterator[None]:
    """Copy the files to a hidden place in `out`, and show them once the block has ended well.

    They are no hard links, since editing one of those would change the original.
    """
    is_new, draft, name = not out.is_dir(), None, ""
    try:
        out.mkdir(exist_ok=True)
        draft = Path(tempfile.mkdtemp(".part", ".gleanery-", out))
        for name in names:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / name, draft / name)
            # Some file systems have no times or modes to set.
            with suppress(OSError):
                shutil.copystat(folder / name, draft / name)
        yield
        for entry in list(draft.iterdir()):
            entry.rename(out / entry.name)
        is_new = False
    except OSError as error:
        raise GleaneryError(f"{out / name} cannot be written: {error.strerror or error}.") from None
    finally:
        if draft:
            shutil.rmtree(draft, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                out.rmdir()
