"""Copying between Delta tables and CrateDB, with the URLs of `deltaic load` and `deltaic save`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from deltaic import _native
from deltaic.connection import Connection, _name, connect
from deltaic.result import Result


class Loaded(NamedTuple):
    version: int
    rows_written: int
    rows_deleted: int


def load(
    source: str | os.PathLike[str],
    cluster_url: str = "",
    *,
    columns: Sequence[str] = (),
    where: str = "",
    key: Sequence[str] = (),
    incremental: bool = False,
    truncate_timestamps: bool = False,
    rename_columns: bool = False,
    connection: Connection | None = None,
) -> Loaded:
    """Copy a Delta table to CrateDB. The cluster is by default CRATEDB_CLUSTER_URL."""
    transfer = _native.CrateTransfer(_name(source), cluster_url)
    transfer.columns = [columns] if isinstance(columns, str) else list(columns)
    transfer.key = [key] if isinstance(key, str) else list(key)
    transfer.where, transfer.incremental = where, incremental
    transfer.truncate_timestamps, transfer.rename_columns = truncate_timestamps, rename_columns
    return Loaded(*_native.load_into_cratedb((connection or connect())._connection, transfer))


def save(
    cluster_url: str, target: str | os.PathLike[str], *, connection: Connection | None = None
) -> int:
    """Copy a CrateDB table to Delta in one commit, and return its version."""
    transfer = _native.CrateTransfer(_name(target), cluster_url)
    return _native.save_from_cratedb((connection or connect())._connection, transfer).version


def sql(statement: str, cluster_url: str = "") -> Result:
    """Run one statement of CrateDB's SQL."""
    return Result(_native.query_cratedb(cluster_url, statement))
