"""Trains the form classifier, and writes its numbers. Needs scikit-learn.

The labels are those of Formasaurus (https://github.com/scrapinghub/Formasaurus, MIT), by Mikhail Korobov
and its other authors. Generated forms are added for the kinds that they lack.
"""

import json
import lzma
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from invented_forms import invented_forms
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from crawler.search.forms.parsing import Form, forms_in
from crawler.search.recognition import classifier
from crawler.search.recognition.features import Vector, features_of

LABELLED = Path(__file__).resolve().parents[3] / "shared" / "deepweb" / "forms.jsonl.xz"
CREDIT = "Trained on the form labels of Formasaurus (github.com/scrapinghub/Formasaurus, MIT licence)."
SVMS, TREE_VOTES, TREE_DEPTH, INVENTED = 7, 2, 5, 300


@dataclass(frozen=True)
class Example:
    form: Form
    label: str
    site: str
    rules: dict[str, bool]
    vector: Vector

    @property
    def is_search(self) -> bool:
        return self.label == "search"


def _example(html: str, label: str, site: str) -> Example:
    form = forms_in(html, "https://example.org/")[0]
    return Example(form, label, site, *features_of(form))


def labelled() -> list[Example]:
    with lzma.open(LABELLED, "rt", encoding="utf-8") as lines:
        return [_example(row["html"], row["label"], row["domain"]) for row in map(json.loads, lines)]


def invented() -> list[Example]:
    return [
        _example(html, "search" if searches else "other", "") for html, searches in invented_forms(INVENTED)
    ]


def train(examples: list[Example], seed: int = 0) -> dict[str, Any]:
    truth = np.array([example.is_search for example in examples])
    vectors = np.array([example.vector for example in examples])
    tree = DecisionTreeClassifier(max_depth=TREE_DEPTH, min_samples_leaf=4, random_state=seed)
    tree.fit([list(example.rules.values()) for example in examples], truth)
    rng, svms = np.random.default_rng(seed), []
    searches, others = np.flatnonzero(truth), np.flatnonzero(~truth)
    for _ in range(SVMS):
        # Search forms are the minority, so each SVM gets a draw of them as large as its draw of the rest.
        rest = rng.choice(others, len(others) * 4 // 5, replace=False)
        drawn = np.concatenate([rng.choice(searches, len(rest)), rest])
        svm = LinearSVC(C=0.5, random_state=seed, max_iter=5000).fit(vectors[drawn], truth[drawn])
        weights = np.rint(100 * svm.coef_[0]).astype(int).tolist()
        svms.append({"bias": round(100 * svm.intercept_[0]), "weights": weights})
    names = list(examples[0].rules)
    return {
        "credit": CREDIT,
        "rules": names,
        "tree": _node(tree.tree_, names),
        "tree_votes": TREE_VOTES,
        "svms": svms,
    }


def _node(tree: Any, names: list[str], at: int = 0) -> Any:
    if tree.children_left[at] < 0:
        return int(tree.value[at][0].argmax())
    no, yes = (_node(tree, names, side[at]) for side in (tree.children_left, tree.children_right))
    return no if no == yes else {"if": names[tree.feature[at]], "yes": yes, "no": no}


if __name__ == "__main__":
    numbers = train(labelled() + invented())
    path = Path(classifier.__file__).with_name("model.json")
    path.write_text(json.dumps(numbers, separators=(",", ":")) + "\n", "utf-8")
