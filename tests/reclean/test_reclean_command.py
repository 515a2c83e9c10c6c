"""`gleanery reclean` after real crawls."""

import json
from io import BytesIO

import pytest
from kit.recleaning import SOURCE, everything, readings, reclean, run, story, table, tally
from kit.site import Reply
from PIL import Image

from pipelines.errors import GleaneryError
from pipelines.runs.run import Run
from pipelines.source.folder import Folder

QUICK = "settings: {RETRY_TIMES: 0, ROBOTSTXT_OBEY: false}\n"
FIXED = SOURCE.replace("type: float", "type: float, fix: decimal_comma")


def test_it_needs_no_network_or_secret_and_leaves_the_position_and_status(harvest, site):
    answers = [
        Reply([*readings(1, "2,5", 3), {"d": "a", "t": "never"}], headers={"ETag": '"1"'}),
        Reply(b"", 304),
        Reply(readings(99), 202),
        Reply(readings(98), 500),
    ]
    site["/data"] = lambda _: answers.pop(0)
    web = "headers: {X-Key: '${KEY}'}\nsince: {param: from, first: 2025-03-01, lookback: 3650d}\n" + QUICK
    harvest.source("s", SOURCE.replace("http://example.org", site.url) + web)
    for code in (0, 0, 1, 1):
        harvest.crawl("s", exits=code, env={"KEY": "a secret"})
    asked, before = len(site.log), everything(harvest)
    assert reclean(harvest).run is None

    harvest.source("s", FIXED.replace("http://example.org", site.url) + web)
    counts = "2 pages, 0 rows added, 0 removed, 1 changed (temp 1, _flags 1), 2 unchanged\n"
    assert harvest.gleanery("reclean", "s", "--dry-run").stdout == f"s: dry run, {counts}"
    assert everything(harvest) == before
    assert harvest.gleanery("reclean", "s").stdout == f"s: recleaned, {counts}"
    assert harvest.column("SELECT temp FROM s ORDER BY time") == [1, 2.5, 3]
    after = everything(harvest)
    for name in ("gleanery_positions", "gleanery_fetches", "gleanery_removed"):
        assert after[name] == before[name] != []
    assert len(site.log) == asked
    assert "500" in harvest.gleanery("status", exits=1).stdout
    assert not list(harvest.path.glob("*reclean*"))


def test_mistakes_and_a_held_source(harvest):
    harvest.source("s", SOURCE)
    assert "has no pages" in harvest.gleanery("reclean", "s", exits=2).stderr
    assert not harvest.database.exists()
    run(harvest, readings(1))
    assert "not both" in harvest.gleanery("reclean", "s", "--freeze-unfit", "--drop-unfit", exits=2).stderr
    holder = Run(harvest.database, "s", Folder(harvest.path).load("s"))
    assert "another run holds" in harvest.gleanery("reclean", "s", exits=75).stderr
    holder.finish()


def test_a_new_column_from_the_list_and_a_new_param(harvest, site):
    site["/north"] = [{"href": f"day/{day}", "id": day, "place": f"roof {day}"} for day in (1, 2)] + [{}]
    site["/day/1"], site["/day/2"] = readings(1, 2), readings(3, start=2)
    source = (
        SOURCE.replace("http://example.org/data", site.url + "/{side}") + "follow: {link: href}\n" + QUICK
    )
    harvest.source("s", source + "params: {side: north}")
    harvest.crawl("s")
    assert reclean(harvest).run is None

    source = source.replace("key:", "  place: {from: ../place}\n  town: {value: '{town}'}\nkey:")
    harvest.source("s", source + "params: [{side: north, town: Kiel}, {side: south, town: Ulm}]")
    assert reclean(harvest).columns == {"place": 3, "town": 3}
    assert [row[3:5] for row in table(harvest)] == [
        ("roof 1", "Kiel"),
        ("roof 1", "Kiel"),
        ("roof 2", "Kiel"),
    ]
    assert harvest.column("SELECT detail FROM gleanery_removed") == ["it has no link"]


