import time

from crawl_kit import items, table
from kit.site import Reply


def test_a_paged_html_list_gives_its_fields_to_the_detail_pages(harvest, site):
    def listing(rows, after=""):
        cells = "".join(f"<tr><td>{name}</td><td>{link}</td></tr>" for name, link in rows)
        return f"<html><table><tr><th>Station</th><th>Data</th></tr>{cells}</table>{after}</html>"

    first = [("North", '<a href="s/1">see</a>'), ("South", '<a href="/s/2#top">see</a>'), ("Shut", "")]
    site["/list"] = listing(first, '<a rel="next" href="/more">next</a>')
    site["/more"] = listing([("East", '<a href="s/3">see</a>'), ("West", '<a href="s/4">see</a>')])
    site["/s/1"], site["/s/2"], site["/s/4"] = table([1, 2]), table([3]), table([4])
    harvest.source(
        "a",
        f"""
        url: {site.url}/list
        rows: table
        next: a[rel=next]
        follow: {{link: Data, rows: table}}
        columns: {{station: {{from: ../Station}}, n: {{type: int}}}}
        """,
    )
    process = harvest.crawl("a", exits=1)
    assert harvest.rows("SELECT * FROM (SELECT station, n FROM a) ORDER BY n") == [
        ("North", 1),
        ("North", 2),
        ("South", 3),
        ("West", 4),
    ]
    assert process.stderr == f"a: {site.url}/s/3: the server answered 404 Not Found: no such page\n"
    assert harvest.counts() == (5, 4, 0, 0, 1)
    assert "Shut" in harvest.column("SELECT raw FROM gleanery_removed")[0]


def test_a_json_list_fills_a_template_and_details_keep_its_order(harvest, site):
    site["/list"] = {"all": [{"id": "a b", "at": {"town": "Ulm"}}, {"id": 7, "at": {"town": "Aue"}}]}
    site["/s/a%20b"] = lambda _: time.sleep(0.3) or items([1, 2])
    site["/s/7"] = items([2, 3])
    harvest.source(
        "a",
        f"""
        url: {site.url}/list
        form: {{active: 1}}
        params: {{unit: si}}
        rows: all
        follow: {{link: '/s/{{id}}?unit={{unit}}', rows: items}}
        columns: {{town: {{from: ../at.town}}, n: {{type: int}}}}
        key: [n]
        """,
    )
    harvest.crawl("a")
    assert harvest.rows("SELECT n, town FROM a ORDER BY n") == [(1, "Ulm"), (2, "Aue"), (3, "Aue")]
    assert [(a.method, a.query) for a in site.asked("/s/7")] == [("GET", {"unit": "si"})]


def test_a_list_that_links_twice_to_each_file_skips_none_and_fetches_each_once(harvest, site):
    def listing(asked):
        numbers = range(5)[int(asked.query["from"]) :][:2]
        links = "".join(f'<a href="{n}.csv"><img></a><a href="{n}.csv">{n}</a>' for n in numbers)
        return f"<html><title>Files</title>{links}</html>"

    site["/list"] = listing
    for n in range(5):
        site[f"/{n}.csv"] = Reply(f"n,v\n{n},1\n", headers={"Content-Type": "text/csv"})
    harvest.source(
        "a", f"url: {site.url}/list\nnext: {{param: from, step: rows}}\nfollow: {{link: a}}\ncolumns: [n, v]"
    )
    harvest.crawl("a")
    assert harvest.counts() == (5, 5, 0, 0, 0)


def test_a_misspelt_link_field_and_links_to_other_hosts(harvest, site):
    site["/renamed"] = [{"hrefs": "/data"}]
    site["/abroad"] = [{"href": f"http://localhost:{site.port}/data"}]
    site["/data"] = [{"n": 1}]
    source = f"url: [{site.url}/renamed, {site.url}/abroad]\nfollow: {{link: href}}\ncolumns: [n]\n"
    harvest.source("a", source)
    error = harvest.crawl("a", exits=1).stderr
    assert 'Did you mean "hrefs"?' in error
    assert "add `hosts: [localhost]`" in error
    assert site.asked("/data") == []

    harvest.source("a", source + "hosts: [localhost]")
    harvest.crawl("a", exits=1)
    assert harvest.column("SELECT n FROM a") == ["1"]
