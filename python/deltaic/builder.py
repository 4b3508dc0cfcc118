"""Creating a table column by column."""

from __future__ import annotations

import os
from typing import Any

from deltaic import _native
from deltaic._options import write_options
from deltaic.schema import DataType, Field, Schema
from deltaic.table import DeltaTable


class TableBuilder:
    """Made by `Connection.create_table`. Each method returns the builder, until `execute`."""

    def __init__(self, connection: _native.Connection, table: str, mode: str) -> None:
        self._connection = connection
        self._table = table
        self._fields: list[Field] = []
        self._location: str | None = None
        self._options: dict[str, Any] = {"mode": mode, "configuration": {}}

    def add_column(
        self,
        name: str,
        data_type: str | DataType,
        nullable: bool = True,
        generated_always_as: str | None = None,
        comment: str | None = None,
    ) -> TableBuilder:
        """A type in text is SQL, such as "DECIMAL(10,2)". So is the generating expression."""
        if isinstance(data_type, str):
            (field,) = Schema.from_json(_native.schema_of_column(name, data_type)).fields
        else:
            field = Field(name, data_type)
        notes = {"delta.generationExpression": generated_always_as, "comment": comment}
        metadata = field.metadata | {key: text for key, text in notes.items() if text is not None}
        self._fields.append(Field(name, field.type, nullable and field.nullable, metadata))
        return self

    def add_columns(self, schema: Any) -> TableBuilder:
        """Add the columns of a Delta or Arrow schema."""
        self._fields += Schema._coerce(schema).fields
        return self

    def partitioned_by(self, *columns: str) -> TableBuilder:
        self._options["partition_by"] = columns
        return self

    def comment(self, text: str) -> TableBuilder:
        self._options["description"] = text
        return self

    def property(self, key: str, value: str) -> TableBuilder:
        self._options["configuration"][key] = value
        return self

    def location(self, path: str | os.PathLike[str]) -> TableBuilder:
        """Make the table external."""
        self._location = os.fspath(path)
        return self

    def execute(self) -> DeltaTable:
        options = write_options(_native.Dialect.SPARK, **self._options)
        schema = Schema(self._fields).to_json()
        return DeltaTable._wrap(
            self._connection.create_table(self._table, schema, options, self._location)
        )
