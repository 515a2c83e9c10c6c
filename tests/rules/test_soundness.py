from random import Random

import polars as pl
import pytest
from kit.effort import rounds

from benchmarks.rules.rule_sets import faults, is_found, rule, sound_set
from cleaning.fixes import fix_chain, regex_fix
from cleaning.rules.model import Lookup, Mend
from cleaning.rules.proofs import solver
from cleaning.rules.soundness import judge


def fix(id, column, *steps, **keys):
    return rule(id, action=Mend({column: fix_chain(steps)}), **keys)


def recode(id, old, new, **keys):
    return rule(id, when=f"c = '{old}'", set={"c": f"'{new}'"}, **keys)


def replacing(id, key, column, **keys):
    return rule(id, action=Lookup("places", {key: key}, "replace", {column: column}), **keys)


def checks(*conditions):
    pairs = [one if isinstance(one, tuple) else (None, one) for one in conditions]
    return [rule("abcdefg"[at], when=when, check=check) for at, (when, check) in enumerate(pairs)]


def stages(rules, **options):
    verdict = judge(rules, **options)
    assert verdict.chain, [str(finding) for finding in verdict.findings]
    return " ".join("".join(one.id for one in stage) for stage in verdict.chain.stages)


def found(rules, errors=True, **options):
    findings = [one for one in judge(rules, **options).findings if one.is_error == errors]
    return [f"{one.kind} {''.join(sorted(it.id for it in one.rules))}" for one in findings]


HONEST = {
    "b a": [rule("a", check="t > 0"), fix("b", "t", "trim")],
    "c b a": [fix("a", "t", "lower", after="b"), fix("b", "t", "upper", after="c"), fix("c", "t", "trim")],
    "a": [rule("a", set={"t": "t * 2"})],
    "a b": [replacing("a", "zip", "city"), replacing("b", "city", "zip", after="a")],
    "c a b": [rule("a", check="t < 9", empty="t"), rule("b", set={"u": "t"}), fix("c", "t", "trim")],
    "b ac": [rule("a", reject="t = 'x'"), fix("b", "t", "trim"), rule("c", check="t <> 'y'")],
    "ab": [rule("a", when="t < 0", set={"t": "0"}), rule("b", when="t > 100", set={"t": "100"})],
    "y x": [rule("y", when="t < 0", set={"t": "200"}), rule("x", when="t > 100", set={"t": "100"})],
    "k j i": [recode("k", "A", "B"), recode("j", "B", "C"), recode("i", "C", "D")],
    "z k j": [recode("k", "A", "B"), recode("j", "B", "C"), rule("z", check="c <> ''", before="k")],
    "jk": [recode("j", "A", "B"), recode("k", "B", "A", conflicts="j")],
    "k j": [recode("j", "A", "B", after="k"), recode("k", "B", "A")],
    "f c": [
        rule("f", when="unit = 'F'", set={"t": "(t - 32) / 1.8", "unit": "'C'"}),
        rule("c", when="unit = 'C'", set={"t": "t + 273.15", "unit": "'K'"}),
    ],
    "lm": [rule("l", when="t like '<%'", set={"t": "0"}), rule("m", when="t like '>%'", set={"t": "100"})],
    "mn": [fix("m", "t", "trim", when="t like '%F'"), fix("n", "t", "lower", when="t like '%C'")],
    "n m": [replacing("n", "d", "t", when="t is null"), rule("m", when="t < 0", set={"t": "0"})],
    "cf": [
        rule("c", when="c is null", set={"c": "(f - 32) / 1.8"}),
        rule("f", when="f is null", set={"f": "c * 1.8 + 32"}),
    ],
    "abc": [rule(id, check=f"t <> {at}", empty="t") for at, id in enumerate("abc")],
    "d c": [fix("c", "t", "trim"), rule("d", check="t > 0", before="c")],
    "z a": [fix("a", "t", "trim"), fix("z", "t", "lower", layer="general")],
    "a z": [fix("a", "t", "trim", before="z"), fix("z", "t", "lower", layer="general")],
    "ac b": [
        rule("a", when="d = 'x'", set={"t": "t + 1"}),
        rule("b", when="d = 'x'", set={"t": "t * 2"}, after="a"),
        rule("c", when="d = 'y'", set={"t": "t - 1"}),
    ],
    "c ab": [
        rule("a", when="unit = 'F' and ok = 1", set={"t": "t - 32", "unit": "'C'"}),
        rule("b", when="unit = 'K'", set={"t": "t - 273", "unit": "'C'"}),
        rule("c", set={"ok": "1"}),
    ],
    "cba d": [
        rule("a", set={"band": "'mild'"}, conflicts="bc"),
        rule("b", when="t > 30", set={"band": "'hot'"}, conflicts="c"),
        rule("c", when="t > 40", set={"band": "'burning'"}),
        rule("d", check="t < 99", after="bc"),
    ],
    "l c": [rule("l", repeat="b", until="t < 9"), rule("b", set={"t": "t - 9"}), rule("c", check="t >= 0")],
}


