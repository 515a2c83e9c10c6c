"""Turns evidence into a chance: a small network whose numbers `benchmarks/dedup/train.py` writes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, Self

import numpy as np

from cleaning.dedup.records.arrays import Array, slices


Layer = tuple[Array, Array]


@dataclass(frozen=True)
class Judge:
    reads: Sequence[str]
    # Several, trained apart, whose odds are averaged. One alone is erratic on unfamiliar tables.
    networks: Sequence[Sequence[Layer]]

    @classmethod
    def of(cls, numbers: Mapping[str, Any]) -> Self:
        def layer(weights: Any, biases: Any) -> Layer:
            return np.array(weights, np.float32), np.array(biases, np.float32)

        return cls(numbers["reads"], [[layer(*one) for one in layers] for layers in numbers["networks"]])

    def chance(self, evidence: Mapping[str, Array]) -> Array:
        odds = np.zeros(len(evidence[self.reads[0]]), np.float32)
        for part in slices(len(odds), 8192):
            inputs = np.array([evidence[name][part] for name in self.reads], np.float32).T
            odds[part] = sum(_odds(layers, inputs) for layers in self.networks) / len(self.networks)
        chances: Array = 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
        return chances


def _odds(layers: Sequence[Layer], values: Array) -> Array:
    for weights, biases in layers[:-1]:
        values = np.maximum(values @ weights + biases, 0)
    odds: Array = (values @ layers[-1][0] + layers[-1][1]).ravel()
    return odds


class Judges(NamedTuple):
    first: Judge
    second: Judge


@cache
def shipped_judges() -> Judges:
    return Judges(*map(Judge.of, json.loads(files(__package__).joinpath("judges.json").read_text())))
