"""The public sets, with one configuration, against Splink's recorded scores."""

import json
import lzma
from functools import cache
from statistics import mean

import polars as pl
import pytest
from kit.needs import public_data

import gleanery

SETS = ("febrl3", "fake_1000", "historical_50k", "restaurants", "cora", "dblp_acm", "abt_buy")


def labelled(name):
    folder = public_data("dedup")
    [path] = folder.glob(f"{name}.csv*")
    rows = pl.read_csv(
        lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path, infer_schema=False
    )
    truth = pl.read_csv(folder / f"{name}.truth.csv", infer_schema=False)
    return rows.join(truth, on="id", maintain_order="left")


@cache
def f1(name):
    rows = labelled(name)
    found = gleanery.dedup(rows.drop("entity"), id="id").clusters.join(rows.select("id", "entity"), on="id")

    def pairs(*by):
        sizes = found.group_by(by).len()["len"].cast(int)
        return (sizes * (sizes - 1) // 2).sum()

    return 2 * pairs("cluster", "entity") / (pairs("cluster") + pairs("entity"))


def test_the_scores_are_at_or_above_splinks():
    splink = json.loads(public_data("dedup/splink.json").read_text())["sets"]
    assert {name: f1(name) for name in SETS if round(f1(name), 4) < splink[name]["f1"]} == {}
    assert mean(f1(name) for name in SETS if name != "abt_buy") >= 0.93
    assert f1("abt_buy") >= 0.6


@pytest.mark.parametrize("name", SETS)
def test_one_row_per_entity_comes_back_nearly_whole(name):
    rows = labelled(name).unique("entity", keep="first", maintain_order=True).drop("entity")
    # dblp_acm has distinct papers with identical rows, which always share a cluster.
    assert gleanery.dedup(rows, id="id").rows.height >= 0.99 * rows.drop("id").n_unique()
