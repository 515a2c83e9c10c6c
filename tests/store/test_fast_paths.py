"""Each short cut of the store against the plain way."""

import random
from datetime import datetime, timedelta
from hashlib import blake2b

import polars as pl
import pytest
from sqlalchemy import create_engine

from cleaning.columns import TIME
from cleaning.dedup.keys import whole_row_key
from pipelines.source.folder import Folder
from pipelines.store import bulk
from pipelines.store.rows import rows_table

START = datetime.fromisoformat("2026-01-01")
VALUES = {
    pl.String(): ["", "a", "é'\"", None],
    pl.Float64(): [0.0, 1e22, 1e-7, 0.1, None],
    pl.Int64(): [0, -1, 2**62, None],
    pl.Boolean(): [True, False, None],
}


@pytest.fixture
def connection():
    engine = create_engine("sqlite://")
    with engine.begin() as connection:
        yield connection
    engine.dispose()


def random_rows(rng, height):
    names = rng.sample(["a%s", "é", "x'", "b"], rng.randint(1, 4))
    return pl.DataFrame(
        pl.Series(name, rng.choices(rng.sample(VALUES[dtype], rng.randint(1, 3)), k=height), dtype)
        for name, dtype in zip(names, rng.choices(list(VALUES), k=4), strict=False)
    )


def test_a_whole_rows_digest_is_that_of_its_named_cells():
    rng = random.Random(1)
    for _ in range(50):
        rows = random_rows(rng, 4)
        cells = (sorted(cell for cell in row.items() if cell[1] is not None) for row in rows.to_dicts())
        digests = [blake2b(ascii(row).encode(), digest_size=16).hexdigest() for row in cells]
        assert whole_row_key(rows).to_list() == digests


@pytest.mark.parametrize("height", [1, 500, 501, 10_000, 12_777])
def test_rows_come_back_whatever_the_size_of_the_statements(connection, height):
    rows = random_rows(random.Random(height), height).with_columns(n=pl.int_range(height))
    bulk.dialect_of(connection).create_table(connection, "t", rows.schema, ["n"])
    bulk.insert(connection, "t", rows)
    assert bulk.select_matching(connection, rows.schema, "t", rows.select("n"), ["n ="]).equals(rows)
    some = bulk.select_matching(connection, rows.schema, "t", rows.select("n"), ["n ="], limit=700)
    assert some.equals(rows.head(700))


@pytest.mark.parametrize("key", ["device, time", "time"])
def test_many_spans_give_the_rows_that_each_would(harvest, connection, monkeypatch, key):
    harvest.source(
        "s", f"url: http://example.org/\ncolumns: {{device: {{}}, time: {{type: time}}}}\nkey: [{key}]"
    )
    table = rows_table.RowsTable("s", Folder(harvest.path).load("s").source, grouped=False)
    table.create_or_widen(connection)
    rng, seconds = random.Random(key), [START + timedelta(seconds=n) for n in range(60)]
    stored = [(rng.choice("abc"), time) for time in rng.sample(seconds, 25)]
    bulk.insert(connection, "s", pl.DataFrame(stored, {"device": pl.String, "time": TIME}, orient="row"))
    monkeypatch.setattr(rows_table, "_FEW_SPANS", 0)
    for _ in range(40):
        starts = rng.choices(seconds, k=rng.randint(1, 20))
        spans = [(rng.choice("abz"), at, at + timedelta(seconds=rng.choice([0, 1, 2, 20]))) for at in starts]
        frame = pl.DataFrame(spans, {"device": pl.String, "_from": TIME, "_to": TIME}, orient="row")
        assert set(table.between(connection, frame).select("device", "time").rows()) == {
            (device, time)
            for device, time in stored
            if any(first <= time <= last and (key == "time" or own == device) for own, first, last in spans)
        }
