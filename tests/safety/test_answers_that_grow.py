"""A small answer cannot take much memory, and real data that compresses well is not mistaken for one."""

import bz2
import gzip
import json
import lzma
import zlib
from itertools import chain, repeat

import brotli
from kit.site import Reply
from safety_kit import MEMORY_CAP_MB, ROWS, crawl_measured, items, needs_proc, problems, serve

from pipelines.store.bookkeeping.raw_pages import zstd

MIB = bytes(2**20)
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
RATIO, TOO_LARGE = "for each compressed byte", "larger than 134,217,728 bytes"


def encoded(body, *encodings):
    return Reply(body, headers={"Content-Encoding": ", ".join(encodings)})


def xml(content, entities=""):
    return f'<?xml version="1.0"?><!DOCTYPE r [{entities}]><r>{content}</r>'


def check_refused(harvest, site, cases, settings=""):
    columns = "{n: {type: int}, note: {from: /note, optional: true}}"
    pages = {"before": items(1), **{name: page for name, (page, _) in cases.items()}, "after": items(2)}
    harvest.source("a", f"{serve(site, pages)}rows: items\ncolumns: {columns}\n{settings}")
    exit_code, lines, peak = crawl_measured(harvest, "a")
    assert exit_code == 1
    assert 0 < peak < MEMORY_CAP_MB
    assert harvest.column("SELECT n FROM a ORDER BY n") == [1, 2]
    found = problems(harvest)
    assert {name: found.get(name) for name, (_, cause) in cases.items() if cause not in found[name]} == {}
    assert len(lines) <= len(cases)
    assert [line for line in lines if not line.startswith("a: ") or len(line) > 300] == []


def gigabyte(compress):
    """These formats allow one stream after another, which is far quicker to make."""
    return compress(MIB) * 1024


@needs_proc
def test_small_answers_that_would_grow_are_refused_and_the_rest_is_stored(harvest, site):
    shared = {"items": [{"n": 9}] * 5000, "note": "x" * 10**6}
    cases = {
        "gzip": (encoded(gigabyte(gzip.compress), "gzip"), TOO_LARGE),
        "zstd": (encoded(gigabyte(zstd.compress), "zstd"), RATIO),
        "deflate": (encoded(zlib.compress(MIB * 40), "deflate"), RATIO),
        "brotli": (encoded(brotli.compress(MIB * 40, quality=2), "br"), RATIO),
        "twice": (encoded(gzip.compress(gigabyte(gzip.compress)), "gzip", "gzip"), RATIO),
        "often": (encoded(b"x", *["gzip"] * 4), "more than 3 times over"),
        "gz_file": (gzip.compress(MIB) * 100, RATIO),
        "xz_file": (gigabyte(lzma.compress), RATIO),
        "bz2_file": (gigabyte(bz2.compress), RATIO),
        "file_in_gzip": (encoded(gzip.compress(gigabyte(gzip.compress)), "gzip"), RATIO),
        "lines": (gzip.compress(b"n\n" + b"9\n" * 5_000_000), "10 lines"),
        "plain_lines": (b"n\n9" + b"\n" * 10**7, "very short lines"),
        "values": (gzip.compress(b'{"items": [' + b"{}," * 5_000_000 + b"{}]}"), "100 values"),
        "deep_json": ("[" * 10**6 + "]" * 10**6, "nested too deeply"),
        "deep_xml": (xml("<items>" * 10**5 + "</items>" * 10**5), "256 levels deep"),
        "deep_html": ("<html>" + "<div>" * 10**5, "2,000 levels deep"),
        "nested_entities": (xml("&e10;", f'<!ENTITY e0 "x">{ENTITIES}'), "entities expand too far"),
        "long_entity": (xml("&e;" * 10**5, f'<!ENTITY e "{"x" * 10**5}">'), "entities expand too far"),
        "outside_entity": (xml("&e;", f'<!ENTITY e SYSTEM "{site.url}/entity">'), "not valid XML"),
        "shared_text": (shared, "its rows repeat more than"),
        "headers": (Reply("", headers={f"X-{n}": "x" * 10_000 for n in range(300)}), "headers are longer"),
    }
    check_refused(harvest, site, cases)
    assert [name for name in cases if len(site.asked(f"/{name}")) > 1] == []
    assert site.asked("/entity") == []


@needs_proc
def test_endless_answers_at_once_stop_at_the_size_limit(harvest, site):
    def endless(_):
        return Reply(chain([b"n\n"], repeat(MIB)))

    cases = {f"endless{n}": (endless, TOO_LARGE) for n in range(4)}
    cases["announced"] = (Reply(b"", headers={"Content-Length": 10**12}), TOO_LARGE)
    cases["packed"] = (encoded(gigabyte(gzip.compress), "gzip"), f"{TOO_LARGE} unpacked")
    site["/robots.txt"] = endless
    check_refused(harvest, site, cases, "settings: {GLEANERY_LIMIT_RATIO: false}")


def test_each_encoding_is_read_and_a_setting_lets_repeated_rows_in(harvest, site):
    def body(n):
        return json.dumps(items(n)).encode()

    pages = {
        "deflate": encoded(zlib.compress(body(1)), "deflate"),
        "bare_deflate": encoded(zlib.compress(body(2), wbits=-15), "deflate"),
        "brotli": encoded(brotli.compress(body(3)), "br"),
        "zstd": encoded(zstd.compress(body(4)), "zstd"),
        "both": encoded(gzip.compress(zstd.compress(body(5))), "zstd", "gzip"),
        "file": encoded(gzip.compress(lzma.compress(body(6))), "gzip"),
        "repeated": gzip.compress(body(7) + b"\n" * 300_000),
    }
    harvest.source("a", f"{serve(site, pages)}{ROWS}")
    [line] = harvest.crawl("a", exits=1).stderr.splitlines()
    harvest.source("a", f"{serve(site, pages)}{ROWS}{line.split('`')[1]}")
    harvest.crawl("a")
    assert harvest.column("SELECT n FROM a ORDER BY n") == [1, 2, 3, 4, 5, 6, 7]


@needs_proc
def test_answers_that_were_stored_do_not_stay_in_memory(harvest, site):
    pages, padding = 150, " " * 3_000_000
    site["/r"] = lambda asked: json.dumps(items(int(asked.query["n"]))) + padding
    harvest.source("a", f"url: {site.url}/r?n={{n}}\nparams: {{n: {list(range(pages))}}}\n{ROWS}")
    exit_code, _, peak = crawl_measured(harvest, "a")
    assert (exit_code, harvest.column("SELECT count(*) FROM a")) == (0, [pages])
    assert peak < pages * len(padding) / 1e6
