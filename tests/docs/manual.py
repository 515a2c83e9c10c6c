"""The pages of the manual, and their fenced blocks."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


class Block(NamedTuple):
    language: str
    # The file that it is saved as: named after the language, or in a comment on the first line.
    file: str | None
    text: str


def blocks(page):
    found = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```$", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    return [Block(language, file or _named_in(text), text) for language, file, text in found]


def _named_in(text):
    return match[1] if (match := re.match(r"# (\S+\.(?:yml|py))\n", text)) else None
