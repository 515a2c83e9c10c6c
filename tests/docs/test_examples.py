"""Every fenced block of the manual is run, in the order of its page.

A function here sets up what a page's examples take for granted, and after its `yield` checks their outcome.
"""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from kit import processes
from kit.brokers import Mosquitto
from kit.harvest import Harvest
from kit.in_process import csv_rows, save
from manual import PAGES, ROOT, blocks
from reader import RUN_ELSEWHERE, Reader

from gleanery.demo.readings import pump_readings

ROOF = [{"device": "d1", "time": f"2025-03-01T09:0{n}:00Z", "temp": 20.5 + n} for n in range(5)]
SHOPS = """id,name,street,city,phone
17,Lindenhof Bakery,12 Mill Road,Leeds,0113 496 0101
204,Lindenhof Bakers,12 Mill Rd,Leeds,0113 496 0101
31,Corner Books,3 High Street,York,01904 496 022
32,Corner Books,3 High Street,York,01904 496 022
40,Harbour Tools,88 Quay Lane,Hull,01482 496 733
"""
SURROUNDINGS = {}


def around(page):
    return lambda function: SURROUNDINGS.setdefault(page, contextmanager(function))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's pumps, and the meters of the page on rollups."""
    harvest = Harvest(tmp_path_factory.mktemp("demo"))
    harvest.write("sources/pumps.yml", (ROOT / "gleanery/demo/sources/pumps.yml").read_bytes())
    harvest.feed("pumps", json.dumps({"readings": pump_readings()}))
    meters = next(block for block in blocks("docs/analysis.md") if block.file == "sources/meters.yml")
    harvest.write(meters.file, meters.text)
    totals = (820, 821.5, 0, 824, 0.5, 2, 3)
    lines = [f"m1,2025-03-01T09:0{n}Z,20,{total}" for n, total in enumerate(totals)]
    harvest.feed("meters", "\n".join(["device,time,temp,total_kwh", *lines]))
    return harvest.path


@pytest.mark.parametrize("page", PAGES)
def test_a_page_works_as_written(page, demo, site, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "here"))
    monkeypatch.delenv("GLEANERY_DB", raising=False)
    monkeypatch.setenv("no_proxy", "*")
    # The crawls that a command starts are forked too.
    monkeypatch.setattr(subprocess, "Popen", processes.starter_for(processes.inherited()))
    reader = Reader(capsys)
    reader.stand_ins["https://example.org"] = site.url
    with SURROUNDINGS.get(page, nothing)(reader, site):
        for block in blocks(page):
            if block.language not in RUN_ELSEWHERE.get(page, ()):
                reader.follow(block)


@contextmanager
def nothing(reader, site):
    yield


@around("README.md")
def readme(reader, site):
    site["/api/readings"] = ROOF
    yield
    assert reader.harvest.column("SELECT count(*) FROM roof") == [5]
    assert "roof" in Path("report.html").read_text()


@around("docs/sources.md")
def sources(reader, site):
    site["/api/readings"] = ROOF
    save("drop/day1.csv", "time,temp\n2025-03-01 10:00,21.5\n2025-03-01 10:10,21.7\n")
    yield
    assert "Europe/Berlin" in Path("sources/logger.yml").read_text()


@around("docs/fetching.md")
def fetching(reader, site):
    site["/levels"] = lambda asked: [{"time": asked.query["from"], "level_m": 1.5}]
    yield
    assert reader.harvest.column("SELECT DISTINCT site FROM river ORDER BY 1") == ["01491000", "01645000"]


@around("docs/search.md")
def search(reader, site):
    rows = [(n, f"Station {n}", ("North", "South")[n % 2], 1000 + 7 * n) for n in range(150)]

    def results(asked):
        sent = {name: value for name, value in asked.query.items() if value}
        low, high = int(sent.get("code_from", 0)), int(sent.get("code_to", 9999))
        found = [row for row in rows if low <= row[3] <= high and sent.get("province", row[2]) == row[2]]
        found = [row for row in found if sent.get("q", "").lower() in row[1].lower()][:100]
        lines = "".join(f"<tr><td>{'<td>'.join(map(str, row))}" for row in found)
        return f"<table class=results><tr><th>id<th>name<th>province<th>code{lines}</table>"

    site["/results"] = results
    site["/"] = site["/search"] = (
        '<form action="/results">Name <input name="q"> <select name="province"><option value="">All'
        '<option>North<option>South</select> Code from <input type="number" name="code_from">'
        ' to <input type="number" name="code_to"> <button>Search</button></form>'
    )
    reader.stand_ins["https://registry.example.org"] = site.url
    yield
    assert reader.harvest.column("SELECT count(*) FROM registry") == [150]


