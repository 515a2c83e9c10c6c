"""The source key `rules`: what it does to the table and its records."""

import json
from datetime import date
from math import nan
from textwrap import dedent

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit.harvest import Harvest

import gleanery
from pipelines.pages.page import Page
from pipelines.pages.reader import Reader
from pipelines.runs.run import Run
from pipelines.source.folder import Folder

SOURCE = """
url: http://example.org/data
columns:
  device: {}
  time: {type: time}
  temp: {type: float, optional: true}
  dew: {type: float, optional: true}
key: [device, time]
rules: rules.yml
"""
RULES = """
- {id: plausible, check: temp between -50 and 60}
- {id: dry, check: dew <= temp}
- {id: tests, reject: device like 'test%'}
- {id: hot, when: temp > 30, set: {band: "'hot'"}}
- {id: site, lookup: {file: devices.csv, on: [device], fill: [site]}}
- {id: known, lookup: {file: devices.csv, on: [device]}}
"""
MIXED = "older rows went through other rules or look-up tables: `gleanery reclean s` applies today's"


def prepare(harvest, rules=RULES, source=SOURCE):
    harvest.source("s", source)
    harvest.write("rules.yml", dedent(rules))
    harvest.write("devices.csv", "device,site\na,roof\nb,yard\n")
    return harvest


def row(minute, device="a", **cells):
    return {"device": device, "time": f"2025-03-01T00:{minute:02}:00Z", **cells}


def body(*rows):
    return json.dumps(rows)


def table(harvest, columns, name="s"):
    return harvest.rows(f"SELECT {columns} FROM {name} ORDER BY time, device")


def reclean(harvest, **options):
    return gleanery.reclean("s", folder=harvest.path, db=harvest.url, **options)


READINGS = body(
    row(0, temp=20, dew=5), row(1, temp=99, dew=100), row(2, "test1", temp=1), row(3, "x", temp=5)
)


def test_a_crawl_flags_changes_and_rejects_and_the_commands_show_it(harvest, site):
    site["/data"] = READINGS
    prepare(harvest, source=SOURCE.replace("http://example.org", site.url))
    shown = harvest.gleanery("preview", "s").stdout
    assert all(word in shown for word in ("roof", "temp:failed(dry)", "rule tests", "hot"))
    assert not (harvest.path / "gleanery.db").exists()

    assert "rules flagged 2 rows" in harvest.crawl("s").stdout
    assert harvest.counts() == (4, 3, 0, 0, 1)
    assert table(harvest, "temp, band, site, _flags") == [
        (20, None, "roof", None),
        (99, "hot", "roof", "temp:failed(dry), temp:failed(plausible), dew:failed(dry)"),
        (5, None, None, "device:not_found(known)"),
    ]
    assert table(harvest, "temp, dew, site", "s_good") == [
        (20, 5, "roof"),
        (None, None, "roof"),
        (5, None, None),
    ]
    changes = harvest.rows('SELECT "column", "before", "after", rule FROM gleanery_changes WHERE place = 2')
    assert sorted(changes) == [("band", None, "hot", "hot"), ("site", None, "roof", "site")]
    assert harvest.rows("SELECT reason, place, detail FROM gleanery_removed") == [
        ("rejected", 3, "rule tests")
    ]
    told = harvest.gleanery("explain", "s", "a", "2025-03-01T00:01:00Z").stdout
    assert 'Changed band: NULL -> "hot" (hot)' in told and "failed(dry), failed(plausible)" in told
    assert "Cause: rule tests" in harvest.gleanery("explain", "s", "test1", "2025-03-01T00:02:00Z").stdout


def test_a_known_file_goes_through_changed_rules_and_tables(harvest):
    prepare(harvest, source=SOURCE.replace("url: http://example.org/data", "files: drop.json"))
    harvest.write("drop.json", body(row(0, temp=20), row(1, "b", temp=25)))
    harvest.crawl("s")
    harvest.write("devices.csv", "device,site\na,cellar\nb,yard\n")
    assert MIXED in harvest.crawl("s").stdout
    assert (harvest.counts(), table(harvest, "site")) == ((2, 0, 1, 1, 0), [("cellar",), ("yard",)])
    harvest.write("rules.yml", RULES.replace("and 60", "and 22"))
    harvest.crawl("s")
    assert table(harvest, "_flags, _run") == [(None, 2), ("temp:failed(plausible)", 3)]


def test_a_hand_written_spider_has_its_items_ruled(harvest):
    prepare(harvest, source=SOURCE.replace("url: http://example.org/data", ""))
    spider = f"""
        import scrapy
        class S(scrapy.Spider):
            name = "s"
            async def start(self):
                for item in {READINGS}:
                    yield item
    """
    harvest.write("own/spiders.py", dedent(spider))
    harvest.write("own/settings.py", 'SPIDER_MODULES = ["own.spiders"]\nADDONS = {"gleanery.Addon": 100}\n')
    harvest.write("scrapy.cfg", "[settings]\ndefault = own.settings\n")
    harvest.crawl("s")
    assert (harvest.counts(), table(harvest, "band")) == ((4, 3, 0, 0, 1), [(None,), ("hot",), (None,)])


