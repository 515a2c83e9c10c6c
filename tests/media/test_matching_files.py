"""`dedup: {match: ...}` on a `type: file` column."""

import polars as pl
from media_kit import encoded, film, picture, write_clip

from pipelines.store.database import Database
from pipelines.store.dedup import pictures

SOURCE = """
url: {url}/list
columns: {{id: {{type: int}}, photo: {{type: file}}}}
key: [id]
dedup: {{match: [photo]}}
settings: {{RETRY_TIMES: 0, ROBOTSTXT_OBEY: false}}
"""


def publish(site, files):
    site["/list"] = [{"id": id, "photo": f"/{id}.{suffix}"} for id, (suffix, _) in files.items()]
    for id, (suffix, data) in files.items():
        if data:
            site[f"/{id}.{suffix}"] = data


def kept_for(harvest):
    removed = "SELECT raw ->> 'id', kept ->> 'id' FROM gleanery_removed WHERE reason = 'near_duplicate'"
    return dict(harvest.rows(f"SELECT id, id FROM cams UNION ALL {removed}"))


def groups(harvest):
    kept = kept_for(harvest)
    return sorted(sorted(id for id in kept if kept[id] == one) for one in set(kept.values()))


def test_rows_whose_files_are_copies_are_grouped_across_runs(harvest, site, tmp_path):
    cut = encoded(picture(9))[:500]
    files = {
        1: ("png", encoded(picture(1))),
        2: ("jpg", encoded(picture(1), "JPEG", 0.5)),
        3: ("png", encoded(picture(2), scale=0.5)),
        4: ("png", cut),
        5: ("png", cut),
        6: ("png", None),
        7: ("png", None),
        8: ("mp4", write_clip(tmp_path / "a.mp4", film(1)).read_bytes()),
        9: ("pdf", b"%PDF one"),
        10: ("pdf", b"%PDF one"),
        11: ("pdf", b"%PDF two"),
    }
    publish(site, files)
    harvest.source("cams", SOURCE.format(url=site.url))
    assert "2 unreadable files not compared" in harvest.crawl("cams").stdout
    assert groups(harvest) == [[1, 2], [3], [4], [5], [6], [7], [8], [9, 10], [11]]
    assert harvest.counts() == (11, 9, 2, 0, 0)

    # A larger copy of a stored picture, a copy of a stored clip, and a file that was missing.
    files |= {
        12: ("jpg", encoded(picture(2), "JPEG")),
        13: ("avi", write_clip(tmp_path / "b.avi", film(1), "MJPG", scale=0.5).read_bytes()),
        14: ("png", encoded(picture(3))),
        6: ("png", encoded(picture(1), scale=0.75)),
    }
    publish(site, files)
    harvest.crawl("cams")
    assert groups(harvest) == [[1, 2, 6], [3, 12], [4], [5], [7], [8, 13], [9, 10], [11], [14]]
    assert harvest.column("SELECT count(fingerprint) FROM gleanery_pictures") == [4]


def test_a_copy_is_found_through_the_stored_sort_keys(harvest, site, monkeypatch):
    files = {n: ("png", encoded(picture(n, (96, 72)))) for n in range(30)}
    publish(site, files | {30: ("jpg", encoded(picture(7, (96, 72)), "JPEG", 0.75))})
    harvest.source("cams", SOURCE.format(url=site.url).replace("dedup: {match: [photo]}\n", ""))
    harvest.crawl("cams")
    links = pl.Series(harvest.column("SELECT photo FROM cams ORDER BY id"))
    # As if the source held far more pictures than a run brings.
    monkeypatch.setattr(pictures, "_FEW", 1)
    monkeypatch.setattr(pictures, "_WINDOW", 2)
    database = Database(harvest.database)
    with database.transaction() as connection:
        stored, _ = pictures.picture_labels(connection, "cams", links[:30])
        new, _ = pictures.picture_labels(connection, "cams", links[30:])
    database.close()
    assert stored.n_unique() == 30
    assert new[0] == stored[7]


def test_the_missing_extra_is_named_before_anything_is_fetched(harvest, site):
    harvest.source("cams", SOURCE.format(url=site.url))
    hide = harvest.write("hide/sitecustomize.py", "import sys\nsys.modules['cv2'] = None\n")
    assert "gleanery[media]" in harvest.crawl("cams", exits=2, env={"PYTHONPATH": str(hide.parent)}).stderr
    assert site.log == []
