import random
import re
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from engine_kit import flags, run, setting

from cleaning.rules.errors import RuleError
from cleaning.rules.model import Lookup, Period, Rule
from cleaning.rules.running.key_index import KeyIndex

SITES = {"id": ["a", "b", "c", "a", None], "site": ["roof", "52.50", None, "roof", "nowhere"]}


def look(rows, table, how="fill", period=None, on=None):
    columns = {} if how == "exists" else {"site": "site"}
    rule = Rule(
        "r", Lookup("t", {"device": "id"} if on is None else on, how, columns, period), place="f.yml:3"
    )
    return run(rows, rule, tables={"t": table})


def test_exists_flags_unknown_keys_and_passes_null():
    assert flags(look({"device": ["a", "A", None]}, SITES, "exists")) == [(1, "device", "not_found")]


def test_agrees_compares_what_both_sides_have():
    rows = {"device": ["a", "a", "a", "b", "c", "z"], "site": ["roof", "yard", None, "52.5", "x", "x"]}
    assert flags(look(rows, SITES, "agrees")) == [(1, "site", "disagrees"), (5, "device", "not_found")]


def test_fill_writes_empty_cells_and_replace_any_but_neither_empties():
    rows = {"device": ["a", "a", "b", "c", "z", None], "site": [None, "yard", " ", "x", "y", None]}
    assert look(rows, SITES).rows["site"].to_list() == ["roof", "yard", "52.50", "x", "y", None]
    assert look(rows, SITES, "replace").rows["site"].to_list() == ["roof", "roof", "52.50", "x", "y", None]


def test_a_value_of_the_other_table_must_fit_our_type():
    outcome = look({"device": ["a", "b"], "site": [1.0, 2.0]}, SITES, "replace")
    assert outcome.rows["site"].to_list() == [1.0, 52.5]
    assert flags(outcome) == [(0, "site", "does_not_fit")]


@pytest.mark.parametrize(
    ("ours", "theirs", "found"),
    [
        (["007", "7.0", "7.5", "8"], [7], [True, True, False, False]),
        ([7, 8], ["007", "junk"], [True, False]),
        (["007", "7"], ["7"], [False, True]),
        (["9007199254740993", "9007199254740992"], [2**53 + 1], [True, False]),
        ([0.5, -0.0], ["0.50", "0"], [True, True]),
        ([datetime(2024, 1, 1)], ["2024-01-01T01:00+01:00"], [True]),
        (["a"], pl.Series([], dtype=pl.String), [False]),
    ],
)
def test_keys_of_different_types(ours, theirs, found):
    table = pl.DataFrame({"id": theirs}).with_columns(site=pl.lit("here"))
    assert look({"device": ours}, table).rows["site"].is_not_null().to_list() == found


def test_a_key_that_a_rule_changes_is_looked_up_again():
    first, second = (Rule(name, Lookup("t", {"device": "id"}, "fill", {name: "site"})) for name in "xy")
    outcome = run({"device": ["a"]}, first, setting(device="'b'"), second, tables={"t": SITES})
    assert outcome.rows.rows() == [("b", "roof", "52.50")]


@pytest.mark.parametrize(
    ("table", "period", "message"),
    [
        (
            {"id": ["a", "b", "a"], "site": ["x", "y", "z"]},
            None,
            'id "a": site is "x" in row 1 and "z" in row 3',
        ),
        ({"id": ["a"], "Site": ["x"]}, None, 'no column "site". Did you mean "Site"?'),
        ({"from": ["2024-01-01", "2024-01-05"], "to": ["2024-01-06", None]}, "to", "periods that overlap"),
        ({"from": ["2024-01-01", "2024-01-01"]}, "", "periods that overlap"),
        ({"from": ["2024-01-01", "soon"]}, "", 'row 2 of t, from "soon" is not a time'),
        ({"from": ["2024-01-02"] * 2, "to": ["2024-01-01"] * 2}, "to", "to is before from"),
    ],
)
def test_a_doubtful_table_is_refused(table, period, message):
    if period is not None:
        table, period = (
            {"id": ["a", "a"], "site": ["x", "y"], **table},
            Period("time", "from", period or None),
        )
    with pytest.raises(RuleError, match=f'f.yml:3: rule "r": .*{re.escape(message)}'):
        look({"device": ["a"], "time": ["2024-01-01"]}, table, period=period)


def test_periods_of_times_need_no_key():
    table = {"from": ["2024-01-01", None], "site": ["new", "old"]}
    rows = {"time": ["2024-01-01T00:30+01:00", "2024-01-01T00:00Z", None, "?"]}
    outcome = look(rows, table, period=Period("time", "from"), on={})
    assert outcome.rows["site"].to_list() == ["old", "new", None, None]
    assert flags(outcome) == [(3, "time", "unreadable")]


def test_periods_give_what_a_search_of_every_row_gives():
    dice, refused = random.Random(2), 0
    asked = [(device, time) for device in "abc" for time in range(-6, 12)]
    for _ in range(120):
        table = []
        for start in dice.choices(range(-4, 6), k=dice.randint(1, 5)):
            end = dice.choice([None, start + dice.randint(0, 5)])
            table.append((dice.choice("ab"), start, end, dice.choice("xxy")))

        def sites(device, time, table=table):
            own = [row for row in table if row[0] == device and row[1] != row[2]]
            for _, start, end, site in own:
                following = min((row[1] for row in own if row[1] > start), default=99)
                if start <= time < (following if end is None else end):
                    yield site

        expected = [set(sites(*question)) for question in asked]
        schema = {"id": pl.String, "from": pl.Int64, "to": pl.Int64, "site": pl.String}
        frames = (
            pl.DataFrame(asked, ["device", "time"], orient="row"),
            pl.DataFrame(table, schema, orient="row"),
        )
        if any(len(found) > 1 for found in expected):
            refused += 1
            with pytest.raises(RuleError, match="overlap"):
                look(*frames, period=Period("time", "from", "to"))
        else:
            got = look(*frames, period=Period("time", "from", "to")).rows["site"].to_list()
            assert got == [min(found, default=None) for found in expected], table
    assert 10 < refused < 60


def test_keys_with_one_hash_are_told_apart():
    class Crowded(KeyIndex):
        def _hashes(self, keys, rows):
            return super()._hashes(keys, rows) & np.uint64(3 << 62)

    dice = random.Random(3)
    table, asked = (
        [(dice.choice("abcdef"), dice.choice([1, 2, 3, None])) for _ in range(n)] for n in (20, 99)
    )
    own, probes = (pl.DataFrame(keys, orient="row").get_columns() for keys in (table, asked))
    index = Crowded(own)
    for keys, found in ((asked, index.find(probes)), (table, index.first_rows())):
        assert found.tolist() == [table.index(key) if key in table and key[1] else -1 for key in keys]


@pytest.mark.parametrize(("key", "value", "time"), [("^a.*$", "*", "^$"), ("*", "^b$", "index")])
def test_names_that_polars_takes_for_patterns(key, value, time):
    rows = {key: ["1", None], value: [None, " 2"], time: ["2024-01-02"] * 2}
    table = {key: [1, None], value: ["5", None], time: ["2024-01-01"] * 2}
    rule = Rule("r", Lookup("t", {key: key}, "fill", {value: value}, Period(time, time)))
    outcome = run(rows, rule, setting(**{value: f'"{value}" + 1'}), tables={"t": table})
    assert outcome.rows.to_dict(as_series=False) == {**rows, value: ["6", "3"]}
