import pytest
from kit import databases
from kit.clusters import DaskCluster
from kit.harvest import Harvest


@pytest.fixture
def served(tmp_path):
    with databases.throwaway("postgres") as url:
        yield Harvest(tmp_path / "served", url)


@pytest.fixture
def own_cluster(tmp_path):
    """Without workers as yet. A test may kill what it likes."""
    cluster = DaskCluster(tmp_path / "dask")
    yield cluster
    cluster.close()


@pytest.fixture(scope="session")
def two_workers(tmp_path_factory):
    """Shared by many tests, so none may harm it."""
    cluster = DaskCluster(tmp_path_factory.mktemp("dask"))
    cluster.add_workers(2, env={"ONLY_ON_WORKERS": "s3cret-of-the-workers"})
    yield cluster
    cluster.close()
