"""What is known about each pair, as the named numbers that the judge reads."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from cleaning.dedup.records.arrays import Array, Pairs, dot, products, ratio
from cleaning.dedup.records.compare import similarities
from cleaning.dedup.records.features import keeping_triples, row_triples
from cleaning.dedup.records.fields import telling
from cleaning.dedup.records.table import Excerpt, Table
from cleaning.dedup.records.terms import Vectors

Evidence = dict[str, Array]
# Gives the evidence on a range of the pairs. That on all at once would take too much memory.
Witness = Callable[[slice], Evidence]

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


def examine(pairs: Pairs, rows: Excerpt) -> tuple[Evidence, Array]:
    """Return what the two rows alone say, and for each field the level of their similarity."""
    rows = replace(rows, columns=keeping_triples(rows.columns))
    scores = similarities(pairs, rows.columns, rows.triple_rarity)
    found = _of_terms(pairs, rows) | _of_fields(pairs, rows, scores)
    return {name: values.astype(np.float16) for name, values in found.items()}, levels_of(scores)


def _of_terms(pairs: Pairs, rows: Excerpt) -> Evidence:
    triples, known_triples = Vectors(row_triples(rows.columns), rows.triple_rarity).overlaps(pairs)
    words, known_words = Vectors(rows.words, rows.word_rarity).overlaps(pairs)
    codes = Vectors(rows.codes, rows.word_rarity).overlap(pairs)
    # One term that only the two rows have weighs about this much.
    unit = np.float32(np.log1p(rows.word_rarity.rows / 2) ** 2)
    return {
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


def _of_fields(pairs: Pairs, rows: Excerpt, scores: Array) -> Evidence:
    compared, alike, equal, unlike, clashing, other, bits, strongest, same_digits, other_code = np.zeros(
        (10, len(pairs)), np.float32
    )
    lead = np.full(len(pairs), np.nan, np.float32)
    weakest = np.ones(len(pairs), np.float32)
    fields = [column.field for column in rows.columns]
    is_telling = telling(fields)
    for at in sorted(range(len(fields)), key=lambda at: -fields[at].weight):
        similarity, is_common = scores[at], rows.is_common[at]
        weight, known = np.float32(fields[at].weight), ~np.isnan(similarity)
        compared += weight * known
        alike += weight * np.where(known, similarity, 0)
        equal += weight * (similarity == 1)
        unlike += weight * (similarity < 0.5)
        bits -= (similarity == 1) * np.log2(rows.shares[at])[pairs.left]
        other += (similarity < 1) & is_common[pairs.left] & is_common[pairs.right]
        if is_telling[at]:
            weakest, strongest = np.fmin(weakest, similarity), np.fmax(strongest, similarity)
        lead = np.where(np.isnan(lead), similarity, lead)
        if digits := rows.digits[at]:
            a, b = digits.hashes[pairs.left], digits.hashes[pairs.right]
            same_digits += weight * ((a == b) & (a > 0))
            clashing += weight * _numbers_clash(pairs, digits.runs)
            if fields[at].comparison == "code":
                other_code += weight * ((a != b) & (a > 0) & (b > 0))
    whole = sum(field.weight for field in fields)
    needed = np.float32(np.log2(rows.word_rarity.rows + 20))
    return {
        "small table": np.full(len(pairs), 1 / np.sqrt(rows.word_rarity.rows), np.float32),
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


def _numbers_clash(pairs: Pairs, runs: csr_array) -> Array:
    """Tell where each value has a number that the other lacks."""
    sizes = np.diff(runs.indptr)
    fewer, clash = np.minimum(sizes[pairs.left], sizes[pairs.right]), np.zeros(len(pairs), bool)
    open_ = np.flatnonzero(fewer)
    for part, shared in products(runs, pairs[open_]):
        clash[open_[part]] = np.diff(shared.indptr) < fewer[open_[part]]
    return clash


def of_rivals(pairs: Pairs, own: Evidence, height: int) -> Witness:
    """How a pair stands among the others that each of its rows is in."""
    bests = {name: pairs.best(own[name].astype(np.float32), height) for name in ("triples", "words", "codes")}
    second, triples = np.zeros(height, np.float32), own["triples"].astype(np.float32)
    for rows in (pairs.left, pairs.right):
        np.maximum.at(second, rows, np.where(triples < bests["triples"][rows], triples, 0))

    def standing(part: slice) -> Evidence:
        ends = pairs.left[part], pairs.right[part]
        found: Evidence = {}
        for name, best in bests.items():
            found |= _least_and_most(f"{name} behind", *(best[rows] - own[name][part] for rows in ends))
        ahead = (np.clip(own["triples"][part] - second[rows], 0, 0.3) for rows in ends)
        return found | _least_and_most("ahead", *ahead)

    return standing


def of_neighbours(pairs: Pairs, chance: Array, height: int) -> Witness:
    """Whether the two rows match the same other rows."""
    likely = chance > 0.1
    links = pairs[likely].matrix(chance[likely], height)
    squares, best = pairs[likely].total(chance[likely] ** 2, height), pairs.best(chance, height)

    def company(part: slice) -> Evidence:
        ends, own = (pairs.left[part], pairs.right[part]), chance[part] * likely[part]
        a, b = (np.maximum(squares[rows] - own**2, 0) for rows in ends)
        common, fewer, more = dot(links, pairs[part]), np.minimum(a, b), np.maximum(a, b)
        return {
            "common matches": np.log1p(common),
            "common of fewer": np.minimum(common / (fewer + 0.3), 1.5),
            "common of more": common / (more + 0.3),
            "other matches, fewer": np.log1p(fewer),
            "other matches, more": np.log1p(more),
        } | _least_and_most("chance behind", *(best[rows] - chance[part] for rows in ends))

    return company


def _least_and_most(name: str, *both: Array) -> Evidence:
    return {f"{name}, least": np.minimum(*both), f"{name}, most": np.maximum(*both)}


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
        cls, pairs: Pairs, levels: Array, chance: Array, random_levels: Array, height: int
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

    def evidence(self, table: Table, pairs: Pairs, levels: Array) -> Evidence:
        """Fellegi-Sunter weights, against random pairs and against near misses."""
        against_random, against_near, worst = np.zeros((3, len(pairs)), np.float32)
        for at, level in enumerate(levels):
            matches = self.matches[at]
            weights = np.append(np.log2(matches / self.strangers[at]), 0).astype(np.float32)[level]
            if_equal = np.log2(matches[-1] / table.shares[at][pairs.left]).astype(np.float32)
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
