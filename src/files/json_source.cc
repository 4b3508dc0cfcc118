#include <arrow/array/builder_nested.h>
#include <arrow/record_batch.h>

#include <map>

#include "base/fail.h"
#include "base/json_parser.h"
#include "base/limits.h"
#include "base/lines.h"
#include "data/convert.h"
#include "files/folder_columns.h"
#include "files/sources.h"
#include "files/text_blocks.h"
#include "files/text_column.h"

namespace deltaic {
namespace {

using json::json_type;

constexpr size_t kMaxKeys = 10'000;

/// A key that a row lacks takes memory all the same.
constexpr size_t kMostCellsInBatch = 4 << 20;

size_t count_fields(const Schema& schema) {
  size_t count = schema.size();
  for (const Field& field : schema) count += count_fields(field.type.children);
  return count;
}

std::string_view first_lines(std::string_view text, size_t count) {
  if (text.size() <= count) return text;
  size_t size = 0;
  for (const std::string_view line : Lines(text)) {
    size += line.size() + 1;
    if (--count == 0) break;
  }
  return text.substr(0, size);
}

TypeGuess settled(TypeGuess guess) {
  guess.settle(false, false);
  return guess;
}

/// What has been seen at one place in the objects.
struct Shape {
  std::string name;
  json_type kind = json_type::null;
  bool mixed = false;  ///< Then the column is text, holding JSON where the value is not a string.
  TypeGuess number;
  std::vector<Shape> children;

  void note(json_type seen) {
    mixed |= seen != json_type::null && kind != json_type::null && kind != seen;
    if (kind == json_type::null) kind = seen;
  }

  Shape& child(std::string_view key) {
    const auto found = std::ranges::find(children, key, &Shape::name);
    if (found != children.end()) return *found;
    if (children.size() == kMaxKeys)
      fail(ErrorCode::InvalidInput, "the objects have more than {} different keys", kMaxKeys);
    return children.emplace_back(Shape{std::string(key)});
  }

  void add(json::value value, int depth) {
    const json_type seen = value.type();
    if (depth > kDeepestRecord)
      fail(ErrorCode::InvalidInput, "the value nests more than {} levels deep", kDeepestRecord);
    note(seen);
    if (seen == json_type::number) number.add(json_text(value), false);
    if (seen == json_type::array) {
      for (auto item : value.get_array()) child("").add(item.value(), depth + 1);
    } else if (seen == json_type::object) {
      for (auto member : value.get_object()) {
        Shape& shape = child(member.unescaped_key());
        shape.add(member.value(), depth + 1);
      }
    }
  }

  void merge(const Shape& other) {
    note(other.kind);
    mixed |= other.mixed;
    number.merge(other.number);
    for (const Shape& shape : other.children) child(shape.name).merge(shape);
  }