@around("docs/streams.md")
def streams(reader, site):
    with Mosquitto(Path("broker").resolve()) as broker:
        broker.publish([("sensors/d1", {"ts": "2025-03-01T09:00Z", "temp": 21.5})], retain=True)
        reader.stand_ins["mqtt://harvester:${MQTT_PASSWORD}@broker.example.org:1883"] = broker.url
        yield
    assert reader.harvest.rows("SELECT device, temp_c FROM plant") == [("d1", 21.5)]


@around("docs/files.md")
def files(reader, site):
    with xlsxwriter.Workbook("export.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["note", "see the next sheet"])
        sheet = book.add_worksheet()
        for number, row in enumerate([("pump", "state"), ("P-01", "1")]):
            sheet.write_row(number, 0, row)
    save("drop/day1.csv", "pump,flow\nP-01,20.5\n")
    save("schema.sql", "CREATE TABLE pumps (pump VARCHAR(3), state VARCHAR(8));")
    save("rounds.txt", "Name: East pump\nID: 7\nPhoto: east.jpg\n")
    save("photos/east.jpg", "a picture")
    save("codes.csv", "column,code,label\nstate,1,open\n")
    reader.exits["gleanery files check pumps.csv"] = 1
    yield
    assert csv_rows("labelled.csv") == [["pump", "state"], ["P-01", "open"]]
    assert Path("by_id/7.jpg").read_text() == "a picture"


@around("docs/dedup.md")
def dedup(reader, site):
    from PIL import Image

    save("shops.csv", SHOPS)
    Path("photos").mkdir()
    picture = Image.effect_mandelbrot((240, 180), (-2, -1, 1, 1), 40)
    picture.save("photos/large.png")
    picture.resize((160, 120), Image.Resampling.LANCZOS).save("photos/small.png")
    yield
    assert pl.read_csv("clean.csv")["city"].to_list() == ["Leeds", "York", "Hull"]
    assert [path.name for path in Path("kept").iterdir()] == ["large.png"]


@around("docs/rules.md")
def rules(reader, site):
    save("moves.csv", "id,site,since,until\nd1,roof,2025-01-01,2025-03-01\nd1,yard,2025-03-01,\n")
    save("readings.csv", 'device,time,temp,angle\nd1,2025-04-01,"31,5 °C",725\ntest1,2025-04-01,1,1\n')
    save("dirty.csv", "\n".join(["n,temp", *(f"{n},{20 + n % 7}" for n in range(30)), "30,N/A"]))
    yield
    header, row = csv_rows("clean.csv")
    cells = dict(zip(header, row, strict=True))
    assert [cells[name] for name in ("temp", "angle", "band", "site")] == ["31.5", "5", "hot", "yard"]
    assert csv_rows("mended.csv")[-1][:2] == ["30", ""]


@around("docs/analysis.md")
def analysis(reader, site):
    yield
    assert set(pl.read_parquet("march.parquet")["pump"]) == {"P-03"}
    assert reader.harvest.column("SELECT total_kwh_increase FROM meters_1h") == [7]


@around("docs/commands.md")
def commands(reader, site):
    roof = Harvest("roof-data")
    roof.source("roof", "files: roof.json\ncolumns: [device, time]")
    roof.write("roof.json", json.dumps(ROOF))
    save("scrapy.cfg", "[settings]\ndefault = settings\n")
    site["/meter"] = "2025-03-01T09:00Z=1,5 2025-03-01T10:00Z=2,25"
    yield
    assert roof.column("SELECT count(*) FROM roof") == [5]
    assert reader.harvest.column("SELECT kwh FROM meter ORDER BY time") == [1.5, 2.25]
    assert site.asked("/meter")[0].headers["User-Agent"].startswith("roof-data")
