"""From candidate pairs to the chance that each is a match, in two rounds.

The first judges a pair by its rows. From its verdicts the table's own field weights are fitted, and the
second judges again with those, and with what the two rows' other matches say.
"""

import numpy as np

from cleaning.dedup.records import evidence
from cleaning.dedup.records.arrays import Array, Pairs, distinct, mixed, pair_keys, slices
from cleaning.dedup.records.evidence import Agreement, Evidence, Witness
from cleaning.dedup.records.judge import Judge
from cleaning.dedup.records.passes import within_groups
from cleaning.dedup.records.table import Table

_RANDOM_PAIRS = 20_000
_CHUNK_PAIRS = 65_536
_GROUP_REACH = 20


class Scoring:
    def __init__(self, table: Table, pairs: Pairs) -> None:
        self.table, self.pairs = table, pairs
        self._own, self._levels = self._examine(pairs)

    def chance(self, judge: Judge, witness: Witness) -> Array:
        chance = np.empty(len(self.pairs), np.float32)
        for part in slices(len(chance), _CHUNK_PAIRS):
            chance[part] = judge.chance(witness(part))
        return chance

    def first_evidence(self) -> Witness:
        rivals = evidence.of_rivals(self.pairs, self._own, self.table.height)
        return lambda part: {name: values[part] for name, values in self._own.items()} | rivals(part)

    def first_round(self, judge: Judge) -> Array:
        self._complete_groups(self.chance(judge, self.first_evidence()))
        return self.chance(judge, self.first_evidence())

    def _complete_groups(self, chance: Array) -> None:
        """Add the pairs that no window held, but whose rows are linked through others."""
        labels, keys = self.pairs[chance >= 0.5].components(self.table.height), self.pairs.keys
        wanted = distinct(within_groups(labels, _GROUP_REACH))
        places = np.searchsorted(keys, wanted)
        is_new = np.append(keys, -1)[places] != wanted
        places, new = places[is_new], wanted[is_new]
        own, levels = self._examine(Pairs.of_keys(new))
        self.pairs = Pairs.of_keys(np.insert(keys, places, new))
        self._levels = np.insert(self._levels, places, levels, axis=1)
        # One at a time, so that the evidence is never there twice.
        self._own = dict(self._own)
        for name, values in own.items():
            self._own[name] = np.insert(self._own[name], places, values)

    def fit(self, chance: Array) -> Agreement:
        draws = mixed(np.arange(2 * _RANDOM_PAIRS)) % np.uint64(self.table.height)
        a, b = draws.astype(np.int32).reshape(2, -1)
        strangers = self.table.similarities(Pairs.of_keys(distinct(pair_keys(a, b)[a != b])))
        return Agreement.fit(
            self.pairs, self._levels, chance, evidence.levels_of(strangers), self.table.height
        )

    def second_evidence(self, chance: Array, agreement: Agreement) -> Witness:
        first, neighbours = (
            self.first_evidence(),
            evidence.of_neighbours(self.pairs, chance, self.table.height),
        )
        return lambda part: (
            first(part)
            | neighbours(part)
            | agreement.evidence(self.table, self.pairs[part], self._levels[:, part])
        )

    def _examine(self, pairs: Pairs) -> tuple[Evidence, Array]:
        own: Evidence = {}
        table, part = self.table, slice(0, 0)
        levels = np.empty((len(table.fields), len(pairs)), np.int8)
        for found, found_levels in table.over_pairs(
            evidence.examine, pairs, lambda rows: (table.excerpt(rows),)
        ):
            part = slice(part.stop, part.stop + found_levels.shape[1])
            own = own or {name: np.empty(len(pairs), values.dtype) for name, values in found.items()}
            levels[:, part] = found_levels
            for name, values in found.items():
                own[name][part] = values
        return own, levels
