from datetime import UTC, datetime

import pytest

import gleanery


@pytest.fixture
def harvest(harvest, monkeypatch):
    monkeypatch.delenv("GLEANERY_DB", raising=False)
    harvest.write("1.csv", "time\n2025-01-01T01:00+01:00\n")
    harvest.source("a", "files: '{day}.csv'\nparams: {day: 1}\ncolumns: {time: {type: time}}")
    return harvest


def test_several_runs_in_one_process_report_and_print_nothing(harvest, tmp_path, capfd):
    first = gleanery.run("a", folder=harvest.path)
    assert isinstance(first, gleanery.RunReport)
    assert (first.complete, first.seen, first.stored) == (True, 1, 1)
    failed = gleanery.run("a", folder=harvest.path, db=tmp_path / "other.db", params={"day": 2})
    assert (failed.complete, failed.id) == (False, 1)
    assert failed.problems[0].startswith("2.csv: no file matches")
    assert capfd.readouterr() == ("", "")


def test_preview_returns_a_typed_frame(harvest):
    page = gleanery.preview("a", folder=harvest.path)
    assert (page.rows["time"].to_list(), page.problem) == ([datetime(2025, 1, 1, tzinfo=UTC)], None)


def test_mistakes_are_raised(harvest):
    assert gleanery.check(folder=harvest.path) == ["a"]
    with pytest.raises(gleanery.GleaneryError, match="one value"):
        gleanery.run("a", folder=harvest.path, params={"day": [1, 2]})
    harvest.source("b", "files: x\ncolumns: {n: {type: flaot}}")
    with pytest.raises(gleanery.SourceError, match=r'sources/b\.yml:2: .*"float"'):
        gleanery.check(folder=harvest.path)
    with pytest.raises(gleanery.SourceError, match=r"sources/b\.yml:2"):
        gleanery.run("b", folder=harvest.path)


def test_a_script_may_have_the_name_of_one_of_our_packages(harvest):
    harvest.write("pipelines.py", "import gleanery\nprint(gleanery.run('a').stored)\n")
    harvest.write("cleaning.py", "raise SystemExit('a script of theirs, not to be run')\n")
    harvest.write("crawler.py", "raise SystemExit('a script of theirs, not to be run')\n")
    assert harvest.command("python", "pipelines.py").stdout == "1\n"
    assert harvest.command("python", "-m", "gleanery", "check").stdout == "a: ok\n"
