"""Delta Lake tables without a JVM. A program for `deltalake` runs after changing its import."""

from deltaic import _native
from deltaic._polars import scan_polars
from deltaic.builder import TableBuilder
from deltaic.connection import Connection, QueryBuilder, connect, sql
from deltaic.properties import (
    BloomFilterProperties,
    ColumnProperties,
    CommitProperties,
    PostCommitHookProperties,
    TableProperty,
    Transaction,
    WriterProperties,
)
from deltaic.result import Result
from deltaic.schema import DataType, Field, Schema, VariantType
from deltaic.table import DeltaTable, Metadata
from deltaic.upkeep import TableFeatures
from deltaic.writer import convert_to_deltalake, write_deltalake

__version__ = _native.version()


def __getattr__(name: str) -> object:
    """These modules are imported at first use."""
    if name not in ("cratedb", "dbapi", "distributed", "spark"):
        raise AttributeError(f"module 'deltaic' has no attribute {name!r}")
    import importlib

    return importlib.import_module(f"deltaic.{name}")


__all__ = [
    "BloomFilterProperties",
    "ColumnProperties",
    "CommitProperties",
    "Connection",
    "DataType",
    "DeltaTable",
    "Field",
    "Metadata",
    "PostCommitHookProperties",
    "QueryBuilder",
    "Result",
    "Schema",
    "TableBuilder",
    "TableFeatures",
    "TableProperty",
    "Transaction",
    "VariantType",
    "WriterProperties",
    "__version__",
    "connect",
    "convert_to_deltalake",
    "scan_polars",
    "sql",
    "write_deltalake",
]
