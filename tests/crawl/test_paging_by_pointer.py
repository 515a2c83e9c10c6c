from crawl_kit import assert_outcome, crawl_cases, in_turn, items, table
from kit.site import Reply


def by(name, answers):
    return lambda asked: answers[asked.query.get(name, "")]


def test_links_in_json(harvest, site):
    def ending(**envelope):
        return by("p", {"": items([1], next="?p=2"), "2": items([2], **envelope)})

    long = "x" * 3000
    ends = {
        "null": ending(next=None),
        "blank": ending(next=""),
        "no": ending(next=False),
        "absent": ending(),
        "absolute": by("p", {"": items([1], next=f"{site.url}/absolute?p=2"), "2": items([2])}),
        "long": by("p", {"": items([1], next=f"?p={long}"), long: items([2])}),
        "empty_between": by("p", {"": items([1], next="?p=2"), "2": items([], next="?p=3"), "3": items([2])}),
        "feed": by("p", {"": items([1, 2], next="?p=2"), "2": items([], next="?p=2")}),
        "moved": Reply("", 302, {"Location": "/v2/first"}),
    }
    site["/v2/first"], site["/v2/second"] = items([1], next="second"), items([2])
    faults = {
        "itself": (ending(next="?p=2"), "points to itself"),
        "circle": (ending(next="/circle"), "points back"),
        "renamed": (ending(next_url="?p=3"), 'Did you mean "next_url"?'),
        "number": (ending(next=3), "{param: NAME, from: next}"),
        "nested": (ending(next={"href": "?p=3"}), "It has: href"),
        "other_host": (ending(next=f"http://localhost:{site.port}/null"), "add `hosts: [localhost]`"),
        "local_file": (ending(next=harvest.write("own.json", "{}").as_uri()), "is no web address"),
        "dead": (ending(next="/nowhere"), "404"),
    }
    got = crawl_cases(harvest, site, ends | {k: v[0] for k, v in faults.items()}, "rows: items\nnext: next")
    for name in ends:
        assert_outcome(got[name], [1, 2])
    for name, (_, problem) in faults.items():
        assert_outcome(got[name], [1, 2], problem)


def test_links_in_html(harvest, site):
    def ending(last):
        return by(
            "p", {"": table([1], '<a class="next" href="?a=1&amp;p=2">More</a>'), "2": table([2], last)}
        )

    site["/deep/second"] = table([2])
    ends = {
        "absent": ending(""),
        "disabled": ending('<li class="disabled"><a class="next" href="?p=3">More</a></li>'),
        "dead": ending('<a class="next" href="#">More</a>'),
        "based": table([1], '<base href="/deep/"><a class="next" href="second">More</a>'),
    }
    others = {
        "script": ending('<a class="next" href="javascript:more()">More</a>'),
        "onclick": table([1], '<a class="next" href="#" onclick="more()">More</a>'),
    }
    got = crawl_cases(harvest, site, ends | others, "next: a.next")
    for name in ends:
        assert_outcome(got[name], [1, 2])
    assert_outcome(got["script"], [1, 2], "next: {click: SELECTOR}")
    assert 'a first page has no link in "a.next"' in got[None].stdout


def test_cursors(harvest, site):
    def then(cursor, **others):
        return by("c", {"": items([1], cursor=cursor), str(cursor): items([2], cursor=None), **others})

    first = items([1], cursor="b")
    cases = {
        "escaped": then("a+b/c== &d"),
        "huge": then(12345678901234567890123),
        "zero_is_a_cursor": then(0),
        "zero_starts_over": by("c", {"": first, "0": first, "b": items([2], cursor=0)}),
        "minus_one_is_refused": by("c", {"": first, "-1": Reply("", 400), "b": items([2], cursor=-1)}),
        "stays": in_turn(first, items([2], cursor="b"), items([], cursor="b")),
    }
    got = crawl_cases(
        harvest, site, cases | {"ignored": first}, "rows: items\nnext: {param: c, from: cursor}"
    )
    for name in cases:
        assert_outcome(got[name], [1, 2])
    assert_outcome(got["ignored"], [1], "circle")


def test_the_link_header(harvest, site):
    def page(n, link):
        return Reply(items([n]), headers={"Link": link})

    last = page(2, '<?p=1>; rel="prev"')
    cases = {
        "several": by(
            "p", {"": page(1, '<?p=9>; rel="last", <?p=2,3>; title="a, b"; rel="next"'), "2,3": last}
        ),
        "bare": by("p", {"": page(1, "<?p=2>;rel=next"), "2": last}),
    }
    got = crawl_cases(
        harvest, site, cases | {"none": items([1])}, "rows: items\nnext: {header: Link}", exits=0
    )
    for name in cases:
        assert_outcome(got[name], [1, 2])
    assert "a first page has no header Link" in got[None].stdout


def test_a_cursor_that_travels_in_headers(harvest, site):
    pages = {
        None: Reply(items([1]), headers={"X-Next": "b"}),
        "b": Reply(items([2]), headers={"X-Next": "null"}),
    }
    keys = "rows: items\nheaders: {X-From: '{c}'}\nnext: {header: X-Next, param: c}"
    got = crawl_cases(harvest, site, {"a": lambda asked: pages[asked.headers["X-From"]]}, keys, exits=0)
    assert_outcome(got["a"], [1, 2])
