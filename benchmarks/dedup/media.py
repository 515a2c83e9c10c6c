"""Scores `gleanery dedup DIR` on generated images and clips, among them copies and look-alikes."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import clips
import numpy as np
import pictures
import polars as pl

sys.path.append(str(Path(__file__).resolve().parents[1]))
from measure import measure

# The chance that a picture has no copy, one, two or three.
COPIES = (0.65, 0.2, 0.1, 0.05)
# The most look-alikes in one series.
IMAGE_SERIES, CLIP_SERIES = 40, 10


def plan(rng: pictures.Rng, files: int, longest: int) -> Iterator[list[int]]:
    """Yield, for each series, how many copies each of its pictures gets."""
    while files:
        series = []
        for _ in range(rng.integers(longest // 2, longest + 1)):
            if files:
                series.append(min(int(rng.choice(len(COPIES), p=COPIES)), files - 1))
                files -= series[-1] + 1
        yield series


def write_images(folder: Path, seed: int, number: int, series: list[int]) -> None:
    rng = np.random.default_rng([seed, number])
    # There are only so many plain colours, so they are one series.
    family = pictures.FAMILIES[number % len(pictures.FAMILIES)] if number else pictures.plains
    drawn = family(rng, pictures.SIZES[rng.integers(len(pictures.SIZES))])
    for at, (image, copies) in enumerate(zip(drawn, series, strict=False)):
        stem = f"{family.__name__}_{number}.{at}"
        suffix, data = pictures.original(rng, image)
        (folder / f"{stem}-0.{suffix}").write_bytes(data)
        for copy in range(1, copies + 1):
            ending, copied = pictures.copy_of(rng, data)
            (folder / f"{stem}-{copy}-{ending}").write_bytes(copied)


def write_clips(folder: Path, seed: int, number: int, series: list[int]) -> None:
    rng = np.random.default_rng([seed, number])
    family = clips.FAMILIES[number % len(clips.FAMILIES)]
    seconds, rate = int(rng.integers(2, 6)), int(rng.choice([12, 24, 25]))
    for at, film in enumerate(islice(family(rng, seconds), len(series))):
        stem, frames = f"{family.__name__}_{number}.{at}", [film(n / rate) for n in range(seconds * rate)]
        clips.write(folder / f"{stem}-0.mp4", frames, "mp4v", rate)
        for copy in range(1, series[at] + 1):
            clips.write_copy(rng, folder / f"{stem}-{copy}", frames, rate)


def generate(kind: str, files: int, seed: int, folder: Path) -> None:
    write, longest = (write_images, IMAGE_SERIES) if kind == "images" else (write_clips, CLIP_SERIES)
    folder.mkdir(parents=True)
    # In other processes, since a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        planned = enumerate(plan(np.random.default_rng(seed), files, longest))
        for job in [pool.submit(write, folder, seed, *entry) for entry in planned]:
            job.result()


def score(found: pl.DataFrame) -> str:
    """Count pairs of files. What a name has before its first hyphen tells which picture it shows."""

    def pairs(*by: str) -> int:
        return sum(size * (size - 1) // 2 for size in found.group_by(by).len()["len"])

    right, planted, claimed = pairs("picture", "cluster"), pairs("picture"), pairs("cluster")
    precision, recall = (right / total if total else 1 for total in (claimed, planted))
    return f"{found.height:,} | {planted:,} | {precision:.4f} | {recall:.4f}"


def run(kind: str, folder: Path) -> None:
    command = [Path(sys.executable).with_name("gleanery"), "dedup", kind, "--clusters", f"{kind}.csv"]
    cost = measure(command, folder)
    found = pl.read_csv(folder / f"{kind}.csv").with_columns(
        picture=pl.col("id").str.extract(r"^([^-]+)"), family=pl.col("id").str.extract(r"^([^_]+)")
    )
    print(
        f"| {kind} | {score(found)} | {cost.seconds:.0f} | {cost.cpu_seconds:.0f} | {cost.megabytes:,.0f} |"
    )
    for (family,), part in found.group_by("family", maintain_order=True):
        print(f"| {kind}: {family} | {score(part)} | | | |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000)
    parser.add_argument("--clips", type=int, default=500)
    parser.add_argument("--seed", type=int, default=11, help="1 and 7 were used for tuning")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the generated files for the next run")
    options = parser.parse_args()
    print("| set | files | planted pairs | precision | recall | seconds | CPU seconds | peak MB |")
    print("| --- " * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        for kind, files in (("images", options.images), ("clips", options.clips)):
            if files:
                if not (folder / kind).exists():
                    generate(kind, files, options.seed, folder / kind)
                run(kind, folder)


if __name__ == "__main__":
    main()
