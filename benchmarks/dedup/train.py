"""Trains the two judges on invented tables, and writes their numbers. Needs scikit-learn and about 12 GB.

The labelled public sets are for measuring, and take no part in it.
"""

import json
import warnings
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from invented import KINDS, invent
from labelled import Labelled
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from cleaning.dedup.records import judge
from cleaning.dedup.records.distinct import Distinct, as_text
from cleaning.dedup.records.engine import pairs_to_score, table_of
from cleaning.dedup.records.evidence import Evidence, Witness
from cleaning.dedup.records.judge import Judge
from cleaning.dedup.records.options import Options
from cleaning.dedup.records.passes import choose_sort_keys
from cleaning.dedup.records.scoring import Scoring

PAIRS_PER_TABLE = 3_000
# These kinds have other columns or habits with each seed.
VARIETY = {"people": 3, "papers": 4, "wares": 4, "eateries": 2, "voters": 3}
# Their first column alone nearly tells the things apart.
NAMED_FIRST = ("airports", "organisations", "eateries", "papers", "wares", "devices")

Lesson = tuple[Evidence, Any]


@dataclass(frozen=True)
class Example:
    name: str
    scoring: Scoring
    entities: Any

    @classmethod
    def of(cls, labelled: Labelled) -> "Example":
        unique = Distinct.of(as_text(labelled.rows), sorted(labelled.rows.columns), np.empty((0, 2), int))
        table, entities = table_of(unique, Options()), np.zeros(unique.text.height, int)
        entities[unique.of_row] = labelled.entities
        return cls(
            labelled.name, Scoring(table, pairs_to_score(table, choose_sort_keys(table), Options())), entities
        )

    def first_lesson(self) -> Lesson:
        return self._lesson(self.scoring, self.scoring.first_evidence())

    def second_lesson(self, first_judge: Judge) -> Lesson:
        scoring = copy(self.scoring)
        chance = scoring.first_round(first_judge)
        return self._lesson(scoring, scoring.second_evidence(chance, scoring.fit(chance)))

    def _lesson(self, scoring: Scoring, witness: Witness) -> Lesson:
        return witness(slice(None)), self.entities[scoring.pairs.left] == self.entities[scoring.pairs.right]


def training_tables() -> Iterator[Labelled]:
    """Each kind with many duplicates, few and none; large and tiny; and with less in it."""
    for kind in KINDS:
        size = {"reports": 300, "letters": 800}.get(kind, 1_600)
        for seed in range(0, 20 * VARIETY.get(kind, 1), 20):
            yield invent(kind, size, copied=0.6, most=1, seed=seed + 1).with_duplicates_of(0)
            yield invent(kind, size, copied=0.6, most=1, harm=0.25, seed=seed + 2).with_duplicates_of(0.08)
            yield invent(kind, 130, copied=0.9, seed=seed + 17).with_duplicates_of(0)
            yield invent(kind, size, copied=0.25, most=2, harm=0.2, seed=seed + 3)
            yield invent(kind, size // 2, copied=0.9, most=1, harm=0.35, seed=seed + 4)
            yield invent(kind, size // 3, copied=0.6, most=5, harm=0.45, seed=seed + 5)
            yield invent(kind, size // 20, copied=0.9, most=24, harm=0.4, seed=seed + 6)
            yield invent(kind, 150, copied=0.3, most=2, seed=seed + 7)
            yield from poorer(invent(kind, size // 2, copied=0.4, most=2, seed=seed + 8))
        yield invent(kind, size, copied=0.15, most=2, seed=18, gently=True)
        for seed in range(200, 224) if kind != "reports" else ():
            copied = (0, 0.3, 0.5)[seed % 3]
            tiny = invent(kind, (3, 5, 10, 30)[seed % 4], copied=copied, most=2, seed=seed, gently=seed < 212)
            yield (
                replace(tiny, rows=tiny.rows[:, : 1 + seed % 5])
                if seed % 7 < 2 and kind in NAMED_FIRST
                else tiny
            )
    for kind in ("people", "organisations", "places", "catalogues"):
        yield invent(kind, 15_000, copied=0.1, most=2, seed=15)
    for seed, copied in enumerate((0, 0.03, 0.1, 0.1, 0.3), 40):
        yield invent("voters", 8_000, copied=copied, most=1, seed=seed)
    yield invent("ancestors", 2_500, copied=0.9, most=16, harm=0.45, seed=16)


def poorer(table: Labelled) -> Iterator[Labelled]:
    """Yield it without one column, with many blanks, and as a single column."""
    names, rng = table.rows.columns, np.random.default_rng(table.rows.height)
    if len(names) > 3:
        yield replace(table, rows=table.rows.drop(names[rng.integers(1, len(names))]))
        blanks = rng.random((len(names), table.rows.height)) < 0.2
        sparse = (
            pl.when(pl.Series(~blank)).then(pl.col(name)) for name, blank in zip(names, blanks, strict=True)
        )
        yield replace(table, rows=table.rows.select(sparse))
    if len(names) > 1:
        yield replace(table, rows=table.rows.select(text=pl.concat_str(names, separator=" ")))


def fitted(lessons: list[Lesson], hidden: tuple[int, ...], networks: int = 1) -> dict[str, Any]:
    return {
        "reads": list(lessons[0][0]),
        "networks": [network(lessons, hidden, seed) for seed in range(networks)],
    }


def network(lessons: list[Lesson], hidden: tuple[int, ...], seed: int) -> list[Any]:
    """Each table counts about alike, whatever its size."""
    rng, reads = np.random.default_rng(seed), list(lessons[0][0])
    inputs, answers, weights = [], [], []
    for evidence, is_match in lessons:
        if not len(is_match):
            continue
        # Most pairs are easy. The hard ones are drawn more often, and count less for it.
        likeness = evidence["triples"].astype(float)
        interest = 0.03 + np.where(is_match, 1.1 - likeness, likeness) ** 2
        odds = np.minimum(interest * PAIRS_PER_TABLE / interest.sum(), 1)
        taken = np.flatnonzero(rng.random(len(odds)) < odds)
        inputs.append(np.array([evidence[name][taken] for name in reads], np.float32).T)
        answers.append(is_match[taken])
        share = min(PAIRS_PER_TABLE / len(odds), 1)
        weights.append(share / odds[taken] * (PAIRS_PER_TABLE / (share * len(odds) + 10)) ** 0.4)
    x = np.concatenate(inputs)
    mean, spread = x.mean(0), x.std(0) + 1e-3
    model = MLPClassifier(
        hidden, alpha=0.05, batch_size=1024, learning_rate_init=0.004, max_iter=15, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit((x - mean) / spread, np.concatenate(answers), sample_weight=np.concatenate(weights))
    first = model.coefs_[0] / spread[:, None]
    layers = [
        (first, model.intercepts_[0] - mean @ first),
        *zip(model.coefs_[1:], model.intercepts_[1:], strict=True),
    ]
    return [[part.astype(float).round(4).tolist() for part in layer] for layer in layers]


def train(examples: list[Example]) -> list[dict[str, Any]]:
    first = fitted([example.first_lesson() for example in examples], (24,), 2)
    return [first, fitted([example.second_lesson(Judge.of(first)) for example in examples], (32, 12), 4)]


def main() -> None:
    examples = [Example.of(table) for table in training_tables()]
    Path(judge.__file__).with_name("judges.json").write_text(
        json.dumps(train(examples), separators=(",", ":"))
    )


if __name__ == "__main__":
    main()
