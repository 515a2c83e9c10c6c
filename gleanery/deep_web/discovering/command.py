"""`gleanery discover`: from an address or a saved page to a list of forms."""

import json
import re
import sys
import tempfile
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from crawler.search.discovery.findings import Discovery, Finding
from gleanery.adding.samples import Origin
from gleanery.crawls.child import crawl_in_child
from gleanery.deep_web.discovering.saved import forms_saved_in
from gleanery.terminal.lines import printable
from pipelines.errors import GleaneryError, SourceError
from pipelines.source.folder import Folder
from pipelines.wording import plural

_SHOWN_FIELDS = 8
_SHOWN_PROBLEMS = 5
# A crawl's advice is about a source file, and there is none.
_ADVICE = (
    (r" If the owner allows you, add `settings.*", ""),
    (r"add `hosts: \[(.*?)\]`", r"pass --host \1"),
)


@dataclass(frozen=True)
class Reach:
    depth: int
    pages: int
    render: bool


@dataclass(frozen=True)
class Wish:
    """The source file that is to be drafted."""

    name: str
    form: int | None
    given: dict[str, str]
    force: bool


def discover_forms(origin: Origin, reach: Reach, wish: Wish | None, *, as_json: bool) -> int:
    if not origin.is_url and (wish or reach.render or origin.headers or origin.hosts):
        raise GleaneryError(
            "A saved page is only read. --add, --render, --header and --host need an address."
        )
    drafter = None
    if wish:
        from gleanery.deep_web.discovering.draft import Drafter

        drafter = Drafter(wish.name, wish.given, force=wish.force)
    discovery = _walked(origin, reach, for_draft=bool(wish)) if origin.is_url else forms_saved_in(origin.text)
    if not discovery.pages:
        print(printable(f"{origin.shown}: {_reworded(''.join(discovery.problems[:1]))}"), file=sys.stderr)
        return 1
    if as_json:
        print(json.dumps([finding.as_json() for finding in discovery.findings], indent=2))
    else:
        _print_list(discovery)
    for remark in _remarks(discovery, may_render=origin.is_url and not reach.render):
        print(printable(remark), file=sys.stderr)
    if not (wish and drafter):
        return 0
    keys = origin.keys(drafter.folder) | ({"render": "true"} if reach.render else {})
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        return drafter.write(discovery.findings, wish.form, keys)


def _walked(origin: Origin, reach: Reach, *, for_draft: bool) -> Discovery:
    """Walk with the settings of the harvest folder, if there is one."""
    folder = Folder.of_project()
    keys = origin.keys(folder) | {"format": "html", "rows": "body", "columns": {"text": {"from": "."}}}
    with tempfile.TemporaryDirectory(prefix="gleanery-") as private:
        path = Path(private) / "discover.yml"
        text = json.dumps(keys | ({"render": "true"} if reach.render else {}), ensure_ascii=False)
        path.write_text(text, "utf-8", "backslashreplace")
        job = {"path": str(path), "depth": reach.depth, "pages": reach.pages, "for_draft": for_draft}
        spider = {"factory": "crawler.search.discovery.walk.walk_for", **job}
        settings = {"GLEANERY_SPIDER": spider, "GLEANERY_PREVIEW": True, "FEEDS": {}}
        try:
            discovery: Discovery = crawl_in_child(folder.path, "discover", {}, settings)
        except SourceError as error:
            raise GleaneryError(re.sub(r"(?m)^\S*discover\.yml:\d+: ", "", str(error))) from None
    return discovery


def _print_list(discovery: Discovery) -> None:
    page = None
    for number, finding in enumerate(discovery.findings, 1):
        if finding.url != page:
            print(printable(page := finding.url))
        for line in _lines(number, finding):
            print(printable(line))
    kinds = [finding.kind for finding in discovery.findings]
    counts = (
        f": {kinds.count('database')} database, {kinds.count('search')} search, {kinds.count('other')} other"
    )
    print(f"{plural(len(kinds), 'form')} on {plural(discovery.pages, 'page')}{counts if kinds else ''}.")


def _lines(number: int, finding: Finding) -> list[str]:
    names = [field["name"] or field["type"] for field in finding.fields]
    more = f" and {len(names) - _SHOWN_FIELDS} more" if names[_SHOWN_FIELDS:] else ""
    repeats = f" (on {finding.pages} pages)" if finding.pages > 1 else ""
    reason = finding.reason if finding.queries else f"not probed: {finding.reason}"
    basis = "; judged by the form alone" if finding.basis == "form" and finding.kind != "other" else ""
    return [
        f"{number:3}. {finding.kind:8}  {finding.method} {finding.action or '(its own page)'}{repeats}",
        f"{'':15}fields: {', '.join(names[:_SHOWN_FIELDS]) or 'none'}{more}",
        f"{'':15}{_reworded(reason)}{basis}",
    ]


def _remarks(discovery: Discovery, *, may_render: bool) -> list[str]:
    remarks = [f"Skipped {_reworded(problem)}" for problem in discovery.problems[:_SHOWN_PROBLEMS]]
    if further := len(discovery.problems[_SHOWN_PROBLEMS:]):
        remarks.append(f"Skipped {plural(further, 'further page')}.")
    if discovery.unvisited:
        remarks.append(f"Stopped at --max-pages, with {plural(discovery.unvisited, 'link')} left.")
    if may_render and discovery.has_scripts and all(each.kind != "database" for each in discovery.findings):
        remarks.append("The site has scripts. --render finds the forms and results that they build.")
    return remarks


def _reworded(problem: str) -> str:
    for advice, ours in _ADVICE:
        problem = re.sub(advice, ours, problem)
    return problem
