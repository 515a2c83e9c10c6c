"""Names that have been released are kept for good. New ones may be added."""

from pathlib import Path

import pytest
from release.public_names import broken, export, public_names

RELEASED = Path(__file__).with_name("public_names.txt").read_text().splitlines()


def test_whatever_was_released_still_works():
    assert broken(RELEASED, public_names()) == []


@pytest.mark.parametrize(
    ("later", "faults"),
    [
        (lambda name, more=1, *, db=None, other=2: None, []),
        (lambda name=None, *, db=None: None, []),
        (lambda name: None, ["default db=None", "keyword db"]),
        (lambda name, *, db="x.db": None, ["default db=None"]),
        (lambda name, *, db=None, more: None, ["needs more"]),
        (lambda *, name, db=None: None, ["argument name in place 1"]),
    ],
)
def test_only_a_change_that_breaks_a_call_counts(later, faults):
    released = list(export("f", lambda name, *, db=None: None))
    assert broken(released, list(export("f", later))) == [f"gleanery.f: {fault}" for fault in faults]
