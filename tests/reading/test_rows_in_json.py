import json
from datetime import UTC, datetime

import pytest
from reading_kit import preview, read

A = "columns: {a: {type: int}}"
TWO = [{"a": 1}, {"a": 2}]
STATIONS = {
    "id": "net",
    "stations": [
        {"id": "n", "data": {"id": "d", "unit": "C", "values": [{"v": 1}, {"v": 2}]}},
        {"id": "e", "data": {"values": []}},
        {"id": "s", "data": {"unit": "F", "values": {"v": 3}}},
    ],
}


@pytest.mark.parametrize(
    ("rows", "document"),
    [
        ("null", TWO),
        ("[]", TWO),
        ("'[]'", TWO),
        (".", TWO),
        ("$", TWO),
        ("d.items", {"d": {"items": TWO}}),
        ("d.items[]", {"d": {"items": TWO}}),
        ("$.d.items[*]", {"d": {"items": TWO}}),
        ("/d", {"d": TWO}),
        ("d[0].items", {"d": [{"items": TWO}]}),
        ("d[].item", {"d": [{"item": row} for row in TWO]}),
        ("'[][]'", [[row] for row in TWO]),
        ("'[]'", {"a": 1}),
        ("a.b", {"a.b": TWO}),
        ("d.*", {"d": {"x": TWO[0], "y": TWO[1]}}),
        ("{zip: h}", {"h": {"a": [1, 2], "other": [0]}}),
        ("{zip: .}", {"a": [1, 2]}),
        ("{zip: ''}", {"a": [1, 2]}),
    ],
)
def test_rows_are_found(harvest, rows, document):
    expected = [(1,)] if document == {"a": 1} else [(1,), (2,)]
    assert read(harvest, f"rows: {rows}\n{A}", json.dumps(document)) == expected


@pytest.mark.parametrize("body", ['{"d": []}', '{"d": null}', '{"d": {}}', '{"d": [], "error": null}'])
def test_an_empty_list_is_no_problem(harvest, body):
    assert read(harvest, f"rows: d\n{A}", body) == []


def test_nested_rows_have_the_fields_of_their_parents(harvest):
    keys = """
        rows: stations[].data.values[]
        columns:
          v: {}
          station: {from: ../id}
          unit: {from: ../data.unit}
          near: {from: ../unit}
          net: {from: /id}
    """
    assert read(harvest, keys, json.dumps(STATIONS)) == [
        ("1", "n", "C", "C", "net"),
        ("2", "n", "C", "C", "net"),
        ("3", "s", "F", "F", "net"),
    ]


def test_the_parent_of_a_dotted_path_is_the_object_that_holds_the_list(harvest):
    keys = "rows: d.items\ncolumns: {a: , id: {from: ../id}, top: {from: ../top}}"
    body = '{"id": "outer", "top": "t", "d": {"id": "inner", "items": [{"a": 1}]}}'
    assert read(harvest, keys, body) == [("1", "inner", "t")]


def test_a_parent_without_the_list_is_kept_aside(harvest):
    found = preview(harvest, f"rows: '[].v[]'\n{A}", '[{"v": [{"a": 1}]}, {"w": [{"a": 2}]}]')
    assert (found.rows["a"].to_list(), found.rejected["raw"].to_list()) == ([1], ['{"w":[{"a":2}]}'])


def test_the_key_of_a_map_is_a_field(harvest):
    keys = "rows: '*[]'\ncolumns: {device: {from: ../$key}, a: }"
    assert read(harvest, keys, '{"x": [{"a": 1}], "y": [{"a": 2}]}') == [("x", "1"), ("y", "2")]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("pm2.5", "exact"),
        ("s.pm2.5", "deep"),
        ('s["pm2.5"]', "deep"),
        ("list[1]", "b"),
        ("list[-1]", "b"),
        ("list.0", "a"),
        ("pairs[k=y].v", "2"),
        ("Temp*", "007.50"),
        ("big", "12345678901234567890123"),
        ("exact", "1.10"),
        ("flag", "true"),
        ("nothing.below", None),
        ("list", '["a","b"]'),
    ],
)
def test_fields_are_read_as_they_were_sent(harvest, field, value):
    body = """{"pm2.5": "exact", "pm2": {"5": "path"}, "s": {"pm2.5": "deep"}, "list": ["a", "b"],
        "pairs": [{"k": "x", "v": 1}, {"k": "y", "v": 2}], "Temp (C)": "007.50", "flag": true,
        "big": 12345678901234567890123, "exact": 1.10, "nothing": null}"""
    assert read(harvest, f"columns: {{x: {{from: '{field}'}}}}", body) == [(value,)]


