"""From the command's arguments to a source file, a preview and an exit code."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from gleanery.adding.samples import Origin, fetched, files_at
from gleanery.crawls.preview_text import print_preview
from gleanery.terminal.lines import printable
from pipelines.drafting.cells import source_of
from pipelines.drafting.draft import Draft
from pipelines.drafting.fitting.fit import fitting_preset
from pipelines.drafting.from_preset import from_preset
from pipelines.drafting.from_scratch import from_scratch
from pipelines.drafting.questions import Answers, Question
from pipelines.drafting.survey import Survey
from pipelines.drafting.writing import as_yaml
from pipelines.errors import GleaneryError, PageError
from pipelines.items.preview import Preview, preview_of
from pipelines.local_files.outputs import write_whole
from pipelines.pages.page import Page
from pipelines.pages.reader import TOO_DEEP
from pipelines.source.folder import Folder
from pipelines.source.load import load_source
from pipelines.source.named_files import layout_in

_SHOWN_ROWS = 5


def add_source(name: str, origin: Origin, given: dict[str, str], place: str | None, *, force: bool) -> int:
    folder = Folder.around()
    path = path_for(name, folder, force=force)
    answers = answers_from(given)
    try:
        draft, page = _drafted(origin, folder, place, answers)
    except (PageError, RecursionError) as error:
        cause = error if isinstance(error, PageError) else TOO_DEEP
        print(printable(f"{origin.shown}: {cause}"), file=sys.stderr)
        return 1
    draft.notes += [f"{flag} was not used: the data leaves no doubt." for flag in given.keys() - answers.used]
    if secret := origin.open_secret():
        draft.notes.append(
            f"{secret} looks like a secret. Put ${{NAME}} in its place, to keep it out of logs."
        )
    return write_draft(draft, page, path, folder)


def answers_from(given: dict[str, str]) -> Answers:
    return Answers(given, _ask if sys.stdin and sys.stdin.isatty() else None)


def write_draft(draft: Draft, page: Page, path: Path, folder: Folder) -> int:
    """Show what it makes of the page, and return the exit code."""
    text, name = as_yaml(draft), path.stem
    preview = _preview(draft, text, path, folder, page)
    path.parent.mkdir(exist_ok=True)
    write_whole({path: lambda file: file.write(text.encode())})
    code = print_preview(preview, _SHOWN_ROWS)
    print("\nAssumed:", *(f"- {printable(note)}" for note in draft.notes), sep="\n")
    then = (
        f"Mend it, and try `gleanery preview {name}`." if code else f"Harvest it with `scrapy crawl {name}`."
    )
    print(f"\nWrote sources/{path.name}. {then}")
    return code


def path_for(name: str, folder: Folder, *, force: bool) -> Path:
    if problem := folder.name_problem(name):
        hint = " The name goes first: gleanery add NAME URL_OR_FILE." if "/" in name else ""
        raise GleaneryError(f"NAME: {problem}{hint}")
    there = [path for path in folder.paths() if path.stem == name]
    if there and not force:
        raise GleaneryError(
            f"sources/{there[0].name} exists. Choose another name, or replace it with --force."
        )
    return there[0] if there else folder.path / "sources" / f"{name}.yml"


def _drafted(origin: Origin, folder: Folder, place: str | None, answers: Answers) -> tuple[Draft, Page]:
    keys = origin.keys(folder)
    if origin.is_url:
        survey = fetched(keys, folder)
        pages = [survey.page]
    else:
        pages = files_at(origin.text, folder)
        survey = Survey(pages[0])
    if origin.layout:
        keys["layout"] = layout_in(origin.layout)
        survey = replace(survey, spans=source_of({**keys, "columns": ["text"]}).layout)
    where = keys.get("url") or keys["files"]
    if (
        place is None
        and not origin.layout
        and survey.text
        and (fit := fitting_preset(where, not origin.is_url, survey.text))
    ):
        return from_preset(keys, fit, pages, answers), pages[0]
    if survey.may_need_browser and (rendered := _rendered(survey, keys, folder)):
        survey, pages, keys = rendered, [rendered.page], keys | {"render": "true"}
    return from_scratch(keys, survey, pages, place, answers), pages[0]


def _rendered(plain: Survey, keys: dict[str, object], folder: Folder) -> Survey | None:
    """Return the page as a browser shows it, if that has more to offer."""
    has_rows = bool(plain.candidates) and plain.candidates[0].has_values
    print("The page has scripts and no readings, so it is loaded in a browser too.", file=sys.stderr)
    try:
        rendered = fetched(keys, folder, render=True)
    except (PageError, GleaneryError):
        if has_rows:
            return None
        raise
    if not has_rows:
        return rendered
    return (
        rendered if rendered.candidates and rendered.candidates[0].rank > plain.candidates[0].rank else None
    )


def _preview(draft: Draft, text: str, path: Path, folder: Folder, page: Page) -> Preview:
    """It is made from the very text that is written, so it shows what a crawl will store."""
    with tempfile.TemporaryDirectory(prefix="gleanery-") as private:
        (trial := Path(private) / "sources" / path.name).parent.mkdir()
        trial.write_text(text, "utf-8")
        source = load_source(trial, folder.path).source.each_part[0]
    return preview_of(draft.read(source, page), source)


def _ask(question: Question) -> str:
    print(printable(question.doubt), file=sys.stderr)
    while True:
        print(f"Type {question.hint}: ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise GleaneryError(f"\nNothing was written. {question.flag} gives the answer too.")
        if not (problem := question.problem_with(line.strip())):
            return line.strip()
        print(problem, file=sys.stderr)
