"""The prover's claims, tried on the engine with random expressions."""

from dataclasses import replace
from itertools import product
from random import Random

import polars as pl
from kit.effort import rounds

from benchmarks.rules.rule_sets import rule
from cleaning.rules.chains.ordering import Order
from cleaning.rules.model import Chain
from cleaning.rules.running.engine import Engine
from cleaning.rules.soundness import judge

NUMBERS = [None, "n/a", "-2.5", "-1", "0", "0.5", "1", "1.0", "2", "3"]
TEXTS = [None, "", "a", "ab", "Ab", "ba", "b_", "1"]
TIMES = [None, "2020-01-01", "2020-01-01T12:00:00Z", "2021-06-01 00:00:00"]
ROWS = pl.DataFrame(
    list(product(NUMBERS, NUMBERS, TEXTS, TIMES)), dict.fromkeys("abst", pl.String), orient="row"
)


def number(random, depth=2):
    if not depth or random.random() < 0.5:
        return random.choice(["a", "b", "a", "1", "-1", "0.5", "2"])
    x, y = number(random, depth - 1), number(random, depth - 1)
    forms = [
        f"({x} + {y})",
        f"({x} - {y})",
        f"({x} * 2)",
        f"({x} / 2)",
        f"({x} % 2)",
        f"({x} / {y})",
        f"abs({x})",
        f"round({x})",
        f"floor({x})",
        f"ceil({x})",
        f"cast({x} as int)",
        f"coalesce({x}, {y}, 0)",
        f"least({x}, {y})",
        f"greatest({x}, 1)",
        f"nullif({x}, 1)",
        f"(case when {x} > 0 then {y} + 0 end)",
    ]
    return random.choice(forms)


def condition(random, depth=2):
    if depth and random.random() < 0.5:
        x, y = condition(random, depth - 1), condition(random, depth - 1)
        return random.choice([f"({x} and {y})", f"({x} or {y})", f"(not {x})", f"(({x}) is not true)"])
    sign = random.choice(["=", "<>", "<", "<=", ">", ">="])
    pattern = random.choice(["a%", "%b", "_b", "%a%", "%", "b_", "ab"])
    forms = [f"{number(random)} {sign} {number(random)}"] * 4 + [
        f"a {sign} b",
        f"{number(random)} is null",
        f"{number(random)} in (1, 2, {random.choice(['0', 'null'])})",
        f"s like '{pattern}'",
        f"s ilike '{pattern}'",
        f"s {sign} 'ab'",
        "s in ('a', 'ba', '1')",
        "a = '1.0'",
        f"t {sign} '2020-01-01T12:00:00Z'",
        "s is null",
        f"regexp_like(s, '{random.choice(['^a', 'b$', '^ab$', 'a'])}')",
    ]
    return random.choice(forms)


def run(rules, rows=ROWS):
    return Engine(Chain((tuple(rules),)), rows.schema).run(rows)


def as_rows(example):
    return pl.DataFrame([dict.fromkeys("abst") | dict(example)], ROWS.schema)


def test_collisions_and_dead_rules_agree_with_the_engine():
    seen = {"dead": 0, "apart": 0, "example": 0}
    for seed in range(rounds(80, thorough=3000)):
        random = Random(seed)
        whens = [condition(random), condition(random)]
        rules = [rule(f"r{at}", when=when, set={"x": f"'v{at}'"}) for at, when in enumerate(whens)]
        errors = [finding for finding in judge(rules, ROWS.schema).findings if finding.is_error]
        applied = {one.id: run([one]).rows["x"].is_not_null() for one in rules}
        for finding in errors:
            if finding.kind == "dead":
                seen["dead"] += 1
                assert not applied[finding.rules[0].id].any(), whens
            elif finding.example:
                seen["example"] += 1
                written = [run([one], as_rows(finding.example)).rows["x"][0] for one in rules]
                assert written == ["v0", "v1"], (whens, finding.example)
        if not any(finding.kind == "collision" for finding in errors):
            seen["apart"] += 1
            assert not (applied["r0"] & applied["r1"]).any(), whens
    assert min(seen.values()) >= 5, seen


