"""Small sources and runs by chance, thick with repeats, revisions, drift and the autumn hour."""

import json
from datetime import timedelta

from kit.recleaning import FETCHED, page, run

# Berlin's clocks went back from 03:00 that night.
TIMES = [
    f"2025-10-26 {time}" for time in ("01:30:00", "02:00:00", "02:00:01", "02:30:00", "03:00:00", "03:00:01")
]


def random_source(chance, has_parts):
    columns = {
        "d": chance.choice([{}, {"fix": "lower"}]),
        "t": {"type": "time", "zone": chance.choice(["UTC", "Europe/Berlin"])},
        "v": chance.choice(
            [
                {},
                {"type": "float"},
                {"type": "float", "fix": ["decimal_comma"]},
                {"type": "float", "range": [0, 1]},
            ]
        ),
    }
    if chance.random() < 0.6:
        columns["w"] = chance.choice([{"optional": True}, {"optional": True, "fix": ["trim", "upper"]}, {}])
    source = {"columns": columns, "missing": chance.choice([[], [-9]])}
    if key := chance.choice([["d", "t"]] * 4 + [["t"], ["d"]] + [[]] * (not has_parts)):
        source["key"] = key
    if "t" in key and chance.random() < 0.4:
        source["dedup"] = {"within": chance.choice(["2s", "1h"])}
    origins = (
        {"parts": [{"url": "http://a.test"}, {"url": "http://b.test"}]}
        if has_parts
        else {"url": "http://a.test"}
    )
    return json.dumps(source | origins)


def random_runs(chance, has_parts):
    def row(has_w):
        cells = {"d": chance.choice("aAb"), "t": chance.choice([*TIMES * 3, "soon"])}
        return (
            cells
            | {"v": chance.choice([1, 1, 1, 2, "1,5", -9])}
            | ({"w": chance.choice(["x", " x"])} if has_w else {})
        )

    def body():
        has_w = chance.random() < 0.75
        rows = [row(has_w) for _ in range(chance.choice([1, 1, 2, 4, 7]))]
        return b'[{"d": ' if chance.random() < 0.05 else sorted(rows, key=lambda cells: cells["t"])

    bodies = [body() for _ in range(chance.randint(2, 7))]
    return [
        [
            page(chance.choice(bodies), part=part, fetched=FETCHED + timedelta(days=day))
            for part in sorted(chance.randint(1, 1 + has_parts) for _ in range(chance.randint(1, 3)))
        ]
        for day in range(chance.randint(2, 7))
    ]


def harvested(harvest, source, runs):
    harvest.source("s", source)
    for pages in runs:
        run(harvest, *pages)
    return harvest
