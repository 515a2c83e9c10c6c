"""From a source file's templates to the requests that are sent."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, quote, unquote, unquote_plus, urldefrag, urlencode, urlsplit

from crawler.downloads.hosts import host_of, is_own
from pipelines.clock import utc_now
from pipelines.errors import PageError
from pipelines.formats.base import excerpt
from pipelines.source.checks import is_web_address
from pipelines.source.model import Source
from pipelines.source.recipe import digest
from pipelines.source.secrets import Secrets
from pipelines.source.since import EPOCH, Since
from pipelines.source.templates import fill, fill_secrets, params_in, secrets_in
from pipelines.source.yaml_file import Plain

if TYPE_CHECKING:
    from crawler.browser.model import Filling

FORM = "application/x-www-form-urlencoded"
_JSON_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?")

PageValue = str | int | None


@dataclass(frozen=True, repr=False)
class Call:
    """One request. Unlike a Page, it holds its secrets in the clear."""

    url: str
    # The address in the source file. Its origin alone is sent `headers`.
    home: str
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    params: Mapping[str, str] = field(default_factory=dict)
    # For a browser: the page is loaded for its form, which is only read or else filled in and sent.
    is_for_form: bool = False
    filling: "Filling | None" = None

    def as_get(self) -> "Call":
        headers = {name: value for name, value in self.headers.items() if name != "content-type"}
        return replace(self, method="GET", body=b"", headers=headers, is_for_form=False, filling=None)


def basic_auth(user: str, password: str, secrets: Secrets) -> str:
    token = b64encode(f"{user}:{password}".encode(errors="surrogateescape")).decode()
    secrets.add_received("BASIC_AUTH", token)
    return f"Basic {token}"


class Start:
    """One address of `url`, filled with one set of `params`."""

    def __init__(self, source: Source, url: str, params: Mapping[str, str], secrets: Secrets) -> None:
        self.params = params
        self._source, self._url, self._secrets = source, url, secrets
        self._templates = [url, source.headers, source.body, source.form]
        self._plain_params = {name: _with_secrets(value, secrets) for name, value in params.items()}
        self._param = (source.next.param if source.next else None) or ""
        self._placeholders = params_in(self._templates)
        self.has_placeholder = self._param in self._placeholders
        self._hosts = {host.lower() for host in source.hosts}
        self._times: dict[str, PageValue] = {}
        self._since: dict[str, PageValue] = {}
        if source.uses_windows:
            self._set_times(None, None)

    @property
    def key(self) -> str:
        """A digest of what it asks, which stays the same when a secret or a header changes."""
        source = self._source
        return digest(self._url, source.body, source.form, self.params, bool(source.since))

    def during(self, start: datetime | None, end: datetime | None) -> "Start":
        """Return it as it asks for this time."""
        if not self._source.uses_windows:
            return self
        timed = copy(self)
        timed._set_times(start, end)
        return timed

    def written(self, time: datetime) -> str | int:
        since = self._source.since or Since.model_construct()
        return int(since.written(time)) if since.is_number else since.written(time)

    def _set_times(self, start: datetime | None, end: datetime | None) -> None:
        since = self._source.since
        start, end = (since or Since.model_construct()).asked(start, end or utc_now())
        self._times = {"end": self.written(end)}
        if since:
            self._times["start"] = self.written(start or EPOCH)
            if since.param in self._placeholders:
                self._times[since.param] = self._times["start"]
            is_added = since.param and start and since.param not in self._placeholders
            self._since = {since.param or "": self._times["start"]} if is_added else {}

    @property
    def address(self) -> str:
        return self._fill(self._url, None, url=True)

    def first_value(self) -> str | None:
        """Return what the source file itself gives the paging parameter."""
        if self.has_placeholder:
            return self.params.get(self._param)
        fields = {name: values[0] for name, values in (self._source.form or {}).items() if values}
        body = self._source.body if isinstance(self._source.body, dict) else {}
        in_query = dict(parse_qsl(urlsplit(self.address).query)).get(self._param)
        in_body = {**fields, **body}.get(self._param)
        return in_query or (self._fill(in_body, None) if isinstance(in_body, str) else None)

    def call(self, value: PageValue = None) -> Call:
        """Return the request in which the paging parameter has this value."""
        source = self._source
        url = self._fill(self._url, value, url=True)
        if not is_web_address(url):
            raise PageError("this is no address that starts with http:// or https://.")
        method = source.method or ("GET" if source.body is None and source.form is None else "POST")
        extra = self._since | ({} if value is None or self.has_placeholder else {self._param: value})
        for name in list(extra):
            in_query = name in dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))
            if in_query or (source.form is None and not isinstance(source.body, dict)):
                url = _with_query(url, name, str(extra.pop(name)))
        body, content_type = self._body(value, extra)
        # As in a browser. Servers ignore the body of a GET, and would answer some other question.
        if method == "GET" and source.form is not None:
            url, body, content_type = _with_pairs(url, body), "", ""
        headers = {"content-type": content_type} if content_type else {}
        parts = urlsplit(url)
        if parts.username is not None:
            user, password = unquote(parts.username), unquote(parts.password or "")
            headers["authorization"] = basic_auth(user, password, self._secrets)
            url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        for name, template in source.headers.items():
            text = self._fill(template, value).strip()
            if re.search(r"[\r\n\0]", text):
                raise PageError(f"the value for the header {name} has a line break.")
            if text or not params_in(template):
                headers[name.lower()] = text
        return Call(url, url, method, headers, body.encode(errors="surrogateescape"), self.params)

    def linked(self, call: Call, url: str, *, found_at: str) -> Call:
        """Return the request for a link in the answer to `call`, which came from `found_at`."""
        shown = excerpt(self._secrets.hide_in_url(url))
        restored = self.restore(url, url=True)
        if not is_web_address(restored):
            raise PageError(f'the link "{shown}" is no web address.')
        host = host_of(restored)
        if host not in {host_of(call.home), host_of(found_at), *self._hosts}:
            raise PageError(f"a link leads to another host. To follow it, add `hosts: [{host}]`.")
        if not is_own(restored, call.home) and (restored != url or self._secrets.are_in(call.body)):
            raise PageError(f'the link "{shown}" would take a secret to another origin.')
        return replace(call, url=restored if self._source.uses_browser else urldefrag(restored).url)

    def restore(self, text: str, *, url: bool = False) -> str:
        """Put back the secrets that the server echoed in a link or cursor."""
        if "${" not in text:
            return text
        names, login = secrets_in([self._templates, dict(self.params)]), self._source.login
        if login and is_own(self.address, fill(login.url, {}, self._secrets.values, url=True)):
            names |= secrets_in(login.model_dump())
        return self._secrets.restore(text, names & self._secrets.values.keys(), url=url)

    def _fill(self, template: str, value: PageValue, *, url: bool = False) -> str:
        return fill(template, self._values(value), self._secrets.values, url=url)

    def _values(self, value: PageValue) -> dict[str, str]:
        given = self._times | ({} if value is None else {self._param: value})
        return {self._param: "", **self._plain_params, **{name: str(each) for name, each in given.items()}}

    def _body(self, value: PageValue, extra: Mapping[str, PageValue]) -> tuple[str, str]:
        source = self._source
        if source.form is not None:
            form = {name: [self._fill(text, value) for text in texts] for name, texts in source.form.items()}
            return urlencode({**form, **extra}, doseq=True), FORM
        if source.body is None:
            return "", ""
        if not isinstance(source.body, str):
            data = self._json(source.body, value)
            return json.dumps({**data, **extra} if extra else data), "application/json"
        content_type, escape = _kind_of_text(source)
        values, secrets = (
            {k: escape(v) for k, v in m.items()} for m in (self._values(value), self._secrets.values)
        )
        return fill(source.body, values, secrets), content_type

    def _json(self, template: Any, value: PageValue) -> Any:
        if isinstance(template, dict):
            return {name: self._json(item, value) for name, item in template.items()}
        if isinstance(template, list):
            return [self._json(item, value) for item in template]
        if isinstance(template, Plain) and _JSON_LITERAL.fullmatch(template):
            return json.loads(template)
        if template == f"{{{self._param}}}" and self._param:
            return (self._times | dict(self.params)).get(self._param) if value is None else value
        if template and template[1:-1] in self._times and template == f"{{{template[1:-1]}}}":
            return self._times[template[1:-1]]
        return template and self._fill(template, value)


def starts_of(source: Source, secrets: Secrets) -> Iterator[Start]:
    """Yield them in order of `url`, then of `params`, and each request once."""
    in_request = params_in([source.headers, source.body, source.form, source.follow and source.follow.link])
    in_table = params_in([[column.value, column.zone] for column in source.columns.values()])
    for url in dict.fromkeys(source.url):
        used = params_in(url) | in_request | in_table
        sets = (tuple(item for item in params.items() if item[0] in used) for params in source.param_sets())
        for params in dict.fromkeys(sets):
            yield Start(source, url, dict(params), secrets)


def _with_secrets(value: str, secrets: Secrets) -> str:
    """A value from the command line may look like a secret that the source file does not have."""
    return fill_secrets(value, secrets.values) if secrets_in(value) <= secrets.values.keys() else value


def _kind_of_text(source: Source) -> tuple[str, Any]:
    """Return the type of a body that is written as text, and how a value is escaped in it."""
    from xml.sax.saxutils import escape

    text = source.body.lstrip()
    declared = next((v for name, v in source.headers.items() if name.lower() == "content-type"), "")
    if "json" in declared or (not declared and re.match(r'\[|\{\s*["}]', text)):
        return "application/json", lambda value: json.dumps(value)[1:-1]
    if "xml" in declared or (not declared and text.startswith("<")):
        return "application/xml", lambda value: escape(value, {'"': "&quot;", "'": "&apos;"})
    if FORM in declared or (not declared and re.fullmatch(r"[^\s=]+=\S*", text.strip())):
        return FORM, lambda value: quote(value, safe="")
    return "text/plain; charset=utf-8", str


def _with_pairs(url: str, pairs: str) -> str:
    parts = urlsplit(url)
    return parts._replace(query="&".join(filter(None, (parts.query, pairs)))).geturl()


def _with_query(url: str, name: str, value: str) -> str:
    """Set one parameter, and leave the others spelt as they are."""
    parts = urlsplit(url)
    others = [
        pair for pair in parts.query.split("&") if pair and unquote_plus(pair.partition("=")[0]) != name
    ]
    pair = f"{quote(name, safe='$[]')}={quote(value, safe='')}"
    return parts._replace(query="&".join([*others, pair])).geturl()
