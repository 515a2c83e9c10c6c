"""A batch of messages as one page, without a broker."""

import gzip
import json
import random

import pytest
from kit.brokers import readings
from listen_kit import ARRIVAL, numbers, sensors

import gleanery
from gleanery.stored.status import judge
from pipelines.messages.packing import Message, messages_in, page_of
from pipelines.source.folder import Folder

URL = "mqtt://broker.test/sensors/#"
NOON = 1_700_000_000 * 10**6
BAD = {
    b'{"ts": 1, "n"': "not valid JSON: it is cut off",
    b"": "the message is empty",
    b"[]": "the message has no rows",
    b"\xff\xfe\x00\x01\x02": "not valid JSON",
    b"online": "`from: .` reads a lone value",
    b'{"status": "up"}': "none of the fields",
    b'{"ts": "noon", "n": -1}': "column time",
    b'{"ts":1,"n":' + b"[" * 5000 + b"]" * 5000 + b"}": "nested too deeply",
    b'{"ts":"x","deep":' + b"[" * 700 + b"]" * 700 + b"}": "nested too deeply",
    b"\x1f\x8b\x08 no gzip": "",
}


def batch(pairs, first=0):
    messages = [
        Message(topic, data if isinstance(data, bytes) else data.encode(), NOON + at)
        for at, (topic, data) in enumerate(pairs, first)
    ]
    return page_of(URL, messages)


def test_a_page_gives_its_messages_back():
    messages = [Message("a/é\n", b'\n{"x"\0\xff', 5, 1), Message("b", b"", 6, 2)]
    assert messages_in(page_of(URL, messages).body) == messages


def test_bad_messages_are_rejected_alone_even_where_they_are_most(any_harvest):
    any_harvest.source("s", sensors(URL))
    bad = [*(("sensors/d0", data) for data in BAD), ("other", '{"ts":1,"n":-1}')]
    report = any_harvest.feed("s", batch([*readings(0, 1), *bad, *readings(1, 2)]))
    assert (report.complete, report.pages, report.seen, report.rejected) == (True, 1, 13, 11)
    assert numbers(any_harvest) == [0, 1]
    removed = any_harvest.rows("SELECT raw, detail FROM gleanery_removed ORDER BY place")
    for (raw, detail), (topic, _), cause in zip(
        removed, bad, [*BAD.values(), "`capture.topic`"], strict=True
    ):
        assert json.loads(raw)["topic"] == topic
        assert cause in detail


def test_the_table_does_not_depend_on_where_batches_end(harvest):
    chance = random.Random(3)
    kinds = [
        '{"ts":T,"n":T,"temp":1}',
        '{"ts":T,"n":T}',
        '{"ts":T,"n":"x"}',
        '[{"ts":T,"n":1},{"ts":9T,"n":2}]',
        "{",
    ]
    sent = [("sensors/a", chance.choice(kinds).replace("T", str(chance.randrange(1, 30)))) for _ in range(60)]
    outcomes = []
    for size in (60, 4):
        harvest.source(f"s{size}", sensors(URL))
        report = harvest.feed(f"s{size}", *(batch(sent[at : at + size], at) for at in range(0, 60, size)))
        rows = harvest.rows(f"SELECT time, n, temp, _flags FROM s{size} ORDER BY time")
        outcomes.append((rows, report.seen, report.stored, report.revised, report.rejected))
    assert outcomes[0] == outcomes[1]
    assert all(outcomes[0])


@pytest.mark.parametrize(
    ("keys", "payloads", "rows"),
    [
        ("columns: {a: {from: .}}", ["21.50", "ON", '"x"'], [("21.50",), ("ON",), ("x",)]),
        ("columns: {a: {from: /m.id}}", ['{"m":{"id":1}}', '{"m":{"id":2}}'], [("1",), ("2",)]),
        ("columns: [a]", [gzip.compress(b'{"a":1}'), '\ufeff {"a":2}', "[]"], [("1",), ("2",)]),
        ("columns: {a: {from: 'T*'}}", ['{"T1":1}', '{"T1":5,"T2":6}', '{"T2":2}'], [("1",), ("2",)]),
        (
            "rows: r\ncolumns: {a: {from: [../id, v]}}",
            ['{"id":"x","r":[{"v":1},{"v":2}]}'],
            [("x 1",), ("x 2",)],
        ),
        ("format: csv\ncolumns: [a, b]", ["a,b\n1,\n2,y"], [("1", None), ("2", "y")]),
        ("format: csv\nnames: [a, b]\ncolumns: [a, b]", ["1,x", "2,y"], [("1", "x"), ("2", "y")]),
        ("format: xml\nrows: //r\ncolumns: [a]", ["<r><a>1</a></r>", "<r><a>2</a></r>"], [("1",), ("2",)]),
        ("format: influx\ncolumns: [a]", ["m a=1 1", "m a=2 2"], [("1",), ("2",)]),
        (
            "columns: {a: {value: '{topic} at {arrived}'}, b: }",
            ['{"b":1}'],
            [("t at 2023-11-14T22:13:20.000000Z", "1")],
        ),
    ],
)
def test_a_message_is_read_as_a_page_is(harvest, keys, payloads, rows):
    harvest.source("s", f"url: {URL}\n{keys}")
    harvest.feed("s", batch(("t", data) for data in payloads))
    assert harvest.rows(f"SELECT {'a, b' if rows[0][1:] else 'a'} FROM s ORDER BY a") == rows


