"""A DB-API connection, through Deltaic's ADBC driver. It needs `adbc-driver-manager` and pyarrow."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import adbc_driver_manager.dbapi


def driver_path() -> str:
    """The library for an ADBC driver manager to load."""
    package = Path(__file__).parent
    in_wheel = package / "lib/libdeltaic.so"
    return str(in_wheel if in_wheel.exists() else package.parents[1] / "lib/libdeltaic.so")


def connect(
    warehouse: str | os.PathLike[str] | None = None, options: Mapping[str, str] | None = None
) -> adbc_driver_manager.dbapi.Connection:
    """`options` are `threads`, `memory_limit` and storage options. Each statement commits."""
    import adbc_driver_manager.dbapi

    given = {"uri": os.fspath(warehouse or ""), **(options or {})}
    return adbc_driver_manager.dbapi.connect(driver=driver_path(), db_kwargs=given, autocommit=True)
