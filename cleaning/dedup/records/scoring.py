"""From candidate pairs to the chance that each is a match, in two rounds.

The first judges a pair by its rows. From its verdicts the table's own field weights are fitted, and the
second judges again with those, and with what the two rows' other matches say.
"""

import numpy as np

from cleaning.dedup.records import evidence
from cleaning.dedup.records.arrays import Array, Pairs, distinct, mixed, pair_keys, slices
from cleaning.dedup.records.evidence import Agreement, Evidence
from cleaning.dedup.records.judge import Judge
from cleaning.dedup.records.passes import within_groups
from cleaning.dedup.records.table import Table

_RANDOM_PAIRS = 20_000
_CHUNK_PAIRS = 250_000
_GROUP_REACH = 20


class Scoring:
    def __init__(self, table: Table, pairs: Pairs) -> None:
        self.table, self.pairs = table, pairs
        self._own, self._levels = self._examine(pairs)

    def first_evidence(self) -> Evidence:
        return self._own | evidence.of_rivals(self.pairs, self._own, self.table.height)

    def first_round(self, judge: Judge) -> tuple[Evidence, Array]:
        self._complete_groups(judge.chance(self.first_evidence()))
        first = self.first_evidence()
        return first, judge.chance(first)

    def _complete_groups(self, chance: Array) -> None:
        """Add the pairs that no window held, but whose rows are linked through others."""
        labels, keys = self.pairs[chance >= 0.5].components(self.table.height), self.pairs.keys
        wanted = distinct(within_groups(labels, _GROUP_REACH))
        new = wanted[np.append(keys, -1)[np.searchsorted(keys, wanted)] != wanted]
        own, levels = self._examine(Pairs.of_keys(new))
        order = np.argsort(keys := np.concatenate([keys, new]), kind="stable")
        self.pairs = Pairs.of_keys(keys[order])
        self._own = {name: np.concatenate([self._own[name], own[name]])[order] for name in own}
        self._levels = [np.concatenate(both)[order] for both in zip(self._levels, levels, strict=True)]

    def fit(self, chance: Array) -> Agreement:
        draws = mixed(np.arange(2 * _RANDOM_PAIRS)) % np.uint64(self.table.height)
        a, b = draws.astype(np.int32).reshape(2, -1)
        strangers = self.table.similarities(Pairs.of_keys(distinct(pair_keys(a, b)[a != b])))
        random_levels = list(map(evidence.levels_of, strangers))
        return Agreement.fit(self.pairs, self._levels, chance, random_levels, self.table.height)

    def second_evidence(self, first: Evidence, chance: Array, agreement: Agreement) -> Evidence:
        neighbours = evidence.of_neighbours(self.pairs, chance, self.table.height)
        return first | neighbours | agreement.evidence(self.table, self.pairs, self._levels)

    def _examine(self, pairs: Pairs) -> tuple[Evidence, list[Array]]:
        own: Evidence = {}
        levels = [np.empty(len(pairs), np.int8) for _ in self.table.columns]
        for part in slices(max(len(pairs), 1), _CHUNK_PAIRS):
            similarities = self.table.similarities(pairs[part])
            for name, values in evidence.of_pair(self.table, pairs[part], similarities).items():
                if name not in own:
                    own[name] = np.empty(len(pairs), np.float16)
                own[name][part] = values
            for field_levels, similarity in zip(levels, similarities, strict=True):
                field_levels[part] = evidence.levels_of(similarity)
        return own, levels
