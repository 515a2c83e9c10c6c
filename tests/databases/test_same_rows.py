"""Awkward names and values come back from each database as they went in."""

import json
import random
import sys
from datetime import datetime

import polars as pl
import pytest
from databases_kit import READINGS, readings

from cleaning.columns import TIME
from pipelines.errors import SourceError, StoreError
from pipelines.store import bulk
from pipelines.store.bookkeeping.ledger import raw_page
from pipelines.store.database import Database
from pipelines.store.rows.keyed_table import KeyedTable

TEXTS = [
    *("a", "A", "a ", "a  ", " a", "á", "a\u0301", "ä", "ae", "ß", "ss", "😀", "😁", "1", "01", "1.0", "a\t"),
    *(
        "NULL",
        "null",
        "\\N",
        "\\.",
        "\\",
        "\\\\",
        "\\'",
        "'",
        "''",
        '"',
        '""',
        "{a,b}",
        "a,b",
        "a\nb",
        "a\r\nb",
    ),
    *("%", "%s", "%%", "%(a)s", "?", ":a", "$1", "p.column1", "\x1a", "'); DROP TABLE s; --", "\\'; --"),
]
NAMES = ["order", "key", "row", "Mixed Case", 'a"b', "a'b", "a`b", "a\\b", "100%", "%s", "%(x)s", "a?", ":a"]
NAMES += ["p.column1", "t", "p", "größe", "grosse", "x" * 62 + "a", "x" * 62 + "b", 'x"; DROP TABLE s; --']


def define(harvest, columns, key, rest="", name="s"):
    text = json.dumps(columns, ensure_ascii=False), json.dumps(key, ensure_ascii=False)
    harvest.source(name, f"url: http://example.org\ncolumns: {text[0]}\nkey: {text[1]}\n{rest}")


def noise(seed, length):
    """Return text that no compression makes short."""
    return "".join(random.Random(seed).choices("abcdefghijklmnopqrstuvwxyzäöü😀0123456789", k=length))


def test_keys_differ_by_case_accent_and_trailing_space(any_harvest):
    define(any_harvest, ["id", "value"], ["id"])
    rows = [{"id": text, "value": text} for text in TEXTS]
    assert any_harvest.feed("s", json.dumps(rows[::2]), json.dumps(rows)).stored == len(TEXTS)
    assert any_harvest.rows("SELECT id, value FROM s ORDER BY id") == [(t, t) for t in sorted(TEXTS)]
    revised = [{"id": text, "value": f"{text}!"} for text in TEXTS[::3]]
    report = any_harvest.feed("s", json.dumps(revised + rows[1::3]))
    assert (report.stored, report.revised, report.duplicates) == (0, len(revised), len(rows[1::3]))
    expected = {row["id"]: row["value"] for row in rows + revised}
    assert dict(any_harvest.rows("SELECT id, value FROM s")) == expected
    assert any_harvest.column("SELECT value FROM s WHERE id = 'a'") == ["a!"]


def test_extreme_values_are_exact_and_then_duplicates(any_harvest):
    cells = {
        "f": [
            0.1,
            52.5200066,
            1 / 3,
            sys.float_info.max,
            -sys.float_info.max,
            5e-324,
            1e22,
            123456789.12345679,
        ],
        "i": [2**63 - 1, -(2**63), 2**53 + 1, 0, -1, None, 2**31, 7],
        "b": [True, False, None, True, True, False, False, None],
        "t": ["", None, " ", "x" * 70_000, "NULL", "\\N", "\n", "😀"],
    }
    times = [
        "1000-01-02 00:00:00",
        "1582-10-10 00:00:00",
        "1969-12-31 23:59:59.999999",
        "2038-01-19 03:14:08",
    ]
    times += [
        "2026-03-29 02:30:00",
        "2026-03-29 02:30:00.000001",
        "2026-03-29 02:30:00.500000",
        "9999-12-29 00:00:00",
    ]
    types = {"f": "float", "i": "int", "b": "bool", "t": "text"}
    define(
        any_harvest,
        {"at": {"type": "time", "zone": "UTC"}} | {n: {"type": t} for n, t in types.items()},
        ["at"],
    )
    rows = list(zip(times, *cells.values(), strict=True))
    body = json.dumps([dict(zip(["at", *cells], row, strict=True)) for row in rows])
    any_harvest.feed("s", body)
    assert any_harvest.rows('SELECT "at", f, i, b, t FROM s ORDER BY 1') == sorted(rows)
    assert any_harvest.feed("s", body + " ").duplicates == len(rows)


