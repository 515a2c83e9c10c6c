"""A line of spaced text as words, or as the stretches between its wider gaps."""

import re
from collections import Counter
from collections.abc import Callable

from pipelines.formats.readers.framing.columns import is_value, kind_of

RULER = re.compile(r" *+(?=.*[-=_─]{3})[-=_─][-=_─ ]*")
_GAP = re.compile(r"[ \t]{2,}|\t")
_WORD = re.compile(r'"((?:[^"]|"")*+)"(?![^ \t])|([^ \t]+)')


def by_words(line: str) -> list[str]:
    if '"' not in line and line.isascii():
        return line.split()
    return [word or quoted.replace('""', '"') for quoted, word in _WORD.findall(line)]


def by_moments(line: str) -> list[str]:
    """As words, but a day and its time of day are one."""
    cells: list[str] = []
    for word in by_words(line):
        is_time = ":" in word or word.upper() in ("AM", "PM")
        if is_time and cells and kind_of(moment := f"{cells[-1]} {word}") == "date":
            cells[-1] = moment
        else:
            cells.append(word)
    return cells


def by_gaps(line: str) -> list[str]:
    return _GAP.split(line.strip())


def has_gap(line: str) -> bool:
    return bool(_GAP.search(line.strip()))


def count_values(line: str) -> int:
    return sum(map(is_value, by_words(line)))


def usual_count(split: Callable[[str], list[str]], lines: list[str]) -> int:
    counts = Counter(len(split(line)) for line in lines)
    return max(counts, key=lambda count: (counts[count], count))