@pytest.mark.parametrize("expected", HONEST)
def test_honest_sets_get_their_order(expected):
    assert stages(HONEST[expected]) == stages(HONEST[expected][::-1]) == expected


ONE, TWO = {"x": "1"}, {"x": "2"}
FAULTY = [
    ("deadlock ab", [rule("a", set={"x": "y"}), rule("b", set={"y": "x"}), rule("c", check="x > 0")]),
    (
        "deadlock ab",
        [rule("a", set=ONE, after="bc"), rule("b", set=ONE, after="a"), rule("c", set=ONE, after="b")],
    ),
    (
        "deadlock abc",
        [rule("a", set={"x": "1"}, after="c"), rule("b", set={"y": "x"}), rule("c", check="y > 0")],
    ),
    ("deadlock ab", [recode("a", "A", "B"), recode("b", "B", "A")]),
    ("deadlock abc", [recode("a", "A", "B"), recode("b", "B", "C"), recode("c", "C", "A")]),
    (
        "deadlock ab",
        [
            rule("a", when="x is null", set={"x": "y"}),
            rule("b", when="y is null", set={"y": "coalesce(x, 0)"}),
        ],
    ),
    ("collision ab", [rule("a", when="x < 5", set={"x": "9"}), rule("b", when="x > 3", set={"x": "8"})]),
    ("dead ab", [rule("a", set={"band": "'hot'"}), rule("b", when="band = 'cold'", set=ONE)]),
    ("contradiction ab", [rule("a", set={"x": "5"}), rule("b", check="x > 10")]),
    ("deadlock bl", [rule("l", repeat="b"), rule("b", set=ONE, after="l")]),
    ("deadlock lm", [rule("l", repeat="m"), rule("m", repeat="l")]),
    ("loop lm", [rule("l", repeat="a"), rule("m", repeat="a"), rule("a", set=ONE)]),
    ("loop ab", [rule("l", repeat="a"), rule("a", set=ONE, conflicts="b"), rule("b", set=TWO)]),
    ("unreachable ab", [rule("a", when="t > 0", set=ONE), rule("b", set=TWO, after="a", conflicts="a")]),
    ("dead a", [rule("a", reject="t > 1 and t < 0")]),
    ("dead a", [rule("a", when="hour(t) = 24", set=ONE)]),
    ("dead a", [rule("a", when="s like '%ab%' and s not like '%a%'", set=ONE)]),
    ("dead a", [rule("a", when="s = '7' and s > 8", set=ONE)]),
    ("dead a", [rule("a", when="t not in (1, null)", set=ONE)]),
    (
        "dead ac",
        [rule("a", reject="t > 5"), rule("b", reject="t < 0"), rule("c", when="t > 6", set=ONE, after="ab")],
    ),
    ("dead ab", [rule("a", check="t <= 60", empty="t"), rule("b", when="t > 99", set=ONE)]),
    ("dead ab", [rule("a", set=ONE), rule("b", set=TWO, conflicts="a")]),
    ("dead al", [rule("l", repeat="a", until="x < 9"), rule("a", when="x < 0", set=ONE)]),
    ("collision ab", [rule("a", when="t >= 5", set=ONE), rule("b", when="t <= 5", set=TWO)]),
    ("collision ab", [fix("a", "t", "trim"), fix("b", "t", "lower")]),
    ("collision ab", [fix("a", "t", regex_fix("x", "y")), fix("b", "t", regex_fix("x", "z"))]),
    ("collision ab", [rule("a", set={"x": "'007'"}), rule("b", set={"x": "7"})]),
    ("collision ab", [rule("a", check="t > 0", empty="x"), rule("b", set=ONE)]),
    ("contradiction ac", checks("t > 50", "h > 0", "t < 10")),
    ("contradiction ab", checks("t is null or t > 50", "t is null or t < 10")),
    ("contradiction ab", checks("t is null", "t is not null")),
    ("contradiction a", checks("t between 9 and 1")),
    ("contradiction ab", checks(("h > 5", "t > 50"), ("h > 0", "t < 10"))),
    ("contradiction ab", checks(("s = 'a'", "t > 50"), "t < 10")),
    ("contradiction ab", checks(("s = 'a'", "t > 50 and h > 1"), ("h > 0", "t < 10"))),
    ("contradiction abc", checks("a < b", "b < c", "c < a")),
    ("contradiction abc", checks("a = b", "a > 5", "b < 3")),
    ("contradiction ab", checks("a / b > 5", "a / b < 1")),
    ("contradiction ab", checks("t > '2021-01-01T01:00:00+02:00'", "t < '2020-12-31 22:00:00'")),
    ("contradiction ab", [rule("a", check="t > 50", empty="t"), rule("b", check="t < 10")]),
    ("expression a", checks("t + 1")),
]


