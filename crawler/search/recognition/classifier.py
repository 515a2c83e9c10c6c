"""Search form or not, by the vote of a decision tree and of SVMs trained on resampled sets.

benchmarks/search/train_forms.py makes model.json.
"""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from crawler.search.forms.parsing import Form
from crawler.search.recognition.features import Vector, features_of


class Classifier:
    def __init__(self, numbers: Mapping[str, Any]) -> None:
        self._tree, self._tree_votes = numbers["tree"], int(numbers["tree_votes"])
        self._weights = np.array([svm["weights"] for svm in numbers["svms"]], float)
        self._biases = np.array([svm["bias"] for svm in numbers["svms"]], float)

    def score(self, rules: Mapping[str, bool], vector: Vector) -> float:
        if rules["no field"]:
            return 0.0
        node = self._tree
        while isinstance(node, dict):
            node = node["yes" if rules[node["if"]] else "no"]
        ayes = int(np.count_nonzero(self._weights @ vector + self._biases > 0))
        return (ayes + self._tree_votes * bool(node)) / (len(self._biases) + self._tree_votes)


@cache
def _shipped() -> Classifier:
    return Classifier(json.loads(files(__package__).joinpath("model.json").read_bytes()))


def search_score(form: Form) -> float:
    """Return the share of the votes that call it a search form."""
    return _shipped().score(*features_of(form))


def is_search(form: Form) -> bool:
    return search_score(form) > 0.5
