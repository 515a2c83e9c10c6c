"""The manual names everything that is public, and all that it names exists."""

import inspect
import re
import shlex
import tomllib

import pytest
from command_lines import gleanery_commands, parse
from manual import PAGES, ROOT, blocks, code_spans, prose, text_of

import gleanery
from cleaning.columns import Flag
from cleaning.fixes import NAMED_FIXES
from cleaning.time_formats import NAMED_FORMATS
from pipelines.source.model import Source
from pipelines.source.settings import OWN_DEFAULTS, SHORT_NAMES
from pipelines.source.values import LISTED
from pipelines.store import schema

MANUAL = "\n".join(map(text_of, PAGES))
PACKAGES = ("gleanery", "crawler", "pipelines", "cleaning")


def unmentioned(names, text=MANUAL):
    return [name for name in names if not re.search(rf"(`|[{{,] ?){re.escape(name)}[`(:]", text)]


def keys_of(model):
    """Yield the keys of a section of the source file, and those of the sections in it."""
    for section in (schema := model.model_json_schema(), *schema["$defs"].values()):
        yield from section.get("properties", ())


def flags_of(command):
    return {flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")}


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_shows_the_shipped_example_in_ten_lines():
    shown = next(block for block in blocks("README.md") if block.file)
    assert len(shown.text.splitlines()) <= 10
    assert shown.text.splitlines()[1:] == (ROOT / shown.file).read_text().splitlines()[1:]


def test_the_readme_leads_to_every_page_and_names_every_extra():
    extras = tomllib.loads(text_of("pyproject.toml"))["project"]["optional-dependencies"]
    assert [page for page in PAGES[1:] if f"({page})" not in text_of("README.md")] == []
    assert unmentioned(extras, text_of("README.md")) == ["dev"]


def test_every_key_fix_format_and_setting_is_described():
    keys = set(keys_of(Source)) - {LISTED}
    assert unmentioned([*keys, *NAMED_FIXES, *NAMED_FORMATS, *SHORT_NAMES, *OWN_DEFAULTS]) == []


def test_every_table_column_and_flag_is_described():
    tables = schema.bookkeeping.tables
    text = text_of("docs/tables.md")
    public = [table for name, table in tables.items() if f"| `{name}` |" in text]
    names = [*tables, *Flag, *(column.name for table in public for column in table.columns)]
    assert unmentioned(names, text) == []


def test_every_public_name_is_described_with_its_arguments():
    page = "docs/commands.md"
    assert unmentioned(gleanery.__all__, text_of(page)) == []
    for name in gleanery.__all__:
        if inspect.isfunction(function := getattr(gleanery, name)):
            shown = next(span for span in code_spans(page) if span.startswith(f"{name}("))
            assert re.findall(r"(?:\(|, )\*?(\w+)", shown) == list(inspect.signature(function).parameters)


def test_the_manual_has_every_command_and_flag_and_no_others():
    commands = dict(gleanery_commands())
    assert [path for path in commands if not re.search(rf"(`|gleanery |rules ){path[-1]}\b", MANUAL)] == []
    real = set().union(*map(flags_of, commands.values()))
    assert real - set(re.findall(r"--[a-z-]+", MANUAL)) == set()
    named = {span.split()[0] for page in PAGES for span in code_spans(page) if span.startswith("--")}
    of_other_programs = {"--help", "--hex-blob", "--blind"}
    assert named - real <= of_other_programs


def test_the_commands_of_the_figures_are_real():
    spans = [span for page in PAGES for span in code_spans(page) if span.startswith("python ")]
    assert spans
    for span in spans:
        parse(*shlex.split(span))


@pytest.mark.parametrize("page", PAGES)
def test_its_links_and_paths_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.is_file(), target
        assert not anchor or anchor in anchors_of(path), f"{target}#{anchor}"
    folders = tuple(f"{name}/" for name in (*PACKAGES, "benchmarks", "tests"))
    paths = [span.split()[0].replace("NAME", "*") for span in code_spans(page) if span.startswith(folders)]
    assert [path for path in paths if not any(ROOT.glob(path))] == []


def test_the_pages_that_the_code_names_exist():
    code = "".join(path.read_text() for name in PACKAGES for path in (ROOT / name).rglob("*.py"))
    assert set(re.findall(r"docs/[\w-]+\.md", code)) <= set(PAGES)
