import pytest
from add_kit import Added

from gleanery.adding.command import add_source
from gleanery.adding.samples import Origin
from pipelines.errors import GleaneryError
from pipelines.pages.reader import Reader


def column(*cells, name="v"):
    return f"time;{name}\n" + "".join(f"2024-01-01T00:{at:02}Z;{cell}\n" for at, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "stored"),
    [
        (["1,5", "2", "-0,25"], [1.5, 2, -0.25]),
        (["1.234,5", "987,1", "2.000"], [1234.5, 987.1, 2000]),
        (["1,234.5", "987.1", "2,000"], [1234.5, 987.1, 2000]),
        (["1 234,5", "7"], [1234.5, 7]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["21.5 °C", "−3 °C", "n/a"], [21.5, -3, None]),
        (["21.5", "22", "23.5 °C"], [21.5, 22, 23.5]),
        (["1.5k", "900"], ["1.5k", "900"]),
        (["(3.25)", "1.5"], [-3.25, 1.5]),
        (["(3.25)", "-1.5"], ["(3.25)", "-1.5"]),
        (["3,25-", "1,5"], [-3.25, 1.5]),
        (["２１.５", "1.5"], [21.5, 1.5]),
        (["1 234,5 kWh", "7,5 kWh"], [1234.5, 7.5]),
        (["45%", "50%"], [45, 50]),
        (["3 m/s", "4 km/h"], ["3 m/s", "4 km/h"]),
        (["mm", "mm"], ["mm", "mm"]),
        (["12B", "14B"], ["12B", "14B"]),
        (["007", "7", "41E7"], ["007", "7", "41E7"]),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["true", "False", "null"], [1, 0, None]),
        (["None", "Easter"], ["None", "Easter"]),
        (["1.5", "NA", "--", "NaN"], [1.5, None, None, None]),
        (["4.0", "99.0", "0.0", "2.0"], [4, None, 0, 2]),
        (["99", "999", "0"], [99, None, 0]),
        (["999.0", "9999.0", "1001.0"], [999, None, 1001]),
        (["99.0", "-99.99", "-99.990", "80"], [99, None, None, 80]),
        (["-61", "-99", "-75"], [-61, -99, -75]),
        (["870", "999", "640"], [870, 999, 640]),
        (["21.5", "-127", "20"], [21.5, None, 20]),
        (["5", "7999", "-7999", "6"], [5, None, None, 6]),
        (["2,6", "-200", "-200,0", "-200", "1"], [2.6, None, None, None, 1]),
        (["7200", "7999", "7999", "7999"], [7200, None, None, None]),
        (["7200", "7999"], [7200, 7999]),
        (["230", "0", "0", "0", "231"], [230, 0, 0, 0, 231]),
        (["3", "850", "4"], [3, 850, 4]),
    ],
    ids=str,
)
def test_cells_keep_their_meaning(harvest, cells, stored):
    assert Added(harvest, column(*cells)).column("v") == stored


def test_an_id_that_is_aligned_with_spaces_is_trimmed(harvest):
    assert Added(harvest, "station;time;v\n   433;2024-01-01T00:00Z;1\n").column("station") == ["433"]


def test_a_full_battery_is_no_marker(harvest):
    assert Added(harvest, column(12, 99, 20, name="battery")).column("battery") == [12, 99, 20]


def test_a_comma_before_three_digits_is_asked_about(harvest):
    with pytest.raises(GleaneryError, match=r"1,234 may have.*--decimal with point or comma"):
        Added(harvest, column("1,234", "2,500"))
    assert Added(harvest, None, decimal="comma").column("v") == [1.234, 2.5]
    assert Added(harvest, None, decimal="point").column("v") == [1234, 2500]


