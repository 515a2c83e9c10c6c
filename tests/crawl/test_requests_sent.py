import threading
from base64 import b64encode

import pytest
from crawl_kit import items

ROWS = "rows: items\ncolumns: {n: {type: int}}\n"


def test_params_multiply_and_maps_stay_together(harvest, site):
    site["/data"] = items([1])
    harvest.source(
        "a",
        f"""
        url: {site.url}/data?site={{site}}&lat={{lat}}&kind={{kind}}
        params:
          kind: [air & wind, été]
          place: [{{site: 007, lat: 1.50}}, {{site: 008, lat: 2}}]
        headers: {{X-Site: 'no. {{site}}', Accept: application/json}}
        rows: items
        columns: {{site: {{value: '{{site}}'}}, kind: {{value: '{{kind}}'}}, n: {{type: int}}}}
        """,
    )
    assert harvest.crawl("a").stderr == ""
    asked = site.asked("/data")
    assert sorted(tuple(a.query.values()) for a in asked) == [
        (*place, kind) for place in (("007", "1.50"), ("008", "2")) for kind in ("air & wind", "été")
    ]
    assert all(a.headers["X-Site"] == f"no. {a.query['site']}" for a in asked)
    assert {(a.method, a.headers["Accept"]) for a in asked} == {("GET", "application/json")}
    assert len(harvest.rows("SELECT DISTINCT site, kind FROM a")) == 4

    harvest.crawl("a", "-a", "site=008", "-a", "kind=rain")
    assert [a.query for a in site.asked("/data")[4:]] == [{"site": "008", "lat": "2", "kind": "rain"}]
    assert 'Did you mean "site"?' in harvest.crawl("a", "-a", "sight=1", exits=2).stderr
    assert "twice" in harvest.crawl("a", "-a", "site=007", "-a", "site=008", exits=2).stderr


@pytest.mark.parametrize(
    ("keys", "content_type", "body"),
    [
        (
            "body: {q: '{q}', limit: 10, id: '10', all: true}\nnext: {param: page, start: 1}",
            "application/json",
            b'{"q": "a \\"b\\" & c", "limit": 10, "id": "10", "all": true, "page": 1}',
        ),
        (
            "form: {q: '{q}', f: [x, y]}\nnext: {param: page, start: 1}",
            "application/x-www-form-urlencoded",
            b"q=a+%22b%22+%26+c&f=x&f=y&page=1",
        ),
        ("body: '<q>{q}</q>'", "application/xml", b"<q>a &quot;b&quot; &amp; c</q>"),
        ('body: \'{"q": "{q}"}\'', "application/json", b'{"q": "a \\"b\\" & c"}'),
        ("body: 'select {q}'", "text/plain; charset=utf-8", b'select a "b" & c'),
    ],
    ids=["json", "form", "xml_text", "json_text", "plain_text"],
)
def test_a_body_is_posted_with_its_values_escaped(harvest, site, keys, content_type, body):
    site["/data"] = lambda asked: items([1] if asked.body == body else [])
    harvest.source("a", f"url: {site.url}/data\nparams: {{q: 'a \"b\" & c'}}\n{ROWS}{keys}")
    harvest.crawl("a")
    first = site.asked("/data")[0]
    assert (first.method, first.headers["Content-Type"], first.body) == ("POST", content_type, body)
    assert harvest.column("SELECT n FROM a") == [1]


def test_a_form_sent_by_get_is_the_query_and_a_password_in_the_url_is_a_header(harvest, site):
    site["/data"] = items([1])
    url = site.url.replace("//", "//ann:p%40ss@")
    harvest.source("a", f"url: {url}/data?a=1\nmethod: GET\nform: {{b: x y}}\n{ROWS}")
    harvest.crawl("a")
    [asked] = site.asked("/data")
    assert (asked.method, asked.query, asked.body) == ("GET", {"a": "1", "b": "x y"}, b"")
    assert asked.headers["Authorization"] == f"Basic {b64encode(b'ann:p@ss').decode()}"
    assert harvest.column("SELECT url FROM gleanery_fetches") == [f"{site.url}/data?a=1&b=x+y"]


def test_the_last_address_wins_even_when_its_answer_comes_first(harvest, site):
    answered = [threading.Event() for _ in range(5)]
    answered[4].set()
    order = []

    def backwards(asked):
        at = int(asked.query["at"])
        answered[at + 1].wait(20)
        order.append(at)
        threading.Timer(0.05, answered[at].set).start()
        return [{"id": "x", "n": at}]

    site["/data"] = backwards
    harvest.source(
        "a", f"url: {site.url}/data?at={{at}}\nparams: {{at: [0, 1, 2, 3]}}\ncolumns: [id, n]\nkey: [id]"
    )
    harvest.crawl("a")
    assert order == [3, 2, 1, 0]
    assert harvest.column("SELECT n FROM a") == ["3"]
    assert harvest.column("SELECT params ->> 'at' FROM gleanery_fetches ORDER BY id") == list("0123")
