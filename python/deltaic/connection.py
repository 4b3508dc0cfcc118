"""SQL over tables, files and data frames."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from deltaic import _native, _options, _values
from deltaic._options import write_options
from deltaic.builder import TableBuilder
from deltaic.exceptions import InvalidArgumentError
from deltaic.result import Result, input_stream
from deltaic.table import DeltaTable
from deltaic.writer import Target

Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any]


class Verification(NamedTuple):
    """A sound table has no problems. Readable versions are runs, each as its first and last."""

    problems: list[str]
    readable_versions: list[tuple[int, int]]
    files_checked: int


class Connection:
    """A warehouse, settings and registered names. Made by `connect`.

    A table is a name in the warehouse's catalog, or a path: a `Path`, or text with a slash.
    """

    def __init__(self, warehouse: str, settings: _native.Settings) -> None:
        self._connection = _native.Connection(warehouse, settings, _native.Dialect.SPARK)

    def __repr__(self) -> str:
        return f"<deltaic.Connection to {self._connection.warehouse()}>"

    def sql(self, query: str, params: Parameters = ()) -> Result:
        """Run statements in Spark's dialect. A sequence fills `?`, and a mapping `:name`."""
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

    def table(self, table: str | os.PathLike[str], version: int | None = None) -> DeltaTable:
        return DeltaTable._wrap(self._connection.table(_name(table), version))

    def write(self, data: Any, table: Target, **options: Any) -> None:
        """Takes the options of `write_deltalake`, with `predicate` in Spark's dialect."""
        native = write_options(_native.Dialect.SPARK, **options)
        if isinstance(table, DeltaTable):
            table._write(data, native)
        else:
            self._connection.write(_name(table), input_stream(data), native)

    def clone(
        self,
        source: str | os.PathLike[str] | DeltaTable,
        table: str | os.PathLike[str],
        *,
        shallow: bool = False,
        replace: bool = False,
    ) -> DeltaTable:
        """Copy a version of a table. A shallow clone refers to the source's files instead."""
        version = source if isinstance(source, DeltaTable) else self.table(source)
        options = write_options(mode="overwrite" if replace else "error")
        return DeltaTable._wrap(
            self._connection.clone(version._table, _name(table), shallow, options)
        )

    def verify(self, table: str | os.PathLike[str], *, statistics: bool = False) -> Verification:
        """Check a table's log and files, and on request its statistics against all its data."""
        report = self._connection.verify(_name(table), statistics)
        return Verification(report.problems, report.readable_versions, report.files_checked)

    def create_table(
        self, table: str | os.PathLike[str], *, if_not_exists: bool = False, replace: bool = False
    ) -> TableBuilder:
        if if_not_exists and replace:
            raise InvalidArgumentError("Choose if_not_exists or replace, not both")
        mode = "overwrite" if replace else "ignore" if if_not_exists else "error"
        return TableBuilder(self._connection, _name(table), mode)


def _name(table: str | os.PathLike[str]) -> str:
    return table if isinstance(table, str) else _values.path_name(table)


def connect(
    warehouse: str | os.PathLike[str] | None = None,
    *,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    storage_options: Mapping[str, str] | None = None,
) -> Connection:
    """Open a warehouse: by default DELTAIC_WAREHOUSE, or else ./deltaic-warehouse.

    By default all cores and half the memory are used. A limit is bytes, or such as "2GB".
    `storage_options` reach every store, and can attach a Unity Catalog.
    """
    settings = _options.settings(storage_options, threads, memory_limit)
    return Connection(os.fspath(warehouse or ""), settings)


@functools.lru_cache(maxsize=1)
def _default_connection(*surroundings: object) -> Connection:
    return connect()


def sql(query: str, params: Parameters = ()) -> Result:
    """Run SQL on a connection to the default warehouse, which keeps USE and temporary views."""
    surroundings = os.getpid(), os.getcwd(), os.environ.get("DELTAIC_WAREHOUSE")
    return _default_connection(*surroundings).sql(query, params)


class QueryBuilder:
    """SQL over registered tables, in the dialect of `deltalake`. `session_config` is unused."""

    def __init__(self, session_config: dict[str, str] | None = None) -> None:
        self._connection = _native.Connection("", _native.Settings(), _native.Dialect.DELTALAKE)

    def register(self, table_name: str, delta_table: DeltaTable) -> QueryBuilder:
        self._connection.register_table(table_name, delta_table._table)
        return self

    def execute(self, sql: str) -> Result:
        return Result(self._connection.sql(sql, []))
