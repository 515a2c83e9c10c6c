"""`gleanery.dedup` on polars and pandas frames."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from doors_kit import PEOPLE, people

import gleanery


def typed():
    return people().with_columns(pl.col("id").cast(pl.Int32), pl.col("city").cast(pl.Categorical))


def test_polars_in_polars_out():
    frame = typed()
    result = gleanery.dedup(frame, id="id")
    assert frame.equals(typed())
    assert result.rows.equals(frame.head(PEOPLE))
    assert result.rows.schema == frame.schema
    assert result.clusters.rows() == [(id, id % 100) for id in frame["id"]]
    assert result.removed.select("_id", "_kept", "name").row(0) == (101, 1, frame["name"][PEOPLE])
    assert result.review.columns[:4] == ["a", "b", "chance", "merged"]
    assert "--compare name=" in str(result)
    assert isinstance(result, gleanery.Deduped)


def test_a_lazy_frame_stays_lazy():
    assert gleanery.dedup(typed().lazy()).rows.collect().height == PEOPLE


def test_pandas_keeps_its_index_and_dtypes():
    frame = pd.DataFrame(people().to_dict(as_series=False)).astype({"id": "Int64", "city": "category"})
    frame[7] = np.nan
    frame.index = [n % 50 * 3 for n in range(len(frame))]
    before = frame.copy()
    result = gleanery.dedup(frame, id="id", different=[(np.int64(1), 101.0)])
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(result.rows, frame.iloc[: PEOPLE + 1])
    pd.testing.assert_frame_equal(
        result.removed[frame.columns], frame.iloc[PEOPLE + 1 :], check_column_type=False
    )
    assert result.clusters.index.equals(frame.index)
    assert result.clusters["id"].tolist() == frame["id"].tolist()
    assert isinstance(result.review, pd.DataFrame)


def test_the_time_in_a_pandas_index_tells_readings_apart():
    times = pd.to_datetime(["2025-01-01 00:00", "2025-01-01 00:01", "2025-01-01 00:01"])
    result = gleanery.dedup(pd.DataFrame({"temp": [1.5, 1.5, 1.5]}, index=times))
    assert result.rows.index.equals(times[:2])
    assert "only exact repeats" in str(result)


def test_a_pandas_index_can_be_the_id():
    frame = pd.DataFrame(typed().to_dict(as_series=False))
    for indexed in (frame.set_index("id"), frame.set_index("id", drop=False)):
        assert gleanery.dedup(indexed, id="id").clusters["cluster"].tolist() == (frame["id"] % 100).tolist()


def test_the_names_in_the_review_can_be_pinned():
    frame = people().drop("id")
    first = gleanery.dedup(frame, cut=1)
    pair = first.review.filter(~pl.col("merged")).select("a", "b").row(0)
    assert gleanery.dedup(frame.reverse(), cut=1, same=[pair]).rows.height == first.rows.height - 1


def test_a_pin_on_an_unknown_row_warns():
    with pytest.warns(UserWarning, match=r'same\[0\]: .* "999"'):
        assert gleanery.dedup(typed(), same=[(1, 999)]).rows.height == PEOPLE


@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize(
    ("cells", "kept"),
    [
        ({}, 0),
        ({"a": []}, 0),
        ({"a": ["x"]}, 1),
        ({"id": [1, 2, 3]}, 3),
        ({"a": [None, None]}, 1),
        ({"*": ["x", "x"], "^a$": [[1], [1]], "": [{"k": 1}, {"k": 1}]}, 1),
        ({"temp": [1.5, 1.5, 1.5], "hum": [2, 2, 2], "raw": [[1], [1], [2]]}, 2),
    ],
)
def test_small_and_odd_frames(kind, cells, kept):
    result = gleanery.dedup(kind(cells))
    assert (len(result.rows), list(result.rows.columns)) == (kept, list(cells))
    assert len(result.rows) + len(result.removed) == len(result.clusters)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"match": "nmae"}, 'match=: .* Did you mean "name"'),
        ({"weights": {"name": 0}}, "above 0"),
        ({"weights": ["name"]}, "weights=: give a dict"),
        ({"cut": "0.5"}, "cut=: give a number"),
        ({"match": 3}, 'no column "3"'),
        ({"same": pl.DataFrame({"a": [1, 2], "b": [3, 4]})}, "not DataFrame"),
        ({"window": 5}, "least, most"),
        ({"same": (1, 2)}, "list of pairs"),
        ({"same": [(1, 2)], "different": [(2, 1)]}, r"different\[0\]: .* same\[0\]"),
    ],
)
def test_mistakes_are_raised(options, message):
    with pytest.raises(gleanery.GleaneryError, match=message):
        gleanery.dedup(typed(), **options)


def test_only_frames_are_taken():
    with pytest.raises(gleanery.GleaneryError, match="not str"):
        gleanery.dedup("people.csv")
