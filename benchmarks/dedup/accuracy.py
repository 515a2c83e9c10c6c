"""Scores Gleanery and Splink on the public sets and on invented ones, each with one configuration."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean, median

from invented import invent
from labelled import PUBLIC, Labelled, public
from whole_process import run_gleanery, run_splink, write_input

INVENTED = ("airports", "townships", "gazetteers", "catalogues", "organisations", "products", "devices")


def tables() -> Iterator[Labelled]:
    yield from map(public, PUBLIC)
    # Training uses other seeds.
    yield from (invent(kind, 4_000, seed=100) for kind in INVENTED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has splink and pandas")
    tools = run_gleanery, partial(run_splink, python=parser.parse_args().peer_python)
    print("| set | rows | F1 | Splink's | lost without duplicates | Splink's | CPU seconds | Splink's |")
    print("| --- " * 8 + "|")
    scores = {}
    with tempfile.TemporaryDirectory() as scratch:
        for table in tables():
            write_input(table, folder := Path(scratch))
            rounds = [[tool(folder) for tool in tools] for _ in range(3 if table.rows.height > 20_000 else 1)]
            scores[table.name] = [table.score(clusters)[0] for clusters, _ in rounds[0]]
            cpu = [median(cost.cpu_seconds for _, cost in runs) for runs in zip(*rounds, strict=True)]
            write_input(table.with_duplicates_of(0), folder)
            lost = [
                1 - len(set(clusters)) / len(clusters) for clusters, _ in (tool(folder) for tool in tools)
            ]
            figures = (
                [f"{f1:.4f}" for f1 in scores[table.name]]
                + [f"{n:.2%}" for n in lost]
                + [f"{s:.1f}" for s in cpu]
            )
            print(f"| {table.name} | {table.rows.height:,} | {' | '.join(figures)} |", flush=True)
    ours, theirs = map(mean, zip(*(scores[name] for name in PUBLIC if name != "abt_buy"), strict=True))
    print(f"\nMean F1 on the public sets other than abt_buy: {ours:.3f}, and Splink {theirs:.3f}.")


if __name__ == "__main__":
    main()
