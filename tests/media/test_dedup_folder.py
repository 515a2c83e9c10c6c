"""`gleanery dedup DIR`."""

import csv
import os
import sys

import pytest
from media_kit import contents, encoded, fill, film, picture, write_clip

from gleanery.matching.folder import dedup_folder
from pipelines.errors import GleaneryError

A, B = encoded(picture(1)), encoded(picture(2), "JPEG", quality=90)
FILES = {
    "a.png": A,
    "a (1).png": A,
    "small/a, 小.jpg": encoded(picture(1), "JPEG", 0.5, quality=40),
    "small/no_suffix": encoded(picture(1), "WEBP", 0.75),
    "deep/er/b.jpg": B,
    "b.gif": encoded(picture(2), "GIF", 0.5),
    "c.png": encoded(picture(3)),
    "cut.jpg": B[: len(B) // 2],
    "empty.png": b"",
    "empty too.png": b"",
    "a.txt": b"cat",
    "c.txt": b"cat",
}
COPIES = {
    "a (1).png": "a.png",
    "small/a, 小.jpg": "a.png",
    "small/no_suffix": "a.png",
    "b.gif": "deep/er/b.jpg",
}
CLUSTERS = {name: name for name in FILES} | COPIES


@pytest.fixture
def folder(tmp_path):
    return fill(tmp_path / "photos", FILES)


def read_csv(path):
    with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        return list(csv.reader(file))


def test_the_command_keeps_the_best_of_each_group_and_changes_nothing(harvest, folder):
    write_clip(folder / "walk.mp4", film(1))
    write_clip(folder / "walk.avi", film(1), "MJPG", scale=0.5)
    os.utime(folder / "a.png", (1e9, 1e9))
    before = contents(folder)

    process = harvest.gleanery("dedup", folder, "-o", "kept", "--clusters", "clusters.csv")
    clusters = CLUSTERS | dict.fromkeys(("walk.mp4", "walk.avi"), "walk.mp4")
    assert read_csv(harvest.path / "clusters.csv") == [
        ["id", "cluster"],
        *map(list, sorted(clusters.items())),
    ]
    assert contents(harvest.path / "kept") == {name: before[name] for name in clusters.values()}
    assert contents(folder) == before
    copy = (harvest.path / "kept/a.png").stat()
    assert (copy.st_mtime, copy.st_nlink) == (1e9, 1)
    assert "7 images, 2 clips, 2 other files, 3 unreadable files: 9 kept, 5 copies." in process.stdout
    assert process.stderr.splitlines() == [
        f"{folder}/cut.jpg: the image is cut short.",
        f"{folder}/empty too.png: it is empty.",
        f"{folder}/empty.png: it is empty.",
    ]


def test_without_outputs_it_prints_the_groups(folder, capsys):
    assert dedup_folder(folder, None, None) == 0
    assert "deep/er/b.jpg\n  copy: b.gif\n" in capsys.readouterr().out


def test_lists_inside_the_folder_are_no_inputs_of_the_next_run(folder):
    for _ in range(2):
        dedup_folder(folder, folder / "kept.csv", folder / "clusters.csv")
        assert dict(read_csv(folder / "clusters.csv")[1:]) == CLUSTERS
    header, *rows = read_csv(folder / "kept.csv")
    assert header == ["id", "kind", "copies", "problem"]
    assert [row[0] for row in rows] == sorted(set(CLUSTERS.values()))
    assert ["a.png", "image", "3", ""] in rows
    assert ["empty.png", "unreadable", "0", "it is empty"] in rows


@pytest.mark.parametrize(
    ("out", "clusters", "message"),
    [
        ("photos", None, "never changed"),
        ("photos/kept", None, "never changed"),
        ("alias/kept", None, "never changed"),
        ("full", None, "not empty"),
        (".", None, "not empty"),
        ("full/old.png", None, "is no folder"),
        ("no/such", None, "there is no folder"),
        ("kept.parquet", None, "or a .csv"),
        ("photos/labels.csv", None, "would replace"),
        (None, "photos/a.png", "would replace"),
        ("kept", "kept/clusters.csv", "elsewhere"),
        ("same.csv", "same.csv", "same file"),
    ],
)
def test_an_output_that_would_do_harm_is_refused(folder, tmp_path, out, clusters, message):
    fill(tmp_path, {"full/old.png": A, "photos/labels.csv": b"name,label\n"})
    (tmp_path / "alias").symlink_to(folder)
    before = sorted(tmp_path.rglob("*")), contents(tmp_path)
    with pytest.raises(GleaneryError, match=message):
        dedup_folder(folder, out and tmp_path / out, clusters and tmp_path / clusters)
    assert (sorted(tmp_path.rglob("*")), contents(tmp_path)) == before


def test_links_pipes_and_odd_names(tmp_path, capsys):
    odd = os.fsdecode(b"caf\xe9\n.png")
    folder = fill(tmp_path / "photos", {odd: A, f"._{odd}": b"\0\x05\x16\x07"})
    for name, target in {"l.png": odd, "loop": ".", "dead.png": "nothing"}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.png")
    (tmp_path / "kept").mkdir()

    assert dedup_folder(folder, tmp_path / "kept", tmp_path / "c.csv") == 0
    assert dict(read_csv(tmp_path / "c.csv")[1:]) == {odd: odd, "l.png": odd, f"._{odd}": f"._{odd}"}
    assert set(contents(tmp_path / "kept")) == {odd, f"._{odd}"}
    assert [line.split(": ")[1] for line in capsys.readouterr().err.splitlines()] == [
        "the link leads nowhere.",
        "a link to a folder is not followed.",
        "it is not an ordinary file.",
    ]


@pytest.mark.skipif(os.geteuid() == 0, reason="root opens every file")
def test_a_file_that_cannot_be_opened_makes_the_result_incomplete(folder, tmp_path, capsys):
    (folder / "c.png").chmod(0)
    assert dedup_folder(folder, tmp_path / "kept", None) == 1
    assert "c.png: it cannot be read: Permission denied." in capsys.readouterr().err


def test_an_empty_folder(tmp_path, capsys):
    (tmp_path / "none").mkdir()
    assert dedup_folder(tmp_path / "none", None, tmp_path / "c.csv") == 0
    assert read_csv(tmp_path / "c.csv") == [["id", "cluster"]]
    assert "No files" in capsys.readouterr().out


def test_the_missing_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(GleaneryError, match=r"gleanery\[media\]") as caught:
        dedup_folder(folder, None, None)
    assert caught.value.exit_code == 2
