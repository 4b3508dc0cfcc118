"""SQL over tables, files and data frames."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from deltaic import _native, _values
from deltaic.result import Result, input_stream
from deltaic.table import DeltaTable
from deltaic.writer import Target, write_deltalake

Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any]


class Connection:
    """Settings and registered names, shared by queries and writes. Made by `connect`."""

    def __init__(self, settings: _native.Settings) -> None:
        self._settings = settings
        self._connection = _native.Connection(settings, _native.Dialect.SPARK)

    def sql(self, query: str, params: Parameters = ()) -> Result:
        """Run a query in Spark's dialect. A sequence fills `?`, and a mapping `:name`."""
        if isinstance(params, str | bytes):
            raise TypeError("params is a list or a dict of values")
        named = params.items() if isinstance(params, Mapping) else [("", one) for one in params]
        values = [(name, *_values.typed_text(value)) for name, value in named]
        return Result(self._connection.sql(query, values))

    def register(self, name: str, data: Any) -> None:
        """Make a `DeltaTable` or a data frame visible to SQL. A stream is read into memory."""
        if isinstance(data, DeltaTable):
            self._connection.register_table(name, data._table)
        else:
            self._connection.register_rows(name, input_stream(data))

    def table(self, path: str | os.PathLike[str], version: int | None = None) -> DeltaTable:
        return DeltaTable._wrap(_native.Table.open(_as_path(path), version, self._settings))

    def write(self, data: Any, table: Target, **options: Any) -> None:
        """Takes the options of `write_deltalake`, with `predicate` in Spark's dialect."""
        target = table if isinstance(table, DeltaTable) else _as_path(table)
        write_deltalake(target, data, **options, _session=(self._settings, _native.Dialect.SPARK))


def _as_path(table: str | os.PathLike[str]) -> str:
    return _native.table_path(table) if isinstance(table, str) else os.fspath(table)


def connect(*, threads: int | None = None, memory_limit: int | str | None = None) -> Connection:
    """By default all cores and half the memory are used. A limit is bytes, or such as "2GB"."""
    settings = _native.Settings()
    if threads is not None:
        settings.threads = threads
    if memory_limit is not None:
        settings.memory_limit = _native.parse_byte_size(str(memory_limit))
    return Connection(settings)


def sql(query: str, params: Parameters = ()) -> Result:
    """Run a query in Spark's dialect, such as SELECT * FROM delta.`path` WHERE k = ?."""
    return connect().sql(query, params)


class QueryBuilder:
    """SQL over registered tables, in the dialect of `deltalake`. `session_config` is unused."""

    def __init__(self, session_config: dict[str, str] | None = None) -> None:
        self._connection = _native.Connection(_native.Settings(), _native.Dialect.DELTALAKE)

    def register(self, table_name: str, delta_table: DeltaTable) -> QueryBuilder:
        self._connection.register_table(table_name, delta_table._table)
        return self

    def execute(self, sql: str) -> Result:
        return Result(self._connection.sql(sql, []))
