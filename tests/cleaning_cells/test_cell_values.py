import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cleaning.cells import clean_column
from cleaning.fixes import NAMED_FIXES
from pipelines.source.column import Column


def clean(cells, **keys):
    spec = Column.model_validate(keys).spec("v", [])
    return clean_column(pl.Series(cells, dtype=pl.String), spec, "UTC")


def outcome(cell, **keys):
    """Return the value, or else the flag that explains why there is none."""
    column = clean([cell], **keys)
    return column.flags.item() or column.values.item()


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("float", {" 2.5\xa0": 2.5, "+1": 1, ".5": 0.5, "0.14e1": 1.4, "−3": -3, "": None}),
        ("float", dict.fromkeys(("2,5", "1 000", "1_0", "0x10", "<0.1", "true", "1e999"), "unreadable")),
        ("float", dict.fromkeys(("NaN", "-inf", "Infinity"), "not_a_number")),
        ("int", {"007": 7, "12.0": 12, "1e3": 1000, "−3": -3, "9007199254740993": 9007199254740993}),
        ("int", dict.fromkeys(("2.7", "9" * 20, "1e30"), "unreadable")),
        ("bool", {"true": True, "OFF": False, "1": True, "no": False, "2": "unreadable"}),
        ("text", {"007": "007", " a ": " a ", "None": "None", "41E7": "41E7"}),
    ],
)
def test_types(kind, cells):
    assert {cell: outcome(cell, type=kind) for cell in cells} == cells


@pytest.mark.parametrize(
    ("fix", "before", "after"),
    [
        ("trim", "\t a b\xa0", "a b"),
        ("lower", "ÖL", "öl"),
        ("upper", "öl", "ÖL"),
        ("collapse_spaces", "a \n b", "a b"),
        ("full_width", "－１２．５　℃", "-12.5 ℃"),
        ("html_entities", "ft&#179;/s &amp; a&copy=2", "ft³/s & a&copy=2"),
        ("control_chars", "a\x07\u200bb\tc", "ab\tc"),
        ({"pattern": r"\s*°C$", "to": ""}, "21 °C", "21"),
        ({"pattern": "-", "to": "$"}, "a-b-c", "a$b$c"),
        ({"pattern": r"(\d+)-(\d+)", "to": r"\2x$1"}, "1-2", "2x1"),
        ({"pattern": r"(?P<n>\d+)-", "to": r"${n}:\g<n>:$n:\g<1>"}, "7-", "7:7:7:7"),
        ([{"pattern": "a", "to": "B"}, "lower"], "a", "b"),
    ],
)
def test_fixes_of_text(fix, before, after):
    assert outcome(before, fix=fix) == after


@pytest.mark.parametrize(
    ("fix", "cells"),
    [
        (
            "decimal_comma",
            {"2,5": 2.5, "-0,75": -0.75, ",5": 0.5, "1.234,5": 1234.5, "2.5": 2.5, "1,234": 1.234},
        ),
        ("decimal_comma", dict.fromkeys(("1.234", "1,2,3", "1,234.5", "1.2,3"), "unreadable")),
        ("thousands", {"1,234": 1234, "-1,234,567.5": -1234567.5, "1 234": 1234, "1'234.5": 1234.5}),
        ("thousands", dict.fromkeys(("2,5", "0,123", "12,34"), "unreadable")),
        (["thousands", "decimal_comma"], {"1.234": 1234, "1,234": 1.234, "1 234,5": 1234.5}),
        (["decimal_comma", "thousands"], {"1.234": 1234, "1,234": 1.234}),
        ([{"pattern": "°C", "to": ""}, "decimal_comma"], {"21,5 °C": 21.5}),
    ],
)
def test_fixes_of_numbers(fix, cells):
    assert {cell: outcome(cell, type="float", fix=fix) for cell in cells} == cells


def test_markers_compare_as_numbers_before_and_after_fixes():
    column = clean(
        ["-200", "-200.0", "-200,0", " n/a ", "-20"],
        type="float",
        fix="decimal_comma",
        missing=["-200", "n/a"],
    )
    assert (column.values.to_list(), column.flags.count()) == ([None] * 4 + [-20], 0)


