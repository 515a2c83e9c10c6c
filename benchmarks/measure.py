"""Times a whole process, and reads its peak memory."""

import compileall
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


@cache
def compile_packages() -> None:
    """As pip does on installing. Under PYTHONDONTWRITEBYTECODE, a checkout is compiled at each start."""
    for package in ("gleanery", "crawler", "pipelines", "cleaning"):
        compileall.compile_dir(Path(__file__).resolve().parents[1] / package, quiet=1)


def measure(command: Sequence[str | Path], folder: Path) -> Cost:
    compile_packages()
    log = folder / "output.log"
    with log.open("w") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read_text()[-2000:]}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)
