"""What the report says of a source is what the database holds."""

import re

import pytest
from kit import databases
from kit.harvest import Harvest
from report_kit import ROOF, Report, csv_of, milliseconds, minute, wave

from gleanery.stored.filters import Filters
from gleanery.stored.flagging import flag
from pipelines.pages.page import Page

DIRTY = """
files: roof.csv
columns:
  device:
  time: {type: time, quality: [gap]}
  temp: {type: float, unit: degC, fix: [{pattern: ' C$', to: ''}], range: [-50, 200], quality: [spike, stuck]}
  status:
key: [device, time]
dedup: {within: 2s}
balance: {by: status, classes: [alarm]}
"""
HEADER = "device,time,temp,status"


def fill_dirty(harvest):
    """North has a spike, a gap and an impossible value. South is stuck for a while."""
    odd = {50: 95.5, 60: 999, 70: f"{wave(70)} C"}
    north = [("north", minute(n), odd.get(n, wave(n)), "ok") for n in range(200) if not 100 <= n < 130]
    south = [
        ("süd", minute(n), 21.5 if 80 <= n < 160 else wave(n), "fault" if n < 3 else "ok") for n in range(200)
    ]
    unwanted = [north[0], ("north", minute(5 + 1 / 60), wave(5), "ok"), ("north", "never", 1, "ok")]
    harvest.source("roof", DIRTY)
    harvest.feed("roof", csv_of([*north, *south, *unwanted], HEADER))
    harvest.feed("roof", csv_of([("north", minute(9), 20.75, "ok")], HEADER))


def test_rows_classes_fixes_duplicates_and_runs_are_told(harvest):
    fill_dirty(harvest)
    report = Report(harvest)

    assert report.text("h1") == "roof is healthy"
    counts = [re.search(r"^(\w+).*? ([\d,]+)( \S+%)?$", row).group(1, 2) for row in report.rows(".accounts")]
    assert dict(counts) == {
        "Seen": "374",
        "Stored": "370",
        "Duplicates": "2",
        "Revised": "1",
        "Rejected": "1",
        "In": "370",
    }
    assert report.rows(".balance") == ["alarm 0 0%", "fault 3 0.81%", "ok 367 99.2%"]
    assert f"{wave(70)} C → {wave(70)}" in report.text(".fixes")
    assert "999 → NULL" in report.text(".fixes")
    assert "never" in report.text(".causes")
    assert [row.split()[0] for row in report.rows(".groups tbody")] == ["kept", "set"]
    assert report.text(".revisions mark") == str(wave(9))
    assert [row.split()[-5:] for row in report.rows(".runs tbody")] == [
        ["1", "0", "0", "1", "0"],
        ["373", "370", "2", "0", "1"],
    ]


def test_flags_and_gaps_are_marked_where_they_are(harvest):
    fill_dirty(harvest)
    cards = Report(harvest).cards()

    north, south = cards["device north"], cards["device süd"]
    assert north.marks("temp") == {
        "spike": {milliseconds(50): 95.5},
        "out_of_range": {milliseconds(60): None},
    }
    assert north.gaps == [[milliseconds(99), milliseconds(130)]]
    assert set(south.marks("temp")["stuck"].values()) == {21.5}
    assert south.gaps == []
    assert list(south.line("temp").values()) == harvest.column(
        "SELECT temp FROM roof WHERE device = 'süd' ORDER BY time"
    )


@pytest.mark.parametrize("kind", databases.SERVERS)
def test_every_database_gives_the_same_page(kind, harvest, tmp_path):
    def told(harvest):
        fill_dirty(harvest)
        flag("roof", Filters(["süd"], [], None, minute(20)), [], "in the sun", harvest.url)
        report = Report(harvest)
        parts = ".accounts, .balance, .series, .columns, .fixes, .causes, .compared"
        return report.css(parts).getall(), report.text("h1")

    with databases.throwaway(kind) as url:
        assert told(Harvest(tmp_path / kind, url)) == told(harvest)


@pytest.mark.parametrize(("quality", "gaps"), [("", 2), (", quality: {gap: 20m}", 1)])
def test_gaps_are_those_that_the_source_file_asks_for_or_else_those_of_status(harvest, quality, gaps):
    harvest.source("roof", ROOF.replace("type: time", f"type: time{quality}"))
    present = [n for n in range(200) if not (40 <= n < 45 or 100 <= n < 130)]
    harvest.feed("roof", csv_of(("a", minute(n), wave(n)) for n in present))
    assert len(Report(harvest).cards()["device a"].gaps) == gaps


