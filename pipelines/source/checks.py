"""Mistakes that show only when keys are read together."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import urlsplit

from cleaning.dedup.records.options import Options
from pipelines.errors import suggest
from pipelines.formats.pages.selectors import check_css, check_selector
from pipelines.source.balance import balance_mistakes
from pipelines.source.broker import broker_mistakes, capture_hint, listening_mistakes, scheme_hint
from pipelines.source.model import Source
from pipelines.source.quality_plan import quality_mistakes
from pipelines.source.rollup_plan import rollup_mistakes
from pipelines.source.search import search_mistakes
from pipelines.source.settings import scrapy_setting
from pipelines.source.templates import params_in, secrets_in
from pipelines.source.values import SHORT
from pipelines.source.yaml_file import Place

Mistakes = Iterator[tuple[Place, str]]

MAX_STARTS = 1_000_000
MAX_COLUMNS = 1_000
LONGEST_NAME = 63
_WEB_KEYS = ("method", "headers", "body", "form", "next", "since", "follow", "login", "render", "hosts")


def mistakes_in(source: Source) -> Mistakes:
    for check in (_origin, _request, _placeholders, _columns, _key, _since, _expect, _selectors):
        yield from check(source)
    yield from search_mistakes(source)
    yield from broker_mistakes(source)


def mistakes_in_table(source: Source) -> Mistakes:
    """These keys are about the columns of all parts together."""
    for check in (_dedup, balance_mistakes, quality_mistakes, _retired, _settings, _unused_params):
        yield from check(source)
    yield from rollup_mistakes(source)
    yield from listening_mistakes(source)


def _origin(source: Source) -> Mistakes:
    if source.url and source.files:
        yield ("files",), "a source has `url` or `files`, not both."
    if not source.url:
        given = (key for key in (*_WEB_KEYS, "search") if key in source.model_fields_set)
        yield from (((key,), "needs `url`.") for key in given)
    if not (source.url or source.files):
        linking = (name for name, column in source.columns.items() if column.type == "file")
        yield from ((("columns", name, "type"), "`file` needs `url` or `files`.") for name in linking)
    urls = [] if source.is_pushed else source.url
    addresses: list[tuple[Place, str]] = [(("url", at), url) for at, url in enumerate(urls)]
    for place, url in [*addresses, *([(("login", "url"), source.login.url)] if source.login else [])]:
        if place[0] == "url" and (hint := scheme_hint(url)):
            yield place, hint
        elif not url.startswith(("{", "${")) and not is_web_address(re.sub(r"\$?\{\w+\}", "1", url)):
            yield place, "must be an address that starts with http:// or https://. Local files go in `files`."
    if any(not choices for choices in source.params):
        yield ("params",), "an empty list leaves nothing to fetch."
    if math.prod(map(len, source.params)) > MAX_STARTS:
        yield ("params",), f"the lists multiply to more than {MAX_STARTS:,} requests."


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _request(source: Source) -> Mistakes:
    if source.body is not None and source.form is not None:
        yield ("form",), "a request has `body` or `form`, not both."
    if source.uses_browser and (source.method == "POST" or source.body is not None or source.form):
        yield ("render",), "a browser loads pages by GET, without `body` or `form`."
    if source.uses_browser and source.encoding:
        yield ("encoding",), "a browser decodes its pages itself."
    for name, value in source.headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or re.search(r"[\r\n\0]", value.strip()):
            yield ("headers", name), "a header is one word, with a value on one line."
    for key, formats in (("csv", ("csv", "aligned")), ("layout", ("aligned",))):
        if getattr(source, key) and source.format not in (None, *formats):
            yield (key,), f"does not apply to `format: {source.format}`."


def _placeholders(source: Source) -> Mistakes:
    params = {name for choices in source.params for values in choices for name in values}
    everywhere = {
        name for choices in source.params if choices for name in set.intersection(*map(set, choices))
    }
    paging = {source.next.param} if source.next and source.next.param else set()
    paging |= {"start", "end"} if source.since else {"end"} if source.uses_windows else set()
    captured = source.captured
    uses: list[tuple[Place, Any, set[str]]] = [
        ((key,), getattr(source, key), paging) for key in ("url", "files", "headers", "body", "form")
    ]
    for name, column in source.columns.items():
        uses += [(("columns", name, key), getattr(column, key), captured) for key in ("value", "zone")]
        if secrets_in([column.value, column.zone]):
            yield ("columns", name), "a secret cannot go into the table."
    if source.follow:
        yield from _follow_template(source.follow.link)
    for place, template, also_known in uses:
        for name in sorted(params_in(template) - everywhere - also_known):
            hint = suggest(name, sorted((params | also_known) - {name}), lead="There are")
            if source.is_pushed:
                # `broker_mistakes` has those of the address.
                if place[0] == "columns":
                    yield place, f"nothing fills {{{name}}}. {hint} {capture_hint(name)}"
                continue
            if name in ("start", "end") and also_known is paging and source.url:
                hint = "For a span of time, add `since`, like {first: 2024-01-01}."
            elif source.balance and name == source.balance.param:
                hint = f"Give what asks for every class there, like {{{name}: all}} or {{{name}: ''}}."
            problem = "is missing from one of the maps in" if name in params else "is not in"
            yield place, f"{{{name}}} {problem} `params`. {hint}".strip()
    for name in sorted(params & {"start", "end"}) if source.since else ():
        yield ("params", name), f"`since` fills {{{name}}}. Where it begins goes in `since.first`."
    if source.login and (names := params_in(source.login.model_dump())):
        yield ("login",), f"cannot use {{{min(names)}}}. A secret is written ${{NAME}}."


def _unused_params(source: Source) -> Mistakes:
    given, used = set(), set()
    for part in source.each_part:
        given |= {name for choices in part.params for values in choices for name in values}
        used |= params_in([part.files, _request_of(part), part.follow and part.follow.link])
        used |= params_in([[column.value, column.zone] for column in part.columns.values()])
    for name in sorted(given - used):
        yield ("params", name), f"is never used. Write {{{name}}} where it belongs, like ?{name}={{{name}}}."


def _request_of(source: Source) -> list[Any]:
    return [source.url, source.headers, source.body, source.form]


def _since(source: Source) -> Mistakes:
    since, paging = source.since, source.next
    if not (source.uses_windows and source.url and set(source.key) <= set(source.columns)):
        return
    if not source.time_axis:
        yield ("since" if since else "next",), "needs a column of type `time`, to know how far it has come."
    every = set.intersection(*(params_in([url, *_request_of(source)[1:]]) for url in source.url))
    if since and not since.param and "start" not in every:
        yield ("since",), "needs `param`, or {start} in the request."
    if since and since.step and since.param and "end" not in every and not (paging and paging.back):
        yield ("since", "step"), "needs {end} in the request, or each window would run up to now."
    if paging and paging.back and not paging.param and "end" not in every:
        yield ("next", "back"), "needs `param`, or {end} in the request."
    if paging and paging.back and source.follow:
        yield ("next", "back"), "goes by the times of the rows, which with `follow` are not on the list."


def _expect(source: Source) -> Mistakes:
    if source.expect.max_age and set(source.key) <= set(source.columns) and not source.time_axis:
        yield ("expect", "max_age"), "needs a column of type `time`."
    if source.expect.total and not source.url:
        yield ("expect", "total"), "needs `url`."


def _retired(source: Source) -> Mistakes:
    if not set(source.key) <= set(source.columns):
        return
    for at, entry in enumerate(source.retired):
        if not source.series:
            yield ("retired",), "needs a `key` that names a series and a time, like [device, time]."
        for name in sorted(entry.keys() - set(source.series)) if isinstance(entry, dict) else ():
            yield ("retired", at, name), f"is not a column of the series. {suggest(name, source.series)}"


def _follow_template(link: str) -> Mistakes:
    if secrets_in(link):
        yield ("follow", "link"), "cannot hold a secret. Send it in `headers`."


def _columns(source: Source) -> Mistakes:
    if not 0 < len(source.columns) <= MAX_COLUMNS:
        yield ("columns",), f"name at least one column, and at most {MAX_COLUMNS:,}."
    for name, problem in naming_mistakes(source.columns):
        yield ("columns", name), f"{problem} Choose another, and read the field with `from`."
    if source.columns and not any(map(source.fields_of, source.columns)):
        yield ("columns",), "every column is a constant. Read at least one from the rows."


def naming_mistakes(columns: Iterable[str]) -> Iterator[tuple[str, str]]:
    spelt: dict[str, str] = {}
    for name in columns:
        if not re.fullmatch(r"[^_^*\s\0][^\0]*", name) or len(name.encode()) > LONGEST_NAME:
            yield (
                name,
                f"a column's name has at most {LONGEST_NAME} bytes, and does not start with _, ^ or *.",
            )
        if (other := spelt.setdefault(name.lower(), name)) != name:
            yield name, f'SQL cannot tell this name from "{other}".'


def _key(source: Source) -> Mistakes:
    for at, name in enumerate(source.key):
        if name not in source.columns:
            hint = "Write a list, like [device, time]." if "," in name else suggest(name, source.columns)
            yield ("key", at), f'"{name}" is not a column. {hint}'
        elif name in source.key[:at]:
            yield ("key", at), f'"{name}" is named twice.'


def _dedup(source: Source) -> Mistakes:
    if not source.dedup or not set(source.key) <= set(source.columns):
        return
    if source.dedup.match is not None:
        yield from _match(source, source.dedup.options)
    elif source.time_axis not in source.key:
        yield ("dedup",), "needs a `key` with a time column, like [device, time]."
    for name in source.dedup.max_variance.keys() - {SHORT}:
        place = ("dedup", "max_variance", name)
        if name not in source.columns:
            yield place, f'"{name}" is not a column. {suggest(name, source.columns)}'
        elif name in source.key or source.columns[name].type not in ("int", "float"):
            yield place, "a variance needs a column of type int or float that is not in the key."


def _match(source: Source, options: Options) -> Mistakes:
    if source.time_axis in source.key:
        reason = "its rows are readings, which often look alike and are no duplicates"
        yield ("dedup", "match"), f'the key has the time "{source.time_axis}", so {reason}. Use `within`.'
    for option, name in options.columns():
        if name not in source.columns:
            hint = "Write a list, like [name, city]." if "," in name else suggest(name, source.columns)
            yield ("dedup", option), f'"{name}" is not a column. {hint}'
    yield from ((("dedup", option), reason) for option, reason in options.mistakes())


def _selectors(source: Source) -> Mistakes:
    in_browser: list[tuple[Place, str | None]] = [
        (("render", "wait"), source.render.wait if source.render else None),
        (("next", "click"), source.next.click if source.next else None),
    ]
    for place, css in in_browser:
        if css and (problem := check_css(css)):
            yield place, problem
    if problem := check_selector(source.rows.path, "html" if source.uses_browser else source.format):
        yield ("rows",), problem


def _settings(source: Source) -> Mistakes:
    for key, value in source.settings.items():
        try:
            scrapy_setting(key, value)
        except ValueError as error:
            yield ("settings", key), str(error)
