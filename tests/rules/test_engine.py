import random
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
from engine_kit import checking, flags, run, setting
from polars.testing import assert_frame_equal

from cleaning.fixes import fix_chain, regex_fix, translation
from cleaning.rules.expressions.sql import parse
from cleaning.rules.model import Chain, Lookup, Mend, Reject, Repeat, Rule


def loop(*body, condition=None, at_most=3, **chain):
    rule = Rule("loop", Repeat(tuple(one.id for one in body), condition and parse(condition), at_most))
    return rule, {"loop": Chain((body,), **chain)}


def test_only_cells_that_really_change_are_written_and_recorded():
    outcome = run({"a": ["1.50", "007", "1.234", "n/a", None]}, setting(a="round(a, 2)"))
    assert outcome.rows["a"].to_list() == ["1.50", "007", "1.23", "n/a", None]
    assert outcome.changes.rows() == [(2, "a", "1.234", "1.23", "r")]
    assert flags(outcome) == [(3, "a", "unreadable")]


def test_a_stage_sees_the_rows_as_the_last_one_left_them():
    swap = [setting("one", a="b"), setting("two", b="a")]
    outcome = run({"a": ["1"], "b": ["2"]}, swap, setting(c="a * 10 + b"))
    assert outcome.rows.rows() == [("2", "1", "21")]


def test_two_rules_that_write_the_same_value_make_one_change():
    assert run({"a": ["1"]}, [setting("one", a="2"), setting("two", a="2")]).changes.height == 1


def test_a_check_passes_null_and_empties_what_fails():
    outcome = run({"t": ["20", "99", None], "u": ["a", "b", "c"]}, checking("t < 60", empties=("t",)))
    assert outcome.rows["t"].to_list() == ["20", None, None]
    assert outcome.changes.rows() == [(1, "t", "99", None, "r")]
    assert flags(outcome) == [(1, "t", "failed")]


def test_no_later_rule_sees_a_rejected_row():
    rejects = [Rule(name, Reject(parse("a > 1"))) for name in ("first", "second")]
    outcome = run({"a": ["1", "2", None]}, rejects, setting(a="0"))
    assert outcome.rows["a"].to_list() == ["0", "2", "0"]
    assert outcome.rejected.rows() == [(1, "first")]


def test_a_row_takes_one_branch_even_if_the_first_changes_its_condition():
    high, low = setting("high", "a > 5", a="a - 5"), setting("low", "a > 0", a="0")
    for stages in ([high, low], [[high, low]]):
        outcome = run({"a": ["9", "3", None]}, *stages, yields_to={"low": ("high",)})
        assert outcome.rows["a"].to_list() == ["4", "0", None]


def test_a_loop_goes_on_for_each_row_as_long_as_its_condition_holds():
    rule, loops = loop(setting("turn", a="a - 360"), condition="a >= 360")
    outcome = run({"a": ["10.0", "370", "1090", "9000", "x"]}, rule, loops=loops)
    assert outcome.rows["a"].to_list() == ["10.0", "10", "10", "7920", "x"]
    assert outcome.changes["index"].to_list() == [1, 2, 3, 2, 3, 2, 3]
    assert flags(outcome) == [(3, None, "unfinished"), (4, "a", "unreadable")]


def test_a_loop_without_a_condition_runs_until_nothing_changes():
    rule, loops = loop(Rule("peel", Mend({"a": (regex_fix(r"^\((.*)\)$", "$1"),)})), at_most=2)
    outcome = run({"a": ["x", "((x))", "(((x)))"]}, rule, loops=loops)
    assert outcome.rows["a"].to_list() == ["x", "x", "(x)"]
    assert flags(outcome) == [(2, None, "unfinished")]


def test_a_row_may_take_another_branch_in_each_round():
    body = setting("ten", "a >= 10", a="a - 10"), setting("one", "a >= 1", a="a - 1")
    rule, loops = loop(*body, at_most=9, yields_to={"one": ("ten",)})
    assert run({"a": ["12"]}, rule, loops=loops).changes["rule"].to_list() == ["ten", "one", "one"]


def test_fixes_make_one_change_to_a_cell():
    fixes = {"t": fix_chain([regex_fix(" °C", ""), "decimal_comma"]), "s": (translation({"1": "on"}),)}
    outcome = run({"t": ["2,5 °C", "1.50"], "s": ["1", "9"]}, Rule("r", Mend(fixes)))
    assert outcome.changes.rows() == [(0, "t", "2,5 °C", "2.5", "r"), (0, "s", "1", "on", "r")]
    assert outcome.flags.is_empty()


