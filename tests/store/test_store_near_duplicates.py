import json
import random

import pytest

SOURCE = """
url: http://example.org/data
columns: {device: {}, time: {type: time, format: epoch_s}, temp: {type: float}}
key: [device, time]
"""
BOUNDED = SOURCE + "dedup: {within: 2s, max_variance: {temp: 0.01}}"
AUTO = SOURCE + "dedup: {within: 2s, max_variance: auto}"


def page(*rows):
    return json.dumps([{"device": "a", "time": second, "temp": temp} for second, temp in rows])


def table(harvest):
    return harvest.rows("SELECT unixepoch(time), temp FROM s ORDER BY time")


def test_a_steady_sensor_does_not_chain_into_one_group(harvest):
    harvest.source("s", BOUNDED)
    harvest.feed("s", page(*((second, 20) for second in range(10))))
    assert table(harvest) == [(0, 20), (3, 20), (6, 20), (9, 20)]


def test_a_late_row_can_displace_a_stored_one_or_bring_one_back(harvest):
    harvest.source("s", BOUNDED)
    harvest.feed("s", page((10, 20), (12, 20.1), (50, 20), (52, 20)))
    late = harvest.feed("s", page((11, 35), (49, 20)))
    assert table(harvest) == [(10, 20), (11, 35), (12, 20.1), (49, 20), (52, 20)]
    assert (late.stored, late.displaced, late.restored) == (2, 1, 2)


def test_adding_and_removing_dedup_decides_the_stored_rows_again(harvest):
    for source, expected in ((SOURCE, 2), (BOUNDED, 1), (SOURCE, 2), (BOUNDED, 1)):
        harvest.source("s", source)
        harvest.feed("s", page((10, 20), (11, 20.1)))
        assert len(table(harvest)) == expected
        assert harvest.column("SELECT count(*) FROM gleanery_removed") == [2 - expected]


def wandering(seed, jitter, real_share):
    """Return readings a minute apart, and those that are real. Some are sent again a second later."""
    rng, rows, real = random.Random(seed), [], []
    for minute in range(600):
        reading = (60 * minute, round(rng.gauss(20, 3), 2))
        real.append(reading)
        if (chance := rng.random()) < real_share:
            real.append((reading[0] + 1, round(reading[1] + rng.choice((-1, 1)) * rng.uniform(2, 9), 2)))
        elif chance > 0.8 and jitter is not None:
            rows.append((reading[0] + 1, round(reading[1] + rng.uniform(-jitter, jitter), 2)))
    return sorted(rows + real), real


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("jitter", "real_share"), [(0.05, 0.1), (0.05, 0.005), (0.05, 0), (0, 0.1), (None, 0.2)]
)
def test_auto_removes_retransmissions_and_keeps_real_jumps(harvest, seed, jitter, real_share):
    rows, real = wandering(seed, jitter, real_share)
    harvest.source("s", AUTO)
    harvest.feed("s", page(*rows[:300]), page(*rows[300:]))
    assert table(harvest) == real


def test_auto_is_fitted_once(harvest):
    rows, real = wandering(1, 0.05, 0.1)
    harvest.source("s", AUTO)
    harvest.feed("s", page(*rows))
    noisier = [(10**6 + 60 * n + again, 20 + 1.9 * again) for n in range(900) for again in (0, 1)]
    harvest.feed("s", page(*noisier))
    assert table(harvest) == real + noisier