def test_an_exact_name_beats_a_path_row_by_row(harvest):
    body = '[{"s": {"id": 1}}, {"s.id": 2, "s": {"id": 0}}, {"s": null}]'
    assert read(harvest, "columns: [s.id]", body) == [("1",), ("2",), (None,)]


@pytest.mark.parametrize("first", range(5))
def test_values_of_mixed_kinds_are_read_alike_in_any_order(harvest, first):
    cells = [(True, "true"), ("x", "x"), ([1], "[1]"), ({"a": 1}, '{"a":1}'), (None, None)]
    cells = cells[first:] + cells[:first]
    body = json.dumps([{"v": value} for value, _ in cells])
    assert read(harvest, "columns: [v]", body) == [(text,) for _, text in cells]


def test_a_late_decimal_is_not_cut_to_a_whole_number(harvest):
    body = json.dumps([{"v": 1}] * 200 + [{"v": 2.7}, {"v": "3.5"}])
    assert read(harvest, "columns: {v: {type: float}}", body)[-2:] == [(2.7,), (3.5,)]


def test_a_json_column_is_written_one_way(harvest):
    body = '[{"v": {"b": 1.0, "a": [true, null]}}, {"v": "x"}, {"v": null}]'
    assert read(harvest, "columns: {v: {type: json}}", body) == [
        ('{"a":[true,null],"b":1.0}',),
        ('"x"',),
        (None,),
    ]


def test_parallel_arrays_at_a_path_or_by_a_pattern(harvest):
    keys = "rows: {zip: .}\ncolumns: {t: , v: {from: data.v}, w: {from: wind*}}"
    body = '{"t": [1, 2], "data": {"v": [3, 4]}, "wind_ms": [5, 6]}'
    assert read(harvest, keys, body) == [("1", "3", "5"), ("2", "4", "6")]


def test_names_in_the_first_row_are_not_a_reading(harvest):
    found = preview(harvest, "names: '[0]'\ncolumns: [a]", '[["a", "b"], [1, 2]]')
    assert (found.rows["a"].to_list(), found.rejected["place"].to_list()) == (["1"], [1])


def test_parallel_arrays_in_a_list_of_places(harvest):
    keys = """
        rows: {zip: '[].hourly'}
        columns: {place: {from: ../name}, time: {type: time, zone: ../offset}, t: {type: float}}
    """
    places = [
        {"name": name, "offset": offset, "hourly": {"time": ["2024-01-01T12:00"], "t": [1.5]}}
        for name, offset in (("a", 3600), ("b", -18000))
    ]
    assert read(harvest, keys, json.dumps(places)) == [
        ("a", datetime(2024, 1, 1, 11, tzinfo=UTC), 1.5),
        ("b", datetime(2024, 1, 1, 17, tzinfo=UTC), 1.5),
    ]


@pytest.mark.parametrize("names", ["f", "/f", "../f", "[b, a]", "meta[].name"])
def test_names_for_rows_that_are_arrays(harvest, names):
    body = '{"f": ["b", "a"], "meta": [{"name": "b"}, {"name": "a"}], "d": [[0, 1], [0, 2]]}'
    assert read(harvest, f"rows: d\nnames: {names}\n{A}", body) == [(1,), (2,)]


