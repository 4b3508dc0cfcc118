#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/json.h"
#include "base/text.h"
#include "protocol/action_arrow.h"
#include "protocol/action_json.h"
#include "protocol/arrow_types.h"
#include "protocol/deletion_vector.h"
#include "protocol/features.h"
#include "protocol/file_filter.h"
#include "protocol/paths.h"
#include "protocol/properties.h"
#include "protocol/schema_change.h"
#include "protocol/statistics_arrow.h"
#include "protocol/variant_json.h"
#include "targets.h"

namespace deltaic::fuzz {
namespace {

/// Does with a table's files what listing, skipping and a checkpoint do.
void use_files(const TableDefinition& table, const Actions& actions) {
  std::vector<Predicate> tests;
  for (const size_t column : all_columns(table.schema)) {
    const DataType& type = table.schema[column].type;
    if (!is_scalar(type.id)) continue;
    const auto value = parse_value(type.id >= TypeId::Date ? "2024-01-31" : "1", type);
    tests.push_back(value ? Predicate::comparison({column}, Comparison::Less, *value)
                          : Predicate::is_null({column}));
  }
  const Predicate predicate = Predicate::any_of(std::move(tests));
  FileFilter filter(table, predicate);
  for (const AddFile& file : actions.adds) {
    filter.judge(file);
    file_key(file.path, file.deletion_vector);
    if (file.deletion_vector) locate(*file.deletion_vector);
  }
  partition_array(table, table.schema, actions.adds);
  const Batch checkpoint = actions_to_batch(actions, table);
  require(checkpoint->Validate().ok(), "a checkpoint is valid Arrow");
  require(actions_from_batch(*checkpoint).adds.size() == actions.adds.size(),
          "a checkpoint has every file");
}

void use_rows(DeletedRows& rows) {
  constexpr int64_t kWindow = 70'000;
  std::string file;
  const DeletionVector stored = rows.store(std::string(20, '0'), file);
  const VectorLocation place = locate(stored).value();
  std::optional<DeletedRows> again;
  require(accepts([&] { again.emplace(stored, file.substr(place.offset, place.length)); }),
          "a stored vector reads");
  for (const int64_t first : {int64_t{0}, (int64_t{1} << 32U) - 10}) {
    const std::vector<uint32_t> some = rows.within(first, kWindow);
    require(some.empty() || some.back() < kWindow, "positions lie in their window");
    require(some == again->within(first, kWindow), "a stored vector has the same rows");
  }
}

std::string to_z85(std::string bytes) {
  constexpr std::string_view kDigits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  bytes.resize((bytes.size() + 3) / 4 * 4);
  std::string text(bytes.size() / 4 * 5, '0');
  for (size_t group = 0; group < bytes.size() / 4; ++group) {
    uint32_t word = 0;
    for (const char c : bytes.substr(group * 4, 4)) word = (word << 8U) | static_cast<uint8_t>(c);
    for (size_t digit = 5; digit-- > 0; word /= 85) text[(group * 5) + digit] = kDigits[word % 85];
  }
  return text;
}

}  // namespace

/// A commit, or a checksum file.
void log_actions(std::string_view input) {
  if (const auto checksum = parse_checksum(input)) {
    require(parse_checksum(serialize_checksum(*checksum)).has_value(), "a checksum reads back");
    return;
  }
  const Actions actions = parse_actions(input, "0.json");
  if (const std::string text = serialize_actions(actions); !text.empty()) {
    std::string again;
    accepts([&] { again = serialize_actions(parse_actions(text, "0.json")); });
    require(again == text, "actions read back");
  }
  if (actions.protocols.empty() || actions.metadata.empty()) return;
  const TableDefinition table(actions.protocols[0], actions.metadata[0]);
  accepts([&] { validated_properties(table.properties()); });
  accepts([&] { require_writable(table.protocol, table.properties()); });
  use_files(table, actions);
}

void schemas(std::string_view input) {
  const Schema schema = schema_from_json(input);
  const std::string json = schema_to_json(schema);
  require(accepts([&] { require(schema_from_json(json) == schema, "a schema stays the same"); }),
          "a schema reads back");
  to_string(struct_type(physical_schema(schema, ColumnMapping::Name)));
  schema_from_arrow(*schema_to_arrow(schema));
  indexed_columns(
      define_table({}, {.configuration = {{property::kColumnMapping, "name"}}}, schema));
}

void statistics(std::string_view input) {
  static const TableDefinition kTable = define_table({}, {}, every_type());
  static const std::vector<ColumnPath> kColumns = indexed_columns(kTable);
  const Actions actions{.adds = {{.path = "a", .stats = std::string(input)}}};
  StatisticsReader reader(kTable.physical, kColumns);
  const FileStatistics first = reader.read(actions.adds[0]);
  const std::string json = statistics_to_json(kTable.physical, kColumns, first);
  require(is_valid_json(json), "statistics are written as JSON");
  static const std::string kUnknown =
      statistics_to_json(kTable.physical, kColumns, reader.read({}));
  if (json == kUnknown) return;
  const FileStatistics& second = reader.read({.stats = json});
  require(second.rows == first.rows, "the row count reads back");
  for (size_t i = 0; i < kColumns.size(); ++i) {
    const ColumnStatistics& column = second.columns[i];
    require(column.null_count == first.columns[i].null_count, "a null count reads back");
    require(!column.min || compare(*column.min, *first.columns[i].min) <= 0, "no minimum rises");
  }
  parsed_statistics_to_json(*statistics_array(kTable, kTable.schema, actions.adds), 0);
  static const Predicate kPredicate = Predicate::any_of({
      Predicate::comparison({6}, Comparison::Less, 1.0),
      Predicate::comparison({8}, Comparison::Greater, Int128{1}),
      Predicate::comparison({9}, Comparison::Equal, "m"),
      Predicate::one_of({12}, {Int128{0}, Int128{1}}),
      Predicate::is_null({16, 0}),
  });
  FileFilter(kTable, kPredicate).judge(actions.adds[0]);
}

/// A value of any type, or a path with partition folders.
void partition_values(std::string_view input) {
  for (const Field& column : every_type()) {
    const auto value = is_scalar(column.type.id) ? parse_value(input, column.type) : std::nullopt;
    if (!value) continue;
    const auto again = parse_value(format_value(*value, column.type), column.type);
    require(again && compare(*again, *value) == 0, "a value reads back from text");
    const auto stored = value_at(*make_array(column.type, {&value, 1}), 0);
    require(stored && compare(*stored, *value) == 0, "a value reads back from Arrow");
  }
  const NullableMap values = parse_partition_folders(decode_path(input));
  const std::string folder = partition_folder(values);
  constexpr size_t kNeverCutBytes = 255;
  require(folder.size() > kNeverCutBytes || parse_partition_folders(folder) == values,
          "folders read back");
  require(decode_path(encode_path(input)) == input, "a path reads back");
}

/// A line of a storage type and a cardinality, and then the log's text or, for `b`, a bitmap.
void deletion_vectors(std::string_view input) {
  const std::string_view head = take_line(input);
  if (head.empty()) return;
  DeletionVector vector{.storage_type = std::string(head.substr(0, 1)),
                        .path_or_inline = std::string(input),
                        .size_in_bytes = static_cast<int32_t>(input.size()),
                        .cardinality = parse_number<int64_t>(head.substr(1)).value_or(0)};
  std::string_view stored;
  if (vector.storage_type == "b") {
    vector.storage_type = "i";
    vector.path_or_inline = to_z85(vector.path_or_inline);
  } else if (vector.storage_type != "i") {
    vector.path_or_inline = take_line(input);
    vector.size_in_bytes = static_cast<int32_t>(input.size()) - 8;
    stored = input;
  }
  locate(vector);
  DeletedRows rows(vector, stored);
  use_rows(rows);
}

/// A line with a path, and then JSON, or the metadata's size as a byte, the metadata and the value.
void variants(std::string_view input) {
  const std::string_view path = take_line(input);
  std::pair<std::string, std::string> encoded;
  if (!accepts([&] { encoded = variant_from_json(input); }) && !input.empty()) {
    const std::string_view metadata = input.substr(1, static_cast<uint8_t>(input[0]));
    encoded = {std::string(metadata), std::string(input.substr(1 + metadata.size()))};
  }
  const VariantView variant{encoded.first, encoded.second};
  if (const auto part = variant_at(variant, parse_variant_path(path))) {
    for (const Field& column : every_type()) {
      if (is_scalar(column.type.id))
        accepts([&] { variant_text_for({variant.metadata, *part}, column.type.id); });
    }
  }
  const std::string json = variant_to_json(variant);
  const auto [metadata, value] = variant_from_json(json);
  variant_to_json({metadata, value});
}

}  // namespace deltaic::fuzz
