"""Finds Chromium and its driver. Nothing is ever downloaded."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import GleaneryError

BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
DRIVER_NAMES = ("chromedriver",)


class BrowserMissing(GleaneryError):
    """A source needs a browser, and there is none."""


@dataclass(frozen=True)
class Executables:
    browser: str
    driver: str


def find_browser(browser: str | None, driver: str | None) -> Executables:
    """Return the programs that the settings name, or else those on PATH."""
    return Executables(
        _find(browser, "GLEANERY_CHROMIUM", BROWSER_NAMES),
        _find(driver, "GLEANERY_CHROMEDRIVER", DRIVER_NAMES),
    )


def _find(chosen: str | None, setting: str, usual_names: tuple[str, ...]) -> str:
    for name in (chosen,) if chosen else usual_names:
        if path := shutil.which(name):
            return str(Path(path).absolute())
    problem = (
        f'{setting} is "{chosen}", which is no program' if chosen else f"{usual_names[0]} is not on PATH"
    )
    raise BrowserMissing(
        f"This source needs a browser, but {problem}. "
        "Install one with `sudo apt-get install chromium chromium-driver`, "
        "or give the paths in the settings GLEANERY_CHROMIUM and GLEANERY_CHROMEDRIVER."
    )
