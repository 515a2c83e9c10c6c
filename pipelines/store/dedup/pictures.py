"""Labels for the files of `type: file` columns, such that copies of one picture or clip share one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from pathlib import Path

import polars as pl
from sqlalchemy import Connection, bindparam, func, select

from cleaning.dedup.media.fingerprint import Fingerprint
from cleaning.dedup.media.groups import decide
from cleaning.dedup.media.neighbours import WIDEST_WINDOW
from cleaning.dedup.media.sketch import Sketch, sort_keys
from pipelines.media.album import Album
from pipelines.media.decoding import side_by_side
from pipelines.media.files import digest_of
from pipelines.media.packing import pack_sketch, unpack_fingerprint, unpack_sketch
from pipelines.store import bulk, schema
from pipelines.store.bookkeeping.linked_files import database_folder, files_of
from pipelines.store.database import Database
from pipelines.wording import plural

_KNOWN = pl.Schema(dict.fromkeys(("link", "hash", "label", "problem"), pl.String))
_LABEL_LENGTH = 32
_WINDOW = WIDEST_WINDOW // 4
# With this few leaders for each new picture, reading them all is quicker than looking up its windows.
_FEW = 500

pictures, keys = schema.pictures, schema.picture_keys


def picture_labels(connection: Connection, source_name: str, cells: pl.Series) -> tuple[pl.Series, list[str]]:
    """Return a label for each link in `cells`, and notes on the files newly found unreadable.

    A missing or unreadable file has null, and a file of another kind its content's hash. A label never
    changes, though a missing file gets one once it is there. Call `require_media` before importing this.
    """
    links = cells.drop_nulls().unique().sort()
    paths = _unlabelled(connection, source_name, links)
    failed, unread = _label(connection, lambda: nullcontext(connection), source_name, paths)
    known = _known(connection, source_name, "link", links)
    labels = cells.replace_strict(known["link"], known["label"], default=None, return_dtype=pl.String)
    return labels.cast(pl.String), _notes(failed | unread)


def label_ahead(database: Database, source_name: str, cells: pl.Series) -> list[str]:
    """Do the slow part of `picture_labels` outside a transaction, which would keep other sources waiting."""
    with database.reading() as connection:
        paths = _unlabelled(connection, source_name, cells.drop_nulls().unique().sort())
        return _notes(_label(connection, database.transaction, source_name, paths)[1])


def _notes(unread: dict[str, str]) -> list[str]:
    firsts = [f"first: {link}: {problem}" for link, problem in sorted(unread.items())[:1]]
    return [f"{plural(len(unread), 'unreadable file')} not compared ({first})" for first in firsts]


def _unlabelled(connection: Connection, source: str, links: pl.Series) -> dict[str, Path]:
    known = _known(connection, source, "link", links)
    stored = files_of(connection, source, links.filter(~links.is_in(known["link"].implode())))
    folder = database_folder(connection)
    return {
        link: folder / path for link, path in stored.drop_nulls("path").sort("link")["link", "path"].rows()
    }


def _known(connection: Connection, source: str, column: str, values: pl.Series) -> pl.DataFrame:
    probes = values.cast(pl.String).to_frame().with_columns(_source=pl.lit(source))
    return bulk.select_matching(connection, _KNOWN, pictures.name, probes, [f"{column} =", "source ="])


def _label(
    reader: Connection,
    writing: Callable[[], AbstractContextManager[Connection]],
    source: str,
    paths: dict[str, Path],
) -> tuple[dict[str, str], dict[str, str]]:
    """Store a label for each link whose file is there. Return why some cannot be opened or decoded."""
    if not paths:
        return {}, {}
    found = dict(zip(paths, side_by_side(digest_of, paths.values()), strict=True))
    digests = {link: digest for link, digest in found.items() if isinstance(digest, str)}
    failed = {link: f"it cannot be read: {e.strerror}" for link, e in found.items() if isinstance(e, OSError)}
    seen = _known(reader, source, "hash", pl.Series(sorted(set(digests.values()))))
    labels, problems = dict(seen["hash", "label"].rows()), dict(seen["hash", "problem"].rows())
    new = {digest: link for link, digest in digests.items() if digest not in labels}
    with Album() as album:
        album.read({digest: paths[link] for digest, link in new.items()})
        problems |= album.problems
        labels |= {digest: None if digest in album.problems else digest[:_LABEL_LENGTH] for digest in new}
        leading, retired = _group(reader, source, album, labels)
        rows = [(link, digest, labels[digest], problems.get(digest)) for link, digest in digests.items()]
        records = pl.DataFrame(rows, _KNOWN, orient="row").with_columns(source=pl.lit(source))
        with writing() as connection:
            for number, sketch in retired:
                _retire(connection, source, number, sketch)
            bulk.insert(connection, pictures.name, records)
            for picture in (picture for picture in album.pictures if picture.digest in leading):
                own = pictures.c.source == source, pictures.c.link == new[picture.digest]
                number = connection.execute(select(pictures.c.id).where(*own)).scalar_one()
                packed = {"sketch": pack_sketch(picture.sketch), "fingerprint": album.packed(picture)}
                connection.execute(pictures.update().where(pictures.c.id == number).values(packed))
                connection.execute(keys.insert(), _key_rows(source, number, picture.sketch))
    return failed, {link: problem for link, _, _, problem in rows if problem}


def _group(
    connection: Connection, source: str, album: Album, labels: dict[str, str | None]
) -> tuple[set[str], list[tuple[int, Sketch]]]:
    """Give each copy its original's label.

    Return the digests that later files are to be compared with, and the stored pictures that they replace.
    """
    new = [picture.sketch for picture in album.pictures]
    old = list(_leaders_near(connection, source, new))
    names: list[str | None] = [label for _, label, _ in old]

    @lru_cache(64)
    def fingerprint(at: int) -> Fingerprint:
        if at >= len(old):
            return unpack_fingerprint(album.packed(album.pictures[at - len(old)]))
        wanted = select(pictures.c.fingerprint).where(pictures.c.id == old[at][0])
        return unpack_fingerprint(connection.execute(wanted).scalar_one())

    leading, retired = set(), []
    for decision in decide([*(sketch for _, _, sketch in old), *new], fingerprint, settled=len(old)):
        digest = album.pictures[decision.file - len(old)].digest
        labels[digest] = labels[digest] if decision.original is None else names[decision.original]
        names.append(labels[digest])
        if decision.leads:
            leading.add(digest)
            if decision.original is not None:
                retired.append((old[decision.original][0], old[decision.original][2]))
    return leading, retired


def _leaders_near(
    connection: Connection, source: str, new: Sequence[Sketch]
) -> Iterator[tuple[int, str, Sketch]]:
    first_band = (
        select(keys.c.picture).where(keys.c.source == source, keys.c.band == 0).limit(_FEW * len(new))
    )
    count = select(func.count()).select_from(first_band.subquery())
    if connection.execute(count).scalar_one() < _FEW * len(new):
        numbers = set(connection.scalars(first_band))
    else:
        band = (
            select(keys.c.picture)
            .where(keys.c.source == source, keys.c.band == bindparam("band"))
            .limit(_WINDOW)
        )
        after = band.where(keys.c.key >= bindparam("key")).order_by(keys.c.key)
        before = band.where(keys.c.key < bindparam("key")).order_by(keys.c.key.desc())
        probes = (probe for sketch in new for probe in _key_rows(source, 0, sketch))
        numbers = {n for probe in probes for side in (after, before) for n in connection.scalars(side, probe)}
    wanted = select(pictures.c.id, pictures.c.label, pictures.c.sketch).order_by(pictures.c.id)
    for part in pl.Series(sorted(numbers)).to_frame().iter_slices(10_000):
        for number, label, sketch in connection.execute(wanted.where(pictures.c.id.in_(part.to_series()))):
            yield number, label, unpack_sketch(sketch)


def _key_rows(source: str, number: int, sketch: Sketch) -> list[dict[str, str | int]]:
    pairs = {pair for row in sketch.thumbnails for pair in enumerate(sort_keys(row, is_clip=sketch.is_clip))}
    return [{"source": source, "band": band, "key": key, "picture": number} for band, key in sorted(pairs)]


def _retire(connection: Connection, source: str, number: int, sketch: Sketch) -> None:
    bulk.delete(connection, keys.name, pl.DataFrame(_key_rows(source, number, sketch)))
    connection.execute(pictures.update().where(pictures.c.id == number).values(sketch=None, fingerprint=None))
