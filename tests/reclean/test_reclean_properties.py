"""Whatever the pages and the change to the source file, a reclean gives what fresh runs would."""

import os
import random

import pytest
from kit.effort import rounds
from kit.harvest import Harvest
from kit.random_harvests import harvested, random_runs, random_source
from kit.recleaning import everything, prune, reclean, story, table

from pipelines.reclean import replay, stretches

SEEDS = range(int(os.environ.get("GLEANERY_SEEDS", rounds(2, thorough=4))))


@pytest.fixture
def chance(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(replay, "GROUP_ROWS", chance.choice([10, 50, 40_000]))
    monkeypatch.setattr(replay, "_GROUP_COST", chance.choice([1, 300]))
    monkeypatch.setattr(stretches, "PARTITION_ROWS", chance.choice([10, 20, 50, 40_000]))
    return chance


@pytest.mark.parametrize("seed", SEEDS)
def test_a_reclean_equals_fresh_runs_over_the_same_pages(seed, chance, tmp_path):
    has_parts = seed % 3 == 0
    runs, first, second = random_runs(chance, has_parts), *(random_source(chance, has_parts) for _ in "12")
    harvest = harvested(Harvest(tmp_path / "old"), first, runs)
    before = everything(harvest)
    assert reclean(harvest).run is None
    assert everything(harvest) == before

    harvest.source("s", second)
    foretold = reclean(harvest, dry_run=True, drop_unfit=True)
    assert everything(harvest) == before
    report = reclean(harvest, drop_unfit=True)
    assert story(harvest) == story(harvested(Harvest(tmp_path / "new"), second, runs))
    assert str(foretold).replace("dry run", "recleaned") == str(report)
    assert report.added + report.changed + report.unchanged == len(table(harvest))
    assert report.removed + report.changed + report.unchanged == len(before["s"])
    assert reclean(harvest).run is None


@pytest.mark.parametrize("seed", SEEDS)
def test_a_reclean_after_pruning_keeps_every_row_and_record(seed, chance, harvest):
    has_parts = seed % 2 == 0
    runs = random_runs(chance, has_parts)
    harvested(harvest, random_source(chance, has_parts), runs)
    rows, before = table(harvest, "_run"), story(harvest)
    held = harvest.rows("SELECT sum(length(body)) FROM gleanery_pages")[0][0]
    assert prune(harvest, max_size=int(held * chance.random())).pages
    reclean(harvest)
    assert table(harvest, "_run") == rows
    if not has_parts:
        assert story(harvest) == before
    assert reclean(harvest).run is None
