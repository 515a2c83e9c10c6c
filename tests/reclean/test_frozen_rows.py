"""Rows whose pages are pruned, or no longer fit the source file."""

from datetime import datetime, timedelta

import pytest
from kit.recleaning import SOURCE, everything, page, prune, readings, reclean, run, table, tally, with_parts

import gleanery
from pipelines.clock import utc_now

FIXED = SOURCE.replace("type: float", "type: float, fix: decimal_comma")


def old(rows, **details):
    return page(rows, **{"fetched": datetime(2020, 1, 1)} | details)


def young(rows, **details):
    return page(rows, fetched=utc_now() - timedelta(hours=1), **details)


def temps(harvest):
    return harvest.column("SELECT temp FROM s ORDER BY device, time")


@pytest.fixture
def pruned(harvest):
    harvest.source("s", SOURCE)
    run(harvest, old(readings(1, "2,5", 3)))
    run(harvest, young(readings(4, "5,5", 6, start=3)))
    assert prune(harvest, older_than="1d").frozen == {"s": 3}
    return harvest


def test_frozen_rows_stay_with_their_records(pruned):
    pruned.source("s", FIXED)
    report = reclean(pruned)
    assert (tally(report), report.frozen) == ((0, 0, 1, 5), 3)
    assert temps(pruned) == [1, None, 3, 4, 5.5, 6]
    assert pruned.column("SELECT rule FROM gleanery_changes ORDER BY fetch_id") == [
        "unreadable",
        "decimal_comma",
    ]


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (", type: float", "", "holds this column as float"),
        ("[device, time]", "[time]", "key is device, time"),
        ("{from: d}", "{from: d, fix: upper}", "key's cells are read in another way"),
    ],
)
def test_a_new_type_or_key_needs_the_frozen_rows_dropped(pruned, before, after, said):
    pruned.source("s", SOURCE.replace(before, after))
    stored = everything(pruned)
    for options in ({}, {"freeze_unfit": True}):
        with pytest.raises(gleanery.GleaneryError, match=f"{said}.* 3 rows were pruned.*--drop-pruned"):
            reclean(pruned, **options)
    assert everything(pruned) == stored
    assert reclean(pruned, drop_pruned=True).frozen == 0
    assert pruned.column("SELECT _fetch FROM s") == [2, 2, 2]
    assert 1 not in pruned.column("SELECT fetch_id FROM gleanery_changes")


def test_a_column_that_left_the_file_stays_for_the_frozen_rows(pruned):
    pruned.source("s", SOURCE.replace("temp:", "heat:"))
    assert "kept for the frozen rows: temp" in reclean(pruned).notes
    assert pruned.rows("SELECT temp, heat FROM s ORDER BY time")[2:4] == [(3, None), (4, 4)]


def test_a_body_that_came_again_is_not_frozen(harvest):
    harvest.source("s", SOURCE)
    run(harvest, old(readings(1, "2,5", 3)))
    run(harvest, young(readings(1, "2,5", 3)))
    assert prune(harvest, older_than="1d").frozen == {"s": 0}
    harvest.source("s", SOURCE.replace(", type: float", ""))
    reclean(harvest)
    assert temps(harvest) == ["1", "2,5", "3"]


def test_a_row_that_was_put_in_by_hand_is_frozen(any_harvest):
    harvest = any_harvest
    harvest.source("s", SOURCE)
    run(harvest, readings(1, "2,5", 3))
    harvest.rows("INSERT INTO s (device, time, temp) VALUES ('z', '2025-01-01 00:00:00', 9)")
    harvest.source("s", FIXED + "dedup: {within: 1s}")
    assert reclean(harvest).frozen == 1
    assert harvest.rows("SELECT temp, _fetch FROM s WHERE device = 'z'") == [(9, None)]


