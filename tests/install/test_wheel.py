"""The wheel holds what an installed Gleanery needs."""

import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ("gleanery", "crawler", "pipelines", "cleaning")


def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(tmp_path):
    pytest.importorskip("setuptools", minversion="77")
    # Built from a copy, since an earlier build's leftovers could supply a file that is not declared.
    for name in ("pyproject.toml", "requirements.txt", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    for name in (*PACKAGES, "sources", "tests"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    files = (path for name in PACKAGES for path in (tmp_path / name).rglob("*") if path.is_file())
    needed = {path.relative_to(tmp_path).as_posix() for path in files}

    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True)

    with ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == needed
