import re
from decimal import Decimal

import pytest

from cleaning.rules.errors import RuleError
from cleaning.rules.expressions.expression import Call, Column, Constant, columns_in
from cleaning.rules.expressions.sql import parse


def test_names_keep_their_case_and_script():
    text = """温度 > 3 and "air ""temp"" (°C)" < Dew and date > time and year(time) = values"""
    assert columns_in(parse(text)) == {"温度", 'air "temp" (°C)', "Dew", "date", "time", "values"}


def test_constants_are_exact_and_backslashes_plain():
    assert parse("-0.10") == Constant(Decimal("-0.1"))
    assert parse(r"regexp_like(a, '\d''s')") == Call("regexp_like", (Column("a"), Constant(r"\d's")))


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("a not between 1 and 2", "not (a >= 1 and a <= 2)"),
        ("a is not null", "not (a is null)"),
        ("a not like 'x%'", "not (a like 'x%')"),
        ("a not in (1, 2)", "not (a in (1, 2))"),
        ("IF(a > 1, b, null)", "case when a > 1 then b end"),
        ("case a when 1 then 2 else 3 end", "case when a = 1 then 2 else 3 end"),
        ("a::double != 1", "cast(a as float) <> 1"),
        ("extract(hour from t)", "hour(t)"),
        ("t - interval 2 hours", "t + interval '-120' minute"),
        ("a > 1 and b is null", "(a > 1) and (b is null)"),
    ],
)
def test_spellings_of_one_expression(text, same):
    assert parse(text) == parse(same)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a in (select 1)", "cannot hold a query"),
        ("read_csv('a.csv')", 'no function "read_csv"'),
        ("uper(a)", 'Did you mean "upper"?'),
        ("max(a, b)", 'Did you mean "greatest"?'),
        ("abs(a) over ()", "cannot hold this"),
        ("a; b", 'cannot hold ";"'),
        ("a--1", "comment"),
        ("t < now()", "same result in every run"),
        ("t < current_date", "same result in every run"),
        ("pm2.5 > 1", 'double quotes: "pm2.5"'),
        ("air temp > 1", 'at "temp"'),
        ("0 < a < 5", "cannot be chained"),
        ("a > abs(b) is null", "needs brackets"),
        ("a = 'x", "not closed"),
        ("round(a, 1, 2)", "takes 1 or 2 arguments, not 3"),
        ("cast(a as decimal(3, 1))", "a cast is to one of"),
        ("1e999", "out of range"),
        (" ", "empty"),
        pytest.param("a" * 20_001, "longer than", id="long"),
        pytest.param("(" * 21 + "a" + ")" * 21, "nested too deeply", id="brackets"),
        pytest.param("a" + "+a" * 2000, "nested too deeply", id="sum"),
        pytest.param("(" * 19 + "a" + " between 1 and 2)" * 19, "terms", id="doubling"),
    ],
)
def test_refusals_say_why(text, message):
    with pytest.raises(RuleError, match=re.escape(message)):
        parse(text)


def test_a_long_row_of_alternatives_is_not_deep():
    assert columns_in(parse(" or ".join(f"a = {number}" for number in range(300)))) == {"a"}
