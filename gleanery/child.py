"""Runs a crawl in a process of its own, since Scrapy's reactor starts only once in each."""

import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipelines.errors import GleaneryError, StoreError


def crawl_in_child(
    folder: Path, name: str | None, params: Mapping[str, str], settings: Mapping[str, Any]
) -> Any:
    """Return the report or preview, or for no name the names of the hand-written spiders.

    Ctrl-C lets the crawl end cleanly, and is then raised again.
    """
    with tempfile.TemporaryDirectory(prefix="gleanery-") as private:
        outcome_path = Path(private) / "outcome"
        job = {"name": name, "params": dict(params), "settings": dict(settings), "outcome": str(outcome_path)}
        command = [sys.executable, "-P", "-m", __name__]
        # In a session of its own it gets each signal once, from here, and not again from the terminal.
        with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, start_new_session=True) as child:
            assert child.stdin
            child.stdin.write(json.dumps(job).encode() + b"\n")
            child.stdin.flush()
            try:
                child.wait()
            except KeyboardInterrupt:
                child.terminate()
                child.wait()
                raise Stopped(_read(outcome_path, name, child.returncode)) from None
        outcome = _read(outcome_path, name, child.returncode)
    if isinstance(outcome, GleaneryError):
        raise outcome
    return outcome


class Stopped(KeyboardInterrupt):
    def __init__(self, outcome: Any) -> None:
        self.outcome = outcome


def _read(path: Path, name: str | None, exit_code: int) -> Any:
    if path.exists():
        return pickle.loads(path.read_bytes())
    how = f"was ended by {signal.Signals(-exit_code).name}" if exit_code < 0 else "broke off"
    return StoreError(f"{name}: the crawl {how}. What was committed is stored.")


def _die_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> None:
    job = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_die_with_parent, daemon=True).start()

    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.spiderloader import SpiderLoader
    from scrapy.utils.project import get_project_settings

    from gleanery.crawling import crawl_once

    settings = get_project_settings()
    settings.setdict(job["settings"], "cmdline")
    settings.set("LOG_LEVEL", "WARNING", "addon")
    settings["ADDONS"].setdefault("gleanery.Addon", 100)
    if job["name"] is None:
        outcome = SpiderLoader(settings).list()
    else:
        outcome = crawl_once(AsyncCrawlerProcess(settings), job["name"], job["params"])
    Path(job["outcome"]).write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _main()
