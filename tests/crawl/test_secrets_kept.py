import html
import json
from base64 import b64encode
from urllib.parse import quote, quote_plus

import pytest
from crawl_kit import items
from kit.leaks import everything_kept
from kit.site import Reply

from pipelines.source.secrets import Secrets

# Its letters stay the same however it is escaped.
MARK = "Zq7marker"
KEY = f"{MARK}+a/b=&c d"
ROWS = "rows: items\ncolumns: {n: {type: int}}\n"


def test_a_secret_is_sent_and_then_kept_nowhere(harvest, site):
    def data(asked):
        keys = (asked.query["key"], asked.query["also"], asked.headers["X-Key"])
        if keys != (KEY, KEY, KEY):
            return Reply("", 401)
        if "p" in asked.query:
            return items([2])
        return items([1], next=f"{asked.target}&p=2", echo=KEY)

    site["/data"] = data
    site["/moved"] = lambda asked: Reply("", 302, {"Location": asked.target.replace("moved", "refused")})
    site["/refused"] = lambda asked: Reply(
        f"<html>No {html.escape(KEY)} at {quote(asked.target)}</html>", 500
    )
    harvest.source(
        "a",
        f"url: {site.url}/{{path}}?key=${{KEY}}&also={{also}}\nheaders: {{X-Key: '${{KEY}}'}}\n"
        f"params: {{path: [data, moved], also: '${{KEY}}'}}\nnext: next\n{ROWS}",
    )
    process = harvest.crawl("a", "-L", "DEBUG", env={"KEY": KEY}, exits=1)
    assert harvest.column("SELECT n FROM a ORDER BY n") == [1, 2]
    assert "No ${KEY} at" in process.stderr
    assert MARK.encode() not in everything_kept(harvest, process)


def test_a_secret_does_not_go_to_another_origin(harvest, site, new_site):
    other = new_site()
    other["/data"], other["/back"] = items([1]), Reply("", 302, {"Location": f"{site.url}/home"})
    site["/home"] = lambda asked: items([2] if asked.headers["X-Key"] == KEY else [])
    site["/redirect"] = Reply("", 302, {"Location": f"{other.url}/data"})
    site["/round_trip"] = Reply("", 302, {"Location": f"{other.url}/back"})
    site["/link"] = items([], next=f"{other.url}/data")
    site["/redirect_with"] = lambda asked: Reply("", 302, {"Location": other.url + asked.target})
    site["/link_with"] = lambda asked: items([], next=other.url + asked.target)
    site["/link_naming"] = items([], next=other.url + "/data?k=${KEY}")
    headers = dict.fromkeys(("X-Key", "Authorization", "Cookie", "User-Agent"), "${KEY}")
    harvest.source(
        "a",
        f"url: {site.url}/{{path}}?key=${{KEY}}\nheaders: {json.dumps(headers)}\nnext: next\n{ROWS}"
        "params: {path: [redirect, round_trip, link, redirect_with, link_with, link_naming]}",
    )
    process = harvest.crawl("a", env={"KEY": KEY}, exits=1)
    assert harvest.column("SELECT n FROM a ORDER BY n") == [1, 2]
    assert len(other.asked("/data")) == 2
    assert not [asked for asked in other.log if MARK in f"{asked.target}{asked.headers}"]
    assert process.stderr.count("a secret to another origin") == 3
    assert MARK.encode() not in everything_kept(harvest, process)


def test_a_posted_secret_does_not_follow_a_redirect_that_keeps_the_body(harvest, site, new_site):
    other = new_site()
    site["/data"] = Reply("", 307, {"Location": f"{other.url}/data"})
    harvest.source("a", f"url: {site.url}/data\nbody: {{key: '${{KEY}}'}}\n{ROWS}")
    assert "a secret to another origin" in harvest.crawl("a", env={"KEY": KEY}, exits=1).stderr
    assert other.asked("/data") == []


def test_a_link_with_the_login_name_in_it_is_followed(harvest, site):
    site["/token"] = {"access_token": "abcdefghijklmnop"}
    site["/data"], site["/harbour7/more"] = items([1], next="/harbour7/more"), items([2])
    login = f"login: {{url: {site.url}/token, client_id: '${{USER_ID}}', client_secret: '${{KEY}}'}}"
    harvest.source("a", f"url: {site.url}/data\nnext: next\n{ROWS}{login}")
    harvest.crawl("a", env={"KEY": KEY, "USER_ID": "harbour7"})
    assert harvest.column("SELECT url FROM gleanery_fetches")[1] == site.url + "/${USER_ID}/more"
    assert harvest.column("SELECT n FROM a ORDER BY n") == [1, 2]


def test_an_unset_secret_is_named_before_anything_is_fetched(harvest, site):
    harvest.source("a", f"{ROWS}url: {site.url}/data?key=${{NO_SUCH_KEY}}")
    error = harvest.crawl("a", exits=2).stderr
    assert error == "sources/a.yml:3: url: the environment variable NO_SUCH_KEY is not set.\n"
    assert (site.log, harvest.database.exists()) == ([], False)


@pytest.mark.parametrize("secret", ["ab+cd/ef==gh&ij", "pässwörd 'x' \"y\"", "k+y/12=", "back\\slash%41<😀>"])
@pytest.mark.parametrize(
    "spell",
    [
        str,
        quote,
        quote_plus,
        html.escape,
        lambda text: quote(quote(text, safe="")),
        lambda text: quote(text, safe="/:,@=&"),
        lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
        lambda text: json.dumps(text)[1:-1].replace("+", "\\u002B").replace("=", "\\u003d"),
        lambda text: text.replace("+", "&#x2B;").replace("'", "&#39;"),
        lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    ],
)
def test_a_secret_is_found_however_it_is_escaped(secret, spell):
    assert Secrets({"K": secret}).hide(f"key%3D{spell(secret)} ok") == "key%3D${K} ok"


@pytest.mark.parametrize(
    "echo",
    [KEY.upper(), KEY.encode().hex(), *(b64encode(f"{'.' * n}{KEY}...".encode()).decode() for n in range(3))],
)
def test_a_secret_in_another_form_is_hidden_and_can_be_sent_back(echo):
    secrets = Secrets({"K": KEY})
    assert "${K_" in secrets.hide(echo)
    assert secrets.restore(secrets.hide(echo), ["K"], url=False) == echo


def test_a_short_secret_leaves_readings_alone():
    secrets = Secrets({"PIN": "1234"})
    assert (
        secrets.hide('{"v": 1234, "w": 0.1234, "at": "?pin=1234"}')
        == '{"v": 1234, "w": 0.1234, "at": "?pin=${PIN}"}'
    )
