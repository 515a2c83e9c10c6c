"""Takes the secrets out of an answer before it is stored, whatever it is packed in."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pipelines.errors import PageError
from pipelines.formats.pages.bodies import is_binary
from pipelines.formats.readers.archives import OPENERS, is_archive, members_of
from pipelines.formats.readers.model import Hints
from pipelines.formats.unpack import PARQUET, as_page_error
from pipelines.source.secrets import Secrets

_SHORTEST_IN_UTF16 = 6


def without_secrets(body: bytes, secrets: Secrets) -> bytes:
    """A compressed file that echoes a secret is kept unpacked, and an archive is packed anew.

    How far the body may unpack must have been checked.
    """
    if not secrets.values:
        return secrets.hide_in_bytes(body)
    with as_page_error():
        if is_archive(body):
            return _of_archive(body, secrets)
        if not is_binary(body):
            return secrets.hide_in_bytes(body)
        if _is_in_binary(body, secrets):
            raise PageError(
                "the answer holds a secret, which cannot be hidden in this format. It was not kept."
            )
    return body


def _of_archive(body: bytes, secrets: Secrets) -> bytes:
    members, has_secret = [], False
    for name, pieces in members_of(BytesIO(body), ""):
        plain = b"".join(pieces)
        members.append((secrets.hide(name), without_secrets(plain, secrets)))
        has_secret = has_secret or members[-1] != (name, plain)
    if not has_secret and not secrets.are_in(body):
        return body
    if body.startswith(tuple(OPENERS)):
        return members[0][1]
    with ZipFile(packed := BytesIO(), "w") as archive:
        for name, data in members:
            # With no date of its own, the same answer gives the same bytes.
            archive.writestr(ZipInfo(name), data, ZIP_DEFLATED)
    return packed.getvalue()


def _is_in_binary(body: bytes, secrets: Secrets) -> bool:
    wide = (
        text.encode("utf-16-le", "replace")
        for text in secrets.values.values()
        if len(text) >= _SHORTEST_IN_UTF16
    )
    if secrets.are_in(body) or any(text in body for text in wide):
        return True
    if not body.startswith((PARQUET, b"PGDMP")):
        return False
    # These compress their values. The readers are slow to import.
    from pipelines.formats.readers.opening import open_file
    from pipelines.formats.readers.typed_cells import as_text

    with open_file(body, Hints()) as tables:
        return any(
            secrets.are_in(column.str.join("\n").item().encode())
            for table in tables
            for batch in table.batches()
            for column in as_text(batch).cells
        )