@pytest.mark.parametrize(("expected", "rules"), FAULTY)
def test_a_fault_blames_the_fewest_rules_with_their_places(expected, rules):
    verdict = judge(rules)
    assert found(rules) == [expected]
    assert verdict.chain is None
    assert all(one.place in verdict.findings[0].message for one in verdict.findings[0].rules)


def test_checks_whose_whens_merely_overlap_get_a_warning():
    verdict = judge(checks(("s = 'off'", "p = 0"), ("rpm > 0", "p > 0")))
    assert verdict.chain
    assert [(one.kind, one.example["s"]) for one in verdict.findings] == [("contradiction", "off")]


@pytest.mark.parametrize("at", [0, 13, 29])
def test_overlaps_do_not_hide_an_error(at):
    rules = [rule(f"r{k}", when=f"u{k} > 0", check=f"t = {k}") for k in range(30)]
    assert found([*rules, rule("z", when=f"u{at} > 5", check="t < 0")]) == [f"contradiction r{at}z"]


def test_the_smaller_of_two_contradictions_is_named():
    assert found(checks("a < b", "b < c", "c < d", "d < a", "c < b")) == ["contradiction be"]


@pytest.mark.parametrize(
    "rules",
    [
        checks(("s = 'a'", "t > 50"), ("s = 'b'", "t < 10")),
        checks(("s = 'off'", "p is null"), "p > 0"),
        checks("a is null or b is null", "a > 0", "b > 0"),
        checks(("t > 100", "alarm = 1"), "t <= 60"),
        checks(("rain > 0", "h >= 50"), ("h < 20", "rain = 0")),
        checks(("s = 'off'", "b = 0"), "a / b < 5"),
        checks(("t > 100", "false")),
        [rule("a", when="t > 0", set={"x": "5"}), rule("b", check="x > 10")],
        [rule("a", set=ONE), rule("b", when="t > 0", set=TWO, after="a"), rule("c", check="x > 1")],
        [rule("a", set=ONE), rule("b", check="x > 1", before="a")],
        [rule("a", when="regexp_like(s, '^A')", set=ONE), rule("b", when="regexp_like(s, '^B')", set=TWO)],
        [rule("a", check="t <= 60", empty="t"), rule("b", when="t is null", set=ONE)],
        [rule("a", check="t > 50", before="b"), rule("b", set={"t": "t - 99"}), rule("c", check="t < 10")],
        [rule("a", when="t > 0", check="h > 50", conflicts="b"), rule("b", check="h < 10")],
        [rule("a", when="t > 0", set={"x": "t - t + 1"}), rule("b", when="t > 5", set={"x": "1.0"})],
        [rule("a", when="s like '_a%'", set=ONE), rule("b", when="s not ilike '%A%'", set=TWO)],
        [rule("a", when="regexp_like(s, 'x')", set=ONE), rule("b", when="not regexp_like(s, 'x')", set=TWO)],
        [
            rule("a", when="t >= 5", set=ONE, after="c"),
            rule("b", when="t <= 5", set=TWO),
            rule("c", reject="t = 5"),
        ],
    ],
)
def test_what_only_looks_like_a_fault(rules):
    assert found(rules) == []


