"""4,000 texts of which 800 are retyped copies: how many copies are left, and how many texts are lost."""

import numpy as np
import polars as pl
from invented import invent
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

import gleanery

KINDS = {
    "comments": "English comments",
    "reports": "English reports",
    "chinese": "Chinese",
    "letters": "form letters",
}


def neighbour_similarity(texts: pl.Series) -> float:
    """Return the mean similarity of each text to the next, in sorted order."""
    ordered = texts.str.to_lowercase().sort().to_list()
    return float(cpdist(ordered[:-1], ordered[1:], scorer=Indel.normalized_similarity).mean())


def main() -> None:
    print("| texts | duplicates left | distinct texts lost | neighbours' similarity before | after |")
    print("| --- " * 5 + "|")
    for kind, name in KINDS.items():
        table = invent(kind, 3_200, copied=0.25, most=1, seed=100)
        rows = gleanery.dedup(table.rows.with_row_index("id"), id="id").rows
        stayed = len(np.unique(table.entities[rows["id"]]))
        before, after = neighbour_similarity(table.rows["text"]), neighbour_similarity(rows["text"])
        print(
            f"| {name} | {rows.height - stayed} | {3_200 - stayed} | {before:.3f} | {after:.3f} |", flush=True
        )


if __name__ == "__main__":
    main()
