"""What is known of each form, and what can be said before any is sent."""

from dataclasses import dataclass, field
from typing import Any, Literal

from crawler.search.forms.parsing import CHOSEN, Form
from crawler.search.forms.ranges import range_pairs
from crawler.search.recognition.classifier import search_score
from crawler.search.recognition.guard import like, purpose_of
from crawler.search.recognition.wording import fields_of
from pipelines.pages.page import Page

Kind = Literal["database", "search", "other"]

MOST_FIELDS = 100


@dataclass(frozen=True)
class FullestAnswer:
    """The fullest result page of a database, from which a source file can be drafted."""

    page: Page
    count: int
    # With those of the further pages that were looked at.
    rows_in_all: int
    # It picks the form on its page, if there are several.
    selector: str | None
    # Whether the form seemed to cut the answer off.
    is_capped: bool


@dataclass
class Finding:
    url: str
    action: str
    method: str
    fields: list[dict[str, Any]]
    score: float
    kind: Kind
    # Why it was not probed, or what the probe showed.
    reason: str = ""
    basis: Literal["form", "results"] = "form"
    queries: int = 0
    pages: int = 1
    sample: FullestAnswer | None = None

    def as_json(self) -> dict[str, Any]:
        shown = ("kind", "url", "action", "method", "fields", "score", "basis")
        probe = {
            "probed": self.queries > 0,
            "queries": self.queries,
            "reason": self.reason,
            "pages": self.pages,
        }
        return {name: getattr(self, name) for name in shown} | probe


@dataclass
class Discovery:
    findings: list[Finding] = field(default_factory=list)
    pages: int = 0
    # Links that the limit on pages left unvisited.
    unvisited: int = 0
    has_scripts: bool = False
    problems: list[str] = field(default_factory=list)


def by_form_alone(form: Form, url: str) -> Finding:
    fields = [
        {"name": each.name, "type": each.kind, "label": each.label}
        | ({"options": len(each.options)} if each.kind in CHOSEN else {})
        for each in fields_of(form)
    ]
    finding = Finding(url, form.action, form.method, fields, round(search_score(form), 2), "other")
    if purpose := purpose_of(form):
        finding.reason = like(purpose)
    elif finding.score <= 0.5:
        finding.reason = "it does not look like a search form"
    else:
        finding.kind = "database" if _has_filters(form) else "search"
    return finding


def _has_filters(form: Form) -> bool:
    """A site search has one box, and perhaps a list of sections."""
    fields = form.fields[:MOST_FIELDS]
    lists = sum(each.kind in CHOSEN and len(each.options) > 2 for each in fields)
    boxes = sum(each.kind not in CHOSEN for each in fields)
    return bool(range_pairs(fields)) or lists > 1 or boxes > 2 or (lists > 0 and boxes != 1)
