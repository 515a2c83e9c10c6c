"""Hand-written spiders: in a harvest folder, and in a Scrapy project with and without the add-on."""

import json
import socket
from textwrap import dedent

import pytest
from kit.site import Reply

SPIDER = """\
import datetime, scrapy

class Own(scrapy.Spider):
    name = "own"

    async def start(self):
        for url in self.urls.split(","):
            yield scrapy.Request(url)

    def parse(self, response):
        yield from response.json()
"""
PIPELINE = """\
from scrapy.exceptions import DropItem

class Double:
    def process_item(self, item):
        if item["n"] < 0:
            raise DropItem("negative")
        return {**item, "n": 2 * item["n"]}
"""
ATTACH = 'ADDONS = {"gleanery.Addon": 100}\n'


def make_project(harvest, name, pipelines, settings=ATTACH):
    harvest.write("scrapy.cfg", f"[settings]\ndefault = {name}.settings\n")
    harvest.write(f"{name}/__init__.py", "")
    harvest.write(f"{name}/spiders/__init__.py", "")
    harvest.write(f"{name}/spiders/own.py", SPIDER)
    harvest.write(f"{pipelines.replace('.', '/')}.py", PIPELINE)
    own = f"SPIDER_MODULES = ['{name}.spiders']\nITEM_PIPELINES = {{'{pipelines}.Double': 300}}\n"
    harvest.write(f"{name}/settings.py", f"{own}LOG_LEVEL = 'ERROR'\n{settings}")


@pytest.mark.parametrize(
    ("name", "pipelines"),
    [("crawler", "crawler.pipelines"), ("pipelines", "pipelines.pipelines"), ("shop", "pipelines")],
)
def test_the_add_on_stores_items_and_runs_source_files_whatever_the_project_is_called(
    harvest, site, name, pipelines
):
    make_project(harvest, name, pipelines)
    site["/data"] = [{"n": 1}, {"n": -1}, {"n": 2}]
    harvest.source("a", f"url: {site.url}/data\ncolumns: {{n: {{type: int}}}}")
    assert harvest.command("scrapy", "list").stdout == "a\nown\n"
    process = harvest.crawl("own", "-a", f"urls={site.url}/data", "-o", "items.json")
    assert process.stdout.startswith("own: complete")
    assert harvest.column("SELECT n FROM own ORDER BY n") == [2, 4]
    assert json.loads((harvest.path / "items.json").read_text()) == [{"n": 2}, {"n": 4}]
    harvest.gleanery("run", "a")
    assert harvest.column("SELECT n FROM a ORDER BY n") == [-1, 1, 2]


def test_a_module_that_hides_one_of_ours_is_named(harvest):
    make_project(harvest, "crawler", "crawler.pipelines")
    harvest.write("crawler/spider.py", "")
    harvest.source("a", "files: x\ncolumns: [n]")
    assert "crawler/spider.py hides a module" in harvest.crawl("a", exits=2).stderr
    harvest.write("pipelines/__init__.py", "")
    harvest.write("pipelines/text.py", "")
    assert "pipelines/text.py hides a module" in harvest.crawl("own", exits=2).stderr


def test_preview_leaves_the_projects_feeds_alone(harvest):
    make_project(harvest, "shop", "shop.pipelines", ATTACH + "FEEDS = {'out.csv': {'overwrite': True}}")
    out = harvest.write("out.csv", "n\n1\n")
    harvest.source("a", "files: out.csv\ncolumns: [n]")
    harvest.gleanery("preview", "a")
    assert out.read_text() == "n\n1\n"


def test_a_project_without_the_add_on_is_left_as_it_was(harvest, site):
    make_project(harvest, "shop", "pipelines", settings="")
    site["/data"] = [{"n": 1}]
    harvest.source("a", "files: x\ncolumns: [n]")
    assert harvest.command("scrapy", "list").stdout == "own\n"
    process = harvest.crawl("own", "-a", f"urls={site.url}/data,{site.url}/gone", "-o", "-:jsonlines")
    assert (process.stdout, process.stderr) == ('{"n": 2}\n', "")
    assert not harvest.database.exists()


def test_a_source_file_cleans_the_items_of_a_spider_in_the_harvest_folder(harvest, site):
    harvest.write("spiders/own.py", SPIDER)
    site["/robots.txt"] = Reply("", 503)
    site["/data"] = [{"id": "a", "t": "1,5", "x": 0}, {"id": "a", "t": "2,5"}]
    harvest.source("own", "columns: {id: {}, t: {type: float, fix: decimal_comma}}\nkey: [id]")
    assert harvest.gleanery("check").stdout == "own: ok\n"
    harvest.gleanery("run", "-a", f"urls={site.url}/data")
    assert harvest.rows("SELECT id, t FROM own") == [("a", 2.5)]

    (harvest.path / "sources/own.yml").unlink()
    assert "which is gone" in harvest.crawl("own", exits=2).stderr
    harvest.source("own", "files: x\ncolumns: [n]")
    assert 'a spider is also called "own"' in harvest.crawl("own", exits=2).stderr


def test_requests_that_led_nowhere_make_the_run_incomplete(harvest, site):
    harvest.write("spiders/own.py", SPIDER)
    site["/data"] = [{"n": 1}]
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        urls = f"{site.url}/data,{site.url}/gone,http://127.0.0.1:{unheard.getsockname()[1]}/"
        process = harvest.crawl("own", "-a", f"urls={urls}", "-s", "RETRY_ENABLED=0", "--nolog", exits=1)
    assert process.stderr.splitlines() == [
        "own: 1 of the spider's requests had an error status.",
        "own: 1 of the spider's requests failed to download.",
    ]
    assert harvest.column("SELECT n FROM own") == [1]


def yielding(harvest, body):
    start = "".join(f"        {line}\n" for line in dedent(body).strip().splitlines())
    harvest.write("spiders/own.py", SPIDER[: SPIDER.index("        for url")] + start)


def test_columns_are_inferred_and_added_as_fields_appear(harvest):
    yielding(
        harvest,
        """
        import asyncio
        at = datetime.datetime.fromisoformat("2025-01-01T01:00+01:00")
        yield {"id": "007", "v": 1, "at": at, "ok": True, "tags": ["a"], "a.b": "dot", "late": None}
        await asyncio.sleep(0.8)
        yield {"id": "008", "v": 2.5, "late": "x"}
        yield {"id": "009", "v": float("nan")}
        """,
    )
    harvest.crawl("own")
    assert harvest.rows('SELECT id, v, datetime(at), ok, tags, "a.b", late FROM own ORDER BY id') == [
        ("007", 1.0, "2025-01-01 00:00:00", 1, '["a"]', "dot", None),
        ("008", 2.5, None, None, None, None, "x"),
        ("009", None, None, None, None, None, None),
    ]
    harvest.crawl("own")
    assert harvest.counts() == (3, 0, 3, 0, 0)

    yielding(harvest, 'yield {"id": "010", "v": "offline"}')
    assert 'the field "v" does not fit the float column' in harvest.crawl("own", exits=1).stderr


def test_an_error_in_the_spider_keeps_its_earlier_items(harvest):
    yielding(harvest, 'yield {"n": 1}\nraise KeyError("n")')
    assert (
        harvest.crawl("own", "--nolog", exits=1).stderr
        == "own: the spider failed with KeyError: see the log.\n"
    )
    assert harvest.column("SELECT n FROM own") == [1]