def test_added_columns_have_one_type_on_every_database(any_harvest):
    harvest = prepare(
        any_harvest,
        """
        - {id: more, set: {f: temp * 1.8 + 32, warm: temp > 20, word: upper(device), then: time}}
        - {id: height, lookup: {table: devices, on: {device: id}, fill: [metres, since]}}
        - {id: g, lookup: {rows: [{device: a, gain: 1.50, note: "x\\0"}], on: device, fill: [gain, note]}}
        """,
        SOURCE.replace("key:", "  gain: {type: float, optional: true}\nkey:"),
    )
    harvest.source(
        "devices", "files: d\ncolumns: {id: {}, metres: {type: int}, since: {type: time}}\nkey: id"
    )
    harvest.feed("devices", body({"id": "a", "metres": 7, "since": "2020-01-01T00:00Z"}))
    assert harvest.feed("s", body(row(0, "z")), body(row(1, temp=21.1))).complete
    assert dict(harvest.rows("SELECT name, type FROM gleanery_columns WHERE source = 's'")) == {
        **dict.fromkeys(("device", "word", "note"), "text"),
        **dict.fromkeys(("time", "then", "since"), "time"),
        **dict.fromkeys(("temp", "dew", "f", "gain"), "float"),
        "warm": "bool",
        "metres": "int",
    }
    assert table(harvest, "f, warm, word, metres, gain") == [
        (None, None, "Z", None, None),
        (69.98, 1, "A", 7, 1.5),
    ]
    assert harvest.column('SELECT count(*) FROM s WHERE "then" = time AND since < time') == [1]
    assert harvest.feed("s", body(row(1, temp=21.1))).duplicates == 1


def test_a_source_of_text_takes_types_from_expressions_and_parquet(harvest):
    rules = """
    - {id: size, set: {letters: length(device)}}
    - {id: cal, lookup: {file: cal.parquet, on: device, fill: [gain, slot, made, serial]}}
    """
    prepare(harvest, rules, "files: d\ncolumns: [device]\nrules: rules.yml")
    types = {"gain": pl.Float32, "slot": pl.UInt8, "serial": pl.UInt64}
    cells = {"device": ["a", "b"], "gain": [0.1, nan], "slot": 3, "made": date(2020, 1, 2), "serial": 2**63}
    pl.DataFrame(cells).cast(types).write_parquet(harvest.path / "cal.parquet")
    harvest.feed("s", "device\na\nb\n")
    rest = (3, "2020-01-02 00:00:00", str(2**63), 1)
    rows = harvest.rows("SELECT gain, slot, made, serial, letters FROM s ORDER BY device")
    assert rows == [(0.1, *rest), (None, *rest)]


def test_rules_may_mend_fill_and_empty_the_key(harvest):
    rules = """
    - {id: case, fix: {device: lower}}
    - {id: unnamed, when: device is null and temp = 3, set: {device: "'spare'"}, after: case}
    - {id: vague, check: device <> 'none', empty: device, after: unnamed}
    """
    rows = (
        row(0, "A", temp=1),
        row(0, temp=1),
        row(1, None, temp=3),
        row(2, None, temp=4),
        row(3, "none", temp=5),
    )
    prepare(harvest, rules).feed("s", body(*rows))
    assert (harvest.counts(), table(harvest, "device")) == ((5, 2, 1, 0, 2), [("a",), ("spare",)])
    assert harvest.column("SELECT detail FROM gleanery_removed ORDER BY place") == [
        "key column device: is missing",
        "rule vague: empties the key column device",
    ]
    assert 'Raw row: {"device":"A"' in harvest.gleanery(
        "explain", "s", "a", "2025-03-01T00:00Z"
    ).stdout.replace(': "', ':"')


def test_the_repeated_hour_is_settled_in_series_that_a_rule_names(harvest):
    source = """
    url: http://example.org/data
    columns: {mac: {}, device: {optional: true}, time: {type: time, zone: Europe/Berlin}}
    key: [device, time]
    rules: rules.yml
    """
    walls = ("01:50", "02:10", "02:50", "02:10", "02:50", "03:10")
    rows = [{"mac": mac, "time": f"2024-10-27T{wall}"} for mac in "pq" for wall in walls]
    prepare(harvest, "- {id: name, set: {device: upper(mac)}}", source).feed("s", body(*rows))
    assert (harvest.counts(), set(table(harvest, "_flags"))) == ((12, 12, 0, 0, 0), {(None,)})


