"""A harvest folder: `scrapy.cfg`, and beside it `sources/`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pipelines.errors import GleaneryError, SourceError, suggest

if TYPE_CHECKING:
    from pipelines.source.load import SourceFile

_DERIVED_TABLE = re.compile(r"(.+)_(?:good|\d+(?:[smhdwy]|mo))")


@dataclass(frozen=True)
class Folder:
    path: Path

    @classmethod
    def around(cls, start: str | Path = ".") -> Self:
        """Return the nearest harvest folder at or above `start`."""
        here = Path(start).resolve()
        for path in (here, *here.parents) if here.is_dir() else ():
            if (path / "scrapy.cfg").is_file():
                return cls(path)
        raise GleaneryError(f"{here} is not in a harvest folder. Make one with `gleanery init DIR`.")

    @classmethod
    def of_project(cls) -> Self:
        """Return the folder of the running Scrapy project, which need not have a scrapy.cfg."""
        try:
            return cls.around()
        except GleaneryError:
            return cls(Path.cwd())

    def has_stock_settings(self) -> bool:
        """Whether scrapy.cfg names Gleanery's own settings and no others."""
        try:
            config = (self.path / "scrapy.cfg").read_text(errors="replace")
        except OSError:
            return False
        return re.findall(r"(?m)^\w+\s*[=:]\s*(\S+)", config) == ["gleanery.settings"]

    def names(self) -> list[str]:
        return sorted({path.stem for path in self.paths()})

    def load(self, name: str) -> "SourceFile":
        from pipelines.source.load import load_source  # slow to import, and `scrapy list` needs only names

        paths = [path for path in self.paths() if path.stem == name]
        if not paths:
            raise GleaneryError(f'There is no source "{name}". {self.hint_for(name)}')
        problem = f"{paths[1].name} has the same name." if paths[1:] else self.name_problem(name)
        if problem:
            raise SourceError(f"sources/{paths[0].name}:1: {problem} Rename the file.")
        return load_source(paths[0], self.path)

    def hint_for(self, name: str, spiders: Sequence[str] = ()) -> str:
        """Say what a name that is no source's may have meant."""
        if (stem := Path(name).stem) in self.names():
            return f'Did you mean "{stem}"?'
        # Notepad adds an ending, which Windows then hides.
        for path in sorted((self.path / "sources").glob("*.txt")):
            if path.name.partition(".")[0] == name:
                return f"Rename sources/{path.name} to {name}.yml."
        known = sorted({*self.names(), *spiders})
        return suggest(name, known, lead="There are") or f"Describe it in sources/{name}.yml."

    def name_problem(self, name: str) -> str | None:
        """Say why `name` cannot be a table's."""
        others = {other.lower(): other for other in self.names() if other != name}
        if not re.fullmatch(r"[^\W_][\w.-]*", name) or len(name.encode()) > 48:
            return "the name is the table's: up to 48 letters, digits, _ and -."
        if name.lower().startswith(("gleanery_", "sqlite_")):
            return f"names that start with {name.partition('_')[0]}_ are reserved."
        if name.lower() in others:
            return f'SQL cannot tell this name from "{others[name.lower()]}".'
        if (derived := _DERIVED_TABLE.fullmatch(name.lower())) and derived[1] in others:
            return f'this name is reserved for a table derived from "{others[derived[1]]}".'
        return None

    def paths(self) -> list[Path]:
        # Editors leave hidden lock files beside the file that is open.
        files = sorted((self.path / "sources").glob("[!.]*"))
        return [path for path in files if path.suffix.lower() in (".yml", ".yaml")]
