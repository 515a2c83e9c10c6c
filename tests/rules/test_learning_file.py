"""The file of learned rules: sound, the same each time, and within the limits, whatever the table holds."""

import polars as pl
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from learning_kit import outcome, run_file, table

from cleaning.rules.learning import learn
from cleaning.rules.learning.proposal import Proposal, Replace
from pipelines.rules import proposals
from pipelines.rules.proposals import as_rule_file

AWKWARD = ["no", "007", "null", "~", "*", "^a.*$", "$1 ${x}", 'it\'s "so"', "a: b #c", "{x}", "a\\b", "x\ny"]
AWKWARD += [
    "select",
    "- x",
    " a ",
    "a\u3000b",
    "\u2028",
    "\U0001f600",
    "%",
    "=",
    "right_x",
    "温度(℃)",
    "\x85\x7f",
]
PIECES = [
    *AWKWARD,
    "N/A",
    "-999",
    "1",
    "2.5",
    " kg",
    "°C",
    ",",
    "1e999",
    "2024-01-02",
    "north",
    "\0",
    "٣",
    "<<",
]


def dirty_and_clean(names, text):
    places = [f"{word} {text}".strip() for word in ("boiler room", "northern roof", "cellar stairs")]
    keys = [f"key {text}{at % 12}" for at in range(120)]
    clean = [keys, [places[at % 3] for at in range(120)], [str(at) for at in range(120)]]
    dirty = [list(cells) for cells in clean]
    dirty[1][:3] = [places[0].replace("oi", "io"), None, places[0]]
    dirty[2][50:53] = ["50 kg", "51kg", "N/A"]
    clean[2][52] = None
    return (table(dict(zip(names, columns, strict=True))) for columns in (dirty, clean))


@pytest.mark.parametrize("text", AWKWARD)
def test_any_text_may_be_in_names_and_cells(text):
    for names in ([text, "b", "c"], ["a", text, "c"], ["a", "b", text]):
        dirty, clean = dirty_and_clean(names, text)
        assert outcome(dirty).rows.rows() == clean.rows()


cells = st.none() | st.lists(st.sampled_from(PIECES), max_size=3).map("".join)


@settings(max_examples=40)
@given(
    st.lists(st.lists(cells, min_size=1, max_size=8), min_size=1, max_size=3),
    st.randoms(use_true_random=True),
)
def test_any_table_gives_sound_rules_that_all_have_an_effect(vocabularies, rng):
    rng.seed(0)
    weights = [64, 32, 16, 2, 1, 1, 1, 1]
    rows = table(
        {f"c{at}": rng.choices(one, weights[: len(one)], k=90) for at, one in enumerate(vocabularies)}
    )
    rows = rows.with_columns(pl.all().replace("", None))
    found = outcome(rows)
    assert {*found.changes["rule"], *found.flags["rule"]} == {proposal.id for proposal in learn(rows)}


@pytest.mark.parametrize("columns", [{}, {"a": []}, {"a": [None] * 30}, {"a": ["x"], "b": ["N/A"]}])
def test_a_table_with_nothing_to_learn_gives_no_rules(columns):
    assert yaml.safe_load(as_rule_file(learn(table(columns)))[0]) == {"rules": []}


def test_each_rule_explains_itself_and_the_file_is_the_same_each_time():
    dirty, _ = dirty_and_clean(["probe", "Site name", "load"], "")
    text, _ = as_rule_file(learn(dirty))
    rules = {rule["id"]: rule for rule in yaml.safe_load(text)["rules"]}
    assert [*rules] == ["load_unit", "load_missing", "site_name_typos", "site_name_from_probe"]
    assert rules["site_name_typos"]["examples"] == ["bioler room -> boiler room"]
    assert rules["site_name_from_probe"]["after"] == ["site_name_typos"]
    assert all(rule["about"] and rule["support"] > 0 for rule in rules.values())
    assert as_rule_file(learn(dirty)) == (text, [])


@pytest.mark.parametrize(("limit", "value"), [("_BYTES", 3000), ("_VALUES", 300)])
def test_what_does_not_fit_is_left_out_rarest_first_and_named(monkeypatch, limit, value):
    monkeypatch.setattr(proposals, limit, value)
    pairs = tuple((f"key {at}", f"value {at}") for at in range(500))
    large = [Proposal("large", "Fills.", "b", Replace(("a",), pairs), 1, ("x",))]
    text, (note,) = as_rule_file(large)
    filled = run_file(text, table({"a": [key for key, _ in pairs], "b": [None] * 500})).rows["b"]
    kept = filled.count()
    assert 20 < kept < 150
    assert filled[:kept].to_list() == [value for _, value in pairs[:kept]]
    assert f"the {500 - kept} rarest corrections" in note
    assert note in text


def test_a_column_that_yaml_cannot_name_is_left_out_and_named():
    dirty, _ = dirty_and_clean(["a", "b", "<<"], "")
    assert outcome(dirty).rows["<<"].equals(dirty["<<"])
    assert "2 rules" in as_rule_file(learn(dirty))[1][0]
