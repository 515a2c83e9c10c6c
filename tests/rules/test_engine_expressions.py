import random
import re
import sqlite3
from decimal import Decimal

import polars as pl
import pytest
from engine_kit import checking, flags, run, setting, values

from cleaning.rules.errors import RuleError
from cleaning.rules.expressions.signatures import FUNCTIONS

NUMBERS = ["0", "1", "-1", "2", "2.5", "-0.25", "8", None]
TEXTS = ["", "a", "ab", "Ab", "b%", " a ", "温度", None]
FORMS = {
    "bool": [
        *("({bool} and {bool})", "({bool} or {bool})", "(not {bool})", "({bool} is not true)"),
        *(f"({{number}} + 0 {sign} {{number}})" for sign in ("=", "<>", "<", "<=", ">", ">=")),
        *("({number} is null)", "({text} is not null)", "({text} = {text})", "({text} < 'b')"),
        *("({number} between 0 and {number} + 0)", "({number} not in (1, 2.5))", "({number} in (2, null))"),
        *("({number} in (0, {number}))", "({text} in ('a', ''))", "({text} like '%a_')"),
        *("({text} is distinct from {text})", "({number} + 0 is not distinct from {number})"),
    ],
    "number": [
        *("({number} + {number})", "({number} - {number})", "({number} * {number})", "({number} / 4.0)"),
        *("({number} / 0)", "abs({number})", "(- {number})", "round({number})", "cast({number} as int)"),
        *("coalesce({number}, {number})", "nullif({number}, 2)", "length({text})", "instr({text}, 'b')"),
        *("case when {bool} then {number} when {bool} then 3 end", "(cast({number} as int) % 2)"),
    ],
    "text": [
        *("({text} || {text})", "trim({text})", "upper({text})", "replace({text}, 'a', '$1')"),
        *("substr({text}, 2)", "substr({text}, -1, 2)", "substr({text}, 0, 2)", "coalesce({text}, {text})"),
        *("nullif({text}, {text})", "case when {bool} then {text} else {text} end"),
    ],
}
LEAVES = {"bool": ["(x > 1)", "(s = 'a')", "true"], "number": ["x", "y", "x", "2"], "text": ["s", "t", "'a'"]}


def invent(dice, kind, depth):
    form = dice.choice(FORMS[kind] if depth else LEAVES[kind])
    return re.sub(r"\{(\w+)\}", lambda slot: invent(dice, slot[1], dice.randrange(depth)), form)


@pytest.mark.parametrize("number_type", [pl.String, pl.Float64])
def test_expressions_give_what_sqlite_gives(number_type):
    dice = random.Random(str(number_type))
    cells = [[dice.choice(pool) for pool in (NUMBERS, NUMBERS, TEXTS, TEXTS)] for _ in range(60)]
    rows = pl.DataFrame(cells, schema=list("xyst"), orient="row").cast({"x": number_type, "y": number_type})
    oracle = sqlite3.connect(":memory:")
    oracle.executescript("pragma case_sensitive_like = on; create table r (x real, y real, s text, t text)")
    oracle.executemany("insert into r values (?, ?, ?, ?)", cells)
    for _ in range(250):
        kind = dice.choice(["bool", "bool", "number", "text"])
        text = invent(dice, kind, 4)
        outcome = run(rows, setting(out=text if kind == "text" else f"{text} + 0"))
        got = outcome.rows["out"].cast(pl.String if kind == "text" else pl.Float64).to_list()
        assert got == [value for (value,) in oracle.execute(f"select {text} from r")], text
        assert outcome.flags.is_empty(), text
    oracle.close()


def test_sums_and_products_are_those_of_decimals():
    dice = random.Random(1)
    a, b, c = (
        [Decimal(dice.randint(-99_999, 99_999)).scaleb(-dice.randint(0, 3)) for _ in range(2000)]
        for _ in "abc"
    )
    exact = [(x - y) * Decimal("1.8") + z for x, y, z in zip(a, b, c, strict=True)]
    columns = {name: list(map(str, column)) for name, column in zip("abcd", (a, b, c, exact), strict=True)}
    assert list(map(Decimal, values("(a - b) * 1.8 + c", **columns))) == exact
    assert set(values("(a - b) * 1.8 + c = d and not (a - b) * 1.8 > d - c", **columns)) == {"true"}


