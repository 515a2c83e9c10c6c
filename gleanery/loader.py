"""Scrapy's spider loader, with a spider for each source file beside the hand-written ones."""

from scrapy import Spider
from scrapy.spiderloader import SpiderLoader

from gleanery.shared_names import clash, share
from pipelines.errors import GleaneryError
from pipelines.source.folder import Folder


class Loader(SpiderLoader):
    def list(self) -> list[str]:
        return sorted({*super().list(), *Folder.of_project().names()})

    def load(self, spider_name: str) -> type[Spider]:
        folder = Folder.of_project()
        if spider_name in super().list():
            return super().load(spider_name)
        if spider_name not in folder.names():
            hint = folder.hint_for(spider_name, super().list())
            raise GleaneryError(f'There is no source "{spider_name}". {hint}')
        file = folder.load(spider_name)
        file.require_origin()
        share("crawler")
        if path := clash("crawler"):
            raise GleaneryError(
                f"{path} hides a module of Gleanery's that has the same name. "
                "Rename it, or keep source files in a folder of their own: `gleanery init DIR`."
            )
        from crawler.spider import spider_for

        return spider_for(file)
