"""Measures what the order of rules does: wrong changes, time and memory, against running them as listed.

The list is shuffled. The baseline is also run in the right order, which shows that its faults are due to
order alone. Our time includes parsing, the proof, and checking and indexing the look-up tables.
"""

import argparse
import random
import resource
import sys
import time
from dataclasses import replace

import polars as pl
from one_by_one import OneByOne, as_text, number
from stations import RULES_PER_SENSOR, registry, world, wrong_cells

from cleaning.fixes import fix_chain, regex_fix
from cleaning.rules.expressions.sql import parse
from cleaning.rules.model import Check, Lookup, Mend, Period, Reject, Repeat, Rule, Set
from cleaning.rules.running.engine import Engine
from cleaning.rules.soundness import judge

BY_DEVICE = {"device": "id"}


def setting(name, when, values, **order):
    return Rule(
        name, Set({column: parse(text) for column, text in values.items()}), when and parse(when), **order
    )


def shared_rules():
    """Yield each rule with its twin for the baseline, in an order that is right."""
    device, wind = pl.col("device"), number("wind")

    def turn(run):
        for _ in range(5):
            if not run.rows.select((wind >= 360).any()).item():
                break
            run.write("turn", "wind", as_text(wind - 360), wind >= 360)

    yield (
        Rule("name", Mend({"device": fix_chain(["trim", "upper"])})),
        lambda run: run.write("name", "device", device.str.strip_chars().str.to_uppercase()),
    )
    yield (
        Rule("tests", Reject(parse("device like 'TEST%'"))),
        lambda run: run.reject("tests", device.str.starts_with("TEST")),
    )
    yield (
        Rule("known", Lookup("devices", BY_DEVICE, "exists")),
        lambda run: run.flag("known", run.theirs("id").is_null()),
    )
    yield (
        Rule("site", Lookup("devices", BY_DEVICE, "fill", {"site": "site"})),
        lambda run: run.fill("site", "site", "site"),
    )
    yield (
        Rule("model", Lookup("devices", BY_DEVICE, "agrees", {"model": "model"})),
        lambda run: run.flag("model", pl.col("model").ne_missing(run.theirs("model"))),
    )
    yield (
        Rule("owner", Lookup("devices", BY_DEVICE, "replace", {"owner": "owner"})),
        lambda run: run.write_found("owner", "owner", run.theirs("owner")),
    )
    yield (
        Rule(
            "offset", Lookup("calibrations", BY_DEVICE, "fill", {"offset": "offset"}, Period("time", "start"))
        ),
        lambda run: run.write_found("offset", "offset", run.calibration()),
    )
    yield Rule("wrap", Repeat(("turn",), parse("wind >= 360"), 5)), turn
    yield setting("turn", None, {"wind": "wind - 360"}), lambda run: None
    yield (
        Rule("compass", Check(parse("wind between 0 and 359"))),
        lambda run: run.flag("compass", ~wind.is_between(0, 359)),
    )


