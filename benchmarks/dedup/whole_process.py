"""Runs `gleanery dedup` and the Splink script as their users would."""

import sys
from pathlib import Path
from typing import Any

import polars as pl
from labelled import SHARED, Labelled

sys.path.append(str(Path(__file__).resolve().parents[1]))
from measure import Cost, measure


def write_input(table: Labelled, folder: Path) -> None:
    table.rows.with_row_index("id").write_csv(folder / "in.csv")


def run_gleanery(folder: Path, *flags: str) -> tuple[Any, Cost]:
    command = [Path(sys.executable).with_name("gleanery"), "dedup", "in.csv", "-o", "out.csv"]
    return _clusters_of([*command, "--id", "id", "--clusters", "clusters.csv", *flags], folder)


def run_splink(folder: Path, python: str) -> tuple[Any, Cost]:
    script = SHARED / "peers/splink_dedup.py"
    return _clusters_of([Path(python).absolute(), script, "in.csv", "clusters.csv"], folder)


def _clusters_of(command: list[Any], folder: Path) -> tuple[Any, Cost]:
    cost = measure(command, folder)
    return pl.read_csv(folder / "clusters.csv").sort("id")["cluster"].rank("dense").to_numpy(), cost
