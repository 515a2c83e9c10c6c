import pytest
from kit.clusters import DaskCluster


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
