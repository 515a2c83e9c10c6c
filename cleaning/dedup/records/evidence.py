"""What is known about each pair, as the named numbers that the judge reads."""

from dataclasses import dataclass

import numpy as np

from cleaning.dedup.records.arrays import Array, Pairs, dot, ratio
from cleaning.dedup.records.table import Table

Evidence = dict[str, Array]

# A similarity's level: 0 is unlike, and the last equal. One more stands for a missing value.
_LEVEL_FLOORS = np.array([0.3, 0.5, 0.65, 0.8, 0.9, 1.0], np.float32)
LEVELS = len(_LEVEL_FLOORS) + 1
# What is expected of matches before any is seen.
_USUAL_AGREEMENT = np.array([0.06, 0.03, 0.04, 0.06, 0.08, 0.08, 0.65])
_USUAL_PAIRS = 10
_CLEAR = 0.97


def levels_of(similarity: Array) -> Array:
    levels = sum((similarity >= floor).view(np.int8) for floor in _LEVEL_FLOORS)
    return np.where(np.isnan(similarity), np.int8(LEVELS), levels)


def of_pair(table: Table, pairs: Pairs, similarities: list[Array]) -> Evidence:
    """What the two rows alone say."""
    (triples, known_triples), (words, known_words) = (
        table.triples.overlaps(pairs),
        table.words.overlaps(pairs),
    )
    codes = table.codes.overlap(pairs)
    # One term that only the two rows have weighs about this much.
    unit = np.float32(np.log1p(table.rarities["words"].rows / 2) ** 2)
    evidence = {
        "triples": triples.cosine,
        "triples contained": triples.containment,
        "triples shared": np.log1p(triples.shared / unit),
        "triples left over": np.log1p(triples.left_over / unit),
        "words": words.cosine,
        "words contained": words.containment,
        "words shared": np.log1p(words.shared / unit),
        "words left over": np.log1p(words.left_over / unit),
        "known triples left over": np.log1p(known_triples.left_over),
        "known triples shared": known_triples.containment,
        "known words left over": np.log1p(known_words.left_over),
        "known words added": np.log1p(known_words.larger - known_words.shared),
        "codes": codes.cosine,
        "codes shared": np.log1p(codes.shared / unit),
        "codes left over": np.log1p(codes.left_over / unit),
    }
    compared, alike, equal, unlike, clashing, other, bits, strongest, same_digits, other_code = np.zeros(
        (10, len(pairs)), np.float32
    )
    lead = np.full(len(pairs), np.nan, np.float32)
    weakest = np.ones(len(pairs), np.float32)
    order = sorted(range(len(table.columns)), key=lambda at: -table.columns[at].field.weight)
    for at in order:
        column, similarity = table.columns[at], similarities[at]
        weight, known = np.float32(column.field.weight), ~np.isnan(similarity)
        compared += weight * known
        alike += weight * np.where(known, similarity, 0)
        equal += weight * (similarity == 1)
        unlike += weight * (similarity < 0.5)
        bits -= (similarity == 1) * np.log2(table.shares[at])[pairs.left]
        other += (similarity < 1) & table.both_established(at, pairs)
        if table.is_telling(at):
            weakest, strongest = np.fmin(weakest, similarity), np.fmax(strongest, similarity)
        lead = np.where(np.isnan(lead), similarity, lead)
        if column.field.comparison in ("phrase", "name") and len(column.values):
            clashing += weight * table.numbers(at).clash(pairs)
        if column.field.comparison not in ("number", "text") and column.digit_codes.max() >= 0:
            a, b = column.digit_codes[pairs.left], column.digit_codes[pairs.right]
            same_digits += weight * ((a == b) & (a >= 0))
            if column.field.comparison == "code":
                other_code += weight * ((a != b) & (a >= 0) & (b >= 0))
    whole = sum(column.field.weight for column in table.columns)
    needed = np.float32(np.log2(table.rarities["words"].rows + 20))
    return evidence | {
        "small table": np.full(len(pairs), 1 / np.sqrt(table.rarities["words"].rows), np.float32),
        "fields compared": compared / np.float32(max(whole, 1e-9)),
        "bits compared": np.log1p(compared / needed),
        "fields alike": ratio(alike, compared),
        "fields equal": ratio(equal, compared),
        "fields unlike": ratio(unlike, compared),
        "numbers clash": ratio(clashing, compared),
        "bits equal": np.log1p(bits / needed),
        "known values differ": np.log1p(other),
        "weakest telling field": weakest,
        "strongest telling field": strongest,
        "digits equal": ratio(same_digits, compared),
        "codes differ": ratio(other_code, compared),
        "leading field": np.nan_to_num(lead),
    }


