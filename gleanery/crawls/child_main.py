"""What runs in the child process. It imports `pipelines` late, since a project may have that name too."""

import os
import pickle
import sys
import threading
from pathlib import Path

from gleanery.crawls.stop_signals import StopSignals


def _die_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> None:
    stop = StopSignals()
    job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_die_with_parent, daemon=True).start()

    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.spiderloader import SpiderLoader
    from scrapy.utils.project import get_project_settings

    from gleanery.addon import Addon

    settings = get_project_settings()
    settings.setdict(job["settings"], "cmdline")
    settings.set("LOG_LEVEL", "WARNING", "addon")
    settings["ADDONS"].setdefault("gleanery.Addon", 100)
    Addon.update_pre_crawler_settings(settings)
    if job["name"] is None:
        outcome = SpiderLoader(settings).list()
    else:
        from gleanery.crawls.in_process import crawl_once

        outcome = crawl_once(AsyncCrawlerProcess(settings), job["name"], job["params"], stop)
    Path(job["outcome"]).write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _main()