def test_the_types_of_columns_count():
    rules = [rule("a", when="n > 1 and n < 2", set=ONE)]
    assert found(rules, schema={"n": pl.Int64()}) == ["dead a"]
    assert found(rules, schema={"n": pl.Float64()}) == []


def test_an_unknown_rule_gets_the_nearest_spelling_unless_it_is_off():
    rules = [rule("plausible", check="t > 0"), rule("b", set=ONE, after=["plausable"])]
    assert 'Did you mean "plausible"?' in judge(rules).findings[0].message
    assert found(rules, off=["plausable"]) == []


def test_what_cannot_be_reasoned_about_is_said_and_proves_nothing():
    whens = ("regexp_like(s, '^a+')", "regexp_like(s, '^b+')")
    verdict = judge([rule("a", when=whens[0], set=ONE), rule("b", when=whens[1], set=TWO)])
    assert [(one.kind, one.example) for one in verdict.findings] == [("collision", None)]
    assert verdict.undecided[0] == "a (a.yml:1): cannot reason about regexp_like."
    verdict = judge(checks((whens[0], "t > 50"), (whens[1], "t < 10")))
    assert verdict.chain
    assert "should one meet all" in verdict.undecided[-1]


def test_running_out_of_steps_is_said_and_proves_nothing(monkeypatch):
    monkeypatch.setattr(solver, "_MOST_STEPS", 1)
    verdict = judge([rule("a", when="t + u > 5", set=ONE), rule("b", when="t + u < 4", set=TWO)])
    assert [one.kind for one in verdict.findings if one.is_error] == ["collision"]
    assert any("too hard" in line for line in verdict.undecided)


def test_hard_checks_do_not_hide_a_plain_contradiction(monkeypatch):
    monkeypatch.setattr(solver, "_MOST_STEPS", 3000)
    hard = [rule(f"r{k}", check=f"round(t * 1.{k}, 1) <> floor(u / 3) + {k}") for k in range(20)]
    verdict = judge(hard + checks("t > 50", "t < 10"))
    assert any("too hard" in line for line in verdict.undecided)
    assert [one.id for one in verdict.findings[0].rules] == ["a", "b"]


@pytest.mark.parametrize(
    ("rules", "skipped"),
    [
        (checks("t < 60", "t < 50", "t < 70"), {"a": "b", "c": "b"}),
        (checks("t < 60", "t < 60"), {"b": "a"}),
        ([rule("a", reject="t > 5"), rule("b", reject="t > 9")], {"b": "a"}),
        ([fix("a", "t", "trim"), fix("b", "t", "trim")], {"b": "a"}),
        ([rule("a", check="t < 60", empty="t"), rule("b", check="t < 50", before="a")], {}),
        # Only the second flags an h that is no number.
        (checks("t < 50", "t < 60 or h > 0"), {}),
        ([rule("a", check="t < 60", layer="field"), rule("b", check="t < 50")], {}),
    ],
)
def test_a_redundant_rule_is_skipped_only_if_nothing_is_lost(rules, skipped):
    assert judge(rules).chain.skipped == skipped


def test_warnings():
    assert found(checks("t < 50", "t < 60 or h > 0"), errors=False) == ["redundant ab"]
    assert found(checks("t < 50 or t > 0"), errors=False) == ["redundant a"]
    assert found([*checks("t > 0", "u > 0"), rule("z", check="v > 0", layer="field")], errors=False) == [
        "isolated ab"
    ]
    branch = [rule("a", when="t > 0", set=ONE, conflicts="b"), rule("b", when="u > 0", set=TWO)]
    assert found(branch, errors=False) == ["overlap ab"]


@pytest.mark.parametrize("seed", range(rounds(6, thorough=100)))
def test_planted_faults_are_found_and_shuffling_changes_nothing(seed):
    random = Random(seed)
    rules = sound_set(random, 14)
    verdict = judge(rules)
    assert verdict.chain
    assert judge(random.sample(rules, len(rules))) == verdict
    for name, (kind, planted) in faults(random, rules).items():
        verdict = judge(rules + planted)
        assert is_found(verdict, kind, planted), name
        if random.random() < 0.3:
            assert judge(random.sample(rules + planted, len(rules + planted))) == verdict
