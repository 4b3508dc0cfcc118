"""A table as a lazy Polars frame."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from deltaic import _values
from deltaic.table import DeltaTable

if TYPE_CHECKING:
    import polars

_SIGNS = {"Eq": "=", "NotEq": "!=", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_EXACT_TYPES = ("Int", "UInt", "String", "Boolean")


def _constant(node: Any) -> str | None:
    """The SQL of a literal whose meaning is the same on both sides."""
    [(kind, value)] = next(iter(node["Literal"].values())).items()
    if kind == "Date":
        import datetime

        return _values.literal(datetime.date(1970, 1, 1) + datetime.timedelta(value))
    return _values.literal(value) if kind.startswith(_EXACT_TYPES) else None


def _implied(node: Any) -> str:
    """A condition that holds for at least the rows of a serialized expression, or none."""
    match node:
        case {"BinaryExpr": {"left": left, "op": "And" | "LogicalAnd", "right": right}}:
            return _values.both(_implied(left), _implied(right))
        case {"BinaryExpr": {"left": left, "op": "Or" | "LogicalOr", "right": right}}:
            sides = _implied(left), _implied(right)
            return "({}) OR ({})".format(*sides) if all(sides) else ""
        case {
            "BinaryExpr": {
                "left": {"Column": name},
                "op": op,
                "right": {"Literal": {"Scalar": {}} | {"Dyn": {}}} as right,
            }
        }:
            constant = _constant(right) if op in _SIGNS else None
            return f"{_values.column_name(name)} {_SIGNS[op]} {constant}" if constant else ""
    return ""


def scan_polars(table: DeltaTable | str | os.PathLike[str]) -> polars.LazyFrame:
    """Reads only the columns that the query uses, and skips by its comparisons with constants."""
    import polars
    from polars.io.plugins import register_io_source

    # A handle of its own, since the caller's can move to another version.
    handle = DeltaTable._wrap(table._table) if isinstance(table, DeltaTable) else DeltaTable(table)
    schema = polars.DataFrame(handle.scan(predicate="false")).schema

    def read(
        columns: list[str] | None,
        predicate: polars.Expr | None,
        limit: int | None,
        _size: int | None,
    ) -> Iterator[polars.DataFrame]:
        wanted = list(schema) if columns is None else columns
        where, needed = "", wanted
        if predicate is not None:
            needed = list(dict.fromkeys([*wanted, *predicate.meta.root_names()]))
            where = _implied(json.loads(predicate.meta.serialize(format="json")))
        # A limit counts the rows before the filter.
        for batch in handle.scan(needed, where if limit is None else None):
            frame = polars.DataFrame(batch)
            if limit is not None:
                frame, limit = frame.head(limit), limit - min(limit, len(frame))
            yield (frame if predicate is None else frame.filter(predicate)).select(wanted)
            if limit == 0:
                return

    return register_io_source(read, schema=schema)
