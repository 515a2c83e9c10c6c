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

_CHUNK_PAIRS = 8192
# Larger products would start the threads of the linear algebra library, which cost more than they save.
_STACK_PAIRS = 128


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
        inputs = np.zeros((len(self.reads), _CHUNK_PAIRS), np.float32)
        for part in slices(len(odds), _CHUNK_PAIRS):
            count = len(odds[part])
            for row, name in zip(inputs, self.reads, strict=True):
                row[:count] = evidence[name][part]
            stacks = inputs.T.reshape(-1, _STACK_PAIRS, len(self.reads))[: -(-count // _STACK_PAIRS)]
            odds[part] = sum(_odds(layers, stacks)[:count] for layers in self.networks)
        chances: Array = 1 / (1 + np.exp(-np.clip(odds / len(self.networks), -30, 30)))
        return chances


def _odds(layers: Sequence[Layer], values: Array) -> Array:
    for weights, biases in layers[:-1]:
        values = values @ weights
        values += biases
        np.maximum(values, 0, out=values)
    odds: Array = (values @ layers[-1][0] + layers[-1][1]).ravel()
    return odds


class Judges(NamedTuple):
    first: Judge
    second: Judge


@cache
def shipped_judges() -> Judges:
    return Judges(*map(Judge.of, json.loads(files(__package__).joinpath("judges.json").read_text())))
