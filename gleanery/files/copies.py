"""Copies the files that records refer to, under names made from the records."""

import filecmp
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pipelines.errors import GleaneryError, suggest
from pipelines.local_files.outputs import real_path, write_whole
from pipelines.wording import plural

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


class FileCopies:
    def __init__(self, source: str, target: str, groups: Sequence[str]) -> None:
        for flag, template in {"--copy": source, "--copy-to": target}.items():
            if not (names := _PLACEHOLDER.findall(template)):
                raise GleaneryError(
                    f"{flag} needs a group of the pattern in braces, as in photos/{{{groups[0]}}}."
                )
            for name in set(names) - set(groups):
                raise GleaneryError(f'{flag}: the pattern has no group "{name}". {suggest(name, groups)}')
        self._source, self._target = source, target
        self._planned: list[tuple[str, Mapping[str, str | None]]] = []
        self.made = self.failed = 0

    def plan(self, place: str, record: Mapping[str, str | None]) -> None:
        names = _PLACEHOLDER.findall(self._source)
        if any(record[name] for name in names):
            self._planned.append((place, record))

    def make(self, tell: Callable[[str], None]) -> None:
        for place, record in self._planned:
            try:
                _copy(_filled(self._source, record), _filled(self._target, record), self._target)
                self.made += 1
            except (GleaneryError, OSError) as error:
                self.failed += 1
                cause = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) else error
                tell(f"{place}: not copied: {cause}")

    def __str__(self) -> str:
        return f"{plural(self.made, 'file')} copied{f', {self.failed:,} not' * (self.failed > 0)}"


def _filled(template: str, record: Mapping[str, str | None]) -> Path:
    """The text may be anybody's, so it reaches no file outside the folder that the user wrote."""

    def value(placeholder: re.Match[str]) -> str:
        if not (text := (record[placeholder[1]] or "").strip()) or "\0" in text:
            raise GleaneryError(f'"{placeholder[1]}" is empty, or no name for a file.')
        return text.replace("\\", "/")

    path, folder = Path(_PLACEHOLDER.sub(value, template)), Path(template.partition("{")[0] + "x").parent
    if not real_path(path.parent / path.name if path.name == ".." else path.parent).is_relative_to(
        real_path(folder)
    ):
        raise GleaneryError(f"{path} lies outside {folder.absolute()}.")
    return path


def _copy(source: Path, target: Path, template: str) -> None:
    if not source.is_file():
        raise GleaneryError(f"there is no file {source}.")
    if (
        "." not in _PLACEHOLDER.sub("", Path(template).name)
        and target.suffix.lower() != source.suffix.lower()
    ):
        target = target.with_name(target.name + source.suffix)
    if target.exists():
        if not filecmp.cmp(source, target, shallow=False):
            raise GleaneryError(f"{target} is there already, and differs from {source}.")
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with source.open("rb") as file:
        write_whole({target: lambda copy: shutil.copyfileobj(file, copy)})
