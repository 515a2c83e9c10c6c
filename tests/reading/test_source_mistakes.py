import pytest
import yaml
from reading_kit import load

from pipelines.errors import GleaneryError, SourceError
from pipelines.source.folder import Folder

V = "columns: {v: {}}"


def mistake(harvest, keys):
    with pytest.raises(SourceError) as caught:
        load(harvest, keys)
    assert caught.value.exit_code == 2
    return str(caught.value)


@pytest.mark.parametrize(
    ("keys", "place", "hint"),
    [
        ("colums: {v: {}}", "2: colums", 'Did you mean "columns"?'),
        ("rows: d", "1: columns", "is missing"),
        (f"{V}\nkey: [vv]", "3: key", 'Did you mean "v"?'),
        (f"{V}\nkey: v, w", "3: key", "Write a list"),
        (f"{V}\n{V}", "3: columns", "already on line 2"),
        (f"rows: #data\n{V}", "2: rows", "single quotes"),
        (f"rows: {{zipp: h}}\n{V}", "2: rows.zipp", '"zip"'),
        (f"format: jsno\n{V}", "2: format", '"json"'),
        (f"format: html\nrows: 'a >'\n{V}", "3: rows", "CSS"),
        (f"format: xml\nrows: '//['\n{V}", "3: rows", "XPath"),
        (f"csv: {{delimiter: ';'}}\n{V}", "2: csv.delimiter", '"sep"'),
        (f"csv: {{sep: ab}}\n{V}", "2: csv.sep", "one character"),
        (f"csv: {{header: [a]}}\n{V}", "2: csv.header", "`names`"),
        (f"csv: {{skip: -1}}\n{V}", "2: csv.skip", "number"),
        (f"encoding: utf-9\n{V}", "2: encoding", "utf-8"),
        (f"encoding: cp850\n{V}", "2: encoding", "utf-8"),
        (f"pivot: {{list: a, name: b}}\n{V}", "2: pivot.value", "is missing"),
        (f"capture: {{urls: x}}\n{V}", "2: capture.urls", '"url"'),
        (f"capture: {{url: '(x'}}\n{V}", "2: capture.url", "not valid"),
        (f"capture: {{url: '(x)'}}\n{V}", "2: capture.url", "(?P<station>"),
        (f"params: {{site: [1]}}\n{V}", "2: params.site", "never used"),
        (f"next: {{from: a}}\n{V}", "2: next.from", "`param`"),
        (f"max_pages: many\n{V}", "2: max_pages", "whole number"),
        (f"quality: spike\n{V}", "2: quality", "`columns: {NAME: {quality: ...}}`"),
        (f"timezone: UTC\n{V}", "2: timezone", "`columns: {NAME: {zone: ...}}`"),
        (f"files: a.csv\n{V}", "2: files", "not both"),
        (f"settings: {{dealy: 1}}\n{V}", "2: settings.dealy", '"delay"'),
        (f"{V}\ndedup: {{within: 2}}", "3: dedup.within", "2s"),
        (f"{V}\ndedup: {{within: 2s}}", "3: dedup", "time column"),
        ("columns:\n  v: {}\n  V: {}", "4: columns.V", "SQL cannot tell"),
        ("columns:\n  _id: {}", "3: columns._id", "`from`"),
        ("columns:\n\tv: {}", "3", "tabs"),
        (f"{V}\n```\n", "3", "Markdown"),
        ("columns:\n\xa0\xa0v: {}", "3", "no-break"),
        (f"rows:\xa0d\n{V}", "2", "no-break"),
        ("columns:\n  v: {type: int\n  w: {}", "3", "not valid YAML"),
        (f"body: {'[' * 50}{']' * 50}\n{V}", "2: body", "40 levels"),
        (f"body: &a [*a]\n{V}", "2: body", "40 levels"),
    ],
)
def test_a_mistake_has_its_file_line_and_key(harvest, keys, place, hint):
    message = mistake(harvest, keys)
    assert message.startswith(f"sources/t.yml:{place}: ")
    assert hint in message


