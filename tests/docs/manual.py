"""The pages of the manual, and their fenced blocks."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
_FENCED = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    # The file that it is saved as: named after the language, or in a comment on the first line.
    file: str | None
    text: str

    def commands(self):
        lines = self.text.replace("\\\n", "").splitlines()
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def text_of(page):
    return (ROOT / page).read_text()


def prose(page):
    return _FENCED.sub("", text_of(page))


def blocks(page):
    found = _FENCED.findall(text_of(page))
    return [Block(language, file or _named_in(text), text) for language, file, text in found]


def code_spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def _named_in(text):
    return match[1] if (match := re.match(r"# (\S+\.(?:yml|py))\s", text)) else None
