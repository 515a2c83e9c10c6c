import pytest

from pipelines.errors import StoreError
from pipelines.store.read_only import query


def test_a_query_reads_and_cannot_write(harvest):
    harvest.source("levels", "{files: x.csv, columns: {level: {type: int}}}")
    harvest.feed("levels", "level\n7\n")
    with pytest.raises(StoreError, match="readonly"):
        query(harvest.database, "DELETE FROM levels")
    assert query(harvest.database, "SELECT level FROM levels") == (["level"], [(7,)])


def test_a_query_makes_no_database(tmp_path):
    with pytest.raises(StoreError, match="cannot be read"):
        query(tmp_path / "absent.db", "SELECT 1")
    assert list(tmp_path.iterdir()) == []