@pytest.mark.parametrize(("column", "field"), [("{from: v,", "v"), ("{from: t,", "t")])
def test_recovery_from_a_renamed_field(harvest, column, field):
    harvest.source("s", SOURCE)
    run(harvest, readings(1, 2, 3))
    renamed = [
        {"new" if name == field else name: cell for name, cell in row.items()}
        for row in readings(9, 4, 5, start=2)
    ]
    assert run(harvest, page(renamed, "http://example.org/later")).rejected == 3
    assert "1 page not read (first: http://example.org/later: column" in str(reclean(harvest))

    harvest.source("s", SOURCE.replace(column, "{from: new,"))
    before = everything(harvest)
    with pytest.raises(
        gleanery.GleaneryError, match=r'(?s)org/data, fetched .*"new" is absent.*3 rows.*--freeze-unfit'
    ):
        reclean(harvest)
    assert everything(harvest) == before
    assert tally(reclean(harvest, dry_run=True, drop_unfit=True)) == (2, 2, 1, 0)
    assert tally(reclean(harvest, freeze_unfit=True)) == (2, 0, 1, 2)
    assert temps(harvest) == [1, 2, 9, 4, 5]
    assert harvest.column("SELECT reason FROM gleanery_removed") == ["revised"]
    assert reclean(harvest, freeze_unfit=True).run is None


def test_rows_are_not_frozen_beside_others_whose_keys_have_moved(harvest):
    harvest.source("s", SOURCE)
    run(harvest, readings(1, 2, 3), readings(4, 5, 6, start=3, w=1))
    harvest.source(
        "s", SOURCE.replace("{from: v,", "{from: w,").replace("{from: d}", "{from: d, fix: upper}")
    )
    with pytest.raises(gleanery.GleaneryError, match="come out otherwise"):
        reclean(harvest, freeze_unfit=True)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (SOURCE + "rows: dta", "dta"),
        (SOURCE.replace("type: time", "type: time, format: epoch_s"), "time"),
        (SOURCE.replace("{from: d}", "{value: '{site}'}") + "params: {site: [x, y]}", "without {site}"),
    ],
)
def test_a_typo_removes_nothing(harvest, source, said):
    harvest.source("s", SOURCE)
    run(harvest, readings(1))
    harvest.source("s", source.replace("org/data", "org/{site}") if "params" in source else source)
    with pytest.raises(gleanery.GleaneryError, match=f"does not fit the source file: .*{said}"):
        reclean(harvest)
    assert temps(harvest) == [1]


def test_a_part_that_left_the_file_is_unfit(harvest):
    harvest.source("s", with_parts("a", "b"))
    run(harvest, page(readings(1, 2), part=1), page(readings(7), part=2))
    harvest.source("s", with_parts("a"))
    with pytest.raises(gleanery.GleaneryError, match="no longer in `parts`"):
        reclean(harvest)
    reclean(harvest, freeze_unfit=True)
    assert temps(harvest) == [7, 2]
    reclean(harvest, drop_unfit=True)
    assert temps(harvest) == [1, 2]


def test_cells_from_a_pruned_part_outlive_later_revisions(harvest):
    source = SOURCE.replace("key:", "  wind: {from: w, type: int, optional: true}\nkey:")
    harvest.source("s", with_parts("now", "archive", source=source))
    run(harvest, old(readings(1, 2, w=5), part=1), old(readings(1, 8), part=2))
    run(harvest, young(readings(3, 3, w=6), part=1))
    before = table(harvest, "_parts", "_run")
    assert [row[2:4] for row in before] == [(1, 6), (8, 6)]
    prune(harvest, older_than="1d")
    assert reclean(harvest).frozen == 2
    assert table(harvest, "_parts", "_run") == before


def test_the_repeated_hour_is_not_misread_without_its_pruned_neighbour(harvest):
    harvest.source("s", SOURCE.replace("type: time", "type: time, zone: Europe/Berlin"))
    first, second = (
        [{"d": "a", "t": f"2025-10-26 {time}", "v": value} for time in times]
        for value, times in ((1, ("01:30", "02:00", "02:30")), (2, ("02:00", "02:30")))
    )
    run(harvest, page(first, fetched=datetime(2025, 11, 1)), young(second))
    assert temps(harvest) == [1, 1, 1, 2, 2]
    assert prune(harvest, older_than="1d").pages == 1
    assert reclean(harvest).run is None