def test_a_page_that_rules_flag_or_reject_wholly_has_not_drifted(harvest):
    prepare(harvest, "- {id: numeric, check: cast(device as int) > 0}")
    pages = [body(*(row(minute, device) for minute in range(6))) for device in "ab"]
    assert harvest.feed("s", *pages).complete
    assert set(table(harvest, "_flags")) == {("device:unreadable(numeric)",)}
    harvest.write("rules.yml", "- {id: old, reject: device = 'a'}")
    assert (reclean(harvest).removed, set(table(harvest, "device, _flags"))) == (6, {("b", None)})
    report = harvest.feed("s", *pages)
    assert report.complete and MIXED not in report.notes and report.rejected == 6


def test_a_message_revises_nothing_with_what_rules_make_of_fields_that_it_lacks(harvest):
    rules = """
    - {id: band, set: {band: "case when temp > 30 then 'hot' else 'mild' end", f: temp * 1.8 + 32}}
    - {id: low, check: temp < 35}
    - {id: whole, check: temp = round(temp)}
    """
    prepare(harvest, rules, SOURCE + "merge: true").feed("s", body(row(0, temp=40.5)), body(row(0, dew=3)))
    assert table(harvest, "temp, dew, band, f, _flags") == [
        (40.5, 3, "hot", 104.9, "temp:failed(low), temp:failed(whole)")
    ]
    assert harvest.column("""SELECT "after" FROM gleanery_changes WHERE "column" = 'band'""") == ["hot"]
    harvest.feed("s", body(row(0, temp=None)))
    assert table(harvest, "temp, dew, band, f, _flags") == [(None, 3, "mild", None, None)]


def test_rules_serve_parts_with_columns_of_their_own(harvest):
    source = """
    parts:
      - {url: 'http://a.test', columns: {temp: {type: float}}}
      - {url: 'http://b.test', columns: {rain: {type: float}}}
    columns: {device: {}, time: {type: time}}
    key: [device, time]
    rules: rules.yml
    """
    prepare(
        harvest, "- {id: more, set: {wet: rain > 0, warm: temp > 20}}\n- {id: dry, check: rain < 5}", source
    )
    file = Folder(harvest.path).load("s")
    run = Run(harvest.database, "s", file)
    for part, cells in ((2, {"rain": 9}), (1, {"temp": 25})):
        page = Page("http://a.test", body=body(row(0, **cells)).encode(), part=part)
        run.write(run.clean([Reader(file.source.parts[part - 1]).read(page)]))
    run.finish()
    assert table(harvest, "temp, rain, wet, warm, _flags") == [(25, 9, 1, 1, "rain:failed(dry)")]
    assert reclean(harvest).unchanged == 1


def test_rule_flags_stay_beside_those_of_quality(harvest):
    source = SOURCE.replace("temp: {type: float,", "temp: {quality: {stuck: 3}, type: float,")
    prepare(harvest, "- {id: 'is low (1)', check: temp < 5}", source)
    harvest.feed("s", body(row(0, temp=7), row(1, temp=7)), body(row(2, temp=7), row(3, temp=7)))
    assert set(table(harvest, "_flags")) == {("temp:failed(is low (1)), temp:stuck",)}
    harvest.source("s", SOURCE)
    harvest.feed("s")
    assert set(table(harvest, "_flags")) == {("temp:failed(is low (1))",)}


def test_frozen_rows_bear_any_change_of_rules_but_one_to_their_key(harvest):
    prepare(harvest).feed("s", READINGS)
    gleanery.prune(folder=harvest.path, max_size="1B")
    harvest.write("rules.yml", RULES.replace("and 60", "and 10"))
    assert reclean(harvest).frozen == 3
    harvest.write("rules.yml", RULES + "- {id: case, fix: {device: upper}}")
    with pytest.raises(gleanery.GleaneryError, match="the key's cells are read in another way"):
        reclean(harvest)


@settings(max_examples=3)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["a", "A", "test"]), st.sampled_from([1, 40, 99]))),
    st.integers(1, 4),
)
def test_a_reclean_gives_the_table_of_a_fresh_harvest_whatever_the_pages(tmp_path_factory, cells, size):
    rules = RULES + "- {id: case, fix: {device: lower}}"
    rows = [row(9, temp=2), *(row(minute, device, temp=temp) for minute, device, temp in cells)]
    fresh, later = (Harvest(tmp_path_factory.mktemp("harvest")) for _ in range(2))
    report = prepare(fresh, rules).feed("s", body(*rows))
    assert report.seen == report.stored + report.duplicates + report.revised + report.rejected == len(rows)
    prepare(later, source=SOURCE.replace("rules: rules.yml", ""))
    later.feed("s", *(body(*rows[at : at + size]) for at in range(0, len(rows), size)))
    prepare(later, rules)
    reclean(later)
    assert table(later, "device, time, temp, band, site, _flags") == table(
        fresh, "device, time, temp, band, site, _flags"
    )
