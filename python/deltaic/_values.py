"""Python values as SQL parameters, and tuple filters as SQL conditions."""

from __future__ import annotations

import datetime
import decimal
import enum
import numbers
import os
from collections.abc import Sequence
from typing import Any, TypeAlias

from deltaic.exceptions import InvalidArgumentError

Test: TypeAlias = tuple[str, str, Any]
Filter: TypeAlias = str | Sequence[Test] | Sequence[Sequence[Test]]


def typed_text(value: Any) -> tuple[str, bytes | None]:
    """The Delta type of a value, and its text."""
    if isinstance(value, enum.Enum):
        value = value.value
    if isinstance(value, bytes | bytearray | memoryview):
        return "binary", bytes(value)
    if value is None:
        return "void", None
    return _type_name(value), str(value).encode()


def _type_name(value: Any) -> str:
    if isinstance(value, str):
        return "string"
    if isinstance(value, bool) or type(value).__name__ in ("bool", "bool_"):
        return "boolean"
    if isinstance(value, numbers.Integral):
        bits = abs(int(value)).bit_length()
        return "integer" if bits < 32 else "long" if bits < 64 else "decimal(38,0)"
    if isinstance(value, decimal.Decimal) and value.is_finite():
        scale = max(-int(value.as_tuple().exponent), 0)
        return f"decimal({max(value.adjusted() + 1 + scale, scale, 1)},{scale})"
    if isinstance(value, numbers.Real):
        return "double"
    if isinstance(value, datetime.datetime):
        return "timestamp_ntz" if value.tzinfo is None else "timestamp"
    if isinstance(value, datetime.date):
        return "date"
    raise TypeError(f"{value!r} has no SQL type")


def _enclosed(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def column_name(name: str) -> str:
    return _enclosed(name, '"')


def literal(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"make_array({', '.join(map(literal, value))})"
    kind, text = typed_text(value)
    if text is None:
        return "NULL"
    if kind == "binary":
        return f"X'{text.hex()}'"
    if kind in ("integer", "long", "boolean"):
        return text.decode()
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    if kind == "double" and abs(value) < float("inf"):
        return f"{float(value)!r}D"
    prefix = kind if kind.startswith(("date", "timestamp")) else ""
    return prefix + _enclosed(text.decode(), "'")


def _test(column: str, op: str, value: Any, partition: bool) -> str:
    name, op = column_name(column), op.lower()
    if op in ("in", "not in"):
        if isinstance(value, str | bytes):
            raise InvalidArgumentError(f"'{op}' takes a list of values, not {value!r}")
        items = list(value)
        found = " OR ".join(_test(column, "=", item, partition) for item in items) or "false"
        if op == "in":
            return f"({found})"
        # Row filters follow pyarrow, where a null is a value like any other.
        keeps_nulls = not partition and all(item is not None for item in items)
        return f"(NOT ({found}) OR {name} IS NULL)" if keeps_nulls else f"NOT ({found})"
    if op not in ("=", "==", "!=", "<", "<=", ">", ">="):
        raise InvalidArgumentError(f"'{op}' is not one of =, !=, <, <=, >, >=, in and not in")
    if (value is None or (partition and value == "")) and op in ("=", "==", "!="):
        return f"{name} IS {'NOT ' if op == '!=' else ''}NULL"
    return f"{name} {op} {literal(value)}"


def to_condition(filters: Filter | None, *, partition: bool = False) -> str:
    """A list of tuples means AND, and a list of such lists OR. In a partition, '' is null."""
    if not filters or isinstance(filters, str):
        return str(filters or "")
    groups: Any = [filters] if isinstance(filters[0][0], str) else filters
    clauses = [
        " AND ".join(_test(column, op, value, partition) for column, op, value in group)
        for group in groups
    ]
    return " OR ".join(f"({clause})" for clause in clauses)


def chosen_rows(predicate: str | None) -> str:
    """The condition of a change. Blank text is more likely a slip than a wish for every row."""
    if predicate is not None and not predicate.strip():
        raise InvalidArgumentError("The predicate is empty. To mean every row, give None")
    return predicate or ""


def both(first: str, second: str) -> str:
    return f"({first}\n) AND ({second}\n)" if first and second else first or second


def path_name(path: str | os.PathLike[str]) -> str:
    """A path as a table's name, whatever characters it has."""
    return "delta." + _enclosed(os.fspath(path), "`")
