"""In a table of comments or reports, only retyped copies match."""

from collections import Counter

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from cleaning.dedup.records.arrays import Array, Pairs, dot
from cleaning.dedup.records.compare import Column
from cleaning.dedup.records.normalise import spaced
from cleaning.dedup.records.retyping import Proofreader, affix_start
from cleaning.dedup.records.table import Table

_LEAST_WORDS = 4.5
# Under this many letters, one typo can make another text.
_SURE_LETTERS = 20
_SURE, _NOT_SURE = 0.97, 0.31


def text_field(table: Table) -> str | None:
    """Return the field of sentences that is most of the table, if there is one."""
    lengths = [int(column.words.str.len_bytes().cast(int).sum()) for column in table.columns]
    column = table.columns[int(np.argmax(lengths))]
    if column.field.comparison not in ("phrase", "text") or max(lengths) < 0.6 * sum(lengths):
        return None
    # Beside a name, a long text only describes.
    has_name = any(other.field.comparison == "phrase" and table.is_telling(at) for at, other in enumerate(table.columns) if other is not column)
    words = spaced(column.values).str.count_matches(r"\S+").to_numpy().mean()
    return column.field.name if words >= _LEAST_WORDS and not has_name else None


class Retypings:
    def __init__(self, table: Table, name: str, pairs: Pairs, chance: Array) -> None:
        self._table, self._pairs, self._chance = table, pairs, chance
        column = next(column for column in table.columns if column.field.name == name)
        self._is_copy, self._is_sure = _proofread(table, column, pairs, chance)

    def are_the_rule(self) -> bool:
        """Tell texts from titles and citations, whose copies are mostly worded anew."""
        height, is_likely = self._table.height, self._chance > 0.9
        retyped = self._pairs.best(self._is_copy, height)
        reworded = self._pairs.best(is_likely, height) & ~retyped
        return bool(reworded.sum() <= max(retyped.sum() / 2, 0.1 * height, 20))

    def chance(self) -> Array:
        """Return the chances, now low for all but copies, and copies of one text."""
        pairs, chance = self._pairs, self._chance.copy()
        if len(self._table.columns) == 1:
            chance[self._is_sure] = np.maximum(chance[self._is_sure], _SURE)
        copies = pairs[self._is_copy & (chance > 0.5)]
        others = np.flatnonzero(~self._is_copy)
        has_original = dot(copies.matrix(np.ones(len(copies), np.float32), self._table.height), pairs[others]) > 0
        chance[others] = np.where(has_original, chance[others], chance[others] * _NOT_SURE)
        return chance


def _proofread(table: Table, column: Column, pairs: Pairs, chance: Array) -> tuple[Array, Array]:
    """Return which pairs differ only as copies do, and which of those are long enough to leave no doubt."""
    is_copy, is_sure = np.zeros((2, len(pairs)), bool)
    close = np.flatnonzero((chance > 0.05) | (table.sketches.resemblance(pairs.left, pairs.right) > 0.3))
    a, b = column.words[pairs.left[close]].fill_null(""), column.words[pairs.right[close]].fill_null("")
    shorter = np.minimum(a.str.len_chars().to_numpy(), b.str.len_chars().to_numpy())
    is_near = (cpdist(a.to_list(), b.to_list(), scorer=LCSseq.similarity) >= 0.7 * shorter) & (shorter > 0)
    reader = Proofreader(table.rarities["words"], table.rarities["triples"])
    texts = zip(close[is_near], spaced(a.filter(is_near)), spaced(b.filter(is_near)), strict=True)
    found = {at: one for at, x, y in texts if (one := reader.differences(x.split(), y.split()))}
    usual = Counter(affix_start(affix) for one in found.values() for affix in one.affixes)
    for at, differences in found.items():
        is_copy[at] = differences.are_slight(usual)
        is_sure[at] = is_copy[at] and differences.letters >= _SURE_LETTERS
    return is_copy, is_sure
