import sqlite3
from contextlib import closing

from kit.site import Reply

FILES = "files: in.csv\ncolumns: {n: {type: int}}\n"


def count(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT count(*) FROM a").fetchone()[0]


def test_init_makes_a_folder_whose_example_is_valid_and_overwrites_nothing(harvest):
    folder = harvest.path / "new/place"
    assert "is a harvest folder" in harvest.gleanery("init", folder).stdout
    (folder / "sources/example.yml.txt").rename(harvest.path / "sources/example.yml")
    assert harvest.gleanery("check").stdout == "example: ok\n"

    (folder / "scrapy.cfg").write_text("[settings]\ndefault = theirs.settings\n")
    assert 'ADDONS = {"gleanery.Addon": 100}' in harvest.gleanery("init", folder).stdout
    assert "theirs" in (folder / "scrapy.cfg").read_text()
    assert (
        "Cannot make a harvest folder at scrapy.cfg" in harvest.gleanery("init", "scrapy.cfg", exits=2).stderr
    )


def test_outside_a_folder_each_command_says_how_to_make_one(harvest):
    (harvest.path / "scrapy.cfg").unlink()
    for command in (("gleanery", "run"), ("gleanery", "check"), ("scrapy", "list"), ("scrapy", "crawl", "a")):
        assert "gleanery init DIR" in harvest.command(*command, exits=2).stderr


def test_a_wrong_source_file_is_told_alike_everywhere_and_nothing_changes(harvest):
    harvest.write("in.csv", "n\n1\n")
    harvest.source("a", FILES)
    harvest.source("b", "files: in.csv\ncolumns: [n]\nkeys: [n]")
    assert harvest.command("scrapy", "list").stdout == "a\nb\n"
    commands = [
        ("gleanery", "check"),
        ("gleanery", "run"),
        ("gleanery", "preview", "b"),
        ("scrapy", "crawl", "b"),
    ]
    [error] = {harvest.command(*command, exits=2).stderr for command in commands}
    assert error.startswith("sources/b.yml:3: keys")
    assert 'Did you mean "key"?' in error
    assert not harvest.database.exists()


def test_wrong_usage(harvest):
    assert "no source files" in harvest.gleanery("run", exits=2).stderr
    harvest.source("roof", FILES)
    assert 'Did you mean "roof"?' in harvest.crawl("rof", exits=2).stderr
    assert 'Did you mean "roof"?' in harvest.gleanery("run", "rof", exits=2).stderr
    assert "NAME=VALUE" in harvest.gleanery("run", "-a", "site", exits=2).stderr
    assert "twice" in harvest.gleanery("run", "-a", "site=1", "-a", "site=2", exits=2).stderr
    assert "there is no folder" in harvest.gleanery("run", "--db", "no/where.db", exits=2).stderr
    assert "not a database" in harvest.gleanery("run", "--db", "scrapy.cfg", exits=2).stderr


def test_settings_that_cannot_work_are_mistakes(harvest):
    harvest.source("a", FILES + "settings: {USER_AGENT: '${HOME}'}")
    error = harvest.crawl("a", exits=2, env={"HOME": str(harvest.path)}).stderr
    assert error.startswith("sources/a.yml:3: settings.USER_AGENT: of the settings, only `proxy`")
    harvest.source("a", FILES + "settings: {DOWNLOADER_MIDDLEWARES: {absent.Thing: 5}}")
    assert "No module named 'absent'" in harvest.crawl("a", exits=2).stderr


def test_check_finds_a_file_that_nothing_feeds(harvest):
    harvest.source("a", "columns: [n]")
    assert "needs `url` or `files`" in harvest.gleanery("check", exits=2).stderr


def test_run_goes_on_after_a_source_that_fails(harvest, site):
    harvest.write("in.csv", "n\n1\n")
    harvest.source("a", f"url: {site.url}/gone\ncolumns: [n]")
    harvest.source("b", FILES)
    process = harvest.gleanery("run", exits=1)
    assert [line.partition(",")[0] for line in process.stdout.splitlines()] == [
        "a: incomplete",
        "b: complete",
    ]
    assert process.stderr == f"a: {site.url}/gone: the server answered 404 Not Found: no such page\n"


def test_the_option_beats_the_environment_which_beats_the_default(harvest):
    harvest.write("in.csv", "n\n1\n")
    harvest.source("a", FILES)
    top, env = harvest.path, {"GLEANERY_DB": "sqlite:///env.db"}
    harvest.path = top / "sources"
    harvest.gleanery("run", "--db", "option.db", env=env)
    harvest.crawl("a", "-s", "GLEANERY_DB=setting.db", env=env)
    assert not (top / "env.db").exists()
    harvest.crawl("a", env=env)
    assert [count(top / name) for name in ("sources/option.db", "setting.db", "env.db")] == [1, 1, 1]
    assert not harvest.database.exists()


def test_preview_shows_one_cleaned_page_and_stores_nothing(harvest, site):
    rows = [{"id": "a\x1b[2J", "t": "1,5"}, {"id": "b", "t": "2"}, {"id": None, "t": "3"}]
    site["/data"] = lambda asked: rows if asked.query["s"] == "2" else Reply("no such site", 400)
    harvest.source(
        "a",
        f"""
        url: {site.url}/data?s={{s}}
        params: {{s: 1}}
        next: {{param: page}}
        columns: {{id: {{}}, t: {{type: float, fix: decimal_comma}}}}
        key: [id]
        """,
    )
    shown = harvest.gleanery("preview", "a", "-a", "s=2", "-n", "1").stdout
    for part in ("2 rows, before dedup", "1.5", "and 1 more", "decimal_comma", "1 row rejected"):
        assert part in shown
    assert "\x1b" not in shown
    assert len(site.asked("/data")) == 1
    assert "no such site" in harvest.gleanery("preview", "a", exits=1).stderr
    assert not harvest.database.exists()


def test_preview_of_a_list_shows_its_first_detail_page_or_that_there_is_none(harvest, site):
    site["/list"], site["/detail"] = [{"href": "/detail"}], [{"n": 41}]
    harvest.source("a", f"url: {site.url}/list\nfollow: {{link: href}}\ncolumns: [n]")
    assert harvest.gleanery("preview", "a").stdout.startswith(f"{site.url}/detail: 1 row")
    site["/list"] = []
    assert harvest.gleanery("preview", "a").stdout == f"{site.url}/list: no rows.\n"
