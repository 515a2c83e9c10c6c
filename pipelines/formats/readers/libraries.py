"""The libraries of the extra `files`."""

from importlib import import_module
from types import ModuleType

from pipelines.errors import GleaneryError
from pipelines.extras import require_extra
from pipelines.formats.readers.model import BadFile


def library(name: str, purpose: str) -> ModuleType:
    """A missing one fails the file at hand, and the files of other formats are still read."""
    try:
        require_extra("files", purpose, name.partition(".")[0])
    except GleaneryError as error:
        raise BadFile(str(error)) from None
    return import_module(name)
