"""Turns the differences between two images into the chance that they are copies.

`benchmarks/dedup/train_pictures.py` writes the numbers of these small networks.
"""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from cleaning.dedup.media.fingerprint import Pixels


def chance_of(differences: Pixels) -> float:
    """Several networks, trained apart, are averaged. One alone is erratic on unfamiliar pictures."""
    odds = []
    for *hidden, last in _networks():
        values = differences
        for weights, biases in hidden:
            values = np.maximum(values @ weights + biases, 0)
        odds.append(values @ last[0] + last[1])
    return float(1 / (1 + np.exp(-np.mean(odds).clip(-30, 30))))


@cache
def _networks() -> list[list[tuple[Pixels, Pixels]]]:
    networks = json.loads(files(__package__).joinpath("judge.json").read_text())
    return [[(np.array(weights), np.array(biases)) for weights, biases in layers] for layers in networks]
