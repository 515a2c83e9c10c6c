"""`scrapy crawl`, with Gleanery's summary line and exit codes."""

import argparse

from scrapy.commands import crawl as stock

from gleanery.commands import is_attached


class Command(stock.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process
        settings = self.crawler_process.settings
        if len(args) != 1 or not is_attached(settings):
            super().run(args, opts)
            return

        from gleanery.crawling import crawl_once
        from gleanery.telling import tell

        rows_go_to_stdout = any(str(uri).startswith("stdout:") for uri in settings.getdict("FEEDS"))
        self.exitcode = tell(
            crawl_once(self.crawler_process, args[0], opts.spargs), to_stderr=rows_go_to_stdout
        )