def test_rows_of_one_message_that_only_its_arrival_would_tell_apart_are_rejected(harvest):
    harvest.source("s", sensors(URL, ARRIVAL).replace("key: [", "key: [temp, "))
    sent = [
        '[{"n":1,"temp":1},{"n":2,"temp":2}]',
        '[{"n":3,"temp":1},{"n":4,"temp":2},{"n":5,"temp":1}]',
        '{"n":6,"temp":1}',
    ]
    report = harvest.feed("s", batch(("sensors/a", data) for data in sent))
    assert (numbers(harvest), report.revised, report.rejected) == ([1, 2, 4, 6], 0, 2)
    assert "share one {arrived}" in harvest.column("SELECT detail FROM gleanery_removed")[0]


def test_status_takes_messages_that_arrive_together_for_one_beat(harvest, monkeypatch):
    harvest.source("s", sensors(URL, ARRIVAL))
    bursts = (batch([("sensors/a", '{"n":1,"temp":1}')] * 20, minute * 60 * 10**6) for minute in range(5))
    harvest.feed("s", *bursts)
    monkeypatch.chdir(harvest.path)
    [series] = judge([], None)[0].series
    assert (series.rows, series.interval_seconds, series.gaps) == (100, 60, 0)


@pytest.mark.parametrize("copies", [2, 300])
def test_the_dedup_window_holds_as_many_readings_as_the_rate_brings(harvest, copies):
    harvest.source("s", sensors(URL, "{from: ts, type: time, format: epoch_ms}", "dedup: {within: 2s}"))
    sent = [
        ("sensors/a", f'{{"ts":{1_700_000_000_000 + 60_000 * n + 1_500 * copy // copies},"n":{n},"temp":1}}')
        for n in range(3)
        for copy in range(copies)
    ]
    report = harvest.feed("s", batch(sent[: copies + 1]), batch(sent[copies + 1 :], copies + 1))
    assert (numbers(harvest), report.duplicates) == ([0, 1, 2], 3 * copies - 3)


def test_reclean_explain_and_prune_work_from_the_raw_messages(harvest, monkeypatch):
    harvest.source("s", sensors(URL))
    harvest.feed(
        "s", batch([*readings(0, 3), ("probes/p", '{"ts":7,"n":9,"temp":1}')]), batch(readings(3, 5))
    )
    monkeypatch.chdir(harvest.path)
    assert "sensors/d1" in harvest.gleanery("explain", "s", "d1", "2023-11-14T22:13:20Z").stdout
    wider = (
        sensors(URL)
        .replace("'sensors/", "'/")
        .replace("key:", "  came: {value: '{arrived}', type: time}\nkey:")
    )
    harvest.source("s", wider)
    gleanery.reclean("s")
    assert numbers(harvest) == [0, 1, 2, 3, 4, 9]
    assert harvest.column("SELECT came FROM s WHERE n = 9") == ["2023-11-14 22:13:20.000003"]
    gleanery.prune(max_size=0)
    gleanery.reclean("s")
    assert (harvest.column("SELECT hash FROM gleanery_pages"), len(numbers(harvest))) == ([], 6)


@pytest.mark.parametrize(
    ("keys", "mistake"),
    [
        ("url: mqtt://h", "end it with a topic"),
        ("url: mqtt://h/a/#/b", "whole level"),
        ("url: mqtt://u:hunter2@h:99999/a", "host or port"),
        ("url: mqtt://h/$share/g/a", "group"),
        ("url: kafka://h/a/b", "one topic"),
        ("url: [mqtt://h/a, mqtt://i/a]", "one broker"),
        ("url: [mqtt://h/o/#, mqtt://h/o/+/t]", '"o/#" and "o/+/t" overlap'),
        ("url: [mqtt://h/o, mqtt://h/o/#]", "overlap"),
        ("url: ['mqtt://u:hunter2@h/+/t', 'mqtt://u:hunter2@h/o/+']", "overlap"),
        ("url: tcp://u:hunter2@h:1883/a", "write mqtt:// in place of tcp://"),
        ("url: ssl://h/a", "write mqtts:// in place of ssl://"),
        ("url: mqtt://h/a\ngroup: g", "`broker: {group: NAME}`"),
        ("url: mqtt://h/a\nnext: x", "does not apply to a broker"),
        ("url: mqtt://h/a\ncapture: {url: '(?P<x>.)'}", "only a `topic`"),
        ("url: mqtt://h/a\nbroker: {group: g}\ndedup: {match: [a]}", "cannot fit it together"),
        ("url: http://h/a\nbroker: {group: g}", "needs a `url` that starts with mqtt"),
        ("parts: [{url: 'mqtt://h/a'}, {url: 'http://h/a'}]", "do not go with a broker"),
    ],
)
def test_check_names_a_mistake(harvest, keys, mistake):
    harvest.source("s", f"{keys}\ncolumns: [a]")
    with pytest.raises(gleanery.SourceError) as raised:
        gleanery.check("s", folder=harvest.path)
    assert mistake in str(raised.value)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "topics", [("o/+", "o/+/t"), ("o/+/t", "o/+/h"), ("#", "$SYS/#"), ("o/#", "o/#"), ("${A}/#", "${B}/#")]
)
def test_topics_that_bring_no_message_twice_are_accepted(harvest, topics):
    urls = [f"mqtt://h/{topic}" for topic in topics]
    harvest.source("s", f"url: {urls}\ncolumns: [a]")
    assert Folder(harvest.path).load("s").source.url == urls


def test_a_placeholder_in_a_topic_points_to_capture(harvest):
    harvest.source("s", "url: mqtt://h/a/{device}/t\ncolumns: {device: {value: '{device}'}, n: {}}")
    with pytest.raises(gleanery.SourceError, match=r"Write \+ for that level. `capture`") as raised:
        gleanery.check("s", folder=harvest.path)
    assert "params" not in str(raised.value)
