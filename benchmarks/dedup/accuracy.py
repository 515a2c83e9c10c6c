"""Scores Gleanery and Splink on the public sets and on invented ones, each with one configuration."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from invented import invent
from labelled import PUBLIC, public
from whole_process import run_gleanery, run_splink, write_input

INVENTED = ("airports", "townships", "gazetteers", "catalogues", "organisations")


def lost(tool: Callable[[Path], tuple[Any, Any]], folder: Path) -> str:
    try:
        clusters, _ = tool(folder)
    except SystemExit:
        return "fails"
    return f"{1 - len(set(clusters)) / len(clusters):.2%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[*PUBLIC, *INVENTED])
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has splink and pandas")
    options = parser.parse_args()
    tools = run_gleanery, partial(run_splink, python=options.peer_python)
    print("| set | rows | F1 | Splink's | lost without duplicates | Splink's | CPU seconds | Splink's |")
    print("| --- " * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sets:
            # Training uses other seeds.
            table = public(name) if name in PUBLIC else invent(name, 4_000, seed=100)
            write_input(table, folder := Path(scratch))
            rounds = [[tool(folder) for tool in tools] for _ in range(3 if table.rows.height > 20_000 else 1)]
            scores = [f"{table.score(clusters)[0]:.4f}" for clusters, _ in rounds[0]]
            cpu = [
                f"{median(cost.cpu_seconds for _, cost in runs):.1f}" for runs in zip(*rounds, strict=True)
            ]
            write_input(table.with_duplicates_of(0), folder)
            figures = [*scores, *(lost(tool, folder) for tool in tools), *cpu]
            print(f"| {name} | {table.rows.height:,} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