@pytest.mark.parametrize(
    ("column", "key", "hint"),
    [
        ("float", "", "{type: float}"),
        ("{tpye: int}", ".tpye", '"type"'),
        ("{type:int}", ".type:int", "space after the colon"),
        ("{type: flaot}", ".type", '"float"'),
        ("{type: datetime}", ".type", '"time"'),
        ("{fix: [trim, lowr]}", ".fix", '"lower"'),
        ("{fix: [{pattern: a}]}", ".fix", "both keys"),
        ("{fix: [{pattern: '(?=a)', to: ''}]}", ".fix", "look-around"),
        ("{fix: [{pattern: a, to: $1}]}", ".fix", "group"),
        ("{from: a, value: b}", ".value", "not both"),
        ("{value: {site}}", ".value", "single quotes"),
        ("{value: '{site}'}", ".value", "not in `params`"),
        ("{value: '${KEY}'}", "", "secret"),
        ("{range: [0, 1]}", ".range", "type: int"),
        ("{type: int, range: [5, 1]}", ".range", "lowest"),
        ("{type: int, range: [a, 1]}", ".range", "not a number"),
        ("{type: int, range: [1]}", ".range", "null"),
        ("{type: float, unit: {from: m, to: kg}}", ".unit", "cannot be converted"),
        ("{type: float, unit: {from: blips, to: m}}", ".unit", "unknown unit"),
        ("{type: int, unit: {from: m, to: km}}", ".unit", "float"),
        ("{zone: UTC}", ".zone", "type: time"),
        ("{type: time, timezone: UTC}", ".timezone", '"zone"'),
        ("{type: time, zone: Europe/Berln}", ".zone", '"Europe/Berlin"'),
        ("{type: time, zone: Berlin}", ".zone", '"Europe/Berlin"'),
        ("{type: time, zone: CST}", ".zone", "several meanings"),
        ("{type: time, zone: +25:00}", ".zone", "+01:00"),
        ("{type: time, zone: 1}", ".zone", "+01:00"),
        ("{type: time, format: epoch_sec}", ".format", '"epoch_s"'),
        ("{type: time, format: '%d.%m.%Y'}", ".format", "Add `zone`"),
        ("{type: time, zone: UTC, format: '%Y-%M-%d'}", ".format", "the month"),
        ("{type: time, zone: UTC, format: '%F %H:%m'}", ".format", "Minutes are %M"),
        ("{type: time, zone: UTC, format: '%F %I:%M'}", ".format", "needs %p"),
    ],
)
def test_a_mistake_in_a_column(harvest, column, key, hint):
    message = mistake(harvest, f"columns:\n  w:\n  v: {column}")
    assert message.startswith(f"sources/t.yml:4: columns.v{key}: ")
    assert hint in message


def test_mistakes_in_several_columns_are_told_together(harvest):
    message = mistake(harvest, "columns:\n  v: {type: a}\n  w: {type: b}")
    assert [line.split(":")[1] for line in message.splitlines()] == ["3", "4"]


@pytest.mark.parametrize(("text", "hint"), [("", "needs the keys"), ("#" * (2**20 + 1), "1 MiB")], ids=len)
def test_a_file_that_is_no_source(harvest, text, hint):
    harvest.write("sources/t.yml", text)
    with pytest.raises(SourceError, match=hint):
        Folder(harvest.path).load("t")


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("gleanery_x", "reserved"),
        ("t_good", "derived"),
        ("t_1h", "derived"),
        ("t_1mo", "derived"),
        ("a b", "letters"),
    ],
)
def test_a_name_that_cannot_be_a_tables(harvest, name, hint):
    load(harvest, V)
    harvest.source(name, V)
    with pytest.raises(SourceError, match=hint):
        Folder(harvest.path).load(name)


def test_an_unknown_source_gets_the_nearest_name(harvest):
    harvest.source("river", V)
    with pytest.raises(GleaneryError, match='Did you mean "river"'):
        Folder(harvest.path).load("rivr")


def test_scalars_stay_text(harvest):
    source = load(harvest, "headers: {A: '{s}'}\nparams: {s: [0123, NO, 12:30, 1.10]}\ncolumns: {on: {}}")
    assert [values["s"] for values in source.param_sets()] == ["0123", "NO", "12:30", "1.10"]
    assert list(source.columns) == ["on"]


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("columns: {v: {}}", "columns: [v]"),
        ("columns: {v: {}}", "columns: {v: null}\nnext: null\ndedup: ~\nrender: false"),
        (
            "columns: {v: {fix: [trim], missing: [x]}}\nkey: [v]",
            "columns: {v: {fix: trim, missing: x}}\nkey: v",
        ),
        ("columns: {v: {type: time, format: iso}}", "columns: {v: {type: time, format: ISO 8601}}"),
        ("columns: {v: {type: time, format: interval_end}}", "columns: {v: {type: time, format: end}}"),
        ("columns: {v: {type: int, range: [0, 9]}}", "columns: {v: {type: int, range: {min: 0, max: 9}}}"),
        ("columns: {v: {type: int}, w: {type: int}}", "columns: {v: &n {type: int}, w: {<<: [*n]}}"),
    ],
)
def test_spellings_that_mean_the_same(harvest, usual, other):
    assert load(harvest, other).model_dump() == load(harvest, usual).model_dump()


def test_a_file_written_by_a_program(harvest):
    column = {"type": "float", "range": [-0.00001, float("inf")], "missing": [-999, None], "unit": None}
    source = load(
        harvest, yaml.safe_dump({"columns": {"v": column, "w": column}, "settings": {"robots.txt": False}})
    )
    assert source.specs["w"].range == (-0.00001, None)


@pytest.mark.parametrize(
    ("file", "asked", "hint"),
    [("t.yml", "sources/t.yml", 'Did you mean "t"'), ("t.yml.txt", "t", "Rename sources/t.yml.txt to t.yml")],
)
def test_a_source_is_told_from_its_file_name(harvest, file, asked, hint):
    harvest.write(f"sources/{file}", V)
    with pytest.raises(GleaneryError, match=hint):
        Folder(harvest.path).load(asked)