  [[nodiscard]] DataType type(const DataType* known) const {
    if (mixed || kind == json_type::string) return {TypeId::String};
    if (kind == json_type::boolean) return {TypeId::Boolean};
    if (kind == json_type::number || kind == json_type::null)
      return type_to_read(settled(number), known);
    if (kind == json_type::array) {
      const DataType* element =
          known != nullptr && known->id == TypeId::Array ? &known->children[0].type : nullptr;
      return array_type((children.empty() ? Shape() : children[0]).type(element));
    }
    Schema fields;
    for (const Shape& shape : children) {
      const auto match = known != nullptr ? find_field(known->children, shape.name) : std::nullopt;
      fields.push_back({shape.name, shape.type(match ? &known->children[*match].type : nullptr)});
    }
    return fields.empty() ? DataType{TypeId::String} : struct_type(std::move(fields));
  }
};

void append_value(json::value value, const DataType& type, arrow::ArrayBuilder& builder) {
  const json_type kind = value.type();
  if (kind == json_type::null && value.is_null()) return check(builder.AppendNull());
  if (type.id == TypeId::Struct) {
    check(static_cast<arrow::StructBuilder&>(builder).Append());
    for (auto member : value.get_object()) {
      const auto field =
          std::ranges::find(type.children, member.unescaped_key().value(), &Field::name);
      if (field == type.children.end()) continue;
      arrow::ArrayBuilder& child = *builder.child(static_cast<int>(field - type.children.begin()));
      if (child.length() == builder.length())
        fail(ErrorCode::InvalidInput, "the key '{}' appears twice", field->name);
      append_value(member.value(), field->type, child);
    }
    for (int i = 0; i < builder.num_children(); ++i)
      check(builder.child(i)->AppendNulls(builder.length() - builder.child(i)->length()));
  } else if (type.id == TypeId::Array) {
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    check(list.Append());
    for (auto item : value.get_array())
      append_value(item.value(), type.children[0].type, *list.value_builder());
  } else if (type.id == TypeId::Map) {
    auto& map = static_cast<arrow::MapBuilder&>(builder);
    check(map.Append());
    for (auto member : value.get_object()) {
      text_appender(TypeId::String)(*map.key_builder(), {}, member.unescaped_key(), {});
      append_value(member.value(), type.children[1].type, *map.item_builder());
    }
  } else {
    const std::string_view text =
        kind == json_type::string ? value.get_string().value() : json_text(value);
    if (!text_appender(type.id)(builder, type, text, {}))
      fail(ErrorCode::InvalidInput, "{} does not fit {}", text, to_string(type));
  }
}

/// Calls `visit` with each line's object, and `on_error` with a line's offset and what is wrong.
void for_each_object(std::string_view lines, const std::function<void(json::value)>& visit,
                     const std::function<void(int64_t, std::string_view)>& on_error) {
  JsonParser parser;
  for (const std::string_view line : Lines(lines)) {
    if (trim(line).empty()) continue;
    try {
      json::document document = parser.parse(line);
      if (document.type() != json_type::object)
        fail(ErrorCode::InvalidInput, "each line must be one JSON object");
      visit(document);
      if (!document.at_end()) fail(ErrorCode::InvalidInput, "each line must be one JSON object");
    } catch (const simdjson::simdjson_error& error) {
      on_error(line.begin() - lines.begin(),
               fmt::format("each line must be one JSON object. {}", error.what()));
    } catch (const Error& error) {
      on_error(line.begin() - lines.begin(), error.what());
    }
  }
}

Batch parse_rows(std::string_view lines, const Schema& schema, Layout layout,
                 const std::function<void(int64_t, std::string_view)>& on_error) {
  const Field row{"", struct_type(schema)};
  const auto builder = make_builder(row.type);
  for_each_object(
      lines, [&](json::value object) { append_value(object, row.type, *builder); }, on_error);
  return unwrap(arrow::RecordBatch::FromStructArray(
      convert(unwrap(builder->Finish()), row, {.layout = layout})));
}

class JsonSource final : public Source {
 public:
  JsonSource(std::vector<InputFile> files, const FileOptions& options, const Settings& settings)
      : files_(std::move(files)), settings_(settings) {
    std::mutex mutex;
    // Merged in order, so that the columns' order does not depend on timing.
    std::map<std::pair<size_t, int64_t>, Shape> shapes;
    visit_blocks(
        blocks(),
        [&](TextBlock& block) {
          require_utf8(files_[block.file], block);
          Shape shape;
          int64_t rows = 0;
          for_each_object(
              block.view(),
              [&](json::value object) {
                shape.add(object, 0);
                ++rows;
              },
              [&](int64_t offset, std::string_view problem) {
                fail_in(files_[block.file], block.offset + offset, problem);
              });
          const std::scoped_lock lock(mutex);
          shapes[{block.file, block.offset}] = std::move(shape);
          rows_ += rows;
        },
        settings_);
    Shape all;
    for (const auto& [place, shape] : shapes) all.merge(shape);
    const DataType known = struct_type(options.known_types);
    columns_ = FolderColumns(files_, all.type(&known).children, options.known_types);
  }

  [[nodiscard]] const Schema& schema() const override { return columns_.schema(); }
  [[nodiscard]] int64_t estimated_rows() const override { return rows_; }

  [[nodiscard]] ScanTasks scan(const ScanRequest& request) const override {
    const Schema fields = select_fields(schema(), columns_.own_part(request).columns);
    const size_t rows = (kMostCellsInBatch / (count_fields(fields) + 1)) + 1;
    const auto parse = [files = files_, fields, rows, layout = request.layout](
                           TextBlock& block, std::string_view& rest) {
      const int64_t start = block.offset + (rest.data() - block.text.data());
      const std::string_view lines = first_lines(rest, rows);
      rest.remove_prefix(lines.size());
      return parse_rows(lines, fields, layout, [&](int64_t offset, std::string_view problem) {
        fail_in(files[block.file], start + offset, problem);
      });
    };
    return block_tasks(blocks(), columns_.completed(parse, request));
  }

 private:
  [[nodiscard]] std::shared_ptr<TextBlocks> blocks() const {
    return std::make_shared<TextBlocks>(
        files_, [](size_t, std::string_view text) { return text.rfind('\n') + 1; }, settings_);
  }

  std::vector<InputFile> files_;
  Settings settings_;
  FolderColumns columns_;
  int64_t rows_ = 0;
};

}  // namespace

SourcePtr open_json(std::vector<InputFile> files, const FileOptions& options,
                    const Settings& settings) {
  return std::make_shared<JsonSource>(std::move(files), options, settings);
}

Batch batch_from_json(std::string_view lines, const Schema& schema) {
  return parse_rows(lines, schema, Layout::Offsets, [](int64_t, std::string_view problem) {
    fail(ErrorCode::Corrupt, "{}", problem);
  });
}

}  // namespace deltaic
