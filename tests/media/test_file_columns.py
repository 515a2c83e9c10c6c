"""`type: file` columns, in real crawls."""

import gzip
import json
import os

import pytest
from kit.site import Reply
from media_kit import contents, encoded, picture

from pipelines.errors import SourceError
from pipelines.source.folder import Folder

PHOTO = encoded(picture(1), "JPEG")
QUICK = "settings: {RETRY_TIMES: 0, ROBOTSTXT_OBEY: false}\n"


def declare(harvest, start, photo="", more=""):
    columns = f"columns: {{id: {{}}, photo: {{type: file, {photo}}}}}\nkey: [id]\n"
    harvest.source("cams", f"{start}\n{columns}{QUICK}{more}")


def rows_of(links):
    return [{"id": name, "photo": link} for name, link in links.items()]


def flags(harvest):
    return dict(harvest.rows("SELECT id, _flags FROM cams"))


def kept_bytes(harvest):
    found = harvest.rows("SELECT c.id, path FROM cams c JOIN gleanery_files ON link = photo AND path NOTNULL")
    return {name: (harvest.path / path).read_bytes() for name, path in found}


def test_each_row_is_kept_and_a_rerun_fetches_only_what_is_missing(harvest, site):
    names = ("good", "lost", "gone", "large", "bomb", "empty", "page", "busy")
    links = {name: f"img/{name}.jpg" for name in names} | {"again": "/img/good.jpg#top", "none": None}
    site["/list"] = rows_of(links)
    site["/img/good.jpg"] = site["/img/lost.jpg"] = PHOTO
    site["/img/large.jpg"] = b"x" * 100_001
    site["/img/bomb.jpg"] = Reply(gzip.compress(bytes(10_000_000)), headers={"Content-Encoding": "gzip"})
    site["/img/empty.jpg"] = b""
    site["/img/page.jpg"] = "<html>Not here</html>"
    site["/img/busy.jpg"] = Reply("later", 500)
    declare(harvest, f"url: {site.url}/list", "max_size: 100kB")

    first = harvest.crawl("cams", exits=1)
    expected = dict.fromkeys(links) | dict.fromkeys(("gone", "empty", "page"), "photo:no_file")
    expected |= dict.fromkeys(("large", "bomb"), "photo:too_large")
    assert flags(harvest) == expected | {"busy": "photo:not_fetched"}
    assert "busy.jpg" in first.stderr
    assert "6 files not kept" in first.stdout
    assert kept_bytes(harvest) == dict.fromkeys(("good", "again", "lost"), PHOTO)
    assert len(contents(harvest.path / "files")) == 2

    # The row has left the list, and its file is still owed.
    site["/list"] = rows_of({name: link for name, link in links.items() if name != "busy"})
    site["/img/busy.jpg"] = PHOTO
    (harvest.path / harvest.column("SELECT path FROM gleanery_files WHERE link LIKE '%lost%'")[0]).unlink()
    harvest.crawl("cams")
    assert flags(harvest) == expected
    assert kept_bytes(harvest) == dict.fromkeys(("good", "again", "lost", "busy"), PHOTO)
    assert [len(site.asked(f"/img/{name}.jpg")) for name in ("good", "lost", "busy")] == [1, 2, 2]


def test_secrets_stay_at_their_origin_and_a_page_cannot_name_a_local_file(harvest, site, new_site):
    other, private = new_site(), harvest.write("private.jpg", b"private")
    links = {"own": "/own.jpg?key=s3cr3t-key", "other": f"{other.url}/a.jpg", "moved": "/moved.jpg"}
    refused = {
        "leak": f"{other.url}/leak.jpg?key=s3cr3t-key",
        "host": f"http://localhost:{other.port}/host.jpg",
        "file": private.as_uri(),
        "data": "data:image/png;base64,AAAA",
        "to_file": "/to_file.jpg",
        "path": str(private),
        "relative": "../private.jpg",
    }
    site["/list"] = rows_of(links | refused)
    site["/own.jpg"] = other["/a.jpg"] = other["/b.jpg"] = PHOTO
    site["/moved.jpg"] = Reply(status=302, headers={"Location": f"{other.url}/b.jpg"})
    site["/to_file.jpg"] = Reply(status=302, headers={"Location": private.as_uri()})
    declare(harvest, f"url: {site.url}/list?key=${{KEY}}\nheaders: {{X-Key: '${{KEY}}', X-Team: roof}}")

    process = harvest.crawl("cams", exits=1, env={"KEY": "s3cr3t-key"})
    assert kept_bytes(harvest) == dict.fromkeys(links, PHOTO)
    assert {name for name, flag in flags(harvest).items() if flag} == set(refused)
    assert [(r.headers["X-Key"], r.query) for r in site.asked("/own.jpg")] == [
        ("s3cr3t-key", {"key": "s3cr3t-key"})
    ]
    assert sorted(request.target for request in other.log) == ["/a.jpg", "/b.jpg"]
    assert not any(word in str(request.headers) for request in other.log for word in ("s3cr3t", "roof"))
    assert "hosts: [localhost]" in str(harvest.column("SELECT problem FROM gleanery_files"))
    assert "s3cr3t" not in process.stdout + process.stderr
    assert not [name for name, data in contents(harvest.path).items() if b"s3cr3t" in data]


