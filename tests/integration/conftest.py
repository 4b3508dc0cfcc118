import pytest

import servers


def pytest_collection_modifyitems(items):
    """The tests that need a cluster go first, so that all others share one local Spark."""
    items.sort(key=lambda item: item.path.name != "test_on_spark.py")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with servers.spark("local[2]", tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, retries = tmp_path_factory.mktemp("spark"), {"spark.task.maxFailures": 2}
    with servers.spark("local-cluster[2,1,1024]", folder, **retries) as session:
        yield session
