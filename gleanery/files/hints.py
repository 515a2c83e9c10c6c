"""What the flags of a command say about the files that it reads."""

from pathlib import Path

from pipelines.errors import GleaneryError
from pipelines.formats.readers.decoding import first_text
from pipelines.formats.readers.model import BadFile, Hints

_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}


def hints_from(
    encoding: str | None,
    sep: str | None = None,
    header: int | None = None,
    layout: Path | None = None,
    max_unpacked: str | None = None,
    rejoin: bool | None = None,
) -> Hints:
    """A wrong flag is refused here, or each of a thousand files would be blamed for it."""
    sep = sep and _SEPARATOR_WORDS.get(sep.lower(), sep)
    if sep is not None and (len(sep) != 1 or sep in '\r\n"'):
        raise GleaneryError("--sep takes one character other than a quote, or the word tab or space.")
    if header is not None and header < 0:
        raise GleaneryError("--header takes a line from 1, or 0 for no header.")
    try:
        first_text(b"", encoding)
    except BadFile as error:
        raise GleaneryError(str(error)) from None
    return Hints(encoding, sep, header, layout, _unpacked_bytes(max_unpacked), rejoin=rejoin)


def _unpacked_bytes(given: str | None) -> int | None:
    if given is None:
        return None
    from pipelines.sizes import bytes_in_flag  # slow to import

    size = bytes_in_flag("--max-unpacked", given)
    if size < 2**20:
        raise GleaneryError("--max-unpacked must be 1MiB or more. Give it with its unit, like 2GiB.")
    return size
