"""The pages that `add` looks at."""

import json
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from gleanery.crawls.child import crawl_in_child
from pipelines.drafting.survey import Survey
from pipelines.errors import GleaneryError, PageError, SourceError
from pipelines.local_files.listing import files_matching
from pipelines.pages.page import Page
from pipelines.source.folder import Folder
from pipelines.source.templates import escaped
from pipelines.text import storable

MOST_FILES = 20
MAX_FILE_BYTES = 128 * 2**20

_KEY_IN_QUERY = re.compile(r"(?i)[?&]((?:[\w-]*(?:key|token|secret|password|signature)|appid))=(?!\$\{)[^&]")


@dataclass(frozen=True)
class Origin:
    text: str
    headers: list[str]
    hosts: list[str]
    layout: Path | None = None

    @property
    def is_url(self) -> bool:
        return bool(re.match(r"(?i)https?://|\$\{\w+\}", self.text))

    @property
    def shown(self) -> str:
        """Without what may be a secret."""
        return re.sub(r"//[^/]*@", "//", self.text.partition("?")[0]) if self.is_url else storable(self.text)

    def keys(self, folder: Folder) -> dict[str, Any]:
        if not self.is_url:
            if self.headers or self.hosts:
                raise GleaneryError("--header and --host are for an address, not for a file.")
            return {"files": escaped(_from_folder(self.text, folder))}
        headers = {}
        for name, colon, value in (header.partition(":") for header in self.headers):
            if not colon:
                raise GleaneryError("Write --header 'NAME: VALUE', with a colon.")
            headers[name.strip()] = escaped(value.strip())
        keys = {"url": escaped(self.text), "headers": headers, "hosts": self.hosts}
        return {key: value for key, value in keys.items() if value}

    def open_secret(self) -> str | None:
        """Name what looks like a secret and is not written as one."""
        if not self.is_url:
            return None
        if found := _KEY_IN_QUERY.search(self.text):
            return f'"{found[1]}" in the address'
        if re.search(r":(?!\$\{).*@", urlsplit(self.text).netloc):
            return "The password in the address"
        named = (h.partition(":")[0] for h in self.headers if "${" not in h)
        return next((f'The header "{h}"' for h in named if re.search("(?i)auth|key|token|cookie", h)), None)


def _from_folder(text: str, folder: Folder) -> str:
    home = folder.path
    path = Path(os.path.abspath(Path(text).expanduser()))  # noqa: PTH100
    return str(path.relative_to(home) if path.is_relative_to(home) else path)


def files_at(text: str, folder: Folder) -> list[Page]:
    """Return the file, or some of those in a folder or glob, from the first to the last."""
    named = map(Path, files_matching(str(Path(text).expanduser()), Path.cwd()))
    found = [path for path in named if path.is_file()]
    if not found:
        is_address = "://" in text or re.match(r"(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?/|localhost|www\.", text)
        hint = " An address starts with http:// or https://." if is_address else ""
        raise GleaneryError(
            f"There is no file {storable(text.rpartition('@')[2] if is_address else text)}.{hint}"
        )
    step = max((len(found) - 1) / (MOST_FILES - 1), 1)
    return [_page(found[round(at * step)], folder) for at in range(min(len(found), MOST_FILES))]


def _page(path: Path, folder: Folder) -> Page:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise GleaneryError(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MiB. Try a part of it.")
        return Page(storable(_from_folder(str(path), folder)), body=path.read_bytes(), kind="file")
    except OSError as error:
        raise GleaneryError(f"{path} cannot be read: {error.strerror}.") from None


def fetched(keys: dict[str, Any], folder: Folder, *, render: bool = False) -> Survey:
    """Fetch with the folder's settings, and with all that keeps a crawl safe and polite."""
    how = {"render": "true", "format": "html", "rows": "body"} if render else {"format": "json"}
    with tempfile.TemporaryDirectory(prefix="gleanery-") as private:
        path = Path(private) / "add.yml"
        path.write_text(
            json.dumps(keys | how | {"columns": {"text": {"from": "."}}}, ensure_ascii=False), "utf-8"
        )
        spider = {"factory": "crawler.probe.probe_for", "path": str(path)}
        settings = {"GLEANERY_SPIDER": spider, "GLEANERY_PREVIEW": True, "FEEDS": {}}
        try:
            page, headers = crawl_in_child(folder.path, "add", {}, settings)
        except SourceError as error:
            raise GleaneryError(re.sub(r"(?m)^\S*add\.yml:\d+: ", "", str(error))) from None
    if page.problem:
        raise PageError(_with_flags(page.problem, page.status))
    return Survey(page, headers)


def _with_flags(problem: str, status: int | None) -> str:
    """A crawl's advice is about a source file, and there is none yet."""
    if "`hosts" in problem:
        return f"{problem} With `add`, that is --host."
    if status in (401, 403):
        return f"{problem} If it needs a key, pass it like --header 'X-API-Key: ${{API_KEY}}'."
    return problem
