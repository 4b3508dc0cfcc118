"""Processes are killed while they write to an object store."""

import pytest

from crashes import survive_kills


@pytest.mark.parametrize("place", ["s3"], indirect=True)
@pytest.mark.parametrize("vectors", [False, True])
def test_kills(place, vectors):
    survive_kills(place.url, vectors, kills=10, options=place.options)