def test_a_local_list_reaches_files_in_the_harvest_folder_only(harvest, site, tmp_path):
    site["/web.jpg"] = PHOTO
    (tmp_path / "outside.jpg").write_bytes(b"private")
    harvest.write("drop/img/a.jpg", PHOTO)
    (harvest.path / "drop/link.jpg").symlink_to(tmp_path / "outside.jpg")
    os.mkfifo(harvest.path / "drop/pipe.jpg")
    bad = {"up": "../../outside.jpg", "link": "link.jpg", "pipe": "pipe.jpg", "broken": "http://[x/a.jpg"}
    good = {"near": "img/a.jpg", "web": f"{site.url}/web.jpg"}
    harvest.write("drop/list.json", json.dumps(rows_of(good | bad | {"gone": "gone.jpg"})))
    declare(harvest, "files: drop/*.json")

    harvest.crawl("cams")
    assert kept_bytes(harvest) == dict.fromkeys(good, PHOTO)
    assert flags(harvest) == dict.fromkeys(good) | dict.fromkeys(bad, "photo:bad_link") | {
        "gone": "photo:no_file"
    }


def test_a_column_of_dead_links_ends_incomplete_and_a_preview_fetches_none(harvest, site):
    site["/list"] = rows_of({name: f"/{name}.jpg" for name in "abc"})
    declare(harvest, f"url: {site.url}/list")
    harvest.gleanery("preview", "cams")
    assert [request.path for request in site.log] == ["/list"]
    assert "none of 3 links leads to a file" in harvest.crawl("cams", exits=1).stderr
    assert flags(harvest) == dict.fromkeys("abc", "photo:no_file")


def test_files_of_detail_pages_are_fetched_with_the_login(harvest, site):
    def members_only(answer):
        return lambda request: (
            answer if request.headers["Authorization"] == "Bearer t0ken-1" else Reply(status=401)
        )

    site["/token"] = {"access_token": "t0ken-1", "token_type": "Bearer"}
    site["/list"] = members_only('<a href="/cam/north/">north</a>')
    site["/cam/north/"] = members_only('<div><b>north</b><img src="now"></div>')
    site["/cam/north/now"] = members_only(Reply(PHOTO, headers={"Content-Type": "image/jpeg"}))
    harvest.source(
        "cams",
        f"""
        url: {site.url}/list
        login: {{url: {site.url}/token, client_id: roof, client_secret: '${{KEY}}'}}
        rows: a
        follow: {{link: '::attr(href)', rows: div}}
        columns: {{id: {{from: b}}, photo: {{from: 'img::attr(src)', type: file}}}}
        {QUICK}""",
    )
    harvest.crawl("cams", env={"KEY": "s3cr3t-key"})
    assert kept_bytes(harvest) == {"north": PHOTO}
    assert harvest.column("SELECT path FROM gleanery_files")[0].endswith(".jpg")


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("{type: file, max_size: big}", "not a size"),
        ("{type: file, max_size: 0}", "more than 0"),
        ("{max_size: 1MB}", "`type: file`"),
        ("{type: image}", 'Did you mean "file"'),
    ],
)
def test_a_wrong_file_column_is_reported_with_its_line(harvest, column, message):
    harvest.source("cams", f"url: https://example.org/\ncolumns:\n  photo: {column}\n")
    with pytest.raises(SourceError, match=rf"cams\.yml:3.*{message}"):
        Folder(harvest.path).load("cams")
