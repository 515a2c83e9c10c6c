"""Tells a retyped text from another that is much like it.

Copies differ by typos and by a prefix. Texts written to one pattern differ by a word or a number, and may
be closer than copies by any score.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from rapidfuzz.distance import OSA, Indel

from cleaning.dedup.records.terms import ESTABLISHED, FIRST_IDEOGRAPH, Rarity

Words = list[str]

_NEGATIONS = frozenset("no not non never t without 不 没 未 无 非".split())
# In letters: what may be added at an end unless it is often added, and what even then.
_SHORT_AFFIX, _LONGEST_AFFIX = 12, 60
_MOST_AFFIX_WORDS = 30


@dataclass
class Differences:
    """What sets two texts apart, if it is only typos and additions."""

    letters: int
    typos: int = 0
    added_inside: int = 0
    affixes: list[Words] = field(default_factory=list)

    def are_slight(self, usual_affixes: Counter[str]) -> bool:
        def may_add(words: Words) -> bool:
            is_usual = usual_affixes[affix_start(words)] >= ESTABLISHED
            return letters_in(words) <= max(_LONGEST_AFFIX if is_usual else _SHORT_AFFIX, self.letters / 10)

        return self.typos <= 2 + self.letters / 8 and self.added_inside <= self.letters / 20 and all(map(may_add, self.affixes))


def affix_start(words: Words) -> str:
    return "".join(words[:2]) if _is_ideograph(words[0]) else words[0]


def letters_in(words: Words) -> int:
    """An ideograph says as much as two letters."""
    return sum(2 if _is_ideograph(word) else len(word) for word in words)


class Proofreader:
    def __init__(self, words: Rarity, triples: Rarity) -> None:
        self._seen, self._seen_together = cache(words.count_of_word), cache(triples.count_of_ideographs)

    def differences(self, a: Words, b: Words) -> Differences | None:
        """Return None if a word or number was replaced."""
        found = Differences(min(letters_in(a), letters_in(b)))
        for one, other in _gaps(a, b):
            at_an_end = (one.start, other.start) == (0, 0) or (one.stop, other.stop) == (len(a), len(b))
            mine, theirs, added = _without_addition(a[one], b[other])
            if len(added) == len(added[0] if added else "") == 1 and not added[0].isdigit():
                found.typos += 1
            elif added and at_an_end:
                found.affixes.append(added)
            else:
                found.added_inside += letters_in(added)
            if _changes_the_sense(added, at_an_end) or not self._are_typos(mine, theirs, _around(a, one), _around(b, other)):
                return None
            found.typos += OSA.distance("".join(mine), "".join(theirs))
        return found

    def _are_typos(self, mine: Words, theirs: Words, my_context: str, their_context: str) -> bool:
        x, y = "".join(mine), "".join(theirs)
        digits, letters = ([re.sub(pattern, "", text) for text in (x, y)] for pattern in (r"\D", r"\d"))
        if digits[0] != digits[1] and (len(digits[0]) == len(digits[1]) or letters[0] == letters[1]):
            return False
        if not (edits := OSA.distance(x, y)):
            return True
        if _is_ideograph(max(x + y)):
            rarer, commoner = sorted(min(map(self._seen_together, _twos(text))) for text in (my_context, their_context))
            if len(x) == len(y) and rarer >= max(ESTABLISHED, commoner / 5):
                return False
            return edits == 1 or (edits <= 3 and rarer == 1 and (commoner >= ESTABLISHED or len(x) != len(y)))
        if len(x) == len(y) == 1:
            return min(self._seen(x), self._seen(y)) < max(self._seen(x), self._seen(y)) / 10
        allowed = max(len(mine), len(theirs))
        if edits > allowed and min(map(self._seen, mine + theirs)) < ESTABLISHED:
            allowed += (max(len(x), len(y)) >= 4) + (min(len(x), len(y)) >= 8)
        return edits <= allowed


def _gaps(a: Words, b: Words) -> Iterator[tuple[slice, slice]]:
    """Yield the stretches between the words that the texts have in common."""
    i = j = 0
    for block in Indel.opcodes(a, b).as_matching_blocks():
        if (block.a, block.b) != (i, j):
            yield slice(i, block.a), slice(j, block.b)
        i, j = block.a + block.size, block.b + block.size


def _without_addition(mine: Words, theirs: Words) -> tuple[Words, Words, Words]:
    """Take from the longer stretch the words at its start or end that the other has nothing like."""
    if not mine or not theirs:
        return [], [], mine or theirs
    shorter, longer = sorted((mine, theirs), key=letters_in)
    cuts = range(1, min(len(longer), _MOST_AFFIX_WORDS))
    choices = [(longer, []), *((longer[n:], longer[:n]) for n in cuts), *((longer[:-n], longer[-n:]) for n in cuts)]
    rest, added = min(choices, key=lambda choice: OSA.distance("".join(choice[0]), "".join(shorter)) + bool(choice[1]))
    return shorter, rest, added


def _changes_the_sense(added: Words, at_an_end: bool) -> bool:
    has_number = any(word.isdigit() for word in added)
    is_negation = len(added) <= 2 and not _NEGATIONS.isdisjoint(added)
    return is_negation or (has_number and (len(added) == 1 or not at_an_end))


def _around(words: Words, gap: slice) -> str:
    return " ".join(words[max(gap.start - 1, 0) : gap.stop + 1])


def _twos(context: str) -> list[str]:
    characters = context.replace(" ", "")
    twos = [characters[at : at + 2] for at in range(len(characters) - 1)]
    return [two for two in twos if all(map(_is_ideograph, two))] or ["  "]


def _is_ideograph(word: str) -> bool:
    return ord(word[0]) >= FIRST_IDEOGRAPH and len(word) == 1