def test_an_identifier_is_not_a_marker_that_equals_it_as_a_number():
    assert clean(["999", "0999"], missing="999").values.to_list() == [None, "0999"]


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        ("degF", "degC", "98.6", 37.0),
        ("F", "C", "-40", -40.0),
        ("°F", "Celsius", "32", 0.0),
        ("K", "degC", "288.28", 15.13),
        ("Pa", "hPa", "101325", 1013.25),
        ("mbar", "kPa", "1000", 100.0),
        ("ft", "m", "10", 3.048),
        ("km/h", "m/s", "36", 10.0),
        ("knots", "km/h", "10", 18.52),
        ("mph", "km/h", "1", 1.609344),
        ("in", "mm", "1", 25.4),
        ("ft3/s", "m3/s", "1", 0.028316846592),
        ("cfs", "L/s", "1", 28.316846592),
        ("mg/m3", "µg/m³", "0.5", 500.0),
        ("Wh", "kWh", "1500", 1.5),
        ("inHg", "hPa", "29.92", pytest.approx(1013.2, abs=0.1)),
        ("ppm", "ppb", "0.04", 40.0),
    ],
)
def test_units(old, new, before, after):
    assert outcome(before, type="float", unit={"from": old, "to": new}) == after


def test_markers_are_in_the_old_unit_and_the_range_in_the_new():
    keys = {"type": "float", "missing": "-999", "range": ["0", "100"], "unit": {"from": "degF", "to": "degC"}}
    assert [outcome(cell, **keys) for cell in ("-999", "212", "31")] == [None, 100, "out_of_range"]


@pytest.mark.parametrize(
    ("ends", "kept"), [(["0", "10"], [None, 0, 10, None]), (["0", "null"], [None, 0, 10, 11])]
)
def test_a_range_includes_its_ends(ends, kept):
    assert clean(["-1", "0", "10", "11"], type="int", range=ends).values.to_list() == kept


@given(
    st.lists(st.none() | st.text(max_size=12) | st.text("0123456789.,-+e :TZ１", max_size=22), max_size=6),
    st.sampled_from(["text", "int", "float", "bool", "time"]),
    st.lists(st.sampled_from(sorted(NAMED_FIXES)), max_size=3),
)
def test_no_cell_is_emptied_without_a_record(cells, kind, fixes):
    column = clean(cells, type=kind, fix=fixes)
    emptied = {at for at, cell in enumerate(cells) if cell and cell.strip() and column.values[at] is None}
    assert len(column.values) == len(cells)
    assert emptied <= set(column.changes["index"])


def test_each_change_is_in_the_database(harvest):
    harvest.source(
        "t",
        """
        url: http://example.org/
        missing: [-999]
        columns:
          id: {}
          temp: {type: float, range: [-50, 60], fix: [{pattern: ' C$', to: ''}, decimal_comma]}
          state: {fix: [trim, lower]}
        key: [id]
        """,
    )
    harvest.feed("t", "id;temp;state\na;2,5 C; ON\nb;-999;on\nc;99;on\nd;warm;on\ne;1;on\n")
    assert harvest.rows("SELECT temp, state, _flags FROM t ORDER BY id") == [
        (2.5, "on", None),
        (None, "on", None),
        (None, "on", "temp:out_of_range"),
        (None, "on", "temp:unreadable"),
        (1.0, "on", None),
    ]
    assert set(harvest.rows('SELECT "column", "before", "after", rule FROM gleanery_changes')) == {
        ("temp", "2,5 C", "2,5", "pattern  C$"),
        ("temp", "2,5", "2.5", "decimal_comma"),
        ("state", " ON", "ON", "trim"),
        ("state", "ON", "on", "lower"),
        ("temp", "-999", None, "missing"),
        ("temp", "99", None, "out_of_range"),
        ("temp", "warm", None, "unreadable"),
    }