EXAMPLES = {
    "0.1 + 0.2": "0.3",
    "100.1 - 100": "0.1",
    "1 / 3 * 3": "1",
    "7 / 2": "3.5",
    "-7 % 3": "-1",
    "5.3 % 0.1": "0",
    "1e-30 * 3 / 10": "3e-31",
    "floor(4.35 * 100)": "435",
    "round(2.675, 2) || ' ' || round(-2.5) || ' ' || round(1250, -2)": "2.68 -3 1300",
    "123456789 * 987654321": "121932631112635269",
    "1e200 * 1e200": None,
    "sqrt(-1)": None,
    "ln(0)": None,
    "ceil(-0.5) || sign(-3) || trunc(-2.7) || abs(-1)": "0-1-21",
    "power(10, 2) + log10(1000) + ln(exp(2)) + sqrt(16)": "109",
    "degrees(atan2(1, 1)) + degrees(asin(1) + acos(1) + atan(0))": "135",
    "sin(radians(30)) + cos(pi()) + tan(0)": "-0.5",
    "least(3, null, 2) || greatest(3, null, 10) || coalesce(nullif(1, 1), 5)": "2105",
    "lower('ÄB') || upper('é') || length('温度')": "äbÉ2",
    "trim('xax', 'x') || ltrim(' b') || rtrim('c ') || left('def', 1) || right('def', 2)": "abcdef",
    "lpad('7', 3, '0') || rpad('long', 2) || substr('abc', 2, 1) || instr('温度', '度')": "007longb2",
    "concat('a', null, 1.5) || split_part('a-b-c', '-', -1) || replace('a.', '.', '$0')": "a1.5ca$0",
    "contains('a.b', '.') and starts_with('ab', 'a') and ends_with('ab', 'b')": "true",
    "'A_' ilike 'a!_' escape '!' and not 'ab' like 'a!_' escape '!'": "true",
    r"regexp_like('a12', '\d') || regexp_extract('a12', '(\d)\d', 1)": "true1",
    r"regexp_replace('a1b2', '(\d)', '<$1>')": "a<1>b<2>",
    "year(t) || quarter(t) || month(t) || day(t)": "2024133",
    "week(t) || ' ' || dayofweek(t) || ' ' || dayofyear(t)": "9 0 63",
    "hour(t) || minute(t) || second(t)": "4567",
    "t + interval 1 day": "2024-03-04 04:56:07",
    "cast('2024-03-03T01:00+02:00' as timestamp)": "2024-03-02 23:00:00Z",
    "date_trunc('month', t)": "2024-03-01 00:00:00",
    "date_diff('hour', t, t + interval 90 minute)": "1.5",
    "to_timestamp(epoch(t) + 0.5)": "2024-03-03 04:56:07.500000",
    "strftime(strptime('3.2.2024', '%d.%m.%Y'), '%Y/%m/%d')": "2024/02/03",
    "t between '2024-03-03' and '2024-03-03T05:00'": "true",
}


@pytest.mark.parametrize(("expression", "expected"), EXAMPLES.items())
def test_example(expression, expected):
    assert values(expression, t=["2024-03-03T04:56:07"]) == [expected]


def test_every_function_has_an_example():
    assert [name for name in FUNCTIONS if not any(f"{name}(" in text for text in EXAMPLES)] == []


def test_long_numbers_keep_their_digits():
    ids = ["89014103211118510720", "89014103211118510721", "7", None]
    assert values("id = 89014103211118510721", id=ids) == ["false", "true", "false", None]
    assert values("id in (89014103211118510720, 7)", id=ids) == ["true", "false", "true", None]
    assert values("coalesce(abs(-id) + 1, 0)", id=ids) == [ids[1], "89014103211118510722", "8", "0"]
    assert values("id % 10", id=ids) == ["0", "1", "7", None]
    assert run({"n": [2**62 + 1]}, setting(n="n + 2")).rows["n"].to_list() == [2**62 + 3]


def test_two_text_columns_are_ordered_as_numbers_or_as_times():
    rows = {"a": ["9", "2024-01-01T12:00+02:00", "2024-01-02", "x", "2024-01-01"]}
    rows["b"] = ["10", "2024-01-01T11:00Z", "2024-01-01", "1", None]
    assert flags(run(rows, checking("a < b"))) == [(2, None, "failed"), (3, "a", "unreadable")]


def test_a_cell_that_cannot_be_read_is_flagged_where_it_matters():
    rows = {"sensor": ["temp", "door", "temp", "temp"], "value": ["n/a", "open", " 70 ", " "]}
    expected = [(0, "value", "unreadable"), (2, None, "failed")]
    assert flags(run(rows, checking("sensor <> 'temp' or value < 60"))) == expected
    assert flags(run(rows, checking("case when sensor = 'temp' then value < 60 end"))) == expected
    assert values("try_cast(value as double) is null", **rows) == ["true", "true", "false", "true"]
    assert run(rows, setting(out="try_cast(value as int)")).flags.is_empty()


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("Temp > 1", 'no column "Temp". Did you mean "temp"?'),
        ("temp > 'warm'", "'warm' is not a number"),
        ("temp + 1", "is a number, where a condition is needed"),
        ("hour(temp) > 1", '"temp" is a number, where a time is needed'),
        ("name < '2024-13-01'", "is not a time"),
        ("regexp_like(name, '(')", "pattern is not valid"),
        ("regexp_like(name, name)", "needs a fixed value"),
        ("lpad(name, 1e9) = ''", "from 0 to 1000"),
        ("date_trunc('dy', name) is null", 'Did you mean "day"?'),
        ("strftime(name, '%Q') = ''", "is not a format"),
        ("tags is null", "neither text"),
    ],
)
def test_a_rule_that_does_not_fit_is_refused_before_any_row(condition, message):
    rows = pl.DataFrame(schema={"temp": pl.Float64, "name": pl.String, "tags": pl.List(pl.String)})
    with pytest.raises(RuleError, match=f'rule "r": .*{re.escape(message)}'):
        run(rows, checking(condition))
