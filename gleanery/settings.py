"""The Scrapy settings of a harvest folder."""

from gleanery.shared_names import share as _share

_share("crawler", "pipelines", "cleaning")

from crawler.defaults import DEFAULTS as _DEFAULTS  # noqa: E402
from pipelines.source.folder import Folder as _Folder  # noqa: E402

globals().update(_DEFAULTS)

BOT_NAME = "gleanery"
ADDONS = {"gleanery.Addon": 100}
COMMANDS_MODULE = "gleanery.scrapy_commands"
SPIDER_MODULES = ["spiders"] if (_Folder.of_project().path / "spiders").is_dir() else []
