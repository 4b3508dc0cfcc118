"""Processes are killed while they write to an object store."""

import pytest

from crashes import survive_kills
from vendors import only


@only("s3")
@pytest.mark.parametrize("vectors", [False, True])
def test_kills(place, vectors):
    survive_kills(place.url, vectors, kills=10, options=place.options)
