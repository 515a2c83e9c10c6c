"""Makes first_release/gleanery.db. Run `PYTHONPATH=tests python -m release.make_database` in the root.

The committed file stands for the databases that users have, so after the release it is never made again.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from kit.brokers import Mosquitto
from kit.harvest import Harvest
from kit.site import Site
from release import world

import gleanery

FOLDER = Path(__file__).with_name("first_release")
_MADE = ("gleanery.db", "drop", "files")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        home = shutil.copytree(FOLDER, Path(scratch, "harvest"), ignore=shutil.ignore_patterns(*_MADE))
        with closing(Site()) as site, Mosquitto(Path(scratch, "broker")) as broker:
            _fill(Harvest(home), site, broker)
        with closing(sqlite3.connect(home / "gleanery.db")) as database:
            database.execute("VACUUM")
        for name in ("drop", "files"):
            shutil.rmtree(FOLDER / name, ignore_errors=True)
            shutil.copytree(home / name, FOLDER / name)
        shutil.copy(home / "gleanery.db", FOLDER)


def _fill(harvest, site, broker):
    environment = world.begin_day(1, harvest, site)
    print(harvest.gleanery("run", exits=1, env=environment).stdout)
    world.listen(1, harvest, broker)
    span = ["--from", world.at(60), "--to", world.at(63)]
    harvest.gleanery("flag", "roof", "--device", "b", *span, "--reason", "cleaning the sensor")
    harvest.gleanery("prune", "log", "--max-size", "100")
    # A bucket of the usual size would make the file too large to commit.
    with patch("pipelines.store.summaries.scope.BUCKET_ROWS", 80):
        gleanery.window("roof", folder=harvest.path, db=harvest.url)


if __name__ == "__main__":
    main()
