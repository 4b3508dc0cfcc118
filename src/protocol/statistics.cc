#include "protocol/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/calendar.h"
#include "base/json.h"
#include "base/json_parser.h"
#include "protocol/extra_columns.h"
#include "protocol/properties.h"

namespace deltaic {
namespace {

constexpr size_t kStringPrefixBytes = 32;

enum class Section : uint8_t { Min, Max, NullCount };

void collect_leaves(const Field& field, const ColumnPath& path, std::vector<ColumnPath>& leaves) {
  if (field.type.id == TypeId::Void) return;
  if (field.type.id != TypeId::Struct) {
    leaves.push_back(path);
    return;
  }
  for (size_t i = 0; i < field.type.children.size(); ++i) {
    ColumnPath child = path;
    child.push_back(i);
    collect_leaves(field.type.children[i], child, leaves);
  }
}

/// Splits "a, b.c, `d,e`" into names, each a list of parts.
std::vector<std::vector<std::string>> parse_column_list(std::string_view text) {
  std::vector<std::vector<std::string>> names = {{""}};
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '`' && quoted && text.substr(i + 1).starts_with('`')) {
      names.back().back() += text[++i];
    } else if (c == '`') {
      quoted = !quoted;
    } else if (!quoted && c == ',') {
      names.push_back({""});
    } else if (!quoted && c == '.') {
      names.back().emplace_back();
    } else if (quoted || c != ' ') {
      names.back().back() += c;
    }
  }
  return names;
}

/// Whether `name` is the column at `path` or a struct around it.
bool covers(const Schema& schema, const std::vector<std::string>& name, const ColumnPath& path) {
  const Schema* level = &schema;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i == path.size() || !equals_ignoring_case((*level)[path[i]].name, name[i])) return false;
    level = &(*level)[path[i]].type.children;
  }
  return true;
}

/// Rounded outwards to the digits that survive a double. Trino reads a bound through one, and would
/// otherwise skip a file that has the row it is looking for.
std::optional<std::string> decimal_bound_json(Int128 unscaled, const DataType& type, bool is_max) {
  const int excess = digits_of(unscaled) - std::numeric_limits<double>::digits10;
  const Int128 step = power_of_ten(std::max(excess, 0));
  Int128 bound = unscaled / step * step;
  if (is_max && bound < unscaled) bound += step;
  if (!is_max && bound > unscaled) bound -= step;
  if (digits_of(bound) > type.precision) return std::nullopt;
  return format_decimal(bound, type.scale);
}

/// A bound as JSON, or nothing where no reader-safe form exists.
std::optional<std::string> bound_json(const Value& value, const DataType& type, bool is_max) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    const auto cut = is_max ? truncated_max(*text, kStringPrefixBytes)
                            : truncated_min(*text, kStringPrefixBytes);
    if (!cut || !is_valid_utf8(*cut)) return std::nullopt;
    return to_json_string(*cut);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    if (!std::isfinite(*real)) return std::nullopt;
    // A float's full expansion reads back right whether it is parsed as a float or a double.
    return format_like_java(*real);
  }
  if (type.id == TypeId::Decimal) return decimal_bound_json(std::get<Int128>(value), type, is_max);
  if (is_numeric(type.id)) return format_value(value, type);
  const auto ticks = static_cast<int64_t>(std::get<Int128>(value));
  std::string text =
      type.id == TypeId::Date ? format_date(ticks) : format_timestamp(ticks, 'T', Fraction::Millis);
  // Readers disagree about years that do not have four digits.
  if (!is_digit(text[0]) || text.starts_with("0000")) return std::nullopt;
  if (type.id == TypeId::Timestamp) text += 'Z';
  return to_json_string(text);
}

std::optional<std::string> entry_json(const ColumnStatistics& column, const DataType& type,
                                      Section section) {
  if (section == Section::NullCount) {
    if (!column.null_count) return std::nullopt;
    return std::to_string(*column.null_count);
  }
  const auto& bound = section == Section::Min ? column.min : column.max;
  if (!bound || !has_log_bounds(type.id)) return std::nullopt;
  return bound_json(*bound, type, section == Section::Max);
}

void write_section(JsonWriter& out, const Schema& physical, std::span<const ColumnPath> columns,
                   const FileStatistics& statistics, Section section) {
  ColumnPath open;
  out.begin_object();
  for (size_t i = 0; i < columns.size(); ++i) {
    const ColumnPath& path = columns[i];
    const Field& field = field_at(physical, path);
    const auto json = entry_json(statistics.columns[i], field.type, section);
    if (!json) continue;
    while (open.size() >= path.size() || !std::equal(open.begin(), open.end(), path.begin())) {
      open.pop_back();
      out.end_object();
    }
    while (open.size() + 1 < path.size()) {
      open.push_back(path[open.size()]);
      out.key(field_at(physical, open).name).begin_object();
    }
    out.key(field.name).raw(*json);
  }
  for (size_t i = 0; i <= open.size(); ++i) out.end_object();
}

/// The wanted columns as a tree of physical names.
struct Wanted {
  std::string name;
  DataType type;
  std::optional<size_t> slot;
  std::vector<Wanted> children;
};

std::optional<Value> read_bound(json::value value, const DataType& type) {
  if (value.type() == json::json_type::string) return parse_value(value.get_string(), type);
  if (type.id == TypeId::String) return std::nullopt;
  return parse_value(json_text(value), type);
}

