import pytest

import deltaic


@pytest.fixture
def path(tmp_path):
    """Where a test's table goes."""
    return tmp_path / "table"


@pytest.fixture
def lake(tmp_path):
    return deltaic.connect(tmp_path / "warehouse")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DELTAIC_WAREHOUSE", raising=False)
