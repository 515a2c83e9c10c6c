"""The page in a real browser, opened from a file."""

import json
import shutil

import pytest
from kit import needs
from report_kit import ROOF, Report, csv_of, milliseconds, minute, wave
from selenium.webdriver import ActionChains, Chrome, ChromeOptions, ChromeService
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from gleanery.stored.filters import Filters
from gleanery.stored.flagging import flag

CHECKED = ROOF.replace("type: float", "type: float, quality: [spike]")
CHART = "const chart = Chart.getChart(document.querySelector('canvas'));"
COLOUR_AT = f"""{CHART}
const [x, y] = [chart.scales.x.getPixelForValue(arguments[0]), chart.scales.y.getPixelForValue(arguments[1])];
// Read from a copy, since Chromium warns of a canvas that is read twice.
const pixel = new OffscreenCanvas(1, 1).getContext('2d');
pixel.drawImage(chart.canvas, -Math.round(x), -Math.round(y));
return [...pixel.getImageData(0, 0, 1, 1).data];
"""


class Browser(Chrome):
    def show(self, report, width=1200):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.get("about:blank")
        self.requests()
        self.get(report.path.as_uri())

    def requests(self):
        events = (json.loads(entry["message"])["message"] for entry in self.get_log("performance"))
        return [e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"]

    def drawn(self):
        return self.execute_script("return Object.keys(Chart.instances).length")

    def overflow(self):
        return self.execute_script(
            "const page = document.documentElement; return page.scrollWidth - page.clientWidth"
        )


@pytest.fixture(scope="module")
def chromium():
    needs.chromium()
    options = ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in (
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with Browser(options, ChromeService(shutil.which("chromedriver"))) as browser:
        yield browser


@pytest.fixture
def browser(chromium, harvest):
    """Whatever a test does, the page asks for nothing and complains of nothing."""
    yield chromium
    assert chromium.get_log("browser") == []
    asked = [url for url in chromium.requests() if not url.startswith("data:")]
    assert asked == [(harvest.path / "report.html").as_uri()]


def test_a_spike_and_a_gap_are_painted_and_a_drag_zooms(harvest, browser):
    harvest.source("roof", CHECKED)
    present = [n for n in range(10_000) if not 2_000 <= n < 3_000]
    harvest.feed("roof", csv_of(("a", minute(n), 95.5 if n == 7_001 else wave(n)) for n in present))
    browser.show(Report(harvest))

    red, green, _, opacity = browser.execute_script(COLOUR_AT, milliseconds(7_001), 95.5)
    assert red > 2 * green and opacity == 255
    in_gap, outside = (browser.execute_script(COLOUR_AT, milliseconds(n), 50)[3] for n in (2_500, 4_500))
    assert in_gap > outside

    def span():
        return browser.execute_script(f"{CHART} return chart.scales.x.max - chart.scales.x.min")

    whole, canvas = span(), browser.find_element(By.TAG_NAME, "canvas")
    ActionChains(browser, duration=0).drag_and_drop_by_offset(canvas, 100, 0).perform()
    assert span() < whole / 5
    browser.find_element(By.TAG_NAME, "button").click()
    assert span() == whole


def test_further_series_are_drawn_when_they_are_opened(harvest, browser):
    harvest.source("roof", ROOF)
    # The largest and the smallest numbers must not trouble an axis.
    values = [1.7e308, -1.7e308, 5e-324, 0, ""]
    harvest.feed(
        "roof", csv_of((f"d{d}", minute(n), values[d * n % 5]) for d in range(14) for n in range(d + 1))
    )
    browser.show(Report(harvest), width=360)
    assert (browser.drawn(), browser.overflow()) == (12, 0)
    browser.find_element(By.TAG_NAME, "summary").click()
    WebDriverWait(browser, 30, 0.05).until(lambda _: browser.drawn() == 14)


def test_text_stays_text_wherever_it_comes_from(harvest, site, browser):
    markup = f"</script>\"'><img src={site.url} onerror=x=1>"
    name, template, long = "<b onclick='x=1'>\"&amp;", "{{ 7 * 7 }}<!--<script>\u202e", "w" * 5_000
    columns = {
        "device": {},
        "time": {"type": "time"},
        name: {"type": "float", "about": markup},
        "status": {"fix": "trim"},
    }
    source = {"files": "x.json", "columns": columns, "key": ["device", "time"], "dedup": {"within": "2s"}}
    harvest.source("roof", json.dumps(source))
    texts = (markup, template, long)
    rows = [
        {"device": text, "time": minute(n), name: n, "status": f" {texts[n % 2]}"}
        for text in texts
        for n in range(8)
    ]
    odd = [{"time": markup}, {"time": minute(1 / 60)}, {"time": minute(9), name: markup}]
    harvest.feed("roof", json.dumps([*rows, *(rows[0] | change for change in odd)]))
    harvest.feed("roof", json.dumps([rows[1] | {"status": markup}]))
    flag("roof", Filters([markup], [], minute(3), None), [], markup, harvest.url)
    browser.show(Report(harvest), width=360)

    for part in ("h4", ".spans", ".balance", ".columns", ".fixes", ".causes", ".groups", ".revisions"):
        shown = " ".join(element.text for element in browser.find_elements(By.CSS_SELECTOR, part))
        assert markup[:30] in shown, part
    body = browser.find_element(By.TAG_NAME, "body").text
    assert name in body
    assert "{{ 7 * 7 }}<!--<script>\\u202e" in body
    assert browser.find_elements(By.CSS_SELECTOR, "img, [onclick], [onerror]") == []
    assert (browser.drawn(), browser.overflow(), site.log) == (3, 0, [])
