"""What a reclean does to the table and to what is built on it, on each database."""

import secrets

import pytest
from kit import databases
from kit.recleaning import SOURCE, everything, page, readings, reclean, run, story, table, tally, with_parts

import gleanery

WIDER = SOURCE.replace("key:", "  note: {from: n, optional: true}\nkey:")


def harvested(harvest, source=SOURCE):
    harvest.source("s", source)
    run(harvest, readings(1, "2,5", 3, n="x"))
    run(harvest, readings(4, 5, start=2), readings(7, device="b"))
    return harvest


def indexes(harvest):
    queries = {
        "sqlite": "SELECT name FROM sqlite_master WHERE type = 'index'",
        "postgres": "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema()",
        "mariadb": "SELECT index_name FROM information_schema.statistics WHERE table_schema = database()",
    }
    return harvest.column(queries[harvest.kind])


def test_a_new_fix_changes_only_its_rows_and_the_next_run_goes_on(any_harvest):
    harvest = harvested(any_harvest)
    harvest.source("s", SOURCE.replace("type: float", "type: float, fix: decimal_comma, about: Air"))
    report = reclean(harvest)
    assert (tally(report), report.columns) == ((0, 0, 1, 4), {"temp": 1, "_flags": 1})
    rows = harvest.rows("SELECT temp, _flags, _run FROM s ORDER BY device, time")
    assert rows == [(1, None, 1), (2.5, None, report.run), (4, None, 2), (5, None, 2), (7, None, 2)]
    changes = harvest.rows('SELECT run, "before", "after", rule FROM gleanery_changes')
    assert changes == [(1, "2,5", "2.5", "decimal_comma")]
    assert harvest.column("SELECT description FROM gleanery_columns WHERE name = 'temp'") == ["Air"]
    runs = harvest.rows("SELECT kind, status, seen FROM gleanery_runs ORDER BY id")
    assert runs[2:] == [("reclean", "complete", 0)]
    assert run(harvest, readings(1, "2,5")).duplicates == 2


def test_views_and_indexes_outlast_each_kind_of_change(any_harvest):
    harvest = harvested(any_harvest)
    harvest.rows("CREATE INDEX by_time ON s (time)")
    harvest.rows("CREATE VIEW latest AS SELECT device, temp FROM s WHERE _fetch > 1")
    harvest.rows("CREATE VIEW of_b AS SELECT temp FROM latest WHERE device = 'b'")
    steps = [
        (WIDER, (0, 0, 2, 3), 7),
        (SOURCE.replace(", type: float", ""), (0, 0, 5, 0), "7"),
        (SOURCE.replace("[device, time]", "[device]"), (0, 3, 2, 0), 7),
        (SOURCE.replace("key: [device, time]", ""), (4, 0, 0, 2), 7),
        (SOURCE + "dedup: {within: 1s}", (0, 1, 0, 5), 7),
    ]
    for source, counts, value in steps:
        harvest.source("s", source)
        assert tally(reclean(harvest)) == counts
        assert harvest.column("SELECT * FROM of_b") == [value]
        assert "by_time" in indexes(harvest)
        assert reclean(harvest).run is None
    assert run(harvest, readings(4, 6, 8, start=2)).stored == 1
    assert {name for name in databases.tables(harvest.url) if name.endswith("_s")} == {"gleanery_near_s"}


@pytest.mark.parametrize("any_harvest", ["sqlite", "postgres"], indirect=True)
def test_a_view_on_a_dropped_column_stops_it(any_harvest):
    harvest = harvested(any_harvest, WIDER)
    harvest.rows("CREATE VIEW notes AS SELECT note FROM s")
    harvest.source("s", SOURCE)
    before = everything(harvest)
    with pytest.raises(gleanery.GleaneryError, match="the view notes would not outlast"):
        reclean(harvest)
    assert everything(harvest) == before
    harvest.rows("DROP VIEW notes")
    assert "dropped from the table: note" in reclean(harvest).notes


