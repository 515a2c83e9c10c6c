"""The optional parts of an installation, and the message that names a missing one."""

from importlib.util import find_spec

from pipelines.errors import GleaneryError


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise GleaneryError(f"{purpose} needs the extra `{extra}`: pip install 'gleanery[{extra}]'.")
