"""Look-up tables, from files, the database and rules."""

import gzip
from datetime import datetime

import polars as pl
import pytest
from kit.made_files import parquet

from pipelines.errors import SourceError
from pipelines.rules.rule_set import TableRef
from pipelines.rules.tables import read_tables
from pipelines.store.rows.plain_table import write_table


def read(database=None, columns=("id", "gain"), **keys):
    return read_tables({"it": TableRef(columns=columns, place="r.yml:3", **keys)}, database)["it"]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (b"id;note;gain\n007;x;1.50\n008;y;\n", [("007", "1.50"), ("008", None)]),
        (gzip.compress(b'[{"gain": 1.50, "id": "007", "more": 1}]'), [("007", "1.50")]),
        (parquet(note=["x"], gain=[1.5], id=[7]), [(7, 1.5)]),
        (b"id,gain\n", []),
    ],
    ids=["csv", "json", "parquet", "no rows"],
)
def test_a_file_gives_the_wanted_columns_as_it_has_them(tmp_path, content, rows):
    (file := tmp_path / "table").write_bytes(content)
    table = read(file=file)
    assert (table.columns, table.rows()) == (["id", "gain"], rows)


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("id,gain\n1,2\n3,4\n5,6,7\n8,9\n", "^r.yml:3: it:4: "),
        ('{"id": 1, "gain": 2}\n{"id": 2, "gain"\n{"id": 3, "gain": 2}\n', "^r.yml:3: it:2: "),
        ("id,gains\n1,2\n", 'it has no column "gain". Did you mean "gains"'),
    ],
)
def test_a_file_with_a_gap_is_refused(tmp_path, content, told):
    (file := tmp_path / "table").write_text(content)
    with pytest.raises(SourceError, match=told):
        read(file=file)


def test_rows_in_a_rule_may_leave_cells_out():
    assert read(rows=[{"id": "a"}, {"id": "b", "gain": "2"}]).rows() == [("a", None), ("b", "2")]
    with pytest.raises(SourceError, match='no column "gain"'):
        read(rows=[{"id": "a"}])


def test_a_table_reads_alike_from_every_database(any_harvest):
    database, name = any_harvest.database, 'cal "%s?'
    rows = pl.DataFrame({"id": [2, 1], "gain": [0.1, None], "on": [True, False], "at": datetime(2020, 1, 2)})
    write_table(database, name, rows.schema, [rows], replace=False)
    assert read(database, tuple(rows.columns), table=name).rows() == [
        ("1", None, "0", "2020-01-02 00:00:00"),
        ("2", "0.1", "1", "2020-01-02 00:00:00"),
    ]
    any_harvest.source("s", "files: d\ncolumns: {id: {}, gain: {type: float, range: [0, 2]}}\nkey: id")
    any_harvest.feed("s", "id,gain\nb,7\na,1.5\n")
    assert (
        read(database, table="s").rows() == read(database, table="s_good").rows() == [("a", 1.5), ("b", None)]
    )
    with pytest.raises(SourceError, match='has no table "gone"'):
        read(database, table="gone")
