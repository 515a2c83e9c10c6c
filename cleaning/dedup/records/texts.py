"""In a table of comments or reports, only retyped copies match."""

from collections import Counter
from itertools import chain

import numpy as np
import polars as pl
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from cleaning.dedup.records.arrays import Array, Pairs, dot
from cleaning.dedup.records.compare import Column
from cleaning.dedup.records.fields import sample_of, telling
from cleaning.dedup.records.normalise import spaced
from cleaning.dedup.records.retyping import Differences, Proofreader, affix_start, typos_allowed
from cleaning.dedup.records.table import Table
from cleaning.dedup.records.terms import Rarity

_LEAST_WORDS = 4.5
# Under this many letters, one typo can make another text.
_SURE_LETTERS = 20
# Comparing two texts whole costs the square of their length, so a first look takes only their heads.
_HEAD = 4_000
_TWIN_SHARE = 0.9
# Proofreading is slow, so a task gets few pairs.
_PAIR_BYTES = 1_000
_SURE, _NOT_SURE = 0.97, 0.31


def text_field(table: Table, raw: pl.DataFrame) -> str | None:
    """Return the field of sentences that is most of the table, if there is one."""
    lengths = [int(column.words.str.len_bytes().cast(int).sum()) for column in table.columns]
    column = table.columns[int(np.argmax(lengths))]
    if not column.field.is_prose or max(lengths) < 0.6 * sum(lengths):
        return None
    # Beside a name, a long text only describes.
    has_name = any(
        other.field.comparison == "phrase" and is_telling
        for other, is_telling in zip(table.columns, telling(table.fields), strict=True)
        if other is not column
    )
    are_names = column.field.comparison == "phrase" and _are_names(sample_of(raw[column.field.name]))
    if has_name or are_names:
        return None
    words = spaced(column.words.drop_nulls().unique()).str.count_matches(r"\S+")
    return column.field.name if len(words) and words.to_numpy().mean() >= _LEAST_WORDS else None


def _are_names(values: pl.Series) -> bool:
    """Tell whether most words are capitalised, as in the names of bodies, works and products."""
    capitalised, small = (
        values.str.count_matches(rf"\s{first}\p{{Ll}}").sum() for first in (r"\p{Lu}", r"\p{Ll}")
    )
    return capitalised > 2 * small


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
        has_original = (
            dot(copies.matrix(np.ones(len(copies), np.float32), self._table.height), pairs[others]) > 0
        )
        chance[others] = np.where(has_original, chance[others], chance[others] * _NOT_SURE)
        return chance


def _proofread(table: Table, column: Column, pairs: Pairs, chance: Array) -> tuple[Array, Array]:
    """Return which pairs differ only as copies do, and which of those are long enough to leave no doubt."""
    close = np.flatnonzero((chance > 0.05) | (table.sketches.resemblance(pairs.left, pairs.right) > 0.3))
    rarities = table.rarities["words"], table.rarities["triples"]
    parts = table.over_pairs(_read, pairs[close], lambda rows: (column.words[rows], *rarities), _PAIR_BYTES)
    differences, are_twins = zip(*parts, strict=True)
    found = {at: one for at, one in zip(close, chain(*differences), strict=True) if one}
    usual = Counter(affix_start(affix) for one in found.values() for affix in one.affixes)
    found = {at: one for at, one in found.items() if one.are_slight(usual)}

    # Where other texts differ from it by one word, a garbled name is more often another name than a typo.
    twins = pairs[np.setdiff1d(close[np.concatenate(are_twins)], list(found))]
    has_twin = twins.best(np.ones(len(twins), bool), table.height)
    is_copy, is_sure = np.zeros((2, len(pairs)), bool)
    for at, one in found.items():
        is_copy[at] = not (one.changes["unclear"] and has_twin[[pairs.left[at], pairs.right[at]]].any())
        garbled = one.changes["garble"] + one.changes["unclear"]
        is_sure[at] = is_copy[at] and one.letters >= _SURE_LETTERS * (1 + garbled)
    return is_copy, is_sure


def _read(
    pairs: Pairs, texts: pl.Series, words: Rarity, triples: Rarity
) -> tuple[list[Differences | None], Array]:
    """Return how each pair's texts differ, unless they say different things, and which are much alike."""
    a, b = texts[pairs.left].fill_null(""), texts[pairs.right].fill_null("")
    heads = a.str.head(_HEAD), b.str.head(_HEAD)
    shorter, longer = np.sort([head.str.len_chars().to_numpy() for head in heads], axis=0)
    common = cpdist(heads[0].to_list(), heads[1].to_list(), scorer=LCSseq.similarity)
    is_near = (shorter - common <= typos_allowed(shorter) + 2) & (shorter > 0) & ~_other_digits(*heads)
    reader = Proofreader(words, triples)
    found: list[Differences | None] = [None] * len(pairs)
    for at, x, y in zip(
        np.flatnonzero(is_near), spaced(a.filter(is_near)), spaced(b.filter(is_near)), strict=True
    ):
        found[at] = reader.differences(x.split(), y.split())
    return found, common >= _TWIN_SHARE * longer


def _other_digits(a: pl.Series, b: pl.Series) -> Array:
    """Tell where each text has a digit that the other lacks. This spares most of the proofreading."""
    x, y = (texts.str.replace_all(r"\D+", "") for texts in (a, b))
    fewer = np.minimum(x.str.len_chars().to_numpy(), y.str.len_chars().to_numpy())
    differ: Array = cpdist(x.to_list(), y.to_list(), scorer=LCSseq.similarity) < fewer
    return differ
