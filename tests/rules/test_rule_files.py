"""Reading rule files: layers, packs, paths and mistakes."""

from pathlib import Path

import pytest
from kit.in_process import csv_rows, save

from gleanery.rules.preparing import named_rules
from pipelines import extras
from pipelines.rules import load


def ids(rule_set):
    return sorted(rule.id for rule in rule_set.rules)


def test_paths_count_from_the_file_that_has_them_and_a_file_is_taken_once(command):
    save("r.yml", "use: [team/a.yml, team/b.yml]")
    save("team/a.yml", "use: b.yml\nrules: [{id: a, fix: {state: {translate: codes.csv}}}]")
    save("team/b.yml", "use: ../r.yml\nrules: [{id: b, lookup: {file: sites.csv, on: id, fill: site}}]")
    save("team/codes.csv", "code,label\n0,shut\n1,open\n")
    save("team/sites.csv", "id,site\nx,roof\n")
    save("in.csv", "id,state\nx,1\n")
    command("clean in.csv --rules r.yml -o out.csv")
    assert csv_rows("out.csv")[1] == ["x", "open", "roof"]


def test_a_pack_is_fitted_to_the_columns_and_can_be_used_twice(command):
    save(
        "r.yml",
        "use: [{pack: weather, columns: {temperature: t}},"
        " {pack: weather, as: room, columns: {humidity: rh}}]\n"
        "off: weather.humidity\n"
        "rules: [{id: speed, set: {wind_speed: knots * 0.5144}, before: weather.pressure}]",
    )
    taken = named_rules(["r.yml"], ["t", "Humidity", "rh", "knots"])
    assert ids(taken) == ["room.humidity", "speed", "weather.temperature", "weather.wind_speed"]
    save("in.csv", "t,Humidity,rh,knots\n70,140,101,3\n")
    command("clean in.csv --rules r.yml -o out.csv")
    assert csv_rows("out.csv")[1][-1] == "rh:failed(room.humidity), t:failed(weather.temperature)"


def test_the_digest_follows_the_meaning_alone(command):
    def digest(*rules):
        save("r.yml", "\n".join(rules))
        return named_rules(["r.yml"]).digest

    a, b = "- {id: a, check: x > 0}", "- {id: b, check: y > 0}"
    assert digest(a, b) == digest(b, "- {check: x > 0, id: a, about: Why.}  # note")
    assert digest(a, b) != digest(a, b.replace("0", "1"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "r.yml:1: a rule file needs `rules`"),
        ("rules:\n- {id: a, chek: x > 0}", 'r.yml:2: rules.chek: unknown key "chek". Did you mean "check"?'),
        ("- {id: a, check: x > 0}\n- {check: x > 1}", "r.yml:2: id: is missing"),
        ("- {id: a, when: x > 0}", "does nothing"),
        ("- {id: a, check: x > 0, reject: x < 0}", "has `check` already"),
        ("- {id: a, check: x in (1, 2)}", "Write check: 'x in (1, 2)'"),
        ("- id: a\n  check: x >", "r.yml:2: check: "),
        ("- {id: a, set: {x: ''}}", "Write null to empty a cell"),
        ("- {id: 'a, b', check: x > 0}", "no comma or colon"),
        ("- {id: a, set: {x: 1}, empty: x}", "is for a rule with `check`"),
        ("- {id: a, fix: {x: {pattern: '(', to: ''}}}", "the pattern is not valid"),
        ("- {id: a, fix: {x: {translate: none.csv}}}", "none.csv"),
        ("- {id: a, lookup: {on: x}}", "needs one of `file`, `table` and `rows`"),
        ("- {id: a, repeat: {rules: b, at_most: 9999}}", "from 1 to 1,000"),
        ("use: wether", 'there is no pack "wether". Did you mean "weather"?'),
        ("use: [weather, {pack: weather, columns: {humidity: rh}}]", "Give one of them `as: NAME`"),
        ("use: {pack: weather, columns: {temprature: t}}", 'Did you mean "temperature"?'),
        ("use: weather\noff: weather.humid", 'Did you mean "weather.humidity"?'),
        ("off: a\nrules: [{id: a, check: x > 0}]", "is not in a layer below custom"),
        (
            "use: weather\noff: weather.humidity\nrules: [{id: weather.humidity, check: humidity < 104}]",
            "needs an id of its own",
        ),
    ],
)
def test_a_mistake_is_named_with_its_place(command, text, message):
    save("r.yml", text)
    assert message in command("rules check r.yml", exits=2).err


def test_too_many_rules_are_refused(command, monkeypatch):
    monkeypatch.setattr(load, "MOST_RULES", 2)
    Path("r.yml").write_text("".join(f"- {{id: r{n}, check: x > {n}}}\n" for n in range(3)))
    assert "at most 2 rules" in command("rules check r.yml", exits=2).err


def test_the_missing_extra_is_named(command, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert "gleanery[rules]" in command("rules check weather", exits=2).err
