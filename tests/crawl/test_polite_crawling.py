from itertools import pairwise

from crawl_kit import items

ROWS = "rows: items\ncolumns: {n: {type: int}}\n"


def numbered(asked):
    return items([asked.query["n"]])


def gaps(requests):
    return [later.at - earlier.at for earlier, later in pairwise(requests)]


def test_robots_txt_is_obeyed_unless_the_source_says_otherwise(harvest, site):
    site["/robots.txt"] = "User-agent: *\nAllow: /\n\nUser-agent: Gleanery\nDisallow: /closed"
    site["/open"] = site["/closed"] = numbered
    source = f"url: {site.url}/{{door}}?n={{n}}\nparams: {{door: [closed, open], n: [1, 2, 3]}}\n{ROWS}"
    harvest.source("a", source)
    process = harvest.crawl("a", exits=1)
    assert f"{site.url}/closed?n=1 and 2 more: robots.txt forbids it" in process.stderr
    assert (len(site.asked("/closed")), len(site.asked("/open")), len(site.asked("/robots.txt"))) == (0, 3, 1)
    assert all(asked.headers["User-Agent"].startswith("Gleanery/") for asked in site.log)

    harvest.source("a", source + "settings: {robots: false, USER_AGENT: Ours}")
    harvest.crawl("a")
    assert [asked.headers["User-Agent"] for asked in site.asked("/closed")] == ["Ours"] * 3


def test_crawl_delay_and_the_sources_own_delay_space_the_requests(harvest, site, new_site):
    other = new_site()
    site["/robots.txt"] = "User-agent: *\nCrawl-delay: 1"
    site["/data"] = other["/data"] = numbered
    urls = [f"{site.url}/data?n={{n}}", f"http://localhost:{other.port}/data?n={{n}}"]
    harvest.source("a", f"url: {urls}\nparams: {{n: [1, 2, 3]}}\nsettings: {{delay: 0.5}}\n{ROWS}")
    harvest.crawl("a")
    assert sum(gaps(site.asked("/data"))) > 1.6
    assert sum(gaps(other.asked("/data"))) > 0.7


def test_autothrottle_paces_every_host_but_loopback(harvest, site):
    # The site stands in as the proxy, so the other host's name is never looked up.
    site["/data"] = numbered
    urls = [f"http://{host}/data?n={{n}}" for host in ("sensors.test", f"127.0.0.1:{site.port}")]
    settings = f"settings: {{proxy: '{site.url}', AUTOTHROTTLE_DEBUG: true}}"
    harvest.source("a", f"url: {urls}\nparams: {{n: [1, 2]}}\n{ROWS}{settings}")
    log = harvest.crawl("a", "-L", "INFO").stderr
    assert "slot: sensors.test" in log
    assert "slot: 127.0.0.1" not in log
    assert gaps([asked for asked in site.log if "sensors.test" in asked.target])[0] > 0.5


def test_loopback_does_not_wait_for_autothrottles_first_delay(harvest, site):
    site["/data"] = numbered
    settings = "settings: {AUTOTHROTTLE_START_DELAY: 3600}"
    harvest.source("a", f"url: {site.url}/data?n={{n}}\nparams: {{n: [1, 2, 3]}}\n{ROWS}{settings}")
    harvest.crawl("a")
    assert harvest.column("SELECT count(*) FROM a") == [3]
