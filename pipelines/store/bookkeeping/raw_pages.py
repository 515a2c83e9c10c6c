"""`gleanery_pages`: each distinct body once, compressed, and shared by all sources."""

import sys
from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import Connection, select

from pipelines.store import bulk
from pipelines.store.dialects import dialect_of
from pipelines.store.schema import page_tails, pages

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MOST_HASHES = 5_000
# Another source may be storing the same body. Either way the row ends up locked, which keeps `prune` off it.
_IF_THERE = {
    "sqlite": "",
    "postgresql": "ON CONFLICT (hash) DO UPDATE SET size = excluded.size",
    "mysql": "ON DUPLICATE KEY UPDATE size = VALUES(size)",
}


def raw_page(connection: Connection, digest: str) -> bytes | None:
    """Return the body with this hash, unless it has been pruned."""
    packed = packed_pages(connection, [digest]).get(digest)
    return None if packed is None else decompressed(packed)


def packed_pages(connection: Connection, digests: Collection[str]) -> dict[str, bytes]:
    """Return those of the bodies that are there, still compressed."""
    found: dict[str, bytes] = {}
    for some in _in_order(digests):
        heads = select(pages.c.hash, pages.c.body).where(pages.c.hash.in_(some))
        found |= dict(connection.execute(heads).all())
        tails = select(page_tails.c.hash, page_tails.c.body).where(page_tails.c.hash.in_(some))
        for digest, tail in connection.execute(tails.order_by(page_tails.c.number)):
            if digest in found:
                found[digest] += tail
    return found


def decompressed(packed: bytes) -> bytes:
    return zstd.decompress(packed)


def _in_order(digests: Iterable[str]) -> list[list[str]]:
    ordered = sorted(set(digests))
    return [ordered[start : start + _MOST_HASHES] for start in range(0, len(ordered), _MOST_HASHES)]


def keep_bodies(connection: Connection, bodies: Mapping[str, bytes], repeated: Collection[str]) -> None:
    """Store the bodies that are new. Those and the `repeated` ones cannot be pruned before the commit."""
    # In one order, so that two sources with the same pages do not wait for each other in a circle.
    known: set[str] = set()
    for some in _in_order([*bodies, *repeated]):
        wanted = select(pages.c.hash).where(pages.c.hash.in_(some))
        known |= set(connection.scalars(wanted.order_by(pages.c.hash).with_for_update(read=True)))
    dialect = dialect_of(connection)
    insert = f"INSERT INTO {pages.name} (hash, size, body) VALUES (?, ?, ?) {_IF_THERE[dialect.name]}"
    heads, tails = [], []
    for digest in sorted(bodies.keys() - known):
        packed = zstd.compress(bodies[digest])
        step = dialect.most_bytes(connection) or len(packed)
        heads.append((digest, len(bodies[digest]), packed[:step]))
        tails += [(digest, at // step, packed[at : at + step]) for at in range(step, len(packed), step)]
    if heads:
        bulk.execute(connection, insert, heads)
    for tail in tails:
        bulk.execute(
            connection, f"REPLACE INTO {page_tails.name} (hash, number, body) VALUES (?, ?, ?)", tail
        )
