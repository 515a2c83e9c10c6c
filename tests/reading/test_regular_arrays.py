"""Reading a regular JSON array by columns gives what the decoder gives."""

import random
from contextlib import suppress

import pytest
from kit.effort import rounds
from reading_kit import load

from pipelines.errors import PageError
from pipelines.formats.json_text import dumps
from pipelines.formats.pages import json_arrays
from pipelines.formats.pages.json_arrays import RegularArray, decode_around
from pipelines.formats.pages.json_rows import RegularRows
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader

PLAIN = ["0", "-0", "1.50", "1E+400", "12345678901234567890123", "true", "false", "null", '""', '"null"']
PLAIN += ['" a "', '"é😀"', '"\t\0"', '"{:["', '"NaN"']
ESCAPED = [r'"\""', r'"\\"', r'"a\/b"', r'"\u00b0C"', r'"\ud800"']
IRREGULAR = [
    '"a, b"',
    '"}]"',
    "NaN",
    "01",
    "1.",
    "+1",
    "[]",
    "{}",
    '{"a":1}',
    r'"\x"',
    '"',
    "",
    "1,2",
    "True",
]
KEYS = ["a", "b", "b", "c.d", "c", "d", "é", "items", r"\u0061", "/top", "x,y"]
FIELDS = [
    "a",
    "b",
    "c.d",
    "c",
    "c[1]",
    "c.1",
    "é",
    "zz",
    ".",
    "/top",
    "../top",
    "/items[-1].a",
    "/items",
]
ENVELOPES = {
    "": ["%s", " %s\n", "%s x"],
    "items": [
        '{"items":%s}',
        '{"top": 1.0, "items" : %s, "next": "on"}',
        '{"top": NaN, "items": %s}',
        '{"items": %s, "items": [{"a": 1}]}',
        '{"top": {"items": %s}, "items": []}',
        '{"top": "\\"items": %s", "items": NaN}',
        '{"items": %s, "error": "late"',
    ],
    "data.items[]": ['{"data": {"top": "in", "items": %s}, "top": "out"}'],
}


def template(rng, gap, depth=0):
    def member():
        if depth or rng.random() < 0.75:
            return "%s"
        return rng.choice([f"[%s,{gap}%s]", template(rng, gap, 1)])

    keys = rng.sample(KEYS, rng.randint(1, 4))
    return "{" + ",".join(f'{gap}"{key}":{gap}{member()}' for key in keys) + gap + "}"


def page_text(rng, rows_at):
    gap = rng.choice(["", " ", "\r\n\t"])
    row, comma = template(rng, gap), rng.choice([",", ", ", " ,\n"])
    texts, bare = ([v for v in PLAIN if v == "null" or (v[0] == '"') == is_text] for is_text in (True, False))
    pools = rng.choices(
        [texts, bare, texts + ESCAPED, PLAIN, PLAIN + IRREGULAR], [6, 6, 2, 1, 1], k=row.count("%s")
    )
    rows = [row % tuple(map(rng.choice, pools)) for _ in range(rng.randint(2, 6))]
    if rng.random() < 0.1:
        rows[-1] = rng.choice([template(rng, gap).replace("%s", "7"), "null", ""])
    text = rng.choice(ENVELOPES[rows_at]) % f"[{gap}{comma.join(rows)}{gap}]"
    at = rng.randrange(len(text))
    return text[:at] + text[at + 1 :] if rng.random() < 0.1 else text


def outcome(reader, text):
    page = reader.read(Page("http://example.org/", body=text.encode(), content_type="application/json"))
    if page.rows is None:
        return page.problem
    origin, found = page.rows.origin, []
    document = reader.open(page, reader.body_of(page))
    for path in ("next", "items", "items[-1].a", "[1].b", "items[a=0].b", "items.99"):
        with suppress(PageError):
            found.append((path, type(value := document.find(path)), value))
    raw = [origin.raw(at) for at in range(len(page.rows))]
    cells = page.rows.cells.rows()
    return cells, page.rows.absent, list(origin.places), origin.rejected, origin.field_names(), raw, found


@pytest.mark.parametrize("rows_at", ENVELOPES)
def test_columns_equal_the_decoders_rows(harvest, monkeypatch, rows_at):
    rng, regular = random.Random(rows_at), 0
    columns = [f"c{at}: {{from: '{field}'}}" for at, field in enumerate(FIELDS)]
    columns += ["both: {from: [a, b]}"]
    rows = f"rows: {rows_at}\n" if rows_at else ""
    reader = Reader(load(harvest, f"{rows}columns: {{{', '.join(columns)}}}"))
    for _ in range(rounds(80, thorough=5_000)):
        text = page_text(rng, rows_at)
        monkeypatch.setattr(json_arrays, "LEAST_ROWS", 10**9)
        expected = outcome(reader, text)
        monkeypatch.setattr(json_arrays, "LEAST_ROWS", 0)
        assert outcome(reader, text) == expected, text
        page = reader.read(Page("http://example.org/", body=text.encode()))
        regular += bool(page.rows and isinstance(page.rows.origin, RegularRows))
    assert regular > 5


def test_a_long_array_keeps_its_digits():
    text = '{"items":[' + ",".join(f'{{"n":{n}.50}}' for n in range(500)) + "]}"
    document = decode_around(text, "items")
    assert isinstance(document["items"], RegularArray)
    assert document["items"].texts("n") == [f"{n}.50" for n in range(500)]
    assert dumps(document) == text
