"""A browser tab in a context of its own, so that closing it discards all that a site has stored."""

from pathlib import Path

from crawler.browser.driving.chromium import Chromium
from crawler.browser.driving.devtools import Message

SCRIPT = Path(__file__).with_name("page.js").read_text(encoding="utf-8")


class BrowserWindow:
    def __init__(self, browser: Chromium, proxy_settings: Message) -> None:
        self.driver, self.devtools = browser.driver, browser.devtools
        call = self.devtools.call
        self._context = call("Target.createBrowserContext", **proxy_settings)["browserContextId"]
        call("Browser.setDownloadBehavior", behavior="deny", browserContextId=self._context)
        self.target = call("Target.createTarget", url="about:blank", browserContextId=self._context)[
            "targetId"
        ]
        self.session = call("Target.attachToTarget", targetId=self.target, flatten=True)["sessionId"]
        setup: Message = {
            "Inspector.enable": {},
            "Page.enable": {},
            "Network.enable": {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0},
            "Network.setBypassServiceWorker": {"bypass": True},
            "Fetch.enable": {"handleAuthRequests": True},
            "Target.setAutoAttach": {
                "autoAttach": True,
                "waitForDebuggerOnStart": True,
                "flatten": True,
                "filter": [{"type": "worker"}],
            },
            "Page.addScriptToEvaluateOnNewDocument": {"source": SCRIPT},
        }
        for method, params in setup.items():
            call(method, self.session, **params)
        self.driver.switch_to.window(self.target)

    def close(self) -> None:
        self.devtools.listeners = {}
        self.devtools.call("Target.disposeBrowserContext", browserContextId=self._context)
