import gzip
import threading
import time
from email.utils import formatdate

import pytest
from kit.site import RESET, SILENCE, Reply
from retry_kit import Case, side_by_side
from scrapy.http import Response

from crawler.downloads.retry.asked_wait import asked_wait
from crawler.downloads.retry.limits import Limits

NOON = "Sun, 06 Nov 1994 12:00:00 GMT"
NOON_IN_SECONDS = 784123200
QUICK = {"GLEANERY_BACKOFF": 0}


@pytest.fixture
def case(tmp_path, site):
    return Case(tmp_path, site)


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (429, {"Retry-After": "7"}, 7),
        (503, {"Retry-After": " 1.5 "}, 1.5),
        (503, {"Retry-After": "Sun, 06 Nov 1994 12:00:09 GMT", "Date": NOON}, 9),
        (503, {"Retry-After": "Sunday, 06-Nov-94 12:01:00 GMT", "Date": NOON}, 60),
        (503, {"Retry-After": "Sun Nov  6 12:00:03 1994", "Date": NOON}, 3),
        (503, {"Retry-After": NOON}, 0),
        (429, {"X-Rate-Limit-Retry": "4", "X-Rate-Limit-Reset": "60"}, 4),
        (429, {"x-ratelimit-reset": "12"}, 12),
        (429, {"x-ratelimit-reset": "1700000030", "Date": "Tue, 14 Nov 2023 22:13:20 GMT"}, 30),
        (429, {"x-ratelimit-reset": "1700000030500", "Date": "Tue, 14 Nov 2023 22:13:20 GMT"}, 30.5),
        (429, {"Retry-After": "2", "x-ratelimit-reset": "3000"}, 2),
        (429, {"Retry-After": "soon", "x-ratelimit-reset": "3"}, 3),
        (503, {"x-ratelimit-reset": "3000"}, 0),
        (200, {"Retry-After": "7"}, 0),
        *(
            (429, {"Retry-After": text}, 0)
            for text in ("-5", "nan", "inf", "", "Sun, 99 Nov 1994 12:00:00 GMT")
        ),
    ],
)
def test_the_wait_that_an_answer_names(status, headers, seconds):
    assert asked_wait(Response("http://example.org", status=status, headers=headers)) == seconds


def test_the_backoff_doubles_up_to_a_limit_and_has_jitter():
    limits = Limits(backoff=1, timeout=35, patience=50, longest_wait=120)
    for failures, most in [(1, 1), (2, 2), (3, 4), (5, 16), (5000, 16)]:
        waits = {limits.wait_after(failures) for _ in range(50)}
        assert len(waits) > 1
        assert most / 2 <= min(waits) <= max(waits) <= most


def _whole_host_waits(case, refusal):
    case.serve(lambda n, tries: (n, tries) == (1, 1) and refusal())
    assert case.crawl(12, concurrency=1, **QUICK) == []
    assert case.stored() == list(range(12))
    assert case.gaps()[1] >= 2


def for_seconds(case):
    _whole_host_waits(case, lambda: Reply("", 429, {"Retry-After": 2}))


def for_a_date_on_a_wrong_clock(case):
    until = formatdate(NOON_IN_SECONDS + 2, usegmt=True)
    _whole_host_waits(case, lambda: Reply("", 503, {"Retry-After": until, "Date": NOON}))


def for_its_own_turn_under_a_rate_limit(case):
    case.serve(lambda n, tries: (n == 0 and tries < 5 and Reply("", 429, {"Retry-After": 0.2})) or None)
    # Each pause lets the pages behind it through.
    assert case.crawl(8, delay=0.05, concurrency=1, RETRY_TIMES=4) == []
    assert case.stored() == list(range(8))


def longer_and_longer_when_not_told(case):
    case.serve(lambda n, tries: tries < 4 and Reply("", 503))
    assert case.crawl(1, GLEANERY_BACKOFF=0.4) == []
    assert [gap >= least for gap, least in zip(case.gaps(), (0.2, 0.4, 0.8), strict=True)] == [True] * 3


def not_for_a_trickle(case):
    case.serve(lambda n, tries: Reply(b" " for _ in iter(lambda: case.site.closed.wait(0.5), True)))
    [line] = case.crawl(1, exits=1, DOWNLOAD_TIMEOUT=2, RETRY_TIMES=0)
    assert "timed out" in line


def and_asks_again_after_a_time_out(case):
    case.serve(lambda n, tries: tries == 1 and SILENCE)
    assert case.crawl(1, DOWNLOAD_TIMEOUT=2, **QUICK) == []


def test_a_crawl_waits(tmp_path):
    side_by_side(
        tmp_path,
        for_seconds,
        for_a_date_on_a_wrong_clock,
        for_its_own_turn_under_a_rate_limit,
        longer_and_longer_when_not_told,
        not_for_a_trickle,
        and_asks_again_after_a_time_out,
    )


