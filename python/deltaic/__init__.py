"""Delta Lake tables without a JVM. A program for `deltalake` runs after changing its import."""

from deltaic import _native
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
    "sql",
    "write_deltalake",
]
