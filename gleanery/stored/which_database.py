"""The database that a run of a source would write to, for the commands that start no crawl."""

import os
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.errors import GleaneryError
from pipelines.source.folder import Folder
from pipelines.store.address import Address, database_address

if TYPE_CHECKING:
    from pipelines.source.load import SourceFile

_SETTING = "GLEANERY_DB"


def folder_unless_given(db: str | None, start: Path = Path()) -> Folder | None:
    """Return the harvest folder. A database that is named can be read without one."""
    try:
        return Folder.around(start)
    except GleaneryError:
        if is_given(db):
            return None
        raise GleaneryError(
            f"{start.resolve()} is not in a harvest folder. Change to one, or name the database with --db."
        ) from None


def is_given(db: str | None) -> bool:
    """Whether the database is the same whatever the source files say."""
    return bool(db or os.environ.get(_SETTING))


def database_for(folder: Folder | None, file: "SourceFile | None", db: str | None) -> Address:
    """`db` comes first, then the environment, the source file and the project's settings."""
    home = folder.path if folder else Path.cwd()
    if db:
        return database_address(db, home if "://" in db else Path.cwd())
    address = os.environ.get(_SETTING) or (file and file.source.settings.get(_SETTING))
    return database_address(str(address or (folder and _of_project(folder)) or ""), home)


def _of_project(folder: Folder) -> str | None:
    if folder.has_stock_settings() and "SCRAPY_SETTINGS_MODULE" not in os.environ:
        return None
    from scrapy.utils.project import get_project_settings

    try:
        with chdir(folder.path):
            address: str | None = get_project_settings().get(_SETTING)
    except (ImportError, SyntaxError) as error:
        raise GleaneryError(f"The settings that scrapy.cfg names cannot be read: {error}.") from None
    return address