def test_the_example_of_a_contradiction_meets_each_when_and_fails():
    examples = 0
    for seed in range(rounds(40, thorough=1000)):
        random = Random(seed)
        whens = [condition(random, 1), condition(random, 1)]
        rules = [rule("low", when=whens[0], check="z < 1"), rule("high", when=whens[1], check="z > 2")]
        for finding in judge(rules).findings:
            if finding.kind == "contradiction" and finding.example:
                examples += 1
                row = as_rows({name: finding.example.get(name) for name in "abst"})
                rows = row.join(pl.DataFrame({"z": [finding.example["z"], "0", "1.5", "3"]}), how="cross")
                assert run(rules, rows).flags.filter(flag="failed")["index"].n_unique() == 4, whens
    assert examples >= 10


def rewriting(random, id):
    column, (old, new) = random.choice("aab"), random.sample(["-1", "0", "1", "2", "3"], 2)
    other = "b" if column == "a" else "a"
    when = random.choice([f"{column} = {old}"] * 4 + [f"{column} > 2", f"{column} is null", "s = 'a'", None])
    value = random.choice([new] * 4 + [f"{column} + 1", f"{other} * 2", "null"])
    return rule(id, when=when, set={column: value})


def test_a_check_that_only_reads_changes_no_cell():
    rows, compared = ROWS.filter(pl.col("t").is_null()), 0
    for seed in range(rounds(60, thorough=2000)):
        random = Random(seed)
        rules = [rewriting(random, id) for id in random.sample("pqrs", random.randint(2, 4))]
        if random.random() < 0.3:
            rules[0] = replace(rules[0], conflicts=(rules[1].id,))
        if not (chain := judge(rules).chain):
            continue
        expected = Engine(chain, rows.schema).run(rows).rows
        for key, one in product(("after", "before"), rules):
            check = rule("z", check=f"{random.choice('ab')} is not null or s = 'a'", **{key: [one.id]})
            if watched := judge([*rules, check]).chain:
                compared += 1
                assert Engine(watched, rows.schema).run(rows).rows.equals(expected), (seed, key, one.id)
    assert compared >= 40


def test_a_rule_sees_the_value_that_another_writes():
    rows = pl.DataFrame({"c": ["A", "B", "C", "X"]})
    for first, second in ("pq", "qp"):
        rules = [
            rule(first, when="c = 'A'", set={"c": "'B'"}),
            rule(second, when="c = 'B'", set={"c": "'C'"}),
        ]
        assert Engine(judge(rules).chain, rows.schema).run(rows).rows["c"].to_list() == ["C", "C", "C", "X"]


def test_skipping_changes_no_cell_and_loses_no_flagged_row():
    skips = 0
    for seed in range(rounds(60, thorough=3000)):
        random = Random(seed)
        base, more = (
            random.choice(["a > 0", "a <= b", "s like 'a%'", condition(random, 1)]) for _ in range(2)
        )
        texts = [base, f"{base} or {more}", f"{base} and {more}"]
        key, keys = random.choice([("check", {}), ("check", {"empty": "a"}), ("reject", {})])
        when = random.choice([None, None, "b > 0"])
        rules = [
            rule(f"r{at}", when=random.choice([None, when]), **{key: text}, **keys)
            for at, text in enumerate(texts)
        ]
        if (chain := judge(rules, ROWS.schema).chain) and chain.skipped:
            skips += 1
            order = Order({one.id: one for one in rules})
            whole = Chain(tuple(tuple(map(order.rules.get, stage)) for stage in order.stages()))
            short, full = (Engine(one, ROWS.schema).run(ROWS) for one in (chain, whole))
            assert short.rows.equals(full.rows), texts
            assert set(short.rejected["index"]) == set(full.rejected["index"]), texts
            assert set(full.flags["index"]) <= {*short.flags["index"], *short.rejected["index"]}, texts
    assert skips >= 10
