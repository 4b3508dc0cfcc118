"""The keyword arguments of a write, as native options."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from deltaic import _native
from deltaic.exceptions import InvalidArgumentError
from deltaic.properties import CommitProperties, PostCommitHookProperties, WriterProperties

_SCHEMA_MODES = {
    None: _native.SchemaMode.KEEP,
    "merge": _native.SchemaMode.MERGE,
    "overwrite": _native.SchemaMode.OVERWRITE,
}


def write_options(
    dialect: _native.Dialect = _native.Dialect.DELTALAKE,
    /,
    *,
    mode: str = "error",
    partition_by: Sequence[str] | str | None = None,
    name: str | None = None,
    description: str | None = None,
    configuration: Mapping[str, str | None] | None = None,
    schema_mode: str | None = None,
    predicate: str | None = None,
    target_file_size: int | None = None,
    writer_properties: WriterProperties | None = None,
    commit_properties: CommitProperties | None = None,
    post_commithook_properties: PostCommitHookProperties | None = None,
    partition_overwrite_mode: str = "static",
    truncate_timestamps: bool = False,
) -> _native.WriteOptions:
    if schema_mode not in _SCHEMA_MODES:
        raise InvalidArgumentError(f"schema_mode is 'merge' or 'overwrite', not {schema_mode!r}")
    if partition_overwrite_mode not in ("static", "dynamic"):
        raise InvalidArgumentError("partition_overwrite_mode is 'static' or 'dynamic'")
    options = _native.WriteOptions(mode)
    options.dialect = dialect
    options.map_awkward_names = dialect == _native.Dialect.SPARK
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
    return options


def commit_options(
    commit: CommitProperties | None,
    hooks: PostCommitHookProperties | None,
    files: WriterProperties | None = None,
) -> _native.WriteOptions:
    return write_options(
        commit_properties=commit, post_commithook_properties=hooks, writer_properties=files
    )


def settings(
    storage_options: Mapping[str, object] | None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
) -> _native.Settings:
    given = (storage_options or {}).items()
    result = _native.Settings()
    result.storage = {name: str(value) for name, value in given if value is not None}
    if threads is not None:
        result.threads = threads
    if memory_limit is not None:
        result.memory_limit = _native.parse_byte_size(str(memory_limit))
    return result
