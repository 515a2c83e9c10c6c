"""Where a secret could have been left."""

from pipelines.store.bookkeeping.raw_pages import decompressed


def everything_kept(harvest, *processes):
    pages = [decompressed(body) for body in harvest.column("SELECT body FROM gleanery_pages")]
    files = [path.read_bytes() for path in harvest.path.rglob("*") if path.is_file()]
    return b"\n".join([*pages, *files, *((p.stdout + p.stderr).encode() for p in processes)])
