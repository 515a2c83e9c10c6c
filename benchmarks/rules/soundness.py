"""How long the check of 200 rules takes, and whether it finds every planted fault.

python benchmarks/rules/soundness.py [--sets 1000]
"""

import argparse
import sys
import time
from collections import Counter
from random import Random

from rule_sets import faults, is_found, rule, shapes, sound_set

from cleaning.rules.soundness import judge

MOST_SECONDS = 2


def time_shapes(count: int) -> bool:
    judge([rule("start_up", check="t > 0")])
    print(f"| {count} rules | CPU seconds | stages | errors | undecided |\n| --- | --- | --- | --- | --- |")
    is_met = True
    for name, rules in shapes(count).items():
        started = time.process_time()
        verdict = judge(rules)
        seconds = time.process_time() - started
        errors = sum(finding.is_error for finding in verdict.findings)
        stages = len(verdict.chain.stages) if verdict.chain else "-"
        print(f"| {name} | {seconds:.2f} | {stages} | {errors} | {len(verdict.undecided)} |", flush=True)
        is_met &= seconds < MOST_SECONDS and not errors
    return is_met


def find_faults(sets: int, kinds: int) -> bool:
    planted, found, alarms = Counter(), Counter(), 0
    for seed in range(sets):
        random = Random(seed)
        rules = sound_set(random, random.choice((5, 10, 20, 40)))
        if errors := [finding for finding in judge(rules).findings if finding.is_error]:
            alarms += 1
            print(f"false alarm in set {seed}: {errors[0]}")
        choices = list(faults(random, rules).items())
        for name, (kind, added) in random.sample(choices, min(kinds, len(choices))):
            planted[name] += 1
            if is_found(judge(random.sample(rules + added, len(rules + added))), kind, added):
                found[name] += 1
            else:
                print(f"missed in set {seed}: {name}")
    print("\n| fault | planted | found |\n| --- | --- | --- |")
    for name in sorted(planted):
        print(f"| {name} | {planted[name]} | {found[name]} |")
    print(
        f"\n{found.total()} of {planted.total()} faults found. False alarms in {sets} sound sets: {alarms}."
    )
    return found == planted and not alarms


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, default=200)
    parser.add_argument("--sets", type=int, default=1000)
    parser.add_argument(
        "--kinds", type=int, default=99, help="how many faults to plant in each set, one at a time"
    )
    options = parser.parse_args()
    sys.exit(not all([time_shapes(options.rules), find_faults(options.sets, options.kinds)]))
