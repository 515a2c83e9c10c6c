"""What a worker is told of one run. It has no secret in it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

_STOCK_CONFIG = "[settings]\ndefault = gleanery.settings\n"


@dataclass(frozen=True, repr=False)
class Job:
    token: str
    name: str
    params: Mapping[str, str]
    settings: Mapping[str, Any]
    folder: Path
    # The source file's name and bytes. A hand-written spider may have none.
    source: tuple[str, bytes] | None
    # Whether that file is all that the run needs of the folder.
    is_self_contained: bool
    # Names of environment variables.
    secrets: tuple[str, ...]
    # Whether the workers share the command's machine and installation.
    is_local: bool

    def obstacle(self) -> str | None:
        """Say why this machine cannot do it."""
        for name in self.secrets:
            if not os.environ.get(name, "").strip("\r\n"):
                return f"the environment variable {name} is not set there."
        if self.is_self_contained or self._has_folder():
            return None
        return f"it needs other files of its folder, and {self.folder} is missing or differs there."

    @contextmanager
    def harvest_folder(self) -> Iterator[Path]:
        if self._has_folder():
            yield self.folder
        else:
            with self.folder_of_its_own() as folder:
                yield folder

    @contextmanager
    def folder_of_its_own(self) -> Iterator[Path]:
        assert self.source
        with TemporaryDirectory(prefix="gleanery-") as private:
            (sources := Path(private, "sources")).mkdir()
            (sources / self.source[0]).write_bytes(self.source[1])
            Path(private, "scrapy.cfg").write_text(_STOCK_CONFIG)
            yield Path(private)

    def _has_folder(self) -> bool:
        try:
            is_same = (
                not self.source or (self.folder / "sources" / self.source[0]).read_bytes() == self.source[1]
            )
            return is_same and (self.folder / "scrapy.cfg").is_file()
        except OSError:
            return False