def test_frames_survive_every_way_in_and_out(any_harvest):
    rng = random.Random(1)
    floats = [
        -0.0,
        1e-7,
        1e15,
        1e16,
        *(rng.uniform(-1, 1) * 10.0 ** rng.randint(-300, 300) for _ in TEXTS[4:]),
    ]
    times = [datetime.min, datetime.max, *(datetime(2026, 1, 1, 0, 0, 0, n) for n in range(len(TEXTS) - 2))]
    rows = pl.DataFrame({"k": TEXTS, "f": floats, "at": pl.Series(times, dtype=TIME), "v": TEXTS[::-1]}).sort(
        "k"
    )
    table, database = KeyedTable("t", rows.schema, ["k", "f", "at"], []), Database(any_harvest.database)
    changed = rows.with_columns(v=pl.col("v").shift(1))
    with database.transaction() as connection:
        table.create_or_widen(connection)
        table.insert(connection, rows[::2])
        table.insert(connection, rows, replace=True)
        assert table.with_keys(connection, rows).sort("k").equals(rows)
        table.update(connection, changed)
        table.delete(connection, rows[:5])
    with database.reading() as connection:
        rest = "FROM t WHERE k != ? AND at >= ? ORDER BY k"
        parts = list(bulk.stream(connection, rows.schema, rest, ("none", datetime.min), rows=10))
    database.close()
    assert [part.height for part in parts[:2]] == [10, 10]
    assert pl.concat(parts).equals(changed[5:])
    assert "-0.0" not in map(str, any_harvest.column("SELECT f FROM t"))


def test_names_stay_names(any_harvest):
    name = "Größe-1." + "x" * 38
    define(any_harvest, NAMES[:-2], NAMES[:14], "dedup: {match: [größe]}", name)
    any_harvest.feed(name, json.dumps([dict.fromkeys(NAMES, "one")]))
    define(any_harvest, NAMES, NAMES[:14], "dedup: {match: [größe]}", name)
    report = any_harvest.feed(name, json.dumps([dict.fromkeys(NAMES, "one"), {n: n for n in NAMES}]))
    assert (report.stored, report.revised) == (1, 1)
    stored = any_harvest.rows(f'SELECT {", ".join(map(bulk.quoted, NAMES))} FROM "{name}" ORDER BY "order"')
    assert stored == [("one",) * len(NAMES), tuple(NAMES)]


@pytest.mark.parametrize(("name", "refused_by"), [("xmin", "postgres"), ("temp 🌡", "mariadb")])
def test_a_name_that_one_database_cannot_take_is_refused_with_its_line(any_harvest, name, refused_by):
    define(any_harvest, ["id", name], ["id"])
    if any_harvest.kind != refused_by:
        assert any_harvest.feed("s", json.dumps([{"id": 1, name: 2}])).stored == 1
        return
    with pytest.raises(SourceError, match=r"s\.yml:2: .* Choose another"):
        any_harvest.feed("s", "[]")
    assert any_harvest.rows("SELECT * FROM gleanery_runs") == []


