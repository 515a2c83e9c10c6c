import pytest
from crawl_kit import assert_outcome, crawl_cases, crawl_cases_apart, in_turn, items, table
from kit.site import Reply

FULL = [range(3), range(3, 6), range(6, 9)]
SHORT = [range(3), range(3, 6), range(6, 8)]
EMPTY = items([])
GONE = Reply({"detail": "Invalid page."}, 404)


def paged(pages, *, first=1, past=EMPTY, before=None, odd=None, body=items):
    """`past` and `before` answer numbers out of range, and `odd` some that are in it."""

    def answer(asked):
        number = int(asked.query.get("page", first))
        if number in (odd or {}):
            found = odd[number]
        elif number < first:
            found = past if before is None else before
        else:
            found = body(pages[number - first]) if number - first < len(pages) else past
        return found(asked) if callable(found) else found

    return answer


def but(numbers, lost):
    return [n for n in numbers if n not in lost]


BY_PAGE = {
    "from_one": (paged(FULL), range(9)),
    "from_zero": (paged(FULL, first=0), range(9)),
    "zero_is_one": (paged(FULL, before=items(FULL[0])), range(9)),
    "zero_is_the_last": (paged(SHORT, before=items(SHORT[2])), range(8)),
    "zero_is_refused": (paged(FULL, before=Reply("bad page", 400)), range(9)),
    "one_page": (paged(FULL[:1]), range(3)),
    "no_rows": (paged([]), []),
    "ends_404": (paged(FULL, past=GONE), range(9)),
    "ends_410": (paged(FULL, past=Reply("", 410)), range(9)),
    "ends_204": (paged(FULL, past=Reply(b"", 204)), range(9)),
    "ends_null": (paged(FULL, past={"items": None}), range(9)),
    "ends_400": (paged(SHORT, past=Reply("out of range", 400)), range(8)),
    "ends_without_the_list": (paged(SHORT, past={"count": 0}), range(8)),
    "ends_with_the_last_again": (paged(FULL, past=items(FULL[2])), range(9)),
    "ends_with_the_first_again": (paged(FULL, past=items(FULL[0])), range(9)),
    "short_in_the_middle": (paged([range(3), range(3, 4), range(4, 7)]), range(7)),
    "empty_in_the_middle": (paged([range(3), range(3, 4), [], range(4, 7)]), range(7)),
    "repeat_in_the_middle": (paged([range(3), range(3, 6), range(3, 6), range(6, 9)]), range(9)),
    "empty_for_a_moment": (paged(FULL, odd={2: in_turn(EMPTY, items(FULL[1]))}), range(9)),
    "hole_404": (paged(FULL, odd={2: GONE}), but(range(9), FULL[1]), "404"),
    "hole_500": (paged(FULL, odd={2: Reply("", 500)}), but(range(9), FULL[1]), "500"),
    "last_page_fails": (paged(FULL, odd={3: Reply("", 503)}), range(6), "503"),
    "limit_on_depth": (paged(FULL, past=Reply("only the first 9", 422)), range(9), "only the first 9"),
    "quota_after_a_short_page": (paged(SHORT, past=Reply("slow down", 429)), range(8), "429"),
    "error_after_uneven_pages": (
        paged([range(3), range(3, 5), range(5, 6)], past={"error": "quota"}),
        range(6),
        "quota",
    ),
    "ignored": (items(range(3)), range(3), 'the same whatever "page" is'),
    "circle": (lambda a: items(FULL[(int(a.query.get("page", 1)) - 1) % 3]), range(9), "circle"),
    "nothing_there": (GONE, [], "404"),
}


@pytest.fixture(scope="module", params=["", "?page={page}"])
def by_page(request, tmp_path_factory):
    cases = {name: case[0] for name, case in BY_PAGE.items()}
    return crawl_cases_apart(tmp_path_factory, cases, "rows: items\nnext: {param: page}", query=request.param)


@pytest.mark.parametrize("case", BY_PAGE)
def test_page_numbers_give_every_row_or_a_problem(by_page, case):
    assert_outcome(by_page[case], *BY_PAGE[case][1:])