def of_rivals(pairs: Pairs, evidence: Evidence, height: int) -> Evidence:
    """How the pair stands among the others that each of its rows is in."""
    standing: Evidence = {}
    for name in ("triples", "words", "codes"):
        score = evidence[name].astype(np.float32)
        best = pairs.best(score, height)
        behind = best[pairs.left] - score, best[pairs.right] - score
        standing |= {
            f"{name} behind, least": np.minimum(*behind),
            f"{name} behind, most": np.maximum(*behind),
        }
    score = evidence["triples"].astype(np.float32)
    best = pairs.best(score, height)
    second = np.zeros(height, np.float32)
    for rows in (pairs.left, pairs.right):
        np.maximum.at(second, rows, np.where(score < best[rows], score, 0))
    ahead = [np.clip(score - second[rows], 0, 0.3) for rows in (pairs.left, pairs.right)]
    return standing | {"ahead, least": np.minimum(*ahead), "ahead, most": np.maximum(*ahead)}


def of_neighbours(pairs: Pairs, chance: Array, height: int) -> Evidence:
    """Whether the two rows match the same other rows."""
    likely = chance > 0.1
    links = pairs[likely].matrix(chance[likely], height)
    own = chance * likely
    squares = pairs[likely].total(chance[likely] ** 2, height)
    a, b = (np.maximum(squares[rows] - own**2, 0) for rows in (pairs.left, pairs.right))
    common = dot(links, pairs)
    fewer, more = np.minimum(a, b), np.maximum(a, b)
    best = pairs.best(chance, height)
    behind = best[pairs.left] - chance, best[pairs.right] - chance
    return {
        "common matches": np.log1p(common),
        "common of fewer": np.minimum(common / (fewer + 0.3), 1.5),
        "common of more": common / (more + 0.3),
        "other matches, fewer": np.log1p(fewer),
        "other matches, more": np.log1p(more),
        "chance behind, least": np.minimum(*behind),
        "chance behind, most": np.maximum(*behind),
    }


@dataclass(frozen=True)
class Agreement:
    """For each field and level, the share of matches, of random pairs, and of close non-matches there."""

    matches: Array
    strangers: Array
    near_misses: Array
    # The share of rows that have a match, of those the share whose match is beyond doubt, and how many
    # others such a row matches.
    matched_share: float
    clear_share: float
    partners: float

    @classmethod
    def fit(
        cls, pairs: Pairs, levels: list[Array], chance: Array, random_levels: list[Array], height: int
    ) -> "Agreement":
        def shares(field_levels: Array, weights: Array | None, prior: Array) -> Array:
            counts = np.bincount(field_levels, weights, LEVELS + 1)[:LEVELS] + prior
            return np.asarray(counts / counts.sum())

        sure = chance**2
        # A group of fifty has a thousand pairs, and should not speak for the whole table.
        partners = pairs.total(chance, height)
        damping = 1 / np.sqrt(np.maximum(1, np.maximum(partners[pairs.left], partners[pairs.right])))
        strangers = [shares(one, None, np.full(LEVELS, 0.5)) for one in random_levels]
        matched = pairs.best(chance, height)
        return cls(
            np.array([shares(one, sure * damping, _USUAL_PAIRS * _USUAL_AGREEMENT) for one in levels]),
            np.array(strangers),
            np.array(
                [
                    shares(one, (1 - chance) ** 2, _USUAL_PAIRS * u)
                    for one, u in zip(levels, strangers, strict=True)
                ]
            ),
            float((matched**2).sum() / (height + 10)),
            float((matched > _CLEAR).sum() / (matched.sum() + 3)),
            float((partners * matched).sum() / (matched.sum() + 1)),
        )

    def evidence(self, table: Table, pairs: Pairs, levels: list[Array]) -> Evidence:
        """Fellegi-Sunter weights, against random pairs and against near misses."""
        against_random, against_near, worst = np.zeros((3, len(pairs)), np.float32)
        for at, level in enumerate(levels):
            matches = self.matches[at]
            weights = np.append(np.log2(matches / self.strangers[at]), 0).astype(np.float32)[level]
            if_equal = np.log2(matches[-1] / table.shares[at]).astype(np.float32)[pairs.left]
            emphasis = np.float32(table.fields[at].emphasis)
            against_random += emphasis * np.where(level == LEVELS - 1, if_equal, weights)
            near = emphasis * np.append(np.log2(matches / self.near_misses[at]), 0).astype(np.float32)[level]
            against_near += near
            worst = np.minimum(worst, near)
        needed = np.float32(np.log2(table.rarities["words"].rows + 20))
        return {
            "weight against random": np.arcsinh((against_random - needed) / 6),
            "weight against near misses": np.arcsinh(against_near / 6),
            "worst field": worst / 6,
            "matched share": np.full(len(pairs), np.sqrt(self.matched_share), np.float32),
            "clear share": np.full(len(pairs), self.clear_share, np.float32),
            "partners": np.full(len(pairs), np.log1p(min(self.partners, 10)), np.float32),
        }
