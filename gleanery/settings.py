"""The Scrapy settings of a harvest folder."""

from crawler.defaults import DEFAULTS as _DEFAULTS
from pipelines.source.folder import Folder as _Folder

globals().update(_DEFAULTS)

BOT_NAME = "gleanery"
ADDONS = {"gleanery.Addon": 100}
COMMANDS_MODULE = "gleanery.commands"
SPIDER_MODULES = ["spiders"] if (_Folder.of_project().path / "spiders").is_dir() else []
