"""`dedup: {match: ...}` in a source file."""

import csv
import json

import polars as pl
import pytest
from matching_kit import groups_of, page, shops

from pipelines.errors import SourceError
from pipelines.store.dedup.matches import Work

SOURCE = """
files: drop/*.json
columns: {id: {type: int}, name: {}, street: {}, city: {}, phone: {}}
key: [id]
"""
CAFE = {
    "name": "Golden Heron Coffee House",
    "street": "12 Quayside Road",
    "city": "Dover",
    "phone": "555-0134",
}


@pytest.fixture
def harvest(harvest):
    harvest.source("shops", SOURCE + "dedup: {match: auto}")
    return harvest


def stored_groups(harvest):
    kept = {name: name for name in harvest.column("SELECT id FROM shops")}
    removed = harvest.rows(
        "SELECT raw ->> 'id', kept ->> 'id' FROM gleanery_removed WHERE reason = 'near_duplicate'"
    )
    assert len(dict(removed)) == len(removed)
    assert not kept.keys() & dict(removed).keys()
    assert set(dict(removed).values()) <= kept.keys()
    every = kept | dict(removed)
    return groups_of(every, every.values())


def true_groups(rows):
    return groups_of(rows["id"], rows["truth"])


def test_a_crawl_removes_the_copies_and_says_what_it_chose(harvest):
    rows = shops(200)
    harvest.write("drop/a.json", page(rows))
    told = harvest.crawl("shops")
    assert stored_groups(harvest) == true_groups(rows)
    assert harvest.counts() == (rows.height, 200, rows.height - 200, 0, 0)
    assert "name (phrase" in told.stdout + told.stderr
    harvest.crawl("shops")
    assert stored_groups(harvest) == true_groups(rows)
    assert harvest.counts() == (rows.height, 0, rows.height, 0, 0)


def test_the_fullest_row_stays_and_the_other_is_explained(harvest):
    copies = [CAFE | {"id": 901, "phone": None, "name": "Golden Heron Cofee House"}, CAFE | {"id": 902}]
    harvest.feed("shops", [page(shops(50, 0)), page(copies)])
    [(raw, kept, detail)] = harvest.rows("SELECT raw, kept, detail FROM gleanery_removed")
    assert [json.loads(raw), json.loads(kept)] == copies
    scores = json.loads(detail)["scores"]
    assert (scores["street"], scores["phone"]) == (1, None)
    assert 0.8 < scores["name"] < 1
    assert 0 <= json.loads(detail)["variance"] < 0.2


def test_a_fuller_row_of_a_later_harvest_takes_the_place(harvest):
    harvest.feed("shops", [page(shops(50, 0)), page([CAFE | {"id": 901, "phone": None}])])
    harvest.feed("shops", page([CAFE | {"id": 902}]))
    harvest.feed("shops", page([CAFE | {"id": 903, "street": "12 Quayside Rd"}]))
    assert harvest.column("SELECT id FROM shops WHERE id > 900") == [902]
    assert frozenset({901, 902, 903}) in stored_groups(harvest)


def test_later_harvests_read_only_neighbours_and_keep_the_model(harvest, monkeypatch):
    rows = shops(3000)
    harvest.feed("shops", page(rows[:-30]))
    model, before, sizes = harvest.column("SELECT model FROM gleanery_models"), stored_groups(harvest), []
    decide = Work.decide
    monkeypatch.setattr(Work, "decide", lambda work, on: sizes.append(work.rows.height) or decide(work, on))
    for night in rows[-30:].iter_slices(5):
        harvest.feed("shops", page(night))
    after = stored_groups(harvest)
    assert after == true_groups(rows)
    assert all(any(old <= new for new in after) for old in before if len(old) > 1)
    assert harvest.column("SELECT model FROM gleanery_models") == model
    assert len(sizes) == 6
    assert max(sizes) < rows.height / 4


def test_a_new_row_is_matched_against_removed_ones(harvest):
    moved = {"name": "Heron Tearoom", "street": "803 Windmill Lane", "city": "Deal", "phone": None}
    harvest.source("shops", SOURCE + "dedup: {match: auto, pins: pins.csv}")
    harvest.write("pins.csv", "a,b,pin\n9001,9002,same\n")
    harvest.feed("shops", [page(shops(1100)), page([CAFE | {"id": 9001}, moved | {"id": 9002}])])
    harvest.feed("shops", page([moved | {"id": 9003}]))
    assert frozenset({9001, 9002, 9003}) in stored_groups(harvest)


def test_page_size_and_order_do_not_change_the_table(harvest):
    rows = shops(300, seed=1)
    harvest.source("again", SOURCE + "dedup: {match: auto}")
    harvest.feed("shops", page(rows))
    harvest.feed("again", *map(page, rows.reverse().iter_slices(37)))
    assert harvest.rows("SELECT id, _row FROM shops") == harvest.rows("SELECT id, _row FROM again")


def test_a_revised_row_leaves_its_group(harvest):
    harvest.feed("shops", [page(shops(1100)), page([CAFE | {"id": 9001}, CAFE | {"id": 9002}])])
    other = {"name": "Ironside Tyres", "street": "77 Foundry Lane", "city": "Leeds", "phone": "311-9001"}
    harvest.feed("shops", page([other | {"id": 9002}]))
    assert {frozenset({9001}), frozenset({9002})} <= stored_groups(harvest)
    harvest.feed("shops", page([other | {"id": 9003}]))
    assert frozenset({9002, 9003}) in stored_groups(harvest)


