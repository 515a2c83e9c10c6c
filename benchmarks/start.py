"""How long `gleanery --help` takes, beside a Python that only imports Typer."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import measure

COMMANDS: dict[str, list[str | Path]] = {
    'python -c "import typer"': [sys.executable, "-c", "import typer"],
    "gleanery --help": [Path(sys.executable).with_name("gleanery"), "--help"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    with tempfile.TemporaryDirectory() as scratch:
        rounds = [
            [measure(command, Path(scratch)) for command in COMMANDS.values()]
            for _ in range(parser.parse_args().rounds)
        ]
    floor = median(costs[0].seconds for costs in rounds)
    print("| command | seconds | CPU seconds | ratio |\n| --- | --- | --- | --- |")
    for name, costs in zip(COMMANDS, zip(*rounds, strict=True), strict=True):
        seconds, cpu = median(cost.seconds for cost in costs), median(cost.cpu_seconds for cost in costs)
        print(f"| `{name}` | {seconds:.3f} | {cpu:.3f} | {seconds / floor:.1f} |")


if __name__ == "__main__":
    main()
