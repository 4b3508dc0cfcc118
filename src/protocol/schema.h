#pragma once

// Questions about schemas, beyond the public conversions.

#include <array>
#include <functional>
#include <optional>
#include <span>

#include "deltaic/schema.h"

namespace deltaic {

constexpr auto kPhysicalNameKey = "delta.columnMapping.physicalName";
constexpr auto kColumnIdKey = "delta.columnMapping.id";
constexpr auto kNestedIdsKey = "delta.columnMapping.nested.ids";
constexpr auto kCollationsKey = "__COLLATIONS";
constexpr auto kCommentKey = "comment";
constexpr auto kGenerationKey = "delta.generationExpression";
constexpr auto kDefaultKey = "CURRENT_DEFAULT";
constexpr auto kInvariantsKey = "delta.invariants";
constexpr auto kDeclaredTypeKey = "__CHAR_VARCHAR_TYPE_STRING";  ///< If it has CHAR or VARCHAR.
constexpr auto kIdentityStartKey = "delta.identity.start";
constexpr auto kIdentityStepKey = "delta.identity.step";
constexpr auto kIdentityMarkKey = "delta.identity.highWaterMark";
constexpr auto kIdentityExplicitKey = "delta.identity.allowExplicitInsert";

/// A column or a struct's field, as its position at each level.
using ColumnPath = std::vector<size_t>;

DataType decimal_type(int precision, int scale);
DataType array_type(DataType element, bool contains_null = true);
DataType map_type(DataType key, DataType value, bool value_contains_null = true);
DataType struct_type(Schema fields);

/// The type that the log calls `name`, unless it is a nested one.
std::optional<DataType> primitive_type(std::string_view name);

constexpr bool is_integral(TypeId id) { return id >= TypeId::Byte && id <= TypeId::Long; }
/// The digits of the decimal that Spark gives an integral type.
constexpr int integer_digits(TypeId id) {
  constexpr std::array kDigits = {3, 5, 10, 20};
  return kDigits[static_cast<int>(id) - static_cast<int>(TypeId::Byte)];
}
constexpr bool is_floating(TypeId id) { return id == TypeId::Float || id == TypeId::Double; }
constexpr bool is_numeric(TypeId id) { return id >= TypeId::Byte && id <= TypeId::Decimal; }
constexpr bool is_timestamp(TypeId id) {
  return id == TypeId::Timestamp || id == TypeId::TimestampNtz;
}
constexpr bool is_bytes(TypeId id) { return id == TypeId::String || id == TypeId::Binary; }

/// Whether a value of the type is one comparable scalar.
constexpr bool is_scalar(TypeId id) { return id > TypeId::Void && id < TypeId::Variant; }

/// Finds a field without regard to case, preferring the exact spelling.
std::optional<size_t> find_field(const Schema& schema, std::string_view name);

/// As `find_field`, but a missing name is an error that lists the columns.
size_t require_field(const Schema& schema, std::string_view name);

std::vector<std::string> field_names(const Schema& schema);
Schema select_fields(const Schema& schema, std::span<const size_t> columns);
std::vector<size_t> all_columns(const Schema& schema);
const Field& field_at(const Schema& schema, const ColumnPath& path);

/// The names along a path.
std::vector<std::string> names_at(const Schema& schema, const ColumnPath& path);

/// Follows names through structs, and through `element`, `key` and `value`. Throws if one is
/// missing.
ColumnPath require_path(const Schema& schema, std::span<const std::string> names);

/// The struct of `metadata` and `value` that holds a variant in Arrow and in Parquet.
DataType variant_storage();

/// Whether `test` holds for a field at any depth, elements, keys and values included.
bool any_field(const Schema& schema, const std::function<bool(const Field&)>& test);

enum class ColumnMapping : uint8_t { None, Name, Id };

/// The name of a field in data files, statistics and partition values.
std::string physical_name(const Field& field, ColumnMapping mapping);
std::optional<int32_t> column_id(const Field& field);

/// The same tree under its physical names. Only a mapped schema keeps its column ids.
Schema physical_schema(Schema schema, ColumnMapping mapping);

}  // namespace deltaic
