from base64 import b64encode

import pytest
from crawl_kit import items, table
from kit.site import Reply

FORM = """<html><form action="/search"><input name="q"></form><form method="post" action="/enter">
<input type="hidden" name="csrf" value="t0k"><input name="user"><input type="password" name="pass">
<button name="go" value="1">Enter</button></form></html>"""
ENV = {"PASSWORD": "open sesame&co"}


class Door:
    """A login is good for two pages."""

    def __init__(self):
        self.logins = self.left = 0

    def open(self):
        self.logins, self.left = self.logins + 1, 2
        return f"pass-number-{self.logins}"

    def admits(self, proof):
        if not (proof or "").endswith(f"pass-number-{self.logins}") or not self.left:
            return False
        self.left -= 1
        return True


def serve_form(site, turned_away):
    door = Door()

    def enter(asked):
        if asked.form != {"csrf": "t0k", "go": "1", "user": "ann", "pass": ENV["PASSWORD"]}:
            return FORM
        return Reply("", 302, {"Location": "/home", "Set-Cookie": f"session={door.open()}"})

    def data(asked):
        page = int(asked.query["page"])
        return table([page][: page <= 5]) if door.admits(asked.headers["Cookie"]) else turned_away

    site["/login"], site["/enter"], site["/home"], site["/data"] = FORM, enter, "<p>Hello</p>", data
    return f"""
        url: {site.url}/data
        login: {{url: {site.url}/login, form: {{user: ann, pass: '${{PASSWORD}}'}}}}
        next: {{param: page, start: 1}}
        columns: {{n: {{type: int}}}}
        """


@pytest.mark.parametrize("turned_away", [Reply("", 302, {"Location": "/login"}), Reply("", 403)])
def test_a_form_login_is_repeated_when_it_expires(harvest, site, turned_away):
    harvest.source("a", serve_form(site, turned_away))
    harvest.crawl("a", env=ENV)
    assert harvest.column("SELECT n FROM a ORDER BY n") == [1, 2, 3, 4, 5]
    assert len(site.asked("/enter")) == 4


def test_a_cookie_makes_no_request_to_a_third_party(harvest, site, new_site, tmp_path):
    proxy = new_site()
    harvest.source("a", serve_form(site, FORM))
    harvest.crawl("a", env=ENV | {"https_proxy": proxy.url, "TLDEXTRACT_CACHE": str(tmp_path / "cache")})
    assert proxy.log == []


def test_a_wrong_password_is_tried_once(harvest, site):
    harvest.source("a", serve_form(site, FORM).replace("/data", "/data?s={s}\n        params: {s: [1, 2]}"))
    [line] = harvest.crawl("a", env={"PASSWORD": "wrong one"}, exits=1).stderr.splitlines()
    assert f"the login at {site.url}/login failed: the server showed the form again" in line
    assert (len(site.asked("/enter")), site.asked("/data")) == (1, [])


def test_misnamed_fields_are_told_the_forms_own(harvest, site):
    harvest.source("a", serve_form(site, FORM).replace("user:", "name:").replace("pass:", "pw:"))
    assert "the fields of its form are csrf, user, pass" in harvest.crawl("a", env=ENV, exits=1).stderr


def serve_tokens(site, issuer, is_client):
    door = Door()
    refusal = Reply({"error": "invalid_client"}, 401)
    issuer["/token"] = lambda asked: {"access_token": door.open()} if is_client(asked) else refusal

    def data(asked):
        page, proof = int(asked.query["page"]), asked.headers["Authorization"]
        return items([page][: page <= 5], echo=proof) if door.admits(proof) else Reply("expired", 401)

    site["/data"] = data
    return f"""
        url: {site.url}/data
        headers: {{X-Tenant: ours}}
        login: {{url: {issuer.url}/token, client_id: app, client_secret: '${{PASSWORD}}', scope: read}}
        next: {{param: page, start: 1}}
        rows: items
        columns: {{n: {{type: int}}}}
        """


@pytest.mark.parametrize(
    "is_client",
    [
        lambda a: a.headers["Authorization"] == f"Basic {b64encode(b'app:open+sesame%26co').decode()}",
        lambda a: (a.form.get("client_id"), a.form.get("client_secret")) == ("app", ENV["PASSWORD"]),
    ],
    ids=["in_a_header", "in_the_body"],
)
def test_an_oauth_token_is_renewed_when_it_expires(harvest, site, new_site, is_client):
    issuer = new_site()
    harvest.source("a", serve_tokens(site, issuer, is_client))
    process = harvest.crawl("a", "-L", "DEBUG", env=ENV)
    assert harvest.column("SELECT n FROM a ORDER BY n") == [1, 2, 3, 4, 5]
    asked = issuer.asked("/token")[-1]
    assert (asked.form["grant_type"], asked.form["scope"]) == ("client_credentials", "read")
    assert asked.headers["X-Tenant"] is None
    assert "pass-number" not in process.stderr


def test_a_refused_client_is_told_what_the_server_said(harvest, site):
    harvest.source("a", serve_tokens(site, site, lambda _: False))
    [line] = harvest.crawl("a", env=ENV, exits=1).stderr.splitlines()
    assert "answered 401 without a token" in line
    assert "invalid_client" in line


def test_pages_fetched_side_by_side_share_one_new_token(harvest, site):
    site["/token"] = lambda _: {"access_token": f"token-{len(site.asked('/token'))}"}
    site["/data"] = lambda a: (
        items([a.query["n"]]) if a.headers["Authorization"][-1] == "2" else Reply("", 401)
    )
    harvest.source(
        "a",
        f"""
        url: {site.url}/data?n={{n}}
        params: {{n: {list(range(12))}}}
        login: {{url: {site.url}/token, client_id: app, client_secret: '${{PASSWORD}}'}}
        rows: items
        columns: [n]
        """,
    )
    harvest.crawl("a", env=ENV)
    assert (harvest.column("SELECT count(*) FROM a"), len(site.asked("/token"))) == ([12], 2)
