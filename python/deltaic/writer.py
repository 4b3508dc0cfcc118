"""Making tables from data frames and from Parquet files."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

from deltaic import _native
from deltaic._options import settings, write_options
from deltaic.properties import BloomFilterProperties as BloomFilterProperties
from deltaic.properties import ColumnProperties as ColumnProperties
from deltaic.properties import CommitProperties, PostCommitHookProperties, WriterProperties
from deltaic.result import input_stream
from deltaic.schema import Schema
from deltaic.table import DeltaTable

Target: TypeAlias = str | os.PathLike[str] | DeltaTable


def write_deltalake(
    table_or_uri: Target,
    data: Any,
    *,
    partition_by: Sequence[str] | str | None = None,
    mode: Literal["error", "errorifexists", "append", "overwrite", "ignore"] = "error",
    name: str | None = None,
    description: str | None = None,
    configuration: Mapping[str, str | None] | None = None,
    schema_mode: Literal["merge", "overwrite"] | None = None,
    storage_options: dict[str, str] | None = None,
    predicate: str | None = None,
    target_file_size: int | None = None,
    writer_properties: WriterProperties | None = None,
    commit_properties: CommitProperties | None = None,
    post_commithook_properties: PostCommitHookProperties | None = None,
    partition_overwrite_mode: Literal["static", "dynamic"] = "static",
    truncate_timestamps: bool = False,
) -> None:
    """Write anything that exports an Arrow stream, in one commit.

    An overwrite replaces the rows for which `predicate` holds, or with the dynamic mode the
    partitions that the data has, or else everything. `name`, `description` and `configuration`
    apply to a new table. A `DeltaTable` is written from its own version and moves to the new one.
    """
    options = write_options(
        mode=mode,
        partition_by=partition_by,
        name=name,
        description=description,
        configuration=configuration,
        schema_mode=schema_mode,
        predicate=predicate,
        target_file_size=target_file_size,
        writer_properties=writer_properties,
        commit_properties=commit_properties,
        post_commithook_properties=post_commithook_properties,
        partition_overwrite_mode=partition_overwrite_mode,
        truncate_timestamps=truncate_timestamps,
    )
    if isinstance(table_or_uri, DeltaTable):
        table_or_uri._write(data, options)
    else:
        stream = input_stream(data)
        _native.write_table(os.fspath(table_or_uri), stream, options, settings(storage_options))


def convert_to_deltalake(
    uri: str | os.PathLike[str],
    mode: Literal["error", "ignore"] = "error",
    partition_by: Any = None,
    partition_strategy: Literal["hive", "directory"] | None = None,
    name: str | None = None,
    description: str | None = None,
    configuration: Mapping[str, str | None] | None = None,
    storage_options: dict[str, str] | None = None,
    *,
    collect_stats: bool = True,
    commit_properties: CommitProperties | None = None,
    post_commithook_properties: PostCommitHookProperties | None = None,
) -> None:
    """Adopt a Parquet folder in place. Without the schema `partition_by`, partitions are inferred."""
    table = write_options(
        mode=mode,
        name=name,
        description=description,
        configuration=configuration,
        commit_properties=commit_properties,
        post_commithook_properties=post_commithook_properties,
    )
    partitions = None if partition_by is None else Schema._coerce(partition_by).to_json()
    options = _native.ConvertOptions(
        partitions, partition_strategy == "directory", collect_stats, table
    )
    _native.convert_to_delta(os.fspath(uri), options, settings(storage_options))
