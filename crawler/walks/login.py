"""Logging in by a form or by OAuth client credentials, and again when the session expires."""

import asyncio
import json
import re
from dataclasses import replace
from urllib.parse import quote_plus, urlencode, urljoin

from lxml.html import FormElement, HTMLParser, document_fromstring
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse

from crawler.downloads.download import download, is_unavailable, refusal_of
from crawler.downloads.hosts import host_of, is_own
from crawler.walks.calls import FORM, Call, basic_auth
from pipelines.errors import GivenUp, PageError
from pipelines.formats.base import excerpt
from pipelines.source.secrets import Secrets
from pipelines.source.sections import Login
from pipelines.source.templates import fill

_PASSWORD_FIELD = re.compile(rb"""(?i)type\s*=\s*["']?password""")


class Session:
    def __init__(self, crawler: Crawler, login: Login, secrets: Secrets) -> None:
        self._crawler, self._login, self._secrets = crawler, login, secrets
        self._url = fill(login.url, {}, secrets.values, url=True)
        self._lock = asyncio.Lock()
        self._headers: dict[str, str] = {}
        # A wrong password is tried once, since more tries may lock the account.
        self._failure: str | None = None
        self.logins = 0

    async def signed(self, call: Call, *, expired: int = 0) -> Call:
        """Return the call with what proves the login. `expired` counts the logins known to be of no use."""
        async with self._lock:
            if self.logins <= expired and not self._failure:
                try:
                    await (self._get_token(call) if self._login.client_id else self._send_form(call))
                    self.logins += 1
                except PageError as error:
                    self._failure = f"the login at {self._login.url} failed: {error}"
        if self._failure:
            raise GivenUp(self._failure)
        return replace(call, headers={**call.headers, **self._headers})

    def is_turned_away(self, response: Response) -> bool:
        if response.status in (401, 403):
            return True
        return bool(self._login.form) and response.status == 200 and self._asks_again(response)

    def _asks_again(self, response: Response) -> bool:
        form = self._form_in(response) if _PASSWORD_FIELD.search(response.body) else None
        return form is not None and any(self._is_password(form, name) for name in self._login.form)

    async def _send_form(self, call: Call) -> None:
        fields = {name: self._value(template) for name, template in self._login.form.items()}
        page = await download(self._crawler, replace(call.as_get(), url=self._url))
        # An address that takes only a POST may answer a GET with 500 or 501.
        if page.status not in (500, 501):
            _check_is_up(page, self._secrets)
        form = self._form_in(page) if page.status == 200 else None
        action, others = self._url, []
        if form is not None:
            action = urljoin(page.url, form.get("action") or "")
            button = form.xpath(".//input[@type='submit'][@name] | .//button[@name][not(@type='button')]")[:1]
            others = [*form.form_values(), *((b.get("name"), b.get("value", "")) for b in button)]
        if not is_own(action, self._url):
            raise PageError(
                f"its form goes to another origin, at {host_of(action)}. Put that in `login.url`."
            )
        pairs = [*((name, value) for name, value in others if name not in fields), *fields.items()]
        response = await self._post(call, action, pairs, {"referer": page.url})
        if response.status >= 400:
            raise PageError(f"the server answered {response.status}. Check `login.form`.")
        if self._asks_again(response):
            raise PageError("the server showed the form again. Check the name and password.")
        if form is None and (other := self._password_form(page)) is not None:
            names = ", ".join(name for name in other.inputs.keys() if name)  # noqa: SIM118
            if self._password_form(response) is not None:
                raise PageError(f"the fields of its form are {names}. Check `login.form`.")

    async def _get_token(self, call: Call) -> None:
        login = self._login
        client, secret = self._value(login.client_id or ""), self._value(login.client_secret or "")
        pairs = [("grant_type", "client_credentials")]
        pairs += [("scope", self._value(login.scope))] if login.scope else []
        basic = basic_auth(quote_plus(client), quote_plus(secret), self._secrets)
        response = await self._post(call, self._url, pairs, {"authorization": basic})
        # The standard lets a server want the credentials in the body instead.
        if response.status in (400, 401, 403):
            pairs += [("client_id", client), ("client_secret", secret)]
            response = await self._post(call, self._url, pairs, {})
        try:
            token = json.loads(response.body)["access_token"]
        except (ValueError, TypeError, KeyError, RecursionError):
            token = None
        if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
            said = excerpt(self._secrets.hide_in_bytes(response.body).decode(errors="replace"))
            raise PageError(f"the server answered {response.status} without a token: {said}")
        self._secrets.add_received("ACCESS_TOKEN", token)
        self._headers = {"authorization": f"Bearer {token}"}

    async def _post(
        self, call: Call, url: str, pairs: list[tuple[str, str]], own: dict[str, str]
    ) -> Response:
        headers = {**(call.headers if is_own(url, call.home) else {}), **own, "content-type": FORM}
        response = await download(self._crawler, Call(url, url, "POST", headers, urlencode(pairs).encode()))
        _check_is_up(response, self._secrets)
        return response

    def _value(self, template: str) -> str:
        return fill(template, {}, self._secrets.values)

    def _form_in(self, response: Response) -> FormElement | None:
        """Return the form that has most of the fields in `login.form`."""
        wanted = set(self._login.form)
        forms = [(len(wanted & set(form.inputs.keys())), form) for form in _forms(response)]
        count, form = max(forms, key=lambda entry: entry[0], default=(0, None))
        return form if count > len(wanted) / 2 else None

    @staticmethod
    def _is_password(form: FormElement, name: str) -> bool:
        return any(
            field.get("type", "").lower() == "password" for field in form.xpath(".//input[@name=$n]", n=name)
        )

    def _password_form(self, response: Response) -> FormElement | None:
        return next((form for form in _forms(response) if form.xpath(".//input[@type='password']")), None)


def _check_is_up(response: Response, secrets: Secrets) -> None:
    """Such an answer says nothing about the form or the password."""
    if is_unavailable(response):
        raise PageError(refusal_of(response, secrets))


def _forms(response: Response) -> list[FormElement]:
    if not isinstance(response, TextResponse) or b"<form" not in response.body.lower():
        return []
    return list(document_fromstring(response.text.encode(), HTMLParser(encoding="utf-8")).iter("form"))
