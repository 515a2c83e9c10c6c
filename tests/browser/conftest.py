import asyncio
import os
import shlex
from dataclasses import replace

import pytest
from browser_kit import Site, options

from crawler.browser import BrowserMissing, BrowserPool, find_browser, limits

# Names under .test are the tests' own servers, and no other name resolves.
ONLY_LOOPBACK = "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="session")
def chromium_with(tmp_path_factory):
    """Return a function that gives the executables, with more flags for the browser."""
    try:
        found = find_browser(None, None)
    except BrowserMissing as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))

    def wrap(*flags):
        script = tmp_path_factory.mktemp("chromium") / "chromium"
        more = shlex.join([ONLY_LOOPBACK, *flags])
        script.write_text(f'#!/bin/sh\nexec {shlex.quote(found.browser)} "$@" {more}\n')
        script.chmod(0o755)
        return replace(found, browser=str(script))

    return wrap


@pytest.fixture(scope="session")
def chromium(chromium_with):
    return chromium_with()


def _pool(executables):
    pool = BrowserPool(options(executables))
    yield pool
    asyncio.run(pool.close())


@pytest.fixture(scope="session")
def pool(chromium):
    yield from _pool(chromium)


@pytest.fixture
def own_pool(chromium):
    yield from _pool(chromium)


@pytest.fixture(autouse=True)
def short_graces(monkeypatch):
    """Saves time, and shows that waiting rests on what the page does and not on these margins."""
    monkeypatch.setattr(limits, "END_GRACE", 0.1)
    monkeypatch.setattr(limits, "GRACE", 0.5)


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def other_site():
    with Site("other.test") as server:
        yield server
