"""`gleanery reclean` gives the same database for any workers and any size of partition."""

import os
import random
import shutil

import pytest
from kit.effort import rounds
from kit.harvest import Harvest
from kit.random_harvests import harvested, random_runs, random_source
from kit.recleaning import SOURCE, everything, page, prune, readings, reclean, run, story, table

from pipelines.reclean import stretches

SEEDS = range(int(os.environ.get("GLEANERY_SEEDS", rounds(3, thorough=12))))


def twin_of(harvest):
    return Harvest(shutil.copytree(harvest.path, harvest.path.with_name("twin")))


def all_but_runs(harvest):
    """Those have the time of the reclean."""
    return everything(harvest) | {"gleanery_runs": None}


@pytest.mark.parametrize("seed", SEEDS)
def test_workers_change_no_record(seed, harvest, two_workers, monkeypatch):
    chance, has_parts = random.Random(seed), seed % 3 == 0
    runs, first, second = random_runs(chance, has_parts), *(random_source(chance, has_parts) for _ in "12")
    harvested(harvest, first, runs).source("s", second)
    twin, options = twin_of(harvest), {"drop_unfit": True}
    monkeypatch.setattr(stretches, "PARTITION_ROWS", chance.choice([10, 20, 50]))
    assert reclean(harvest, cluster=two_workers.address, **options) == reclean(twin, **options)
    assert all_but_runs(harvest) == all_but_runs(twin)
    monkeypatch.undo()
    assert reclean(harvest, **options).run is None


@pytest.mark.parametrize("pages", [1, 2, 3])
def test_what_a_run_has_seen_reaches_across_partitions(pages, harvest, two_workers, monkeypatch):
    def rows(device, *cells):
        return [{"d": device, "t": f"2025-10-26 {time}", "v": value} for time, value in cells]

    harvest.source("s", SOURCE.replace("type: time", "type: time, zone: Europe/Berlin"))
    run(
        harvest,
        # A series that sends one time twice may do so in the repeated hour too.
        rows("a", ("00:00", 1), ("00:00", 2)),
        rows("b", ("01:30", 1), ("02:00", 2)),
        rows("b", ("02:30", 3), ("02:00", 4)),
        rows("b", ("02:30", 5), ("03:00", 6)),
        rows("c", ("00:00", 1)),
        rows("c", ("00:10", 1)),
        rows("a", ("01:00", 3), ("02:00", 4), ("02:00", 5), ("03:00", 6)),
    )
    # A tiny page may leave out a field that its run has seen, and only then.
    run(harvest, *(readings(at, start=at) for at in range(3)), [{"d": "e", "t": "2025-01-01 00:00"}])
    run(harvest, [{"d": "f", "t": "2025-01-01 00:00"}])
    assert [row[0] for row in table(harvest) if row[-1]] == ["a", "e"]
    before = story(harvest)
    monkeypatch.setattr(stretches, "PARTITION_ROWS", 10 * pages)
    assert reclean(harvest, cluster=two_workers.address).run is None
    assert story(harvest) == before


def test_rules_look_ups_and_pruned_pages(harvest, two_workers, monkeypatch):
    def html(*values, start):
        cells = "".join(
            f"<tr><td>{d}<td>{t}<td>{v}" for d, t, v in map(dict.values, readings(*values, start=start))
        )
        return page(f"<table><tr><th>d<th>t<th>v{cells}</table>".encode(), content_type="text/html")

    harvest.source("s", SOURCE + "rows: table")
    run(harvest, html(1, 2, start=0))
    assert prune(harvest, max_size=0).pages
    run(harvest, html(3, 99, start=2), html(5, 6, start=4), html(7, 99, start=6), html(8, start=4))
    harvest.write("sites.csv", "id,site\na,roof\n")
    site = "{id: site, lookup: {file: sites.csv, on: {device: id}, fill: [site]}}"
    harvest.write("r.yml", f"rules: [{site}, {{id: high, reject: temp > 50}}]")
    harvest.source("s", SOURCE + "rows: table\nrules: r.yml")
    twin = twin_of(harvest)
    monkeypatch.setattr(stretches, "PARTITION_ROWS", 20)
    assert reclean(harvest, cluster=two_workers.address) == reclean(twin)
    assert all_but_runs(harvest) == all_but_runs(twin)
    assert harvest.rows("SELECT temp, site FROM s ORDER BY time") == [
        (1, None),
        (2, None),
        *((temp, "roof") for temp in (3, 8, 6, 7)),
    ]
    assert len(harvest.column("SELECT raw FROM gleanery_removed WHERE raw LIKE '%99%'")) == 2


def test_records_are_matched_on_the_workers(harvest, two_workers):
    names = [f"{word} street station {kind}" for word in ("Harbour", "Mill", "Quarry") for kind in ("", ".")]
    source = "url: http://example.org/data\ncolumns: [id, name]\nkey: id\n"
    harvest.source("s", source)
    run(harvest, [{"id": at, "name": name} for at, name in enumerate(names)])
    harvest.source("s", source + "dedup: {match: [name]}")
    twin = twin_of(harvest)
    assert reclean(harvest, cluster=two_workers.address) == reclean(twin)
    assert all_but_runs(harvest) == all_but_runs(twin)
    assert len(table(harvest)) == 3