@pytest.mark.parametrize(
    ("dtype", "old", "fitting", "new", "unfit"),
    [
        (pl.Int8, 1, "4 / 2", 2, "300"),
        (pl.Int64, 1, "'12'", 12, "2.5"),
        (pl.UInt64, 1, "18446744073709551615", 2**64 - 1, "-1"),
        (pl.Float32, 1.0, "0.5", 0.5, "1e300"),
        (pl.Float64, 1.0, "0.1 + 0.2", 0.3, "9007199254740993"),
        (pl.Decimal(5, 2), Decimal(1), "0.1 + 0.2", Decimal("0.3"), "0.125"),
        (pl.Date, date(2020, 1, 1), "'2021-02-03'", date(2021, 2, 3), "'2021-02-03 04:00'"),
        (pl.Enum(["a", "b"]), "a", "'b'", "b", "'c'"),
    ],
)
def test_a_typed_column_keeps_its_type(dtype, old, fitting, new, unfit):
    rows = {"n": [0, 1, 2], "a": pl.Series([old] * 3, dtype=dtype)}
    rules = [setting(str(n), f"n = {n}", a=value) for n, value in enumerate([fitting, unfit, "null"])]
    outcome = run(rows, rules)
    assert (outcome.rows["a"].dtype, outcome.rows["a"].to_list()) == (dtype, [new, old, None])
    assert flags(outcome) == [(1, "a", "does_not_fit")]


def test_zoned_times_booleans_and_nan():
    times = pl.Series([datetime(2024, 1, 1, tzinfo=UTC)] * 2).dt.convert_time_zone("Asia/Tokyo")
    rows = {"t": times, "ok": [True, False], "x": [float("nan"), 1.0]}
    outcome = run(rows, setting(when="ok", t="t + interval 1 hour", ok="hour(t) > 0"), checking("x < 5"))
    assert outcome.rows["t"].dt.hour().to_list() == [10, 9]
    assert outcome.changes["after"].to_list() == ["2024-01-01 01:00:00Z", "false"]
    assert flags(outcome) == [(0, "x", "unreadable")]


def test_added_columns_are_typed_beside_typed_ones():
    rule = setting(half="n / 2", size="length(n)", big="n > 1", label="'x'")
    assert run({"n": [3]}, rule).rows.row(0) == (3, 1.5, 1, True, "x")
    assert run({"n": ["3"]}, rule).rows.row(0) == ("3", "1.5", "1", "true", "x")


@pytest.mark.parametrize("size", [1, 7])
def test_batches_give_the_same_result(size):
    dice = random.Random(size)
    cells = ["1", "2.50", "400", "800", "x", "", None, "12345678901234567890", "2024-01-01 00:00:00"]
    rows = pl.DataFrame({name: dice.choices(cells, k=42) for name in "abc"})
    wrap, loops = loop(setting("turn", a="a - 360"), condition="a >= 360")
    stages = [
        [
            Rule("out", Reject(parse("b < 5 and c > 300"))),
            setting("sum", "b < 500", c="coalesce(a, 0) + b / 3"),
        ],
        wrap,
        [
            checking("a <= c", "order", empties=("b",)),
            Rule("find", Lookup("t", {"a": "k"}, "fill", {"d": "v"})),
        ],
        setting("last", "d is null", d="greatest(b, c * 0.1)"),
    ]
    options = {"loops": loops, "tables": {"t": {"k": [1, 40], "v": ["one", "forty"]}}}
    whole = run(rows, *stages, **options)
    parts = [run(part, *stages, **options) for part in [*rows.iter_slices(size), rows.clear()]]
    assert_frame_equal(pl.concat(part.rows for part in parts), whole.rows)
    for name in ("changes", "flags", "rejected"):
        moved = [
            getattr(part, name).with_columns(pl.col("index") + at * size) for at, part in enumerate(parts)
        ]
        assert getattr(whole, name).height
        assert_frame_equal(pl.concat(moved), getattr(whole, name), check_row_order=False)


def test_a_large_batch_gives_what_small_ones_give():
    dice = random.Random(4)
    rows = pl.DataFrame({name: dice.choices(["1,5 C", " 7", "-999", None], k=500) for name in "ab"})
    rows = rows.with_columns(empty=pl.lit(None, pl.String))
    fixes = fix_chain([regex_fix(" C", ""), "decimal_comma"])
    stages = [
        [Rule(name, Mend({name: fixes})) for name in rows.columns],
        [checking(f"{name} > -50", f"{name}?", empties=(name,)) for name in "ab"],
        [setting("low", "a < 5", c="a + b"), setting("high", "a >= 5", c="a - b")],
    ]
    small, large = run(rows, *stages), run(pl.concat([rows] * 120), *stages)
    assert_frame_equal(large.rows, pl.concat([small.rows] * 120))
    assert_frame_equal(large.changes.filter(pl.col("index") < 500), small.changes)
    assert_frame_equal(large.flags.filter(pl.col("index") < 500), small.flags)


def test_a_loop_cannot_swell_a_cell_without_end():
    rule, loops = loop(setting("double", a="a || a"), at_most=100)
    outcome = run({"a": ["x", ""]}, rule, loops=loops)
    assert outcome.rows["a"].to_list() == ["x" * 1024, ""]
    assert flags(outcome) == [(0, None, "unfinished")]
