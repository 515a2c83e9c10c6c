"""All the pages of a `files` source: each file is one, in order of name."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, replace
from os.path import expanduser
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.passes.origin import Address, Entries, Origin
from crawler.walks.memory import Memory
from pipelines.errors import PageError
from pipelines.local_files.listing import files_matching
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.position.marks import Window, WindowEnd
from pipelines.source.model import Source
from pipelines.source.recipe import digest
from pipelines.source.secrets import Secrets
from pipelines.source.templates import fill
from pipelines.text import storable

if TYPE_CHECKING:
    from crawler.linked_files.columns import FileColumns

# Some file systems tell times only to this, so a younger file could change again without a sign.
_SETTLED_SECONDS = 2


@dataclass(frozen=True)
class Listed:
    name: str
    params: Mapping[str, str]
    # The name is a pattern that matches nothing.
    is_missing: bool = False


class LocalFiles:
    width = 1

    def __init__(
        self,
        part: Source,
        number: int,
        folder: Path,
        secrets: Secrets,
        memory: Memory,
        files: "FileColumns | None",
        max_bytes: int,
    ) -> None:
        self.part, self.number, self.folder, self._secrets = part, number, folder, secrets
        self._reader, self._memory, self._files, self._max_bytes = Reader(part), memory, files, max_bytes

    def addresses(self) -> Iterator[Address]:
        yield self.address(self, self.pages)

    def address(self, origin: Origin, read: Callable[[Iterable[Listed]], AsyncGenerator[Page]]) -> Address:
        async def walk(window: Window) -> Entries:
            async with aclosing(read(self._listed())) as pages:
                async for page in pages:
                    page.window = window
                    yield page
            yield WindowEnd(window, self.part.files[0])

        return Address(digest(self.number, self.part.files), origin, walk)

    async def pages(self, listed: Iterable[Listed]) -> AsyncGenerator[Page]:
        for file in listed:
            if file.is_missing:
                yield replace(self.page(file), problem=f"no file matches. Paths start at {self.folder}.")
            else:
                page = await asyncio.to_thread(self._read, file)
                yield await self._files.of_local(page, self.folder / file.name) if self._files else page

    def page(self, file: Listed) -> Page:
        return Page(self._secrets.hide(storable(file.name)), file.params, kind="file", part=self.number)

    def _listed(self) -> Iterator[Listed]:
        seen: set[tuple[str, ...]] = set()
        for template in self.part.files:
            for params in self.part.param_sets():
                pattern = str(Path(expanduser(fill(template, params, self._secrets.values))))  # noqa: PTH111
                names = files_matching(pattern, self.folder)
                if not names:
                    yield Listed(pattern, params, is_missing=True)
                for name in names:
                    if (identity := (name, *params.values())) not in seen:
                        seen.add(identity)
                        yield Listed(name, params)

    def _read(self, file: Listed) -> Page:
        page, path = self.page(file), self.folder / file.name
        page.request = None if self._files else digest(self.number, page.url, file.params)
        known = self._memory.recall(page.request)
        try:
            if not path.is_file():
                raise PageError("it is not a regular file.")
            state = path.stat()
            if 0 < self._max_bytes < state.st_size:
                raise PageError(f"the file is larger than {self._max_bytes:,} bytes (DOWNLOAD_MAXSIZE).")
            if time.time() - max(state.st_ctime, state.st_mtime) > _SETTLED_SECONDS:
                page.validators = {
                    "file": f"{state.st_size} {state.st_mtime_ns} {state.st_ctime_ns} {state.st_ino}"
                }
            if not (known and page.validators and page.validators == known.validators):
                page.body = path.read_bytes()
        except (OSError, PageError) as error:
            page.problem = (
                f"it cannot be read: {error.strerror}." if isinstance(error, OSError) else str(error)
            )
            return page
        if known and page.hash in (None, known.hash):
            page.known, page.body = known, None
            return page
        return self._reader.read(page)