@pytest.mark.parametrize("any_harvest", ["postgres"], indirect=True)
def test_grants_outlast_a_new_type(any_harvest):
    harvest = harvested(any_harvest)
    harvest.rows("CREATE VIEW temps WITH (security_barrier) AS SELECT temp FROM s")
    harvest.rows("GRANT SELECT ON s, temps TO pg_monitor")
    harvest.source("s", SOURCE.replace(", type: float", ""))
    reclean(harvest)
    may_read = "has_table_privilege('pg_monitor', '{}', 'SELECT')".format
    assert harvest.rows(f"SELECT {may_read('s')}, {may_read('temps')}") == [(1, 1)]
    options = harvest.column("SELECT reloptions FROM pg_class WHERE oid = 'temps'::regclass")
    assert options == [["security_barrier=true"]]


def test_what_would_be_lost_with_the_table_stops_it(any_harvest):
    harvest = harvested(any_harvest)
    harvest.rows("ALTER TABLE s ADD checked INTEGER")
    harvest.rows("UPDATE s SET checked = 1")
    harvest.source("s", WIDER)
    reclean(harvest)
    assert harvest.column("SELECT checked FROM s") == [1] * 5
    harvest.source("s", SOURCE)
    with pytest.raises(gleanery.GleaneryError, match='would lose its column "checked"'):
        reclean(harvest, dry_run=True)


def test_a_dropped_table_comes_back(any_harvest):
    harvest = harvested(any_harvest)
    before = story(harvest)
    harvest.rows("DROP TABLE s CASCADE" if harvest.kind == "postgres" else "DROP TABLE s")
    assert tally(reclean(harvest)) == (5, 0, 0, 0)
    assert story(harvest) == before


def test_awkward_names_values_and_long_keys(any_harvest):
    harvest, long = any_harvest, secrets.token_hex(2_000)
    source = """
        url: http://example.org/data
        columns: {'a "b"? %s': {from: d}, row: {from: n}, ok: {type: bool}, t: {type: time}, v: {type: float}}
        key: [t]
        """
    harvest.source("s", source)
    rows = [
        {"d": long, "n": "it's \\ é", "ok": True, "t": "2025-03-01T00:00:00.25Z", "v": 0.1 + 0.2},
        {"d": "É ", "n": "", "ok": False, "t": "2025-03-01T00:00:01Z", "v": 1e-300},
    ]
    run(harvest, page(rows))
    assert reclean(harvest).run is None
    before = harvest.rows("SELECT * FROM s ORDER BY t")
    harvest.source("s", source.replace("ok: {", "OK: {from: ok, ").replace("[t]", """['a "b"? %s', t]"""))
    assert tally(reclean(harvest)) == (0, 0, 0, 2)
    assert harvest.rows("SELECT * FROM s ORDER BY t") == before
    assert run(harvest, page(rows)).duplicates == 2


def test_matching_is_fitted_again_only_if_something_changed(any_harvest):
    harvest = any_harvest
    source = "url: http://example.org/data\ncolumns: {id: {}, name: {}, street: {}}\nkey: id\n"
    names = ["Ada Byron", "Carl Gauss", "Emmy Noether", "Niels Abel", "Sofia Kovalevskaya", "Leonhard Euler"]
    people = [
        {"id": at, "name": name, "street": f"{at * 37} {name[::-1]} Lane"} for at, name in enumerate(names)
    ]
    harvest.source("s", source)
    run(harvest, people, [people[2] | {"id": 10, "name": "Emmy  NOETHER"}])
    harvest.source("s", source + "dedup: {match: [name, street], review: review.csv}")
    assert tally(reclean(harvest, dry_run=True)) == (0, 1, 0, 6)
    assert not (harvest.path / "review.csv").exists()
    assert tally(reclean(harvest)) == (0, 1, 0, 6)
    assert (harvest.path / "review.csv").exists()
    assert run(harvest, [people[4] | {"id": 11}]).duplicates == 1
    assert reclean(harvest).run is None
    harvest.source("s", source)
    assert tally(reclean(harvest)) == (2, 0, 0, 6)
    assert harvest.rows("SELECT * FROM gleanery_removed") == []
    assert not {name for name in databases.tables(harvest.url) if name.endswith("_s")}


def test_parts_in_another_order_change_the_winner(any_harvest):
    harvest = any_harvest
    harvest.source("s", with_parts("a", "b"))
    run(harvest, page(readings(1), part=1), page(readings(2), part=2))
    harvest.source("s", with_parts("b", "a"))
    assert tally(reclean(harvest)) == (0, 0, 1, 0)
    assert [row[2] for row in table(harvest)] == [1]
    assert reclean(harvest).run is None