def test_linked_files_are_not_fetched_and_new_ones_are_owed(any_harvest, site):
    harvest = any_harvest
    image = Image.effect_mandelbrot((200, 200), (-2, -1.5, 1, 1.5), 50)
    for name, level in (("large", 0), ("small", 9)):
        image.save(picture := BytesIO(), "PNG", compress_level=level)
        site[f"/img/{name}.png"] = picture.getvalue()
    site["/notes.txt"] = "dry"
    links = ["img/large.png#top", "/img/small.png", "img/gone.png", "ftp://example.org/a.png"]
    site["/list"] = [{"id": at, "photo": link, "notes": "notes.txt"} for at, link in enumerate(links)]
    source = f"url: {site.url}/list\nkey: id\n{QUICK}columns:\n  id: {{}}\n  photo: {{type: file}}\n"
    harvest.source("s", source)
    harvest.crawl("s")
    asked = len(site.log)
    assert reclean(harvest).run is None

    harvest.source("s", source + "  notes: {type: file}\ndedup: {match: [photo]}")
    report = reclean(harvest)
    assert (tally(report), len(site.log)) == ((0, 1, 3, 0), asked)
    assert "the next run fetches 1 file" in report.notes
    assert len(set(harvest.column("SELECT label FROM gleanery_pictures"))) == 1
    site["/list"] = []
    harvest.crawl("s")
    assert [row[-1] for row in table(harvest)] == [None, "photo:no_file", "photo:bad_link"]
    assert reclean(harvest).run is None


def test_links_on_a_site_whose_address_is_a_secret(harvest, site, monkeypatch):
    site["/traps"], site["/a.txt"] = [{"href": "/trap/1", "place": "roof"}], "dry"
    site["/trap/1"] = [{"id": 1, "notes": "/a.txt"}]
    source = f"url: ${{SITE}}/traps\nfollow: {{link: href}}\nkey: id\n{QUICK}"
    source += "columns:\n  id: {}\n  notes: {type: file}\n"
    harvest.source("s", source)
    harvest.crawl("s", env={"SITE": site.url})
    with pytest.raises(GleaneryError, match="SITE is not set"):
        reclean(harvest)
    monkeypatch.setenv("SITE", site.url)
    harvest.source("s", source + "  place: {from: ../place}")
    assert reclean(harvest).columns == {"place": 1}
    assert table(harvest) == [("1", "${SITE}/a.txt", "roof", None)]


def test_local_files_that_are_gone(harvest):
    source = """
        files: drop/*.csv
        capture: {file: '(?P<site>\\w+)\\.csv'}
        columns: {site: {value: '{site}'}, n: {type: int}, scan: {type: file}}
        key: [site, n]
        """
    harvest.source("s", source)
    paths = [
        harvest.write("drop/kiel.csv", "n,scan\n1,a.txt\n2,../../b.txt\n"),
        harvest.write("drop/a.txt", "a"),
    ]
    harvest.crawl("s")
    before = story(harvest)
    for path in paths:
        path.unlink()
    assert reclean(harvest).run is None
    harvest.source("s", source.replace("n: {type: int}", "n: {type: float}"))
    reclean(harvest)
    assert story(harvest)["rows"] == before["rows"]


def test_the_items_of_a_hand_written_spider(harvest):
    harvest.write("scrapy.cfg", "[settings]\ndefault = own_settings\n")
    harvest.write("own_settings.py", "SPIDER_MODULES = ['own']\nADDONS = {'gleanery.Addon': 100}\n")
    harvest.write(
        "own.py",
        "import scrapy\nclass Own(scrapy.Spider):\n    name = 's'\n    async def start(self):\n"
        f"        for item in {json.dumps(readings('1', '2,5'))}:\n            yield item\n",
    )
    harvest.crawl("s")
    assert "sources/s.yml" in harvest.gleanery("reclean", "s", exits=2).stderr
    harvest.source("s", FIXED.replace("url: http://example.org/data", ""))
    harvest.gleanery("reclean", "s")
    assert harvest.column("SELECT temp FROM s ORDER BY time") == [1, 2.5]
    harvest.crawl("s")
    assert harvest.counts() == (2, 0, 2, 0, 0)
