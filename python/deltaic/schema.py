"""Delta's types. Each is a view of its JSON form in the log."""

from __future__ import annotations

import builtins
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from deltaic import _native
from deltaic.exceptions import DeltaError

if TYPE_CHECKING:
    import arro3.core

_Self = TypeVar("_Self", bound="_Node")


def _dumps(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


class _Node:
    _json: Any

    @classmethod
    def _of(cls: type[_Self], value: Any) -> _Self:
        node = cls.__new__(cls)
        node._json = value
        return node

    def to_json(self) -> str:
        return _dumps(self._json)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Node) and type(other) is type(self) and other._json == self._json

    def __hash__(self) -> int:
        return hash(json.dumps(self._json, sort_keys=True))


class _Type(_Node):
    @property
    def type(self) -> str:
        return str(self._json if isinstance(self._json, str) else self._json["type"])

    @classmethod
    def from_json(cls: builtins.type[_Self], type_json: str) -> _Self:
        return cls._of(json.loads(type_json))

    @classmethod
    def from_arrow(cls, data_type: Any) -> Any:
        import arro3.core

        found = Field.from_arrow(arro3.core.Field.from_arrow(data_type).with_name("value")).type
        if not isinstance(found, cls):
            raise TypeError(f"The Arrow type is {found!r}, not a {cls.__name__}")
        return found

    def to_arrow(self) -> arro3.core.DataType:
        return Field("value", _type_of(self._json)).to_arrow().type

    def __arrow_c_schema__(self) -> object:
        return self.to_arrow().__arrow_c_schema__()


class PrimitiveType(_Type):
    def __init__(self, data_type: str) -> None:
        self._json = data_type
        try:
            Schema([Field("value", self)]).__arrow_c_schema__()
        except DeltaError as error:
            raise ValueError(str(error)) from None

    def __repr__(self) -> str:
        return f'PrimitiveType("{self.type}")'


class VariantType(_Type):
    def __init__(self) -> None:
        self._json = "variant"

    def __repr__(self) -> str:
        return "VariantType()"


class ArrayType(_Type):
    def __init__(self, element_type: DataType | str, contains_null: bool = True) -> None:
        element = _json_of(element_type)
        self._json = {"type": "array", "elementType": element, "containsNull": contains_null}

    @property
    def element_type(self) -> DataType:
        return _type_of(self._json["elementType"])

    @property
    def contains_null(self) -> bool:
        return bool(self._json["containsNull"])

    def __repr__(self) -> str:
        return f"ArrayType({self.element_type!r}, contains_null={self.contains_null})"


class MapType(_Type):
    def __init__(
        self, key_type: DataType | str, value_type: DataType | str, value_contains_null: bool = True
    ) -> None:
        self._json = {
            "type": "map",
            "keyType": _json_of(key_type),
            "valueType": _json_of(value_type),
            "valueContainsNull": value_contains_null,
        }

    @property
    def key_type(self) -> DataType:
        return _type_of(self._json["keyType"])

    @property
    def value_type(self) -> DataType:
        return _type_of(self._json["valueType"])

    @property
    def value_contains_null(self) -> bool:
        return bool(self._json["valueContainsNull"])

    def __repr__(self) -> str:
        types = f"{self.key_type!r}, {self.value_type!r}"
        return f"MapType({types}, value_contains_null={self.value_contains_null})"


class _Fields(_Node):
    def __init__(self, fields: list[Field]) -> None:
        self._json = {"type": "struct", "fields": [field._json for field in fields]}

    @property
    def fields(self) -> list[Field]:
        return [Field._of(field) for field in self._json["fields"]]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.fields!r})"


class StructType(_Fields, _Type):
    pass


DataType: TypeAlias = PrimitiveType | VariantType | ArrayType | MapType | StructType


def _json_of(data_type: DataType | str) -> Any:
    return (PrimitiveType(data_type) if isinstance(data_type, str) else data_type)._json


def _type_of(value: Any) -> DataType:
    if isinstance(value, str):
        return VariantType() if value == "variant" else PrimitiveType._of(value)
    if value["type"] == "udt":
        return _type_of(value["sqlType"])
    if value["type"] == "array":
        return ArrayType._of(value)
    return MapType._of(value) if value["type"] == "map" else StructType._of(value)


class Field(_Node):
    def __init__(
        self,
        name: str,
        type: DataType | str,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        self._json = {
            "name": name,
            "type": _json_of(type),
            "nullable": nullable,
            "metadata": dict(metadata or {}),
        }

    @property
    def name(self) -> str:
        return str(self._json["name"])

    @property
    def type(self) -> DataType:
        return _type_of(self._json["type"])

    @property
    def nullable(self) -> bool:
        return bool(self._json["nullable"])

    @property
    def metadata(self) -> dict[str, Any]:
        return dict(self._json.get("metadata") or {})

    @staticmethod
    def from_json(field_json: str) -> Field:
        return Field._of(json.loads(field_json))

    @staticmethod
    def from_arrow(field: Any) -> Field:
        import arro3.core

        return Schema.from_arrow(arro3.core.Schema([field])).fields[0]

    def to_arrow(self) -> arro3.core.Field:
        return Schema([self]).to_arrow().field(0)

    def __arrow_c_schema__(self) -> object:
        return self.to_arrow().__arrow_c_schema__()

    def __repr__(self) -> str:
        metadata = f", metadata={self.metadata}" if self.metadata else ""
        return f"Field({self.name}, {self.type!r}, nullable={self.nullable}{metadata})"


class Schema(_Fields):
    @staticmethod
    def _coerce(schema: Any) -> Schema:
        return schema if isinstance(schema, Schema) else Schema.from_arrow(schema)

    @staticmethod
    def from_json(schema_json: str) -> Schema:
        return Schema._of(json.loads(schema_json))

    @staticmethod
    def from_arrow(data_type: Any) -> Schema:
        return Schema.from_json(_native.schema_from_arrow(data_type.__arrow_c_schema__()))

    def to_arrow(self, as_large_types: bool = False) -> arro3.core.Schema:
        import arro3.core

        schema = arro3.core.Schema.from_arrow(self)
        if not as_large_types:
            return schema
        return arro3.core.Schema([_enlarged(schema.field(i)) for i in range(len(schema))])

    def __arrow_c_schema__(self) -> object:
        return _native.schema_to_arrow(self.to_json())

    @property
    def invariants(self) -> list[tuple[str, str]]:
        """The path and the SQL of each column invariant."""
        return list(_invariants(self.fields, ""))


def _invariants(fields: list[Field], prefix: str) -> Iterator[tuple[str, str]]:
    for field in fields:
        if invariant := field.metadata.get("delta.invariants"):
            yield prefix + field.name, json.loads(invariant)["expression"]["expression"]
        if isinstance(field.type, StructType):
            yield from _invariants(field.type.fields, f"{prefix}{field.name}.")


def _enlarged(field: arro3.core.Field) -> arro3.core.Field:
    from arro3.core import DataType as Arrow

    kind = field.type
    if Arrow.is_string(kind):
        return field.with_type(Arrow.large_string())
    if Arrow.is_binary(kind):
        return field.with_type(Arrow.large_binary())
    if Arrow.is_list(kind) and kind.value_field is not None:
        return field.with_type(Arrow.large_list(_enlarged(kind.value_field)))
    if Arrow.is_struct(kind):
        return field.with_type(Arrow.struct([_enlarged(child) for child in kind.fields]))
    return field