def test_a_span_flagged_by_hand_is_shown_on_each_series_that_it_covers(harvest):
    harvest.source("roof", ROOF.replace("device:", "device:\n  side:").replace("[device,", "[device, side,"))
    rows = [(device, side, minute(n), wave(n)) for device in "ab" for side in "EW" for n in range(30)]
    harvest.feed("roof", csv_of(rows, "device,side,time,temp"))
    flag("roof", Filters(["b"], ["side=W"], minute(10), minute(13)), [], "out of the water", harvest.url)
    # As other programs may write them: for a whole device, and miswritten.
    for series, reason in (('{"Device": "b"}', "on loan"), ("device b", "a slip")):
        harvest.rows(
            "INSERT INTO gleanery_flagged (source, series, reason, flagged_at) VALUES ('roof', ?, ?, ?)",
            *(series, reason, "2025-03-02 00:00:00"),
        )
    report = Report(harvest)

    assert {key: card.css("q::text").getall() for key, card in report.cards().items()} == {
        "device a side E": [],
        "device a side W": [],
        "device b side E": ["on loan"],
        "device b side W": ["on loan", "out of the water"],
    }
    marked = report.cards()["device b side W"].marks("temp")["by_hand"]
    assert list(marked) == [milliseconds(n) for n in (10, 11, 12)]
    assert "a slip" in report.text(".undrawn")


def test_classes_are_counted_with_and_without_top_ups(harvest):
    harvest.source("roof", DIRTY)
    ordinary = csv_of((("a", minute(n), wave(n), "ok" if n else "fault") for n in range(100)), HEADER)
    faults = csv_of((("a", minute(n), wave(n), "fault") for n in range(100, 124)), HEADER)
    harvest.feed("roof", ordinary, Page("http://example.org/faults", body=faults.encode(), is_top_up=True))
    assert Report(harvest).rows(".balance")[2:] == ["fault 1 1% 25 20.2%", "ok 99 99% 99 79.8%"]


def test_rows_that_were_deleted_behind_its_back_are_pointed_out(harvest):
    harvest.source("roof", ROOF)
    harvest.feed("roof", csv_of(("a", minute(n), wave(n)) for n in range(10)))
    harvest.rows("DELETE FROM roof WHERE time < '2025-03-01 00:03'")
    report = Report(harvest)
    assert "Deleted outside Gleanery −3" in report.rows(".accounts")
    assert "The counts and the table disagree" in report.text("#overview")


def test_options_choose_the_rows_that_are_charted(harvest):
    fill_dirty(harvest)
    report = Report(harvest, filters=Filters(["north", "nort"], [], minute(10), minute(13)))
    assert list(report.cards()) == ["device north"]
    assert report.cards()["device north"].line("temp") == {milliseconds(n): wave(n) for n in (10, 11, 12)}
    assert report.notes == ['No row has "nort" as its device.']


@pytest.mark.parametrize(
    ("columns", "key", "body", "charts"),
    [
        ("n: {type: int}, v: {type: float}", "n", "n,v\n1,5\n2,7\n", ["v"]),
        ("name: ", "name", "name\nAda\n", []),
        ("time: {type: time}, door: ", "time", f"time,door\n{minute(0)},open\n{minute(9)},shut", ["_pause"]),
        ("time: {type: time}, on: {type: bool}", "time", f"time,on\n{minute(0)},true\n", ["on"]),
        ("time: {type: time}, v: {type: float}", "", f"time,v\n,1\n{minute(0)},2\n", ["v"]),
        ("time: {type: time}, v: {type: float}", "time", "time,v\n", []),
    ],
    ids=["no time", "only text", "no numbers", "one reading", "no key", "no rows"],
)
def test_any_shape_of_table_has_a_section(harvest, columns, key, body, charts):
    harvest.source("odd", f"files: odd.csv\ncolumns: {{{columns}}}\nkey: [{key}]")
    harvest.feed("odd", body)
    report = Report(harvest)
    assert report.css(".series figure::attr(data-column)").getall() == charts
    assert f" {harvest.counts()[1]}" in report.rows(".accounts")[-1]


def test_a_long_history_is_charted_and_keeps_its_early_failure(harvest):
    harvest.source("roof", ROOF)
    for run in range(13):
        harvest.feed("roof", "a,b\n1,2\n3,4\n5,6\n" if run == 1 else csv_of([("a", minute(run), 1)]))
    report = Report(harvest)
    assert report.css(".runs .state::text").getall() == ["complete"] * 10 + ["incomplete"]
    assert "13 runs" in report.text(".card")
