"""What can be checked without a browser."""

import subprocess
import sys
from pathlib import Path

import pytest
from browser_kit import options

from crawler.browser import BrowserMissing, Executables, find_browser
from crawler.browser.driving.chromium import chrome_options


def test_programs_are_found_on_path(tmp_path, monkeypatch):
    for name in ("google-chrome", "chromedriver"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_browser(None, None) == Executables(f"{tmp_path}/google-chrome", f"{tmp_path}/chromedriver")


def test_missing_browser_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BrowserMissing, match="`sudo apt-get install chromium chromium-driver`"):
        find_browser(None, None)


def test_wrong_setting_is_named(tmp_path):
    with pytest.raises(
        BrowserMissing, match=f'GLEANERY_CHROMEDRIVER is "{tmp_path}/none", which is no program'
    ):
        find_browser(sys.executable, f"{tmp_path}/none")


def test_import_leaves_selenium_out():
    code = "import sys, crawler.browser; print({'selenium', 'websocket'} & set(sys.modules))"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True)
    assert printed == "set()\n"


@pytest.mark.parametrize("user", [0, 1000])
def test_sandbox_is_off_only_for_root(user, monkeypatch, tmp_path):
    monkeypatch.setattr("os.geteuid", lambda: user)
    flags = chrome_options(options(Executables("chromium", "chromedriver")), tmp_path).arguments
    assert ("--no-sandbox" in flags) == (user == 0)
