"""A source file for a database, drafted from the result page of its probe."""

import sys
from typing import Any

from crawler.search.discovery.findings import Finding, FullestAnswer
from gleanery.adding.command import answers_from, path_for, write_draft
from gleanery.terminal.lines import printable
from pipelines.drafting import looks
from pipelines.drafting.draft import Draft
from pipelines.drafting.from_scratch import cleaned, from_scratch
from pipelines.drafting.keys import clashes
from pipelines.drafting.survey import Survey
from pipelines.errors import GleaneryError, PageError
from pipelines.pages.page import Page
from pipelines.source.folder import Folder
from pipelines.source.templates import escaped
from pipelines.wording import plural


class Drafter:
    def __init__(self, name: str, given: dict[str, str], *, force: bool) -> None:
        """It is made before the walk, so that a mistake in the command costs no requests."""
        self.folder = Folder.around()
        self._path, self._answers = path_for(name, self.folder, force=force), answers_from(given)

    def write(self, findings: list[Finding], number: int | None, keys: dict[str, Any]) -> int:
        probed = {at: each for at, each in enumerate(findings, 1) if each.sample}
        if not probed:
            print("No probe found a database, so nothing was written.", file=sys.stderr)
            return 1
        if number is None and len(probed) == 1:
            number = next(iter(probed))
        if number not in probed:
            choices = " or ".join(f"--form {at}" for at in probed)
            raise GleaneryError(f"Nothing was written. Choose a database with {choices}.")
        finding = probed[number]
        assert finding.sample
        try:
            draft = self._drafted(finding.sample, keys | {"url": _address(finding.url, keys["url"])})
        except PageError as error:
            print(printable(f"No source file can be drafted from the results: {error}"), file=sys.stderr)
            return 1
        print()
        return write_draft(draft, finding.sample.page, self._path, self.folder)

    def _drafted(self, sample: FullestAnswer, keys: dict[str, Any]) -> Draft:
        survey = Survey(sample.page)
        # `add` looks for readings. Here the rows are those that the probe counted.
        candidate = min(survey.candidates, key=lambda each: abs(each.count - sample.count), default=None)
        if candidate is None or not sample.count / 2 <= candidate.count <= sample.count * 2:
            raise PageError("their fields have no markup of their own. Write `rows` and `columns` by hand.")
        draft = from_scratch(keys, survey, [sample.page], candidate.place, self._answers)
        _keep_only_a_sure_key(draft)
        _add_plain_id(draft, sample.page)
        shown = (
            min(candidate.count, sample.count) if sample.rows_in_all == sample.count else sample.rows_in_all
        )
        limit, guess = _limit_of(shown, is_capped=sample.is_capped)
        search = {"limit": limit} | ({"form": sample.selector} if sample.selector else {})
        draft.keys = {"search": search} | draft.keys
        draft.notes = [
            note for note in draft.notes if not note.startswith(("There are also", "The server has"))
        ]
        if sample.rows_in_all > sample.count:
            draft.notes = [note for note in draft.notes if not note.startswith("Further pages")]
        draft.notes.insert(0, guess)
        return draft


def _limit_of(shown: int, *, is_capped: bool) -> tuple[int, str]:
    """A run finds a lower cap by itself, while too low a limit would cut its answers short."""
    seen = f"`limit` is a guess: the fullest probe showed {plural(shown, 'row')}"
    if is_capped:
        return shown, f"{seen}. If the form shows more, raise it."
    limit = max(100, 10 ** len(str(shown)))
    return limit, f"{seen}, and no sign of a cap. {limit:,} does no harm if the form shows fewer."


def _address(found: str, typed: str) -> str:
    """A user and password in the typed address are needed for the form's page too."""
    user, at, _ = typed.split("/")[2].rpartition("@") if "//" in typed else ("", "", "")
    return escaped(found).replace("//", f"//{user}{at}", 1)


def _keep_only_a_sure_key(draft: Draft) -> None:
    """A date and a name may tell apart the few rows of a probe, and not those of the whole database."""
    key = draft.keys.get("key", ())
    if key and not any(looks.names_id(draft.labels.get(name, "")) for name in key):
        del draft.keys["key"]
        draft.notes = [note for note in draft.notes if " is known by " not in note]
        draft.notes.append("No id was found, so only wholly equal rows are duplicates.")


def _add_plain_id(draft: Draft, page: Page) -> None:
    """A probe may show too few rows to tell a key by its values."""
    named = [name for name, label in draft.labels.items() if looks.words(label) == ["id"]][:1]
    if named and "key" not in draft.keys and not clashes(cleaned(draft, [page]), named):
        draft.keys["key"] = named
        draft.notes = [note for note in draft.notes if "only wholly equal rows" not in note]
        draft.notes.append(f"A row is known by {named[0]}, and a later one replaces it.")
