"""What `gleanery clean` tells of flagged rows, and of slips in the rules."""

from pathlib import Path

import pytest
from kit.in_process import csv_rows, save

from pipelines.formats.readers import spool
from pipelines.formats.readers.text import lines as text_lines


@pytest.mark.parametrize("odd", [None, 0, 1500, 2999])
def test_flags_come_with_the_first_flagged_row_wherever_it_is(command, monkeypatch, odd):
    rows = [[str(n), "n/a" if n == odd else "1.50"] for n in range(3000)]
    save("in.csv", "n,t\n" + "".join(f"{n},{t}\n" for n, t in rows))
    save("r.yml", "- {id: r, reject: t > 60}")
    monkeypatch.setattr(text_lines, "BLOCK", 4096)
    monkeypatch.setattr(spool, "_HELD_BATCHES", 2)
    command("clean in.csv --rules r.yml -o out.csv")
    flagged = [["n", "t", "_flags"], *([n, t, "t:unreadable(r)" * (t == "n/a")] for n, t in rows)]
    assert csv_rows("out.csv") == ([["n", "t"], *rows] if odd is None else flagged)
    command("clean in.csv --rules r.yml -o out.csv --no-flags")
    assert csv_rows("out.csv") == [["n", "t"], *rows]


@pytest.mark.parametrize(
    ("rules", "warning"),
    [
        ("- {id: a, set: {temp: Temp * 2}}", 'adds the column "temp". Did you mean "Temp"'),
        ("- {id: a, set: {Tmep: 0}}", 'Did you mean "Temp"'),
        ("- {id: a, set: {air_temp: 0}}", 'Did you mean "air temp"'),
        ("- {id: a, check: \"'air temp' is not null\"}", 'double quotes: "air temp"'),
        ("- {id: a, check: Temp > 0 and 'air temp' <> ''}", "reads no column"),
        ("- {id: a, set: {Temp: Temp + 1}}\n- {id: b, set: {Temp: Temp + 1}}", "b (r.yml:2)"),
        ("- {id: a, set: {temp_f: 1, pm10: 2, dew_f: 3}}\n- {id: b, check: pm25 > 0}", None),
    ],
)
def test_a_likely_slip_is_a_warning(command, rules, warning):
    save("in.csv", "Temp,air temp,pm25,dew_c\n1,2,3,4\n")
    save("r.yml", rules)
    told = command("clean in.csv --rules r.yml -o out.csv").err
    if warning:
        assert warning in told
        assert warning in command("rules check r.yml --data in.csv").out
    else:
        assert "warning" not in told


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("{id: a, reject: s > 2024-01-01}", "Put a date in quotes, '2024-01-01',"),
        ("{id: a, reject: s > 2024-01-01T08:00:00Z}", "quotes, '2024-01-01T08:00:00Z',"),
        ("{id: a, reject: s > 1/3/2024}", "quotes, 'YYYY-MM-DD',"),
        ("{id: a, set: {s: '2024-01-01'}}", "\"'2024-01-01'\""),
        (
            'id: a\n  check: "air temp" > 3',
            "r.yml:2: YAML needs this expression in quotes. Write check: '\"air temp\" > 3'",
        ),
        ("{id: a, check: s in ('a', 'b')}", "Write check: \"s in ('a', 'b')\""),
        ("{id: a, when: s > 0, set: {s: coalesce(s, 0), t: 1}}", "Write s: 'coalesce(s, 0)'"),
        ("{id: a, check: s in （'北京'，'上海'）}", "type ( , ) for （ ， ）"),
        ("{id: a, set: {band: 'hot'}}", "\"'hot'\""),
        (
            "{id: a, lookup: {file: moves.csv, on: s, period: {time: s, from: since}}}",
            'row 1 of moves.csv, since "1/3/2024" is not a time. Write it like 2024-03-01',
        ),
    ],
)
def test_a_mistake_is_told_with_the_right_form(command, rule, message):
    save("in.csv", "s\n1\n")
    save("moves.csv", "s,since\n1,1/3/2024\n")
    save("r.yml", f"- {rule}")
    assert message in command("clean in.csv --rules r.yml --dry-run", exits=2).err


def test_arithmetic_and_quoted_dates_are_not_taken_for_bare_dates(command):
    save("in.csv", "s,2024-01-01\n1,2024-01-01\n")
    save("r.yml", "- id: a\n  check: s < 2024 - 01 - 01 and s < 100-10-5 and \"2024-01-01\" = '2024-01-01'")
    command("clean in.csv --rules r.yml --dry-run --strict")


def test_a_lookup_file_is_found_from_wherever_the_rules_are_exported(command):
    for folder in ("own/more", "nets", "back/deep"):
        Path(folder).mkdir(parents=True)
    save("in.csv", "id\n1\n")
    save("own/more/sites.csv", "id,site\n1,roof\n")
    save("own/more/site.yml", "- {id: site, lookup: {file: sites.csv, on: id, fill: site}}")
    save("own/r.yml", "use: more/site.yml")
    command("rules graph own/r.yml -o nets/r.pnml")
    command("rules graph nets/r.pnml -o back/deep/r.yml")
    assert "../../own/more/sites.csv" in Path("back/deep/r.yml").read_text()
    for rules in ("nets/r.pnml", "back/deep/r.yml"):
        assert command(f"clean in.csv --rules {rules} -o -").out.splitlines() == ["id,site", "1,roof"]
