"""The `search` key: the page at `url` has a form that shows at most so many results."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, PositiveInt

from pipelines.errors import suggest
from pipelines.formats.pages.selectors import check_css
from pipelines.source.templates import secrets_in
from pipelines.source.values import Section, Texts, one_of
from pipelines.source.yaml_file import Place

if TYPE_CHECKING:
    from pipelines.source.model import Source

Match = Literal["substring", "prefix", "word"]

_SENT_BY_THE_FORM = "the form says how it is sent, and `search.fixed` gives a field its value"
_EXCLUDED = {
    **dict.fromkeys(("method", "body", "form"), _SENT_BY_THE_FORM),
    "since": "the form's own ranges are split",
    "follow": "its rows are those of the result pages",
    "balance": "it asks for all rows anyway",
}


def _pairs(value: Any) -> Any:
    is_one = isinstance(value, list) and bool(value) and all(isinstance(name, str) for name in value)
    pairs = [value] if is_one else value
    if not isinstance(pairs, list) or any(not isinstance(pair, list) or len(pair) != 2 for pair in pairs):
        raise ValueError("write the two fields of each range, like [[code_from, code_to]].")
    return pairs


def _share(text: Any) -> float:
    found = re.fullmatch(r"(\d{1,3}(?:\.\d+)?) ?%", str(text))
    if not found or not 0 < float(found[1]) <= 100:
        raise ValueError("write a share like 99%.")
    return float(found[1]) / 100


class Search(Section):
    limit: PositiveInt
    form: str | None = None
    # None is to be worked out, and an empty list means that there is none.
    keyword: Texts | None = None
    categories: Texts | None = None
    ranges: Annotated[list[tuple[str, str]] | None, BeforeValidator(_pairs)] = None
    fixed: dict[str, Texts] = Field({})
    seeds: Texts = Field([])
    match: Annotated[Match | None, one_of("match", get_args(Match))] = None
    graph: str | None = None
    coverage: Annotated[float | None, BeforeValidator(_share)] = None
    empty: Texts = Field([])

    @property
    def has_graph_file(self) -> bool:
        """A source's name has neither."""
        return bool(re.search(r"[./]", self.graph or ""))

    def named_fields(self) -> list[tuple[str, str]]:
        """Return each key that names a field of the form, with that field."""
        ends = [name for pair in self.ranges or () for name in pair]
        keys = {"keyword": self.keyword, "categories": self.categories, "ranges": ends, "fixed": self.fixed}
        return [(key, name) for key, names in keys.items() for name in names or ()]


def search_mistakes(source: "Source") -> Iterator[tuple[Place, str]]:
    if not (search := source.search):
        return
    for key, reason in _EXCLUDED.items():
        if getattr(source, key) is not None:
            yield (key,), f"does not go with `search`: {reason}."
    if source.next and source.next.back:
        yield ("next", "back"), f"does not go with `search`: {_EXCLUDED['since']}."
    if source.next and source.next.param and source.uses_browser:
        yield (
            ("next", "param"),
            "a browser sends only the form's own fields. Write a link or {click: SELECTOR}.",
        )
    if source.url[1:] or any(choices[1:] for choices in source.params):
        yield ("search",), "needs one `url`, and one value for each of `params`. Give each form a source."
    if search.form and (problem := check_css(search.form)):
        yield ("search", "form"), problem
    if secrets_in([search.seeds, search.graph]):
        yield ("search",), "only `fixed` can hold a secret."
    if not all(text.strip() for text in search.empty):
        yield ("search", "empty"), "write the words with which the site says that it found nothing."
    keys: dict[str, str] = {}
    for key, name in search.named_fields():
        if name in keys:
            yield ("search", key), f'the field "{name}" is in `{keys[name]}` already.'
        keys[name] = key


def graph_mistakes(search: Search, source_file: Path, folder: Path) -> list[tuple[Place, str]]:
    if not search.graph:
        return []
    if search.has_graph_file:
        is_there = os.path.isfile(folder / search.graph)  # noqa: PTH113 (pathlib raises for a long name)
        return [] if is_there else [(("search", "graph"), f"there is no file {search.graph}.")]
    names = sorted(path.stem for path in source_file.parent.glob("*.y*ml"))
    hint = suggest(search.graph, names, lead="There are")
    return [] if search.graph in names else [(("search", "graph"), f'"{search.graph}" is no source. {hint}')]
