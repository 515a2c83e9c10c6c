"""Trains the two judges on the public sets and on invented ones, and writes their numbers.

With --leave-one-out it writes nothing, and scores each public set with judges that never saw it.
Needs scikit-learn.
"""

import argparse
import json
import warnings
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import polars as pl
from invented import KINDS, invent
from labelled import PUBLIC, Labelled, public
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from cleaning.dedup.records import judge
from cleaning.dedup.records.distinct import Distinct, as_text
from cleaning.dedup.records.engine import find_duplicates, pairs_to_score, table_of
from cleaning.dedup.records.evidence import Evidence
from cleaning.dedup.records.judge import Judge, Judges
from cleaning.dedup.records.options import Options
from cleaning.dedup.records.passes import choose_sort_keys
from cleaning.dedup.records.scoring import Scoring

PAIRS_PER_TABLE = 2_500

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
        first, chance = scoring.first_round(first_judge)
        return self._lesson(scoring, scoring.second_evidence(first, chance, scoring.fit(chance)))

    def _lesson(self, scoring: Scoring, evidence: Evidence) -> Lesson:
        return evidence, self.entities[scoring.pairs.left] == self.entities[scoring.pairs.right]


def variations(whole: Labelled) -> Iterator[Labelled]:
    """The same kind of data with many duplicates, few and none; smaller; with less in it."""
    rng = Random(whole.name)
    table = whole.share(min(1, 6000 / whole.rows.height))
    yield from (
        table,
        table.with_duplicates_of(0.3),
        table.with_duplicates_of(0.04),
        table.with_duplicates_of(0),
    )
    if whole.rows.height > table.rows.height:
        yield from (whole.share(0.4, 1), whole.with_duplicates_of(0), whole.with_duplicates_of(0.1))
    for seed, rows in enumerate((25, 60, 300)):
        yield table.share(rows / table.rows.height, seed).with_duplicates_of((0.3, 1, 0.6)[seed])
    names = table.rows.columns
    if len(names) > 3:
        for share in (1, 0.2):
            kept = [name for name in names if name not in rng.sample(names, 1) and name != names[-1]]
            yield replace(table, rows=table.rows.select(kept)).with_duplicates_of(share)
        blanks = np.random.default_rng(0).random((len(names), table.rows.height)) < 0.2
        yield replace(
            table,
            rows=table.rows.select(
                pl.when(pl.Series(~b)).then(pl.col(n)) for n, b in zip(names, blanks, strict=True)
            ),
        )
    yield replace(table, rows=table.rows.select(text=pl.concat_str(names, separator=" ", ignore_nulls=True)))


def training_tables() -> Iterator[Labelled]:
    for name in PUBLIC:
        yield from variations(public(name))
    for kind in KINDS:
        size = 500 if kind == "reports" else 2500
        yield invent(kind, size, copied=0, seed=1)
        yield invent(kind, size, copied=0.04, most=1, harm=0.25, seed=2)
        yield invent(kind, size, copied=0.25, most=2, harm=0.2, seed=3)
        yield invent(kind, size // 2, copied=0.9, most=1, harm=0.35, seed=4)
        yield invent(kind, size // 3, copied=0.6, most=5, harm=0.45, seed=5)
        yield invent(kind, 150, copied=0.3, most=2, seed=6)
        for seed in range(7, 13):
            yield invent(kind, (4, 10, 30)[seed % 3], copied=0.3 * (seed > 8), most=2, seed=seed)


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
        taken = rng.permutation(len(is_match))[:PAIRS_PER_TABLE]
        inputs.append(np.array([evidence[name][taken] for name in reads], np.float32).T)
        answers.append(is_match[taken])
        weights.append(np.full(len(taken), (PAIRS_PER_TABLE / (len(taken) + 50)) ** 0.4))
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leave-one-out", action="store_true")
    is_check = parser.parse_args().leave_one_out
    examples = [Example.of(table) for table in training_tables() if table.rows.height]
    if not is_check:
        Path(judge.__file__).with_name("judges.json").write_text(
            json.dumps(train(examples), separators=(",", ":"))
        )
        return
    print("| set | F1 | rows lost with one row per entity |\n| --- | --- | --- |")
    for name in PUBLIC:
        judges, whole = (
            Judges(*map(Judge.of, train([one for one in examples if one.name != name]))),
            public(name),
        )
        f1 = whole.score(find_duplicates(whole.rows, Options(), judges=judges).kept)[0]
        kept = find_duplicates(whole.with_duplicates_of(0).rows, Options(), judges=judges).kept
        print(f"| {name} | {f1:.4f} | {1 - len(set(kept)) / len(kept):.2%} |", flush=True)


if __name__ == "__main__":
    main()
