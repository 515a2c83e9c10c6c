"""Tells a retyped text from another that is much like it.

Copies differ by typos and by a prefix. Texts written to one pattern differ by a word or a number, and may
be closer than copies by any score.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from rapidfuzz.distance import OSA, Indel, Levenshtein

from cleaning.dedup.records.terms import ESTABLISHED, FIRST_IDEOGRAPH, Rarity

Words = list[str]
Places = tuple[int, int]
# A slip is one wrong letter in a word. A garble is more, in a known word. More in a rare word
# is unclear, and so is a slip that spells another known word.
Change = Literal["slip", "garble", "unclear", "other word", "other sense"]

_NEGATIONS = frozenset(["no", "not", "non", "never", "t", "without", "不", "没", "未", "无", "非"])
_NEGATING_STARTS = ("un", "in", "im", "ir", "dis", "de", "non", "ab")
# In letters: what may be added at an end unless it is often added, and what even then.
_SHORT_AFFIX, _LONGEST_AFFIX = 12, 60
_MOST_AFFIX_WORDS = 30
# Among this many typos, one may happen to spell another word.
_TYPOS_PER_ACCIDENT = 8


@dataclass
class Differences:
    letters: int
    typos: int = 0
    added_inside: int = 0
    changes: Counter[Change] = field(default_factory=Counter)
    affixes: list[Words] = field(default_factory=list)

    def are_slight(self, usual_affixes: Counter[str]) -> bool:
        def may_add(words: Words) -> bool:
            is_usual = usual_affixes[affix_start(words)] >= ESTABLISHED
            most = min(_LONGEST_AFFIX, _SHORT_AFFIX + self.letters / 2) if is_usual else _SHORT_AFFIX
            return letters_in(words) <= max(most, self.letters / 10)

        return (
            self.changes["other word"] <= self.changes["slip"] / _TYPOS_PER_ACCIDENT
            and self.typos <= typos_allowed(self.letters)
            and self.added_inside <= self.letters / 20
            and all(map(may_add, self.affixes))
        )


def typos_allowed(letters: Any) -> Any:
    return 2 + letters / 8


def affix_start(words: Words) -> str:
    return "".join(words[:2]) if _is_ideograph(words[0]) else words[0]


def letters_in(words: Words) -> int:
    """An ideograph says as much as two letters."""
    return sum(2 if _is_ideograph(word) else len(word) for word in words)


class Proofreader:
    def __init__(self, words: Rarity, triples: Rarity) -> None:
        self._seen, self._seen_together = cache(words.count_of_word), cache(triples.count_of_ideographs)

    def differences(self, a: Words, b: Words) -> Differences | None:
        """Return None if the texts say different things."""
        found = Differences(min(letters_in(a), letters_in(b)))
        for one, other in _gaps(a, b):
            at_an_end = (one.start, other.start) == (0, 0) or (one.stop, other.stop) == (len(a), len(b))
            mine, theirs, added = _without_addition(a[one], b[other], at_an_end)
            if _changes_the_sense(added, at_an_end):
                return None
            if added and at_an_end and len("".join(added)) > 1:
                found.affixes.append(added)
            elif len("".join(added)) > 2:
                found.added_inside += letters_in(added)
            elif added:
                found.typos += len("".join(added))
                found.changes["slip" if len("".join(added)) == 1 else "garble"] += 1
            if edits := OSA.distance("".join(mine), "".join(theirs)):
                change = self._change(mine, theirs, edits, (_around(a, one), _around(b, other)))
                if change == "other sense":
                    return None
                found.typos += edits
                found.changes[change] += 1
        return found

    def _change(self, mine: Words, theirs: Words, edits: int, contexts: tuple[Words, Words]) -> Change:
        x, y = "".join(mine), "".join(theirs)
        digits, letters = ([re.sub(pattern, "", text) for text in (x, y)] for pattern in (r"\D", r"\d"))
        if digits[0] != digits[1] and (len(digits[0]) == len(digits[1]) or letters[0] == letters[1]):
            return "other sense"
        if _is_ideograph(max(x + y)):
            return self._in_ideographs(x, y, edits, contexts)
        count = max(len(mine), len(theirs))
        if edits > min(count + 2 + len(x) // 12, 1 + 0.5 * max(len(x), len(y))):
            return "other sense"
        rarer, commoner = sorted(min(map(self._seen, words)) for words in (mine, theirs))
        if len(x) == len(y) == 1:
            return "slip" if rarer < commoner / 10 else "other word"
        if max(x, y, key=len) in (start + min(x, y, key=len) for start in _NEGATING_STARTS):
            return "other sense"
        if edits <= count:
            return "unclear" if rarer >= max(2 * ESTABLISHED, commoner / 5) else "slip"
        if rarer >= max(ESTABLISHED, commoner / 50):
            return "other word"
        is_close = edits <= max(len(x), len(y)) / 5 or (commoner >= 3 * ESTABLISHED and edits == count + 1)
        return "garble" if is_close else "unclear"

    def _in_ideographs(self, x: str, y: str, edits: int, contexts: tuple[Words, Words]) -> Change:
        if edits > 3:
            return "other sense"
        rarer, commoner = sorted(min(map(self._seen_together, _twos(words))) for words in contexts)
        is_replaced = min(len(x), len(y)) > 1 and set(x).isdisjoint(y)
        if is_replaced or (rarer >= max(ESTABLISHED, commoner / 5) and sorted(x) != sorted(y)):
            return "other word"
        return "slip" if edits == 1 else "garble"


def _gaps(a: Words, b: Words) -> Iterator[tuple[slice, slice]]:
    """Yield the stretches between the words that the texts have in common.

    Letters are aligned, since aligning words would pair a mistyped word's neighbour with its like further on.
    """
    x, y = f" {' '.join(a)} ", f" {' '.join(b)} "
    done = (0, 0)
    for block in Levenshtein.opcodes(x, y, score_hint=64).as_matching_blocks():
        whole = x[block.a : block.a + block.size].split(" ")[1:-1]
        start = x.count(" ", 0, block.a), y.count(" ", 0, block.b)
        if len("".join(whole)) > 1:
            yield from _split(a, b, done, start)
            done = start[0] + len(whole), start[1] + len(whole)
    yield from _split(a, b, done, (len(a), len(b)))


def _split(a: Words, b: Words, starts: Places, stops: Places) -> Iterator[tuple[slice, slice]]:
    """Take out the equal words that the letters' alignment cut through."""
    (i, j), mine, theirs = starts, a[starts[0] : stops[0]], b[starts[1] : stops[1]]
    for block in Indel.opcodes(mine, theirs).as_matching_blocks():
        start = starts[0] + block.a, starts[1] + block.b
        # One ideograph between two gaps may be half of a swap.
        is_inside = block.a + block.b > 0 and (start[0] + 1, start[1] + 1) != stops
        if not (block.size == 1 and is_inside and _is_ideograph(mine[block.a])):
            if start != (i, j):
                yield slice(i, start[0]), slice(j, start[1])
            i, j = start[0] + block.size, start[1] + block.size


