import pytest


@pytest.fixture
def short_holds(monkeypatch):
    """A writer of a group tries the seats in turn, and waits this long at each that is taken."""
    for driver in ("postgres", "mariadb"):
        monkeypatch.setattr(f"pipelines.store.drivers.{driver}.HOLD_SECONDS", 0.1)