def test_the_next_run_matches_what_a_stopped_one_left(harvest, monkeypatch):
    rows = shops(100)
    harvest.write("drop/a.json", page(rows))
    # The run dies once its rows are stored, as it starts to match them.
    dying = "import os, pipelines.store.dedup.matches as m; m.Work.decide = lambda *_: os._exit(9)"
    harvest.command(
        "python", "-c", f"{dying}; from scrapy.cmdline import execute; execute()", "crawl", "shops", exits=9
    )
    assert harvest.column("SELECT count(*) FROM shops WHERE _cluster IS NULL") == [rows.height]
    harvest.feed("shops", "[]")
    assert stored_groups(harvest) == true_groups(rows)


def test_pins_hold_on_reruns_and_can_be_taken_back(harvest):
    harvest.source("shops", SOURCE + "dedup: {match: auto, pins: pins.csv}")
    pages = [page(shops(1100, 0)), page([CAFE | {"id": 9001}, CAFE | {"id": 9002, "phone": None}])]
    harvest.write("pins.csv", "a,b,pin\n")
    harvest.feed("shops", pages)
    unpinned = stored_groups(harvest)
    assert frozenset({9001, 9002}) in unpinned
    harvest.write("pins.csv", "a,b,pin\n9001,9002,different\n1,2,same\n5,777777,same\n")
    for _ in range(2):
        report = harvest.feed("shops", pages)
        assert stored_groups(harvest) - unpinned == {frozenset({9001}), frozenset({9002}), frozenset({1, 2})}
        assert "pins.csv:4" in " ".join(report.notes)
    harvest.write("pins.csv", "a,b,pin\n")
    harvest.feed("shops", "[]")
    assert stored_groups(harvest) == unpinned


def test_a_pin_typed_into_the_review_is_obeyed_and_kept(harvest):
    harvest.source("shops", SOURCE + "dedup: {match: auto, review: review.csv, cut: 1}")
    harvest.feed("shops", [page(shops(50, 0)), page([CAFE | {"id": 901}, CAFE | {"id": 902, "phone": None}])])
    review = harvest.path / "review.csv"
    [pair] = csv.DictReader(review.read_text("utf-8-sig").splitlines())
    assert {pair["a"], pair["b"]} == {"901", "902"}
    pl.DataFrame([pair | {"pin": "same"}]).write_csv(review)
    harvest.feed("shops", page([CAFE | {"id": 903, "phone": None, "street": "12 Quayside Rd"}]))
    assert frozenset({901, 902}) in stored_groups(harvest)
    assert "same" in pl.read_csv(review)["pin"]


def test_dedup_can_be_added_changed_and_taken_away(harvest):
    rows = shops(100)
    for rule, kept in [
        ("", rows.height),
        ("dedup: {match: auto}", 100),
        ("dedup: {match: [city]}", 15),
        ("", rows.height),
    ]:
        harvest.source("shops", SOURCE + rule)
        harvest.feed("shops", page(rows))
        assert len(stored_groups(harvest)) == kept


def test_a_source_without_a_key_is_matched_too(harvest):
    harvest.source(
        "shops", "files: x.json\ncolumns: {name: {}, street: {}, city: {}, phone: {}}\ndedup: {match: auto}"
    )
    rows = shops(100)
    for part in (rows[:70], rows[50:]):
        harvest.feed("shops", page(part))
    assert harvest.column("SELECT count(*) FROM shops") == [100]


def test_numbered_devices_stay_apart(harvest):
    harvest.source(
        "kit",
        "files: x.json\ncolumns: {device: {}, model: {}, site: {}}\nkey: [device]\ndedup: {match: auto}",
    )
    harvest.feed(
        "kit", page([{"device": f"sensor-{n:04}", "model": "BME280", "site": "Roof"} for n in range(200)])
    )
    assert harvest.counts() == (200, 200, 0, 0, 0)


def test_readings_without_a_key_are_left_alone(harvest):
    harvest.source(
        "roof", "files: x.json\ncolumns: {at: {type: time}, temp: {type: float}}\ndedup: {match: auto}"
    )
    readings = [{"at": f"2026-01-01T00:{n:02}:00Z", "temp": 20.5 + n % 2} for n in range(60)]
    assert "look like readings" in " ".join(harvest.feed("roof", page(readings)).notes)
    assert harvest.counts() == (60, 60, 0, 0, 0)


def test_match_is_refused_where_the_key_has_a_time(harvest):
    columns = "{device: {}, at: {type: time}, temp: {type: float}}"
    harvest.source("roof", f"files: x.json\ncolumns: {columns}\nkey: [device, at]\ndedup: {{match: auto}}")
    assert 'roof.yml:4: dedup.match: the key has the time "at"' in harvest.crawl("roof", exits=2).stderr


@pytest.mark.parametrize(
    ("rule", "told"),
    [
        ("{match: [nmae]}", 'Did you mean "name"'),
        ("{match: auto, within: 2s}", "for readings"),
        ("{match: auto, cut: 80}", "at most 1"),
        ("{match: auto, window: [9, 2]}", "the least and the most"),
        ("{match: auto, compare: {name: frase}}", '"phrase"'),
        ("{match: [name], weights: {city: 2}}", "not among the columns to match"),
        ("{match: auto, pins: missing.csv}", "missing.csv"),
        ("{match: auto, review: no/such/review.csv}", "folder is missing"),
    ],
)
def test_a_mistake_is_named_with_its_line(harvest, rule, told):
    harvest.source("shops", f"{SOURCE}dedup: {rule}")
    with pytest.raises(SourceError, match=r"shops\.yml:4") as raised:
        harvest.feed("shops", "[]")
    assert told in str(raised.value)
    assert not harvest.database.exists()
