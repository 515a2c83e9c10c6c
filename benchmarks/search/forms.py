"""Search forms against the rest, in five-fold cross-validation by site. Needs scikit-learn.

Generated forms join each training set, and are never scored.
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import GroupKFold
from sklearn.svm import LinearSVC
from train_forms import Example, invented, labelled, train

from crawler.search.recognition.classifier import Classifier
from crawler.search.recognition.guard import purpose_of, refusal

HOME = "https://example.org/"
ATTRIBUTES = ("action", "name", "id", "class", "type", "placeholder", "value", "title", "alt")


def baseline(examples: list[Example], trained: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """A linear SVM on the method, the counts of controls, and letter groups of attributes and of text."""
    forms = [example.form for example in examples]
    counts = [Counter([form.method, *(control.kind for control in form.controls)]) for form in forms]
    nodes = [[form.element, *(control.element for control in form.controls)] for form in forms]
    markup = [" ".join(node.get(name, "")[:100] for node in own for name in ATTRIBUTES) for own in nodes]
    texts = [" ".join(" ".join(form.element.itertext()).split())[:2000] for form in forms]
    blocks = [DictVectorizer().fit_transform(counts).log1p()]
    for each in (markup, texts):
        letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
        blocks.append(letters.fit([each[at] for at in trained]).transform(each))
    vectors = sparse.csr_matrix(sparse.hstack(blocks))
    vectors.indices, vectors.indptr = vectors.indices.astype(np.int32), vectors.indptr.astype(np.int32)
    svm = LinearSVC(random_state=0).fit(vectors[trained], [examples[at].is_search for at in trained])
    return svm.predict(vectors[tested])


def main(seeds: int) -> None:
    examples, extra = labelled(), invented()
    truth = np.array([example.is_search for example in examples])
    is_harmless = np.array([not purpose_of(example.form) for example in examples])
    # The pages' addresses are not known, so each form is taken to stay at its origin.
    may_be_sent = np.array([not refusal(replace(example.form, action=HOME), HOME) for example in examples])
    scores: dict[str, list[tuple[float, ...]]] = {}
    sent: Counter[str] = Counter()
    for seed in range(seeds):
        voted, linear = np.zeros((2, len(examples)), bool)
        folds = GroupKFold(5, shuffle=True, random_state=seed)
        for trained, tested in folds.split(truth, groups=[example.site for example in examples]):
            model = Classifier(train([examples[at] for at in trained] + extra, seed))
            voted[tested] = [model.score(examples[at].rules, examples[at].vector) > 0.5 for at in tested]
            linear[tested] = baseline(examples, trained, tested)
        for name, said in (("linear SVM", linear), ("vote", voted), ("vote and guard", voted & is_harmless)):
            scores.setdefault(name, []).append(
                precision_recall_fscore_support(truth, said, average="binary")[:3]
            )
        sent.update(examples[at].label for at in np.flatnonzero(voted & may_be_sent & ~truth))
    for name, rows in scores.items():
        (precision, recall, mean), f1 = np.mean(rows, axis=0), np.array(rows)[:, 2]
        print(
            f"{name:15} F1 {mean:.3f} ({f1.min():.3f} to {f1.max():.3f}), P {precision:.3f}, R {recall:.3f}"
        )
    print(
        f"Of {truth.sum()} search forms, the guard takes {(truth & ~is_harmless).sum()} for something else,"
    )
    print(f"  and keeps {(truth & ~may_be_sent).sum()} in all from being sent.")
    passed = Counter(examples[at].label for at in np.flatnonzero(may_be_sent & ~truth))
    print(f"Of {(~truth).sum()} other forms, the guard alone passes {dict(passed)},")
    print(f"  and with the vote, on average, { ({label: count / seeds for label, count in sent.items()}) }.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    main(parser.parse_args().seeds)
