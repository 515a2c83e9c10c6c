"""One running browser: Selenium drives it, and a DevTools connection watches it."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import urllib3
import websocket
from selenium.common.exceptions import TimeoutException, WebDriverException
from selenium.webdriver.chrome.options import Options
from selenium.webdriver.common.proxy import Proxy, ProxyType
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.remote_connection import RemoteConnection
from selenium.webdriver.remote.webdriver import WebDriver

from crawler.browser.driving.devtools import CommandRefused, DevTools
from crawler.browser.driving.process import DriverProcess
from crawler.browser.model import BrowserOptions, Crashed

DISABLED_FEATURES = (
    # An upgrade to https would change the origin that the headers are meant for.
    "HttpsUpgrades",
    "HttpsFirstBalancedModeAutoEnable",
    # These start processes or requests that no crawl has a use for.
    "AutofillServerCommunication",
    "BackForwardCache",
    "OptimizationHints",
    "Translate",
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
)
FLAGS = (
    f"--disable-features={','.join(DISABLED_FEATURES)}",
    # A login's cookies stay with their origin, like the headers.
    "--enable-features=EnablePortBoundCookies,EnableSchemeBoundCookies",
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    # Chromium calls its makers in spite of that flag, so its own requests get a proxy that leads nowhere.
    # Pages are not affected: each has a context with proxy settings of its own.
    "--proxy-server=nowhere.invalid",
    "--host-resolver-rules=MAP nowhere.invalid ~NOTFOUND",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--disable-dev-shm-usage",
    "--mute-audio",
    "--window-size=1366,900",
)
# Starting a browser on a busy machine may take longer than a page is allowed to.
SHORTEST_COMMAND_TIMEOUT = 30.0


class Chromium:
    def __init__(self, process: DriverProcess, options: BrowserOptions) -> None:
        # Below these levels they log page sources, cookies and every reconnection.
        for name in ("selenium", "urllib3.connectionpool", "websocket"):
            logging.getLogger(name).setLevel(logging.ERROR)
        folder, port = process.wait_until_ready()
        profile = folder / "profile"
        timeout = max(options.timeout, SHORTEST_COMMAND_TIMEOUT)
        address = f"http://127.0.0.1:{port}"
        direct = Proxy({"proxyType": ProxyType.DIRECT})
        # A remote WebDriver is given a running driver, so Selenium Manager has no part in it.
        self.driver = WebDriver(
            address,
            options=chrome_options(options, profile),
            client_config=ClientConfig(address, proxy=direct, timeout=round(timeout)),
        )
        devtools_port, path = (profile / "DevToolsActivePort").read_text().split()
        self.devtools = DevTools(int(devtools_port), path, timeout)

    def disconnect(self) -> None:
        if isinstance(connection := self.driver.command_executor, RemoteConnection):
            connection.close()  # type: ignore[no-untyped-call]


def chrome_options(options: BrowserOptions, profile: Path) -> Options:
    chrome = Options()
    chrome.binary_location = options.executables.browser
    chrome.page_load_strategy = "none"  # `settle` knows better when a page is ready
    chrome.unhandled_prompt_behavior = "accept"
    chrome.timeouts = {"script": round(max(options.timeout, SHORTEST_COMMAND_TIMEOUT) * 1000)}
    chrome.add_experimental_option("excludeSwitches", ["disable-popup-blocking", "enable-logging"])
    preferences = {
        "certificates.ca_certificates": list(options.authorities),
        # WebRTC would go round the gate and the proxy, and listen on every interface.
        "webrtc.ip_handling_policy": "disable_non_proxied_udp",
    }
    chrome.add_experimental_option("prefs", preferences)
    for flag in (*FLAGS, f"--user-data-dir={profile}", f"--user-agent={options.user_agent}"):
        chrome.add_argument(flag)
    if not options.verify_certificates:
        chrome.add_argument("--ignore-certificate-errors")
    if os.geteuid() == 0:
        chrome.add_argument("--no-sandbox")  # Chromium refuses to start as root without it
    return chrome


@contextmanager
def plain_failures() -> Iterator[None]:
    """Turn the many ways in which a browser fails into `Crashed` or `TimeoutError`."""
    try:
        yield
    except (TimeoutError, TimeoutException, urllib3.exceptions.ReadTimeoutError):
        raise TimeoutError from None
    except WebDriverException as error:
        raise Crashed(" ".join((error.msg or "no reason given").splitlines()[:2])) from None
    except CommandRefused as error:
        raise Crashed(str(error)) from None
    except (OSError, urllib3.exceptions.HTTPError, websocket.WebSocketException):
        raise Crashed("the connection to it was lost") from None