void read_section(json::object object, const Wanted& parent, Section section, FileStatistics& out) {
  for (auto entry : object) {
    const auto wanted =
        std::ranges::find(parent.children, entry.unescaped_key().value(), &Wanted::name);
    json::value value = entry.value();
    if (wanted == parent.children.end() || value.is_null()) continue;
    if (value.type() == json::json_type::object) {
      read_section(value.get_object(), *wanted, section, out);
    } else if (wanted->slot && section == Section::NullCount) {
      out.columns[*wanted->slot].null_count = parse_number<int64_t>(json_text(value));
    } else if (wanted->slot && is_scalar(wanted->type.id) && wanted->type.id != TypeId::Binary) {
      ColumnStatistics& column = out.columns[*wanted->slot];
      (section == Section::Min ? column.min : column.max) = read_bound(value, wanted->type);
    }
  }
}

}  // namespace

void ColumnStatistics::merge(const ColumnStatistics& other) {
  if (other.min && (!min || compare(*other.min, *min) < 0)) min = other.min;
  if (other.max && (!max || compare(*other.max, *max) > 0)) max = other.max;
  null_count = null_count.value_or(0) + other.null_count.value_or(0);
}

std::vector<ColumnPath> indexed_columns(const TableDefinition& table) {
  std::vector<ColumnPath> leaves;
  for (const size_t column : table.data_columns()) {
    if (role_of(table.schema[column]) == Role::Own)
      collect_leaves(table.schema[column], {column}, leaves);
  }
  if (const auto list = property_text(table.properties(), property::kStatsColumns); !list.empty()) {
    const auto names = parse_column_list(list);
    std::erase_if(leaves, [&](const ColumnPath& path) {
      return std::ranges::none_of(names,
                                  [&](auto& name) { return covers(table.schema, name, path); });
    });
  } else if (const auto limit = property_number(table.properties(), property::kIndexedColumns);
             limit && *limit >= 0 && *limit < std::ssize(leaves)) {
    leaves.resize(*limit);
  }
  return leaves;
}

std::string truncated_min(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  while (max_bytes > 0 && is_utf8_continuation(text[max_bytes])) --max_bytes;
  return std::string(text.substr(0, max_bytes));
}

std::optional<std::string> truncated_max(std::string_view text, size_t max_bytes) {
  std::string prefix = truncated_min(text, max_bytes);
  if (prefix.size() == text.size()) return prefix;
  const auto next = static_cast<unsigned char>(text[prefix.size()]);
  if (next < 0x7F) return prefix + '\x7F';
  if (next < 0xF4) return prefix + "\U0010FFFF";
  return std::nullopt;
}

std::string statistics_to_json(const Schema& physical, std::span<const ColumnPath> columns,
                               const FileStatistics& statistics) {
  std::string json;
  JsonWriter out(json);
  out.begin_object();
  if (statistics.rows) out.key("numRecords").integer(*statistics.rows);
  write_section(out.key("minValues"), physical, columns, statistics, Section::Min);
  write_section(out.key("maxValues"), physical, columns, statistics, Section::Max);
  write_section(out.key("nullCount"), physical, columns, statistics, Section::NullCount);
  out.end_object();
  return json;
}

struct StatisticsReader::State {
  JsonParser parser;
  Wanted root;
  FileStatistics statistics;
};

StatisticsReader::StatisticsReader(const Schema& physical, std::span<const ColumnPath> columns)
    : state_(std::make_unique<State>()) {
  state_->statistics.columns.resize(columns.size());
  for (size_t slot = 0; slot < columns.size(); ++slot) {
    Wanted* node = &state_->root;
    const Schema* level = &physical;
    for (const size_t index : columns[slot]) {
      const Field& field = (*level)[index];
      const auto known = std::ranges::find(node->children, field.name, &Wanted::name);
      node = known != node->children.end()
                 ? &*known
                 : &node->children.emplace_back(Wanted{field.name, field.type});
      level = &field.type.children;
    }
    node->slot = slot;
  }
}

StatisticsReader::~StatisticsReader() = default;

std::optional<int64_t> logged_row_count(const AddFile& file) {
  return StatisticsReader({}, {}).read(file).rows;
}

const FileStatistics& StatisticsReader::read(const AddFile& file) {
  FileStatistics& out = state_->statistics;
  const auto forget = [&] {
    out.rows.reset();
    std::ranges::fill(out.columns, ColumnStatistics());
  };
  forget();
  if (!file.stats) return out;
  try {
    json::document document = state_->parser.parse(*file.stats);
    for (auto entry : document.get_object()) {
      const std::string_view key = entry.escaped_key();
      json::value value = entry.value();
      if (key == "numRecords") out.rows = parse_number<int64_t>(json_text(value));
      if (out.columns.empty() || key == "numRecords" || value.type() != json::json_type::object) {
        continue;
      }
      if (key == "minValues") read_section(value, state_->root, Section::Min, out);
      if (key == "maxValues") read_section(value, state_->root, Section::Max, out);
      if (key == "nullCount") read_section(value, state_->root, Section::NullCount, out);
    }
  } catch (const simdjson::simdjson_error&) {
    forget();
  }
  return out;
}

}  // namespace deltaic