def sensor_rules(sensor):
    temp, unit, band = (f"{name}{sensor}" for name in ("temp", "unit", "band"))
    value, name = number(temp), lambda kind: f"{kind}{sensor}"
    is_fahrenheit = pl.col(unit) == "F"

    def after(kind, rule, earlier=None):
        return replace(rule, id=name(kind), after=(name(earlier),) if earlier else ())

    def convert(run):
        run.write(name("celsius"), temp, as_text((value - 32) / 1.8), is_fahrenheit & value.is_not_null())
        run.write(name("celsius"), unit, pl.lit("C"), is_fahrenheit)

    def calibrate(run):
        offset = run.column("offset").cast(pl.Float64)
        run.write(name("calibrate"), temp, as_text(value + offset), (offset != 0) & value.is_not_null())

    def branch(label, least):
        return lambda run: run.write(
            name(label), band, pl.lit(label), (value > least) & run.column(band).is_null()
        )

    tidy = pl.col(temp).str.replace(r"\s*deg$", "").str.replace(r"^(-?\d+),(\d+)$", "$1.$2")
    yield (
        Rule(name("notation"), Mend({temp: fix_chain([regex_fix(r"\s*deg$", ""), "decimal_comma"])})),
        lambda run: run.write(name("notation"), temp, tidy),
    )
    yield (
        after("marker", setting("", f"{temp} = -999", {temp: "null"}), "notation"),
        lambda run: run.write(name("marker"), temp, pl.lit(None), value == -999),
    )
    yield (
        after("celsius", setting("", f"{unit} = 'F'", {temp: f"({temp} - 32) / 1.8", unit: "'C'"}), "marker"),
        convert,
    )
    yield after("calibrate", setting("", "offset <> 0", {temp: f"{temp} + offset"}), "celsius"), calibrate
    yield (
        after("plausible", Rule("", Check(parse(f"{temp} between -50 and 60"), (temp,))), "calibrate"),
        lambda run: run.empty(name("plausible"), temp, ~value.is_between(-50, 60)),
    )
    yield (
        after("normal", Rule("", Lookup("devices", BY_DEVICE, "fill", {temp: "normal"})), "plausible"),
        lambda run: run.fill(name("normal"), temp, "normal"),
    )
    yield setting(name("scorching"), f"{temp} > 40", {band: "'scorching'"}), branch("scorching", 40)
    yield (
        setting(name("hot"), f"{temp} > 30", {band: "'hot'"}, conflicts=(name("scorching"),)),
        branch("hot", 30),
    )
    yield (
        Rule(name("frost"), Check(parse(f"{temp} > -5 or wind < 180"))),
        lambda run: run.flag(name("frost"), (value <= -5) & (number("wind") >= 180)),
    )
    yield (
        Rule(name("serviced"), Reject(parse(f"state = 'service' and {temp} > 35"))),
        lambda run: run.reject(name("serviced"), (pl.col("state") == "service") & (value > 35)),
    )


def rule_pairs(sensors, *, shuffled):
    pairs = [*shared_rules(), *(pair for sensor in range(sensors) for pair in sensor_rules(sensor))]
    return random.Random(0).sample(pairs, len(pairs)) if shuffled else pairs


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, time.perf_counter() - wall, time.process_time() - cpu


def chained(sensors, data):
    parse.cache_clear()
    verdict = judge([rule for rule, _ in rule_pairs(sensors, shuffled=True)], data.rows.schema)
    if verdict.chain is None:
        sys.exit("\n".join(finding.message for finding in verdict.findings))
    outcome = Engine(verdict.chain, data.rows.schema, data.tables).run(data.rows)
    return outcome.rows.with_row_index().filter(~pl.col("index").is_in(outcome.rejected["index"].implode()))


def in_turn(pairs, data):
    run = OneByOne(data.rows, data.tables)
    for _, twin in pairs:
        twin(run)
    return run.rows


def compare(count, height, devices):
    sensors = count // RULES_PER_SENSOR - 1
    data = world(sensors, height, devices)
    listed, ordered = (rule_pairs(sensors, shuffled=shuffled) for shuffled in (True, False))
    ways = {
        "chain": lambda: chained(sensors, data),
        "as listed": lambda: in_turn(listed, data),
        "ordered by hand": lambda: in_turn(ordered, data),
    }
    costs = {}
    for way, work in ways.items():
        rows, *costs[way] = timed(work)
        wrong = wrong_cells(rows, rows["index"], data.truth)
        del rows
        wall, cpu = costs[way]
        ratios = f"{wall / costs['chain'][0]:5.1f} {cpu / costs['chain'][1]:9.1f}"
        print(f"{len(listed):5} {way:16} {wrong:11,} {wall:7.2f} {cpu:7.2f} {ratios}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, nargs="+", default=[20, 50, 100, 200], help="in tens, from 20")
    parser.add_argument("--rows", type=int, default=350_000)
    parser.add_argument("--lookup-rows", type=int, default=9_000_000)
    options = parser.parse_args()
    devices = registry(options.lookup_rows)
    print(f"rules {'run':16} wrong cells  wall s   CPU s ratio CPU ratio")
    for count in options.rules:
        compare(count, options.rows, devices)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"Peak memory, with the generator and the baseline: {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
