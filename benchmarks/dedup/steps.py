"""Switches off each step of the method in turn, and runs the textbook method beside it."""

import time
from collections.abc import Callable
from dataclasses import replace
from statistics import mean
from typing import Any

import numpy as np
import polars as pl
from labelled import PUBLIC, public
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from cleaning.dedup.records.arrays import Pairs
from cleaning.dedup.records.engine import find_duplicates
from cleaning.dedup.records.fields import information
from cleaning.dedup.records.groups import BOUNDS
from cleaning.dedup.records.normalise import normalised
from cleaning.dedup.records.options import Options


def by_information(rows: pl.DataFrame) -> list[pl.Series]:
    columns = [normalised(column) for column in rows]
    return sorted(columns, key=lambda column: -information(column) * column.count())


def textbook(rows: pl.DataFrame, window: int = 10, cut: float = 0.8) -> Any:
    """One sort key, a fixed window, a threshold on the similarity of whole rows, and transitive closure."""
    texts = pl.select(pl.concat_str(by_information(rows), separator=" ", ignore_nulls=True)).to_series()
    order = texts.arg_sort().to_numpy()
    left, right = (
        np.concatenate(ends)
        for ends in zip(*((order[:-n], order[n:]) for n in range(1, window)), strict=True)
    )
    scores = cpdist(texts[left].to_list(), texts[right].to_list(), scorer=Indel.normalized_similarity)
    return Pairs(left, right)[scores >= cut].components(rows.height)


def ours(**changes: Any) -> Callable[[pl.DataFrame], Any]:
    return lambda rows: find_duplicates(rows, replace(Options(), **changes)).kept


METHODS: dict[str, Callable[[pl.DataFrame], Any]] = {
    "all steps": ours(),
    "no field filtering": ours(field_filtering=False),
    "fixed window of 3": ours(window=(3, 3)),
    "fixed window of 24": ours(window=(24, 24)),
    "one pass": lambda rows: ours(sort_by=[by_information(rows)[0].name])(rows),
    "no variance constraint": ours(max_variance=1),
    "a fixed bound, not Otsu's": ours(max_variance=mean(BOUNDS)),
    "textbook": textbook,
}


def main() -> None:
    tables = [public(name) for name in PUBLIC]
    ours()(tables[0].rows)  # so that the first method does not pay for imports
    print(f"| method | {' | '.join(PUBLIC)} | mean | CPU seconds |\n" + "| --- " * (len(PUBLIC) + 3) + "|")
    for name, method in METHODS.items():
        start = time.process_time()
        scores = [table.score(method(table.rows))[0] for table in tables]
        shown = " | ".join(f"{f1:.3f}" for f1 in (*scores, mean(scores)))
        print(f"| {name} | {shown} | {time.process_time() - start:.1f} |", flush=True)


if __name__ == "__main__":
    main()
