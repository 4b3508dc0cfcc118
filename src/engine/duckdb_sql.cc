#include "engine/duckdb_sql.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace deltaic {

std::string quote_name(std::string_view name) {
  if (name.empty() || name.find('\0') != std::string_view::npos) {
    fail(ErrorCode::InvalidSql, "A name cannot be empty or hold a NUL character");
  }
  return enclose(name, '"');
}

std::string name_list(const std::vector<std::string>& names) {
  std::vector<std::string> quoted(names.size());
  std::ranges::transform(names, quoted.begin(), quote_name);
  return names.empty() ? "" : fmt::format("({})", join(quoted));
}

std::string type_sql(const DataType& type) {
  std::vector<std::string> parts;
  for (const Field& child : type.children) {
    parts.push_back((type.id == TypeId::Struct ? quote_name(child.name) + ' ' : "") +
                    type_sql(child.type));
  }
  switch (type.id) {
    case TypeId::Void:
      return "\"NULL\"";
    case TypeId::String:
      return "VARCHAR";
    case TypeId::Binary:
      return "BLOB";
    case TypeId::Timestamp:
      return "TIMESTAMPTZ";
    case TypeId::TimestampNtz:
      return "TIMESTAMP";
    case TypeId::Array:
      return parts[0] + "[]";
    case TypeId::Map:
      return fmt::format("MAP({})", join(parts));
    case TypeId::Struct:
      return fmt::format("STRUCT({})", join(parts));
    case TypeId::Variant:
      fail(ErrorCode::InvalidSql, "This operation is not supported on a variant or an interval");
    default:
      return to_string(type);
  }
}

std::string literal_sql(const Literal& literal) {
  const DataType& type = literal.type;
  if (!literal.value)
    return type.id == TypeId::Void ? "NULL" : fmt::format("CAST(NULL AS {})", type_sql(type));
  std::string text = format_value(*literal.value, type);
  if (type.id == TypeId::String && !is_valid_utf8(text))
    fail(ErrorCode::InvalidSql, "A string is not valid UTF-8");
  if (type.id == TypeId::String && text.find('\0') == std::string::npos) return enclose(text, '\'');
  if (type.id == TypeId::String || type.id == TypeId::Binary) {
    return fmt::format("{}(unhex('{}'))", type.id == TypeId::String ? "decode" : "", to_hex(text));
  }
  if (type.id == TypeId::Integer && !text.starts_with('-')) return text;
  return fmt::format("CAST('{}' AS {})", text.starts_with('+') ? text.substr(1) : text,
                     type_sql(type));
}

}  // namespace deltaic
