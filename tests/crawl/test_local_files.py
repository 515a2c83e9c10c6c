import gzip
import os

COLUMNS = "columns: [id, v]\nkey: [id]\n"


def test_files_are_read_in_natural_order_whatever_their_format(harvest):
    harvest.write("drop/day9.csv", "id,v\na,9\nb,9\n")
    harvest.write("drop/day10.csv.gz", gzip.compress(b"id;v\na;10\n"))
    harvest.write("drop/~$day9.csv", "lock")
    harvest.write("old/2020/x.json", '[{"id": "c", "v": 1}]')
    harvest.write("odd [1].csv", "id,v\nd,1\n")
    harvest.source("a", f"files: [drop, 'old/**/*.json', 'odd [1].csv', drop/day9.csv]\n{COLUMNS}")
    harvest.crawl("a")
    assert harvest.rows("SELECT id, v FROM a ORDER BY id") == [
        ("a", "10"),
        ("b", "9"),
        ("c", "1"),
        ("d", "1"),
    ]


def test_files_that_cannot_be_read_are_named_and_the_rest_is_stored(harvest):
    harvest.write("drop/good.csv", "id,v\na,1\n")
    harvest.write("drop/large.csv", "id,v\n" + "b,1\n" * 100)
    os.mkfifo(harvest.path / "drop/pipe.csv")
    patterns = "[drop/*.csv, dorp/*.csv, ~no-such-user/a.csv]"
    harvest.source("a", f"files: {patterns}\n{COLUMNS}settings: {{DOWNLOAD_MAXSIZE: 100}}")
    assert harvest.crawl("a", exits=1).stderr.splitlines() == [
        "a: drop/large.csv: the file is larger than 100 bytes (DOWNLOAD_MAXSIZE).",
        "a: drop/pipe.csv: it is not a regular file.",
        f"a: dorp/*.csv and 1 more: no file matches. Paths start at {harvest.path}.",
    ]
    assert harvest.column("SELECT id FROM a") == ["a"]
