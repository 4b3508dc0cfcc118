"""Committing data files that another program wrote."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from deltaic import _native
from deltaic._options import settings, write_options
from deltaic.properties import CommitProperties, PostCommitHookProperties, Transaction
from deltaic.schema import Schema

__all__ = [
    "AddAction",
    "CommitProperties",
    "PostCommitHookProperties",
    "RemoveAction",
    "Transaction",
    "create_table_with_add_actions",
]


@dataclass
class AddAction:
    """A Parquet file in the table's folder. The path is not escaped, and `stats` is JSON."""

    path: str
    size: int
    partition_values: Mapping[str, str | None]
    modification_time: int
    data_change: bool
    stats: str


@dataclass
class RemoveAction:
    """Only the path and `data_change` are used: the rest comes from the log and the clock."""

    path: str
    data_change: bool
    deletion_timestamp: int | None
    size: int | None = None
    partition_values: Mapping[str, str | None] | None = None


def _file_change(actions: Sequence[AddAction | RemoveAction], schema: Any) -> _native.FileChange:
    from urllib.parse import quote

    added, removed = [], []
    for action in actions:
        uri = quote(action.path, safe="/=")
        if isinstance(action, RemoveAction):
            removed.append((uri, action.data_change))
        else:
            partition = list(action.partition_values.items())
            facts = action.size, action.modification_time, action.data_change, action.stats or None
            added.append(_native.AddFile(uri, partition, *facts))
    return _native.FileChange(Schema._coerce(schema).to_json(), added, removed)


def create_table_with_add_actions(
    table_uri: str | os.PathLike[str],
    schema: Any,
    add_actions: Sequence[AddAction],
    mode: Literal["error", "append", "overwrite", "ignore"] = "error",
    partition_by: list[str] | str | None = None,
    name: str | None = None,
    description: str | None = None,
    configuration: Mapping[str, str | None] | None = None,
    storage_options: dict[str, str] | None = None,
    *,
    commit_properties: CommitProperties | None = None,
    post_commithook_properties: PostCommitHookProperties | None = None,
) -> None:
    """Create a table from files that are already in its folder."""
    options = write_options(
        mode=mode,
        partition_by=partition_by,
        name=name,
        description=description,
        configuration=configuration,
        commit_properties=commit_properties,
        post_commithook_properties=post_commithook_properties,
    )
    change = _file_change(add_actions, schema)
    _native.commit_files(os.fspath(table_uri), change, options, settings(storage_options))
