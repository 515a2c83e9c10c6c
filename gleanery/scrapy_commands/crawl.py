"""`scrapy crawl`, with Gleanery's summary line and exit codes."""

import argparse
import gc

from scrapy.commands import crawl as stock
from scrapy.exceptions import UsageError

from gleanery.crawls.stop_signals import StopSignals
from gleanery.scrapy_commands import is_attached, require_project


class Command(stock.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        require_project("crawl")
        assert self.settings is not None
        values = dict(pair.partition("=")[::2] for pair in opts.spargs)
        if is_attached(self.settings) and len(values) < len(set(opts.spargs)):
            raise UsageError(
                "-a gives a name twice. Several values go in a list in `params`.", print_help=False
            )
        super().process_options(args, opts)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process
        settings = self.crawler_process.settings
        if len(args) != 1 or not is_attached(settings):
            super().run(args, opts)
            return

        stop = StopSignals()
        gc.disable()  # until the spider opens: imports make no garbage
        from gleanery.crawls.in_process import crawl_once
        from gleanery.crawls.telling import tell

        rows_go_to_stdout = any(str(uri).startswith("stdout:") for uri in settings.getdict("FEEDS"))
        self.exitcode = tell(
            crawl_once(self.crawler_process, args[0], opts.spargs, stop), to_stderr=rows_go_to_stdout
        )