def test_a_later_page_may_have_fractions_and_another_columns_marker(harvest):
    Added(harvest, "time,a,b\n2024-01-01T00:00Z,1,5\n2024-01-01T00:01Z,-9999,6\n")
    harvest.feed("t", "time,a,b\n2024-01-01T00:02Z,1.5,-9999\n")
    assert harvest.rows("SELECT a, b FROM t ORDER BY time") == [(1, 5), (None, 6), (1.5, None)]


def test_a_stray_word_among_numbers_is_flagged(harvest):
    added = Added(harvest, column(1.5, 2.5, "<0.5", 3.5))
    assert added.rows("v, _flags")[0] == (None, "v:unreadable")


def test_a_field_that_some_rows_lack_is_optional_and_a_list_is_kept(harvest):
    rows = [{"t": f"2024-01-01T00:{at:02}Z", "a": at} for at in range(40)]
    rows[-1] |= {"alarm": "low", "bins": [1, 2]}
    assert Added(harvest, rows).rows("alarm, bins, _flags")[-1] == ("low", "[1,2]", None)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("station_id,station_name,time,v\n7,Roof,{0},1\n7,Roof,{1},2\n", ["station_id", "time"]),
        ("site,parameter,time,v\na,no2,{0},1\na,no2,{1},2\n", ["site", "parameter", "time"]),
        ("wer,time,v,state\na,{0},1,ok\nb,{0},2,ok\n", ["wer", "time"]),
        ("time,depth,v\n{0},0.5,1\n{0},1.5,2\n", ["depth", "time"]),
        ("time,ms,level\n{0},0,1.5\n{0},250,1.6\n", ["ms", "time"]),
        ("time,depth\n{0},1.1\n{0},1.2\n{1},1.3\n{1},1.4\n{2},1.5\n", None),
        ("from,to,v\n{0},{1},1\n{0},{2},2\n{1},{2},3\n", ["to_", "time"]),
        ("id,parameter,time,v\nr1,no2,{0},1\nr2,o3,{0},2\n", ["parameter", "time"]),
        ("id,parameter,time,v\nroof,no2,{0},1\nroof,o3,{0},2\n", ["id", "parameter", "time"]),
        ("id,time,v\n1,{0},1\n2,{1},2\n3,{2},3\n", ["time"]),
        ("id,time,v\n1,{0},1\n2,{1},2\n3,{1},3\n", ["id", "time"]),
        ("id,time,v\nroof,{0},1\ncellar,{1},2\n", ["id", "time"]),
        ("device,time,v\na,{0},1\n,{1},2\n", ["time"]),
        ("time,v\n{0},1\n{0},2\n", None),
        ("id,name\n1,Roof\n2,Cellar\n", ["id"]),
        ("name,v\nRoof,1\nRoof,2\n", None),
    ],
)
def test_no_row_replaces_another(harvest, text, key):
    added = Added(harvest, text.format(*(f"2024-01-01T00:0{at}Z" for at in range(3))))
    assert added.file.get("key") == key
    assert added.report.stored == text.count("\n") - 1


def test_files_of_several_devices_are_told_apart_by_name(harvest):
    harvest.write("drop/east.csv", column(1, 2))
    harvest.write("drop/west.csv", column(3, 4))
    added = Added(harvest, None, "drop/*.csv")
    assert added.rows("file, v") == [("east.csv", 1), ("east.csv", 2), ("west.csv", 3), ("west.csv", 4)]


def test_a_sample_is_parsed_for_its_fields_and_once_more_for_its_columns(harvest, monkeypatch):
    harvest.write("in.csv", "device,time,v\na,2024-01-01T00:00Z,1\nb,2024-01-01T00:00Z,2\n")
    read, pages = Reader.read, []
    monkeypatch.setattr(Reader, "read", lambda reader, page: pages.append(page) or read(reader, page))
    monkeypatch.chdir(harvest.path)
    assert add_source("t", Origin("in.csv", [], []), {}, None, force=False) == 0
    assert "key: [device, time]" in (harvest.path / "sources/t.yml").read_text()
    assert len(pages) == 2
