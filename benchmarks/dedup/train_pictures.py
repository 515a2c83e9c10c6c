"""Trains the network that tells copies of an image from look-alikes, on generated pairs.

It needs scikit-learn, and rewrites cleaning/dedup/media/judge.json.
"""

import json
import warnings
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from itertools import chain, combinations, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pictures
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from cleaning.dedup.media import judge
from cleaning.dedup.media.compare import poorer_first
from cleaning.dedup.media.differences import differences
from cleaning.dedup.media.fingerprint import Fingerprint
from pipelines.media.images import read_image

PICTURES, NETWORKS = 4, 4
# Far from the benchmark's seeds.
SEED = 1000
SIZES = [(64, 64), (96, 96), (128, 128), (200, 150), *pictures.SIZES, (1280, 720)]
# The families that take turns, some twice, and the numbers of their series.
ROUNDS = {
    "scenes shapes layouts statics gradients meters charts plots screens letters cameras pans bends dusks"
    " scenes shapes meters screens": range(864),
    "pages sways plains pages sways plots statics": range(864, 1102),
    "signs signs signs plots": range(1102, 1262),
}

Series = list[list[Fingerprint]]
Pair = tuple[Fingerprint, Fingerprint, bool]
Example = tuple[np.ndarray, bool]


def series(number: int) -> Series:
    """Return a few look-alikes, each as its original and then its copies."""
    rng = np.random.default_rng([SEED, number])
    names = next(names.split() for names, numbers in ROUNDS.items() if number in numbers)
    family = getattr(pictures, names[number % len(names)]) if number % 83 else pictures.plains
    has_print = family in (pictures.meters, pictures.charts, pictures.screens)
    sizes, groups = SIZES[4:] if has_print else SIZES, []
    for image in islice(family(rng, sizes[rng.integers(len(sizes))]), PICTURES):
        files = [pictures.original(rng, image.convert("L").convert("RGB") if number % 11 == 0 else image)[1]]
        for _ in range(3):
            # Some are copies of a copy.
            is_second = len(files) > 1 and rng.random() < 0.1
            files.append(pictures.copy_of(rng, files[-1 if is_second else 0])[1])
        groups.append([read_image(BytesIO(data)) for data in files])
    return groups


def pairs_within(groups: Series) -> list[Pair]:
    """Pair files as grouping does, where the larger of two is mostly the largest of its group."""
    pairs = [(*pair, True) for group in groups for pair in combinations(group, 2)]
    for before, group in pairwise(groups):
        largest = max(before, key=lambda file: (file.width, -file.coarseness))
        pairs += [(largest, file, False) for file in group if file.width <= largest.width]
        pairs += [(group[0], file, False) for file in before[: 3 if largest is before[0] else 2]]
        pairs.append((before[-1], group[-1], False))
    return pairs


def pairs_between(one: Series, other: Series) -> list[Pair]:
    """Strangers of one family, and look-alikes that are further apart in their series."""
    strangers = zip(chain(*one[:2]), chain(*other[:2]), strict=True)
    cousins = (zip(groups[0], reversed(groups[-1]), strict=True) for groups in (one, other))
    return [(a, b, False) for a, b in chain(strangers, *cousins)]


def examples(pairs: list[Pair]) -> list[Example]:
    ordered = ((*poorer_first(a, b), is_copy) for a, b, is_copy in pairs)
    return [(differences(a, b, a.views[0], b.views[0]), is_copy) for a, b, is_copy in ordered]


def examples_of(numbers: tuple[int, int]) -> list[Example]:
    one, other = map(series, numbers)
    return examples([*pairs_within(one), *pairs_within(other), *pairs_between(one, other)])


def trained(inputs: np.ndarray, labels: np.ndarray, seed: int) -> list[list[Any]]:
    """Return each layer's weights and biases, with the scaling of the inputs folded into the first."""
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0)
    network = MLPClassifier((32, 12), alpha=0.03, batch_size=256, max_iter=80, random_state=seed)
    network.fit((inputs - centre) / spread, labels)
    weights, biases = network.coefs_, network.intercepts_
    weights[0] = weights[0] / spread[:, None]
    biases[0] = biases[0] - centre @ weights[0]
    return [
        [part.astype(float).round(4).tolist() for part in layer]
        for layer in zip(weights, biases, strict=True)
    ]


def store(found: list[Example]) -> None:
    inputs, labels = map(np.array, zip(*found, strict=True))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        networks = [trained(inputs, labels, seed) for seed in range(NETWORKS)]
    Path(judge.__file__).with_suffix(".json").write_text(json.dumps(networks, separators=(",", ":")) + "\n")
    print(f"Trained on {len(labels):,} pairs, of which {labels.sum():,} are copies.")


def couples() -> list[tuple[int, int]]:
    """Return the numbers of the series in twos, each two of one family."""
    return [(n, n + len(span) // 2) for span in ROUNDS.values() for n in span[: len(span) // 2]]


def main() -> None:
    with ProcessPoolExecutor() as pool:
        store([example for part in pool.map(examples_of, couples()) for example in part])


if __name__ == "__main__":
    main()
