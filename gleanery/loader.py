"""Scrapy's spider loader, with a spider for each source file beside the hand-written ones."""

from scrapy import Spider
from scrapy.settings import BaseSettings
from scrapy.spiderloader import SpiderLoader
from scrapy.utils.misc import load_object

from gleanery.shared_names import clash, share
from pipelines.errors import GleaneryError
from pipelines.source.folder import Folder


class Loader(SpiderLoader):
    def __init__(self, settings: BaseSettings) -> None:
        super().__init__(settings)
        # A command that needs a spider of its own names a `factory`. That is called with the folder, the
        # spider's name, and the other keys as arguments.
        self._special = settings.getdict("GLEANERY_SPIDER")

    def list(self) -> list[str]:
        return sorted({*super().list(), *Folder.of_project().names()})

    def load(self, spider_name: str) -> type[Spider]:
        folder = Folder.of_project()
        if self._special:
            _share_crawler()
            arguments = dict(self._special)
            spider: type[Spider] = load_object(arguments.pop("factory"))(folder, spider_name, **arguments)
            return spider
        if spider_name in super().list():
            return super().load(spider_name)
        if spider_name not in folder.names():
            hint = folder.hint_for(spider_name, super().list())
            raise GleaneryError(f'There is no source "{spider_name}". {hint}')
        file = folder.load(spider_name)
        file.require_origin()
        if file.source.is_pushed:
            raise GleaneryError(
                f"{spider_name}: a broker's messages never end. Use `gleanery listen {spider_name}`."
            )
        _share_crawler()
        from crawler.spider import spider_for

        return spider_for(file)


def _share_crawler() -> None:
    share("crawler")
    if path := clash("crawler"):
        raise GleaneryError(
            f"{path} hides a module of Gleanery's that has the same name. "
            "Rename it, or keep source files in a folder of their own: `gleanery init DIR`."
        )
