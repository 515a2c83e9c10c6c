"""Each feature leaves the same rows and records in all three databases."""

import json
import random
import sys
from pathlib import Path

import pytest
from databases_kit import READINGS, readings
from kit import databases
from kit.harvest import Harvest

from pipelines.pages.page import Page
from pipelines.store.dedup import matches, pictures

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("matching", "media")]
from matching_kit import page, shops
from media_kit import encoded, picture

RECORDS = {
    "gleanery_runs": "id, status, seen, stored, duplicates, revised, rejected, displaced, restored",
    "gleanery_fetches": "id, run, part, hash, seen",
    "gleanery_removed": 'reason, run, fetch_id, place, "row", raw, kept, detail',
    "gleanery_changes": 'run, fetch_id, place, "row", "column", "before", "after", rule',
    "gleanery_files": "link, size, run, flag",
    "gleanery_pictures": "link, hash, label",
}


def contents(harvest):
    own = databases.tables(harvest.url) & {"s", "gleanery_near_s", "gleanery_order_s"}
    return {
        table: sorted(harvest.rows(f"SELECT {columns} FROM {table}"), key=repr)
        for table, columns in (RECORDS | dict.fromkeys(own, "*")).items()
    }


@pytest.fixture
def on_all(tmp_path):
    """Play a story on SQLite and on each server, and return what all hold."""

    def held_after(story, kind):
        with databases.throwaway(kind) as url:
            story(harvest := Harvest(tmp_path / kind, url))
            return contents(harvest)

    def play(story):
        held = held_after(story, "sqlite")
        # A server that is absent skips the test, so those that answer come first.
        for kind in sorted(databases.SERVERS, key=lambda kind: not databases.answering(kind)[0]):
            assert held_after(story, kind) == held, kind
        return held

    return play


def unruly_runs(seed):
    """Yield runs of three commits each, with repeats, revisions, late rows and bad cells."""
    rng = random.Random(seed)
    for _ in range(3):
        rows = [
            (rng.choice(["a", "A", "b", None]), rng.randrange(90), rng.choice([20, 20, 20.1, 25, None, "x"]))
            for _ in range(150)
        ]
        yield [readings(*rows[at : at + 50]) for at in (0, 50, 100)]


@pytest.mark.parametrize(
    "source",
    [
        READINGS,
        READINGS.replace("key: [device, time]", ""),
        READINGS.replace("device: {}, ", "").replace("device, ", "") + "dedup: {within: 2s}",
        READINGS + "dedup: {within: 2s, max_variance: auto}",
    ],
    ids=["key", "no key", "within", "auto"],
)
def test_readings(on_all, source):
    def story(harvest):
        harvest.source("s", source)
        for groups in unruly_runs(1):
            harvest.feed("s", *groups)

    held = on_all(story)
    assert held["s"]
    assert held["gleanery_changes"]
    assert bool(held.get("gleanery_near_s")) == ("dedup" in source)


def test_a_source_file_that_changes(on_all):
    def story(harvest):
        narrow = READINGS.replace(", temp: {type: float}", "")
        sources = narrow, READINGS + "dedup: {within: 3s}", READINGS
        for source, groups in zip(sources, unruly_runs(2), strict=True):
            harvest.source("s", source)
            harvest.feed("s", *groups)

    held = on_all(story)
    assert "gleanery_near_s" not in held
    assert held["gleanery_runs"][-1][-1] > 0


def test_parts(on_all):
    def story(harvest):
        parts = "parts: [{url: 'http://example.org/a'}, {url: 'http://example.org/b'}]"
        harvest.source("s", READINGS.replace("url: http://example.org/data", parts))
        for part, temp in ((1, 1), (2, 2), (1, 3)):
            body = readings(("a", 1, temp), ("a", 10 + temp, temp)).encode()
            harvest.feed("s", Page("http://example.org", body=body, part=part))

    assert [row[2] for row in on_all(story)["s"]] == [2, 1, 2, 3]


def test_matching_over_several_runs(on_all, monkeypatch):
    monkeypatch.setattr(matches, "ROWS_FOR_GOOD", 100)
    rows = shops(200)

    def story(harvest):
        columns = "{id: {type: int}, name: {}, street: {}, city: {}, phone: {}}"
        harvest.source("s", f"files: x.json\ncolumns: {columns}\nkey: [id]\ndedup: {{match: auto}}")
        harvest.feed("s", page(rows[:-20]))
        harvest.feed("s", page(rows[-20:]), page([rows.row(0, named=True) | {"phone": None}]))

    held = on_all(story)
    assert (len(held["s"]), len(held["gleanery_near_s"])) == (200, rows.height - 200)


def test_linked_pictures(on_all, site):
    long = "/" + "x" * 1900 + ".png"
    site["/list"] = [
        {"id": id, "photo": link} for id, link in enumerate(["/a.png", "/A.png", long, "/late.png"])
    ]
    site["/a.png"], site["/A.png"] = encoded(picture(1)), encoded(picture(2))
    site[long] = encoded(picture(1), scale=0.5)

    def story(harvest):
        columns = "{id: {type: int}, photo: {type: file}}"
        harvest.source("s", f"url: {site.url}/list\ncolumns: {columns}\nkey: [id]\ndedup: {{match: [photo]}}")
        site["/late.png"] = b""
        harvest.crawl("s")
        site["/late.png"] = encoded(picture(3))
        harvest.crawl("s")
        paths = harvest.column("SELECT path FROM gleanery_files")
        assert [(harvest.path / path).exists() and not Path(path).is_absolute() for path in paths] == [
            True
        ] * 4

    held = on_all(story)
    assert [(row[0], row[2]) for row in held["s"]] == [(0, None), (1, None), (3, None)]


def test_another_source_writes_while_pictures_are_decoded(harvest, site, monkeypatch):
    site["/list"], site["/a.png"] = [{"photo": "/a.png"}], encoded(picture(1))
    source = f"url: {site.url}/list\ncolumns: {{photo: {{type: file}}}}\nkey: [photo]\n"
    harvest.source("s", source)
    harvest.source("other", READINGS)
    harvest.crawl("s")
    read, reports = pictures.Album.read, []
    monkeypatch.setattr("pipelines.store.patience.BUSY_SECONDS", 0)
    monkeypatch.setattr(
        pictures.Album,
        "read",
        lambda *given: reports.append(harvest.feed("other", readings(("a", 1, 1)))) or read(*given),
    )
    harvest.source("s", source + "dedup: {match: [photo]}")
    harvest.feed("s", "[]")
    assert [report.stored for report in reports] == [1]


def test_a_spiders_own_items(on_all, site):
    items = [{"n": 1, "name": "a"}, {"n": 2, "name": "A ", "ok": True}, {"n": 1, "name": "a"}]
    spider = f"""
import scrapy

class Own(scrapy.Spider):
    name = "s"

    async def start(self):
        for item in {items!r}:
            yield item
"""

    def story(harvest):
        harvest.write("own.py", spider)
        harvest.write("settings.py", 'SPIDER_MODULES = ["own"]\nADDONS = {"gleanery.Addon": 100}')
        harvest.write("scrapy.cfg", "[settings]\ndefault = settings\n")
        harvest.crawl("s", "-O", "rows.json")
        assert len(json.loads((harvest.path / "rows.json").read_text())) >= 2

    assert [row[:3] for row in on_all(story)["s"]] == [(1, "a", None), (2, "A ", 1)]