@pytest.mark.parametrize("names", ["c", "../c", "s[].c"])
def test_each_series_has_its_own_names(harvest, names):
    body = '{"s": [{"c": ["a", "b"], "d": [[1, 0]]}, {"c": ["b", "a"], "d": [[0, 2]]}]}'
    assert read(harvest, f"rows: s[].d[]\nnames: {names}\n{A}", body) == [(1,), (2,)]


def test_an_array_of_another_length_than_its_names_is_rejected(harvest):
    found = preview(harvest, f"names: [a, b]\n{A}", "[[1, 0], [2], [3, 0, 0], [4, 0]]")
    assert (found.rows["a"].to_list(), found.rejected["place"].to_list()) == ([1, 4], [2, 3])


@pytest.mark.parametrize("path", ["pairs", "'pairs[]'"])
def test_pairs_become_fields(harvest, path):
    keys = f"pivot: {{list: {path}, name: k, value: v}}\ncolumns: {{id: , pm2.5: , t: }}"
    pairs = [{"k": "t", "v": 1}, {"k": "pm2.5", "v": 2}, {"k": "id", "v": "not the row's"}]
    assert read(harvest, keys, json.dumps([{"id": "x", "pairs": pairs}])) == [("x", "2", "1")]


def test_a_pair_with_two_values_rejects_its_row(harvest):
    body = '[{"p": [{"k": "a", "v": 1}, {"k": "a", "v": 2}]}, {"p": [{"k": "a", "v": 3}]}]'
    found = preview(harvest, f"pivot: {{list: p, name: k, value: v}}\n{A}", body)
    assert found.rows["a"].to_list() == [3]
    assert "twice" in found.rejected["detail"].item()


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("data", '{"a": 1}\n{"a": 2}\n'),
        ("d.jsonl", '\ufeff{"a": 1}\r\n\r\n{"a": 2}'),
        ("d.jsonl", json.dumps(TWO, indent=1)),
        ("d.json", '{"a": 1}\n{"a": 2}'),
    ],
)
def test_json_lines(harvest, name, body):
    assert read(harvest, A, body, url=f"http://example.org/{name}") == [(1,), (2,)]


@pytest.mark.parametrize("keys", ["format: jsonl", "format: ndjson", "format: JSON Lines", ""])
@pytest.mark.parametrize(
    ("body", "line"), [('{"a": 1}\n{"a": \n{"a": 3}', 2), ('{"a": \n{"a": 1}\n{"a": 3}', 1)]
)
def test_a_broken_line_spoils_only_itself(harvest, keys, body, line):
    found = preview(harvest, f"{keys}\n{A}", body, content_type="application/x-ndjson")
    assert (found.rows["a"].to_list(), found.rejected["place"].to_list()) == ([1, 3], [line])


@pytest.mark.parametrize(
    ("keys", "body", "cause"),
    [
        ("rows: d", '{"d": [{"a": 1}, {"a"', "cut off"),
        ("rows: d", '{"d": [{"a": 1},]}', "line 1, column"),
        ("rows: d", "", "empty"),
        ("rows: item", '{"items": []}', 'Did you mean "items"?'),
        ("rows: d", '{"d": "busy"}', "not to a list"),
        ("rows: d", '{"error": {"message": "quota"}}', "quota"),
        ("rows: d", '{"d": [], "error": "quota"}', "quota"),
        ("", '{"error": "quota"}', "quota"),
        ("rows: d", "<html><body>Please log in</body></html>", "Please log in"),
        ("rows: d", "Service Unavailable", "Service Unavailable"),
        ("rows: {zip: h}", '{"h": {"a": [1, 2], "b": [1]}}', "differ in length"),
        ("rows: {zip: h}", '{"h": [1]}', "parallel arrays"),
        ("rows: d\nnames: f", '{"d": [[1, 2]]}', 'no list "f"'),
        ("rows: d\nnames: f", '{"f": ["a", "a"], "d": [[1, 2]]}', "twice"),
    ],
)
def test_a_page_without_its_rows_names_the_cause(harvest, keys, body, cause):
    found = preview(harvest, f"{keys}\ncolumns: [a, b]", body)
    assert cause in found.problem
    assert found.rows.is_empty()
