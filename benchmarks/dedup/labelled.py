"""Tables whose duplicates are known, and the score of a clustering against them."""

import lzma
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

SHARED = Path(__file__).resolve().parents[3] / "shared"
PUBLIC = ("febrl3", "fake_1000", "historical_50k", "restaurants", "cora", "dblp_acm", "abt_buy")


@dataclass(frozen=True)
class Labelled:
    name: str
    rows: pl.DataFrame
    entities: Any

    def where(self, keep: Any) -> Self:
        return replace(self, rows=self.rows.filter(keep), entities=self.entities[keep])

    def with_duplicates_of(self, share: float, seed: int = 0) -> Self:
        """Keep the first row of each entity, and the others of this share of them."""
        keep = (np.random.default_rng(seed).random(self.entities.max() + 1) < share)[self.entities]
        keep[np.unique(self.entities, return_index=True)[1]] = True
        return self.where(keep)

    def score(self, clusters: Any) -> tuple[float, float, float]:
        """Return pairwise F1, precision and recall."""
        right = _pairs(np.asarray(clusters, np.int64) * (self.entities.max() + 1) + self.entities)
        claimed, true = _pairs(clusters), _pairs(self.entities)
        f1 = 2 * right / (claimed + true) if claimed + true else 1.0
        return f1, right / claimed if claimed else 1.0, right / true if true else 1.0


def path_of(name: str) -> Path:
    return next((SHARED / "dedup").glob(f"{name}.csv*"))


def public(name: str) -> Labelled:
    data = path_of(name).read_bytes()
    rows = pl.read_csv(lzma.decompress(data) if path_of(name).suffix == ".xz" else data, infer_schema=False)
    truth = pl.read_csv(SHARED / f"dedup/{name}.truth.csv", infer_schema=False)
    entities = rows.select("id").join(truth, on="id", maintain_order="left")["entity"].rank("dense")
    return Labelled(name, rows.drop("id"), entities.to_numpy().astype(np.int64))


def _pairs(labels: Any) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())
