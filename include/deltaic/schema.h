#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace arrow {
class Schema;
}

namespace deltaic {

enum class TypeId : uint8_t {
  Void,
  Boolean,
  Byte,
  Short,
  Integer,
  Long,
  Float,
  Double,
  Decimal,
  String,
  Binary,
  Date,
  Timestamp,
  TimestampNtz,
  Variant,
  Array,
  Map,
  Struct,
};

struct Field;

struct DataType {
  TypeId id = TypeId::Void;
  int precision = 0;            ///< Decimals only.
  int scale = 0;                ///< Decimals only.
  std::vector<Field> children;  ///< A struct's fields, an array's element, a map's key and value.

  bool operator==(const DataType& other) const;
};

struct Field {
  std::string name;
  DataType type;
  bool nullable = true;
  std::map<std::string, std::string> metadata;  ///< Each value is JSON text.

  bool operator==(const Field&) const = default;
};

using Schema = std::vector<Field>;

/// Converts from and to the JSON form that the log stores.
Schema schema_from_json(std::string_view json);
std::string schema_to_json(const Schema& schema);

/// The Delta types that hold every value of the Arrow types: unsigned integers widen, and
/// dictionaries and views become their plain types.
Schema schema_from_arrow(const arrow::Schema& schema);
std::shared_ptr<arrow::Schema> schema_to_arrow(const Schema& schema);

/// A column from what follows its name in CREATE TABLE, such as "DECIMAL(10,2) NOT NULL".
Field field_from_sql(const std::string& name, std::string_view definition);

/// Spells a type as Spark SQL does, such as "array<bigint>".
std::string to_string(const DataType& type);

}  // namespace deltaic
