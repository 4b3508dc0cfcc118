"""A table's files in the shapes that pyarrow and `deltalake` users expect."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from deltaic import _native
from deltaic.result import Result
from deltaic.schema import Schema

if TYPE_CHECKING:
    import arro3.core
    import pyarrow.dataset

# With only these, a table's Parquet files hold exactly its rows, under its names and types.
_PLAIN_FEATURES = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"}


def flattened(table: arro3.core.Table) -> arro3.core.Table:
    """Replace each struct by its leaves, with dotted names."""
    import arro3.core

    def leaves(field: Any, array: Any, prefix: str) -> Iterator[tuple[Any, Any]]:
        if not arro3.core.DataType.is_struct(field.type):
            yield field.with_name(prefix + field.name), array
            return
        for i, child in enumerate(field.type.fields):
            yield from leaves(child, arro3.core.struct_field(array, i), f"{prefix}{field.name}.")

    batch = table.to_batches()[0]
    columns = [
        leaf
        for i in range(batch.num_columns)
        for leaf in leaves(batch.field(i), batch.column(i), "")
    ]
    schema = arro3.core.Schema([field for field, _ in columns])
    return arro3.core.Table.from_arrays([array for _, array in columns], schema=schema)


def to_dataset(
    table: _native.Table, where: _native.Condition, schema: Any, as_large_types: bool
) -> pyarrow.dataset.Dataset:
    """A lazy dataset if pyarrow can read the files as they are, else one of the scanned rows."""
    import pyarrow
    import pyarrow.dataset
    import pyarrow.fs

    delta_schema = Schema.from_json(table.metadata().schema_json)
    schema = schema or pyarrow.schema(delta_schema.to_arrow(as_large_types))
    protocol = table.protocol()
    features = set(protocol.reader_features or []) - _PLAIN_FEATURES
    is_local = table.location().startswith("/") and not _native.is_shared_location(table.location())
    if protocol.min_reader_version == 2 or features or not is_local:
        rows = Result(table.scan(schema.names, where, False)).to_pyarrow_table()
        return pyarrow.dataset.dataset(rows.cast(schema))

    paths = table.file_paths(where)
    guarantees = [pyarrow.dataset.scalar(True)] * len(paths)
    files = Result(table.file_statistics(where)).to_pyarrow_table()
    for name in table.metadata().partition_columns:
        column = pyarrow.dataset.field(name)
        values = files["partition"].combine_chunks().field(name)
        guarantees = [
            known & (column == value if value.is_valid else column.is_null())
            for known, value in zip(guarantees, values, strict=True)
        ]
    return pyarrow.dataset.FileSystemDataset.from_paths(
        paths,
        schema=schema,
        format=pyarrow.dataset.ParquetFileFormat(coerce_int96_timestamp_unit="us"),
        filesystem=pyarrow.fs.LocalFileSystem(),
        partitions=guarantees,
    )
