"""`scrapy crawl`, with Gleanery's summary line and exit codes. Other projects get Scrapy's own."""

import argparse

from scrapy.commands import crawl


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process
        addons = self.crawler_process.settings.getdict("ADDONS")
        if len(args) != 1 or not any(
            _is_ours(addon) and order is not None for addon, order in addons.items()
        ):
            return super().run(args, opts)

        from gleanery.crawling import crawl_once
        from gleanery.telling import tell

        # With `-o -`, standard output is for the rows.
        is_taken = any(
            str(uri).startswith(("stdout:", "-")) for uri in self.crawler_process.settings.getdict("FEEDS")
        )
        self.exitcode = tell(crawl_once(self.crawler_process, args[0], opts.spargs), to_stderr=is_taken)
        return None


def _is_ours(addon: object) -> bool:
    return (addon if isinstance(addon, str) else getattr(addon, "__module__", "")).startswith("gleanery.")
