"""Writing data frames to tables."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

from deltaic import _native
from deltaic.exceptions import InvalidArgumentError
from deltaic.properties import CommitProperties, PostCommitHookProperties, WriterProperties
from deltaic.result import input_stream
from deltaic.table import DeltaTable

Target: TypeAlias = str | os.PathLike[str] | DeltaTable

_SCHEMA_MODES = {
    None: _native.SchemaMode.KEEP,
    "merge": _native.SchemaMode.MERGE,
    "overwrite": _native.SchemaMode.OVERWRITE,
}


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
    _session: tuple[_native.Settings, _native.Dialect] | None = None,
) -> None:
    """Write anything that exports an Arrow stream, in one commit.

    An overwrite replaces the rows for which `predicate` holds, or with the dynamic mode the
    partitions that the data has, or else everything. `name`, `description` and `configuration`
    apply to a new table. A `DeltaTable` is written from its own version and moves to the new one.
    """
    if schema_mode not in _SCHEMA_MODES:
        raise InvalidArgumentError(f"schema_mode is 'merge' or 'overwrite', not {schema_mode!r}")
    if partition_overwrite_mode not in ("static", "dynamic"):
        raise InvalidArgumentError("partition_overwrite_mode is 'static' or 'dynamic'")
    options = _native.WriteOptions(mode)
    settings, options.dialect = _session or (_native.Settings(), _native.Dialect.DELTALAKE)
    options.schema_mode = _SCHEMA_MODES[schema_mode]
    if partition_by is not None:
        is_one = isinstance(partition_by, str)
        options.partition_by = [str(partition_by)] if is_one else list(partition_by)
    options.replace_where = predicate
    options.dynamic_partition_overwrite = partition_overwrite_mode == "dynamic"
    options.truncate_timestamps = truncate_timestamps
    options.name = name
    options.description = description
    entries = (configuration or {}).items()
    options.properties = {str(key): str(value) for key, value in entries if value is not None}
    options.target_file_size = target_file_size
    for group in (writer_properties, commit_properties, post_commithook_properties):
        if group is not None:
            group._apply(options)

    if isinstance(table_or_uri, DeltaTable):
        table = table_or_uri._table
        table_or_uri._table = table.at_version(table.write(input_stream(data), options).version)
    else:
        _native.write_table(os.fspath(table_or_uri), input_stream(data), options, settings)