def _without_addition(mine: Words, theirs: Words, at_an_end: bool) -> tuple[Words, Words, Words]:
    """Take from the longer stretch the words at its start or end that the other has nothing like."""
    if not mine or not theirs:
        return [], [], mine or theirs
    shorter, longer = sorted((mine, theirs), key=letters_in)
    cuts = range(2 if _is_ideograph(longer[0]) else 1, min(len(longer), _MOST_AFFIX_WORDS))
    choices: list[tuple[Words, Words]] = [(longer, [])]
    if at_an_end or not _is_ideograph(longer[0]):
        choices += [*((longer[n:], longer[:n]) for n in cuts), *((longer[:-n], longer[-n:]) for n in cuts)]
    rest, added = min(choices, key=lambda one: OSA.distance("".join(one[0]), "".join(shorter)) + bool(one[1]))
    return shorter, rest, added


def _changes_the_sense(added: Words, at_an_end: bool) -> bool:
    has_number = any(word.isdigit() for word in added)
    is_negation = len(added) <= 2 and not _NEGATIONS.isdisjoint(added)
    return is_negation or (has_number and (len(added) == 1 or not at_an_end))


def _around(words: Words, gap: slice) -> Words:
    return words[max(gap.start - 1, 0) : gap.stop + 1]


def _twos(words: Words) -> list[str]:
    characters = "".join(words)
    twos = [characters[at : at + 2] for at in range(len(characters) - 1)]
    return [two for two in twos if all(map(_is_ideograph, two))] or ["  "]


def _is_ideograph(word: str) -> bool:
    return len(word) == 1 and ord(word) >= FIRST_IDEOGRAPH