def test_too_long_a_wait_ends_the_run_and_the_next_completes_the_table(case):
    case.serve(lambda n, tries: (n, tries) == (2, 1) and Reply("", 429, {"Retry-After": 3600}))
    [line] = case.crawl(50, exits=1, concurrency=1)
    assert "429 and asks for a wait of 3,600 s, which is longer than 120 s (GLEANERY_LONGEST_WAIT)" in line
    assert (case.stored(), case.tries.total()) == ([0, 1], 3)
    case.crawl(50)
    assert case.stored() == list(range(50))


def test_passing_faults_end_well(case):
    packed = gzip.compress(b"n\n" + b"3\n" * 1000)
    faults = [
        Reply("", 500),
        RESET,
        Reply(b"n\n99\n", headers={"Content-Length": 100, "Connection": "close"}),
        Reply(iter([packed[:-9]]), headers={"Content-Encoding": "gzip"}),
        Reply("", 502),
        Reply("", 429, {"Retry-After": 0}),
    ]
    case.serve(lambda n, tries: tries <= (1 if n == 3 else 2) and faults[n])
    robots = iter([Reply("", 503), RESET])
    case.site["/robots.txt"] = lambda _: next(robots, "")
    assert case.crawl(len(faults), **QUICK) == []
    assert case.stored() == list(range(len(faults)))


@pytest.mark.parametrize(
    ("settings", "tries"),
    [
        ({}, {0: 6, 1: 1, 2: 1}),
        ({"RETRY_TIMES": 1, "RETRY_HTTP_CODES": [404]}, {0: 1, 1: 2, 2: 1}),
        ({"RETRY_ENABLED": "false"}, {0: 1, 1: 1, 2: 1}),
    ],
)
def test_scrapys_retry_settings_hold(case, settings, tries):
    case.serve(lambda n, _: Reply("", (500, 404, 304)[n]))
    assert len(case.crawl(3, exits=1, **QUICK, **settings)) == 3
    assert case.tries == tries


def test_pages_that_always_fail_do_not_starve_the_others(case):
    case.serve(lambda n, tries: n < 30 and Reply("", 500))
    [line] = case.crawl(60, exits=1, **QUICK)
    assert "n=0 and 29 more: the server answered 500" in line
    assert case.stored() == list(range(30, 60))


def test_good_pages_are_found_behind_a_long_row_of_failing_ones(case):
    case.serve(lambda n, tries: n < 60 and Reply("", 500))
    case.crawl(1000, exits=1, RETRY_TIMES=0)
    assert case.stored()[-200:] == list(range(800, 1000))


def test_500_past_the_last_page_is_retried_in_full_only_once(case):
    def page(asked):
        return [{"n": asked.query["s"]}] if asked.query["p"] == "1" else Reply("", 500)

    case.site["/data"] = page
    keys = f"params: {{s: {list(range(10))}}}\nnext: {{param: p, start: 1, size: 2}}\nmax_pages: 100"
    case.site.url += "/data?s={s}&x="
    assert case.crawl(0, keys, **QUICK) == []
    assert case.stored() == list(range(10))
    assert len(case.site.asked("/data")) <= 10 + 6 + 9 * 3


@pytest.mark.parametrize("status", [503, 429])
def test_a_robots_txt_that_fails_is_no_permission(case, status):
    case.serve(lambda n, tries: None)
    case.site["/robots.txt"] = Reply("", status)
    [line] = case.crawl(20, exits=1, **QUICK)
    assert f"robots.txt could not be read, so nothing is allowed: the server answered {status}" in line
    assert not case.tries


def test_a_login_is_retried_and_a_failing_server_is_not_taken_for_a_wrong_password(case):
    case.serve(lambda n, tries: None)
    keys = f"login: {{url: {case.site.url}/login, form: {{user: ann}}}}"
    case.site["/login"] = lambda asked: Reply("", 503) if asked.method == "POST" else "hello"
    [line] = case.crawl(20, keys, exits=1, **QUICK)
    assert line.endswith("/login failed: the server answered 503 Service Unavailable.")
    answers = iter(["hello", Reply("", 500), RESET])
    case.site["/login"] = lambda _: next(answers, "welcome")
    assert case.crawl(20, keys, **QUICK) == []


def test_no_more_requests_are_under_way_than_concurrency_allows(case):
    under_way, crowded = threading.Semaphore(2), []

    def slowly(n, tries):
        if not under_way.acquire(blocking=False):
            return crowded.append(n)
        time.sleep(0.03)
        return under_way.release()

    case.serve(slowly)
    case.crawl(20, concurrency=2)
    assert crowded == []
