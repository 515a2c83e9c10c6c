"""`scrapy list`, with the source files. Scrapy's own does not ask add-ons for the spider loader."""

import argparse

from scrapy.commands import list as stock

from gleanery.addon import Addon
from gleanery.scrapy_commands import is_attached, require_project


class Command(stock.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        require_project("list")
        assert self.settings is not None
        if is_attached(self.settings):
            Addon.update_pre_crawler_settings(self.settings)
        super().run(args, opts)