def test_keys_of_any_length_are_told_apart(any_harvest):
    define(any_harvest, ["a", "b", "value"], ["a", "b"])
    long = noise(1, 9000)
    keys = [
        ("short", "x"),
        (long[:380], "x"),
        (long[:380] + " " * 9, "x"),
        (long + "a", "x"),
        (long + "A", "x"),
    ]
    keys += [("x", long), (long, long)]

    def feed(keys, value):
        return any_harvest.feed("s", json.dumps([{"a": a, "b": b, "value": value} for a, b in keys]))

    assert [feed(keys[:n], "old").stored for n in (2, 3, 7)] == [2, 1, 4]
    assert feed(keys[::2], "new").revised == 4
    expected = [(*key, "old" if at % 2 else "new") for at, key in enumerate(keys)]
    assert sorted(any_harvest.rows("SELECT a, b, value FROM s")) == sorted(expected)


def test_long_series_names_work_with_dedup_that_comes_later(any_harvest):
    one, other = noise(2, 4000) + "1", noise(2, 4000) + "2"
    any_harvest.source("s", READINGS)
    any_harvest.feed("s", readings((one, 10, 1), (one, 11, 1), (other, 11, 1), (other, 12, 1)))
    any_harvest.source("s", READINGS + "dedup: {within: 2s}")
    assert any_harvest.feed("s", "[]").displaced == 2
    assert any_harvest.feed("s", readings((one, 11, 9))).restored == 1
    assert sorted(any_harvest.rows("SELECT device, temp FROM s")) == [(one, 1), (one, 9), (other, 1)]
    assert any_harvest.column("SELECT count(*) FROM gleanery_removed WHERE reason = 'near_duplicate'") == [1]


def test_a_thousand_columns_and_a_key_of_forty(any_harvest):
    names = [f"c{number}" for number in range(1000)]
    define(any_harvest, names, names[:40])
    rows = [dict.fromkeys(names, "1") | {"c39": last} for last in "ab"]
    any_harvest.feed("s", json.dumps(rows))
    assert any_harvest.feed("s", json.dumps([rows[0] | {"c999": "2"}])).revised == 1
    assert any_harvest.rows("SELECT c39, c999 FROM s ORDER BY 1") == [("a", "2"), ("b", "1")]


def test_nul_and_half_a_surrogate_stop_nothing(any_harvest):
    any_harvest.source("s", READINGS)
    good = [("a", second, 1) for second in range(9)]
    report = any_harvest.feed("s", readings(*good, ("b\0c", 1, 1), ("d\ud800", 1, 1), ("e", "\0", 1)))
    assert (report.complete, report.stored, report.rejected) == (True, 11, 1)
    assert any_harvest.column("SELECT DISTINCT device FROM s ORDER BY 1")[:2] == ["a", "bc"]
    spelt = "b\\x00c" if any_harvest.kind == "postgres" else "b\0c"
    assert spelt in any_harvest.column('SELECT "before" FROM gleanery_changes')
    assert not any_harvest.feed("s", '{"error": "\\u0000"}').complete


def test_a_page_larger_than_a_packet_is_kept_whole(any_harvest):
    any_harvest.source("s", READINGS)
    body = random.Random(0).randbytes(17 * 2**20)
    any_harvest.feed("s", body)
    database = Database.existing(any_harvest.database)
    with database.reading() as connection:
        assert raw_page(connection, any_harvest.column("SELECT hash FROM gleanery_fetches")[0]) == body
    any_harvest.rows("DELETE FROM gleanery_pages")
    assert any_harvest.rows("SELECT number FROM gleanery_page_tails") == []


@pytest.mark.parametrize("any_harvest", ["mariadb"], indirect=True)
def test_a_row_larger_than_a_packet_names_the_setting(any_harvest):
    [packet] = any_harvest.column("SELECT @@max_allowed_packet")
    define(any_harvest, ["id", "text"], ["id"])
    with pytest.raises(StoreError, match="Raise its max_allowed_packet"):
        any_harvest.feed("s", json.dumps([{"id": 1, "text": "x"}, {"id": 2, "text": "x" * packet}]))
    assert any_harvest.rows("SELECT id FROM s") == []