def test_a_declared_size_excuses_an_odd_end_but_is_not_trusted_blindly(harvest, site):
    two_each = [range(2), range(2, 4), range(4, 6)]
    cases = {
        "crashes_past_end": paged(SHORT, past=Reply("IndexError", 500)),
        "one_page": items(range(2)),
        "capped": paged(two_each),
        "capped_and_failing": paged(two_each, past=Reply("", 500)),
    }
    got = crawl_cases(harvest, site, cases, "rows: items\nnext: {param: page, size: 3}")
    assert_outcome(got["crashes_past_end"], range(8))
    assert_outcome(got["one_page"], range(2))
    assert_outcome(got["capped"], range(6))
    assert_outcome(got["capped_and_failing"], range(6), "500")


def test_a_start_of_zero_on_a_server_that_counts_from_one(harvest, site):
    keys = "rows: items\nnext: {param: page}"
    got = crawl_cases(harvest, site, {"a": paged(FULL)}, keys, query="?page=0", exits=0)
    assert_outcome(got["a"], range(9))


def test_the_ends_of_html_pages(harvest, site):
    def no_data(asked):
        return f"<table><tr><th>n<th>v<tr><td colspan=2>No data on page {asked.query['page']}</table>"

    def untitled(numbers):
        return table(numbers, title="")

    cases = {
        "bare_header": paged(FULL, body=table, past=table([])),
        "no_table": paged(FULL, body=table, past="<html><title>Readings</title><p>No results</p></html>"),
        "says_so": paged(FULL, body=table, past=no_data),
        "sent_to_the_start": paged(FULL, body=table, past=Reply("", 302, {"Location": "?page=1"})),
        "maintenance": paged(FULL, body=table, past="<html><title>Sorry</title><p>Back soon</p></html>"),
        "untitled": paged(FULL, body=untitled, past="<html><p>Back soon</p></html>"),
    }
    got = crawl_cases(harvest, site, cases, "next: {param: page}")
    for name in cases:
        assert_outcome(got[name], range(9), "Back soon" if name in ("maintenance", "untitled") else None)


def sliced(count, size, *, first=0, past=EMPTY, body=items):
    def answer(asked):
        start = max(int(asked.query["offset"]) - first, 0)
        return body(range(count)[start : start + size]) if start < count else past

    return answer


def test_offsets_step_by_the_rows_received(harvest, site):
    cases = {
        "plain": sliced(10, 4),
        "exact": sliced(8, 4),
        "from_one": sliced(10, 4, first=1),
        "ends_416": sliced(10, 4, past=Reply("", 416)),
        "ignored": items(range(4)),
    }
    got = crawl_cases(harvest, site, cases, "rows: items\nnext: {param: offset, step: rows}")
    for name, count in {"plain": 10, "exact": 8, "from_one": 10, "ends_416": 10}.items():
        assert_outcome(got[name], range(count))
    assert_outcome(got["ignored"], range(4), "Check `next.param`")


def test_a_fixed_step_larger_than_the_servers_pages_is_reported(harvest, site):
    cases = {"right": sliced(10, 4), "capped": sliced(10, 3)}
    got = crawl_cases(harvest, site, cases, "rows: items\nnext: {param: offset, step: 4}")
    assert_outcome(got["right"], range(10))
    assert "`step: 4` skips rows after a page of 3" in got["capped"].problems


def test_an_offset_over_nested_rows_skips_no_station(harvest, site):
    def stations(numbers):
        return {"stations": [items(range(3 * n, 3 * n + 3)) for n in numbers]}

    cases = {"nested": sliced(5, 2, body=stations, past=stations([]))}
    got = crawl_cases(
        harvest, site, cases, "rows: stations[].items\nnext: {param: offset, step: rows}", exits=0
    )
    assert_outcome(got["nested"], range(15))


def test_max_pages_ends_an_endless_source_without_failure(harvest, site):
    cases = {"endless": lambda asked: items([asked.query["page"]])}
    got = crawl_cases(
        harvest, site, cases, "rows: items\nnext: {param: page, start: 5}\nmax_pages: 3", exits=0
    )
    assert_outcome(got["endless"], [5, 6, 7])
    assert len(site.asked("/endless")) == 3
    assert "reached `max_pages`" in got[None].stdout
