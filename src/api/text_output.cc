#include "api/text_output.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

#include "base/calendar.h"
#include "base/json.h"
#include "base/text.h"
#include "deltaic/error.h"
#include "protocol/arrow_types.h"
#include "protocol/variant_json.h"

namespace deltaic {
namespace {

using arrow::Type;

void write_json(JsonWriter& out, const arrow::Array& array, int64_t row);

/// Rows do not say what is a variant, so, as in SQL, any struct of that shape is taken for one.
/// Nothing if it is none, or has no JSON.
std::optional<std::string> variant_json(const arrow::StructArray& parts, int64_t row) try {
  const auto holds = [&](int i, std::string_view name) {
    const Type::type id = parts.field(i)->type_id();
    return parts.type()->field(i)->name() == name && parts.field(i)->IsValid(row) &&
           (id == Type::BINARY || id == Type::LARGE_BINARY || id == Type::BINARY_VIEW);
  };
  if (parts.num_fields() != 2 || !holds(0, "metadata") || !holds(1, "value")) return std::nullopt;
  return variant_to_json({bytes_at(*parts.field(0), row), bytes_at(*parts.field(1), row)});
} catch (const Error&) {
  return std::nullopt;
}

/// The text of a value that is not null.
std::string text_at(const arrow::Array& array, int64_t row) {
  const arrow::ArrayData& data = *array.data();
  switch (array.type_id()) {
    case Type::BOOL:
      return static_cast<const arrow::BooleanArray&>(array).Value(row) ? "true" : "false";
    case Type::INT8:
      return std::to_string(data.GetValues<int8_t>(1)[row]);
    case Type::INT16:
      return std::to_string(data.GetValues<int16_t>(1)[row]);
    case Type::INT32:
      return std::to_string(data.GetValues<int32_t>(1)[row]);
    case Type::INT64:
      return std::to_string(data.GetValues<int64_t>(1)[row]);
    case Type::FLOAT:
      return format_like_java(data.GetValues<float>(1)[row]);
    case Type::DOUBLE:
      return format_like_java(data.GetValues<double>(1)[row]);
    case Type::DECIMAL128:
      return format_decimal(data.GetValues<UnalignedInt128>(1)[row],
                            static_cast<const arrow::DecimalType&>(*data.type).scale());
    case Type::DATE32:
      return format_date(data.GetValues<int32_t>(1)[row]);
    case Type::TIMESTAMP: {
      const auto& type = static_cast<const arrow::TimestampType&>(*data.type);
      if (type.unit() != arrow::TimeUnit::MICRO) break;
      return format_timestamp(data.GetValues<int64_t>(1)[row], ' ', Fraction::Shortest) +
             (type.timezone().empty() ? "" : "Z");
    }
    case Type::STRING:
    case Type::LARGE_STRING:
    case Type::STRING_VIEW:
      return std::string(bytes_at(array, row));
    case Type::BINARY:
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW:
      return "0x" + to_hex(bytes_at(array, row));
    case Type::STRUCT:
    case Type::LIST:
    case Type::MAP: {
      std::string json;
      JsonWriter out(json);
      write_json(out, array, row);
      return json;
    }
    default:
      break;
  }
  return unwrap(array.GetScalar(row))->ToString();
}

void write_json(JsonWriter& out, const arrow::Array& array, int64_t row) {
  const Type::type id = array.type_id();
  if (array.IsNull(row)) {
    out.null();
  } else if (id == Type::STRUCT) {
    const auto& fields = static_cast<const arrow::StructArray&>(array);
    if (const auto json = variant_json(fields, row)) return void(out.raw(*json));
    out.begin_object();
    for (int i = 0; i < array.num_fields(); ++i)
      write_json(out.key(array.type()->field(i)->name()), *fields.field(i), row);
    out.end_object();
  } else if (id == Type::MAP) {
    const auto& map = static_cast<const arrow::MapArray&>(array);
    out.begin_object();
    for (int64_t i = map.value_offset(row); i < map.value_offset(row + 1); ++i)
      write_json(out.key(text_at(*map.keys(), i)), *map.items(), i);
    out.end_object();
  } else if (id == Type::LIST) {
    const auto& list = static_cast<const arrow::ListArray&>(array);
    out.begin_array();
    for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i)
      write_json(out, *list.values(), i);
    out.end_array();
  } else if (const std::string text = text_at(array, row);
             id == Type::BOOL ||
             ((arrow::is_numeric(id) || arrow::is_decimal(id)) && is_digit(text.back()))) {
    out.raw(text);
  } else {
    out.string(text);
  }
}

void append_csv_field(std::string& out, std::string_view text) {
  const bool plain = !text.empty() && std::ranges::none_of(text, [](char c) {
    return c == ',' || c == '"' || c == '\n' || c == '\r';
  });
  if (plain) {
    out += text;
  } else {
    out += enclose(text, '"');
  }
}

/// Makes the C library read UTF-8 on this thread, whatever the machine's locale.
class Utf8Locale {
 public:
  Utf8Locale() : previous_(uselocale(utf8_locale())) {}
  ~Utf8Locale() { uselocale(previous_); }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;

 private:
  locale_t previous_;
};

struct Cell {
  std::string text;
  size_t width = 0;
};

Cell make_cell(std::string_view text, size_t max_width) {
  const Utf8Locale locale;
  Cell cell;
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t character = 0;
    const size_t length = std::mbrtowc(&character, &text.front(), text.size(), &state);
    const int width = length > 0 && length <= text.size() ? wcwidth(character) : -1;
    std::string shown(text.substr(0, width < 0 ? 1 : length));
    text.remove_prefix(shown.size());
    if (width < 0) shown = shown == "\n" ? "\\n" : "\\x" + to_hex(shown);
    const size_t columns = width < 0 ? shown.size() : width;
    if (cell.width + columns + (text.empty() ? 0 : 1) > max_width)
      return {cell.text + "…", cell.width + 1};
    cell.text += shown;
    cell.width += columns;
  }
  return cell;
}

/// For the statements whose result is one text of many lines.
std::string draw_text(BatchStream& rows) {
  std::string out;
  while (const Batch batch = rows.next()) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      const std::string text = text_at(*batch->column(0), row);
      for (const std::string_view line : split(trim(text), '\n')) out += printable(line) + '\n';
    }
  }
  return out;
}

}  // namespace

std::string csv_header(const arrow::Schema& schema) {
  std::string out;
  for (const auto& field : schema.fields()) {
    if (!out.empty()) out += ',';
    append_csv_field(out, field->name());
  }
  return out + '\n';
}

std::string csv_rows(const arrow::RecordBatch& batch) {
  const arrow::ArrayVector& columns = batch.columns();
  std::string out;
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (i > 0) out += ',';
      if (columns[i]->IsValid(row)) append_csv_field(out, text_at(*columns[i], row));
    }
    out += '\n';
  }
  return out;
}

std::string json_rows(const arrow::RecordBatch& batch) {
  const auto rows = unwrap(batch.ToStructArray());
  std::string text;
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    JsonWriter out(text);
    write_json(out, *rows, row);
    text += '\n';
  }
  return text;
}

std::string printable(std::string_view text) {
  return make_cell(text, std::numeric_limits<size_t>::max()).text;
}

std::string draw_table(BatchStream& rows, int64_t max_rows, size_t max_width) {
  const arrow::FieldVector& fields = rows.schema()->fields();
  if (fields.empty()) return {};
  if (fields[0]->metadata() && fields[0]->metadata()->Contains(kProseKey)) return draw_text(rows);
  const auto [texts, more] = preview_rows(rows, max_rows, max_width);
  std::vector<std::vector<Cell>> lines;
  for (const auto& line : texts) {
    lines.emplace_back();
    for (const std::string& text : line) lines.back().push_back(make_cell(text, max_width));
  }
  std::vector<size_t> widths(fields.size());
  for (const auto& line : lines) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], line[i].width);
  }
  const auto rule = [&](std::string_view left, std::string_view middle, std::string_view right) {
    std::vector<std::string> spans;
    for (const size_t width : widths) spans.push_back(fmt::format("{:─<{}}", "", width + 2));
    return fmt::format("{}{}{}\n", left, join(spans, middle), right);
  };
  std::string out = rule("┌", "┬", "┐");
  for (const auto& line : lines) {
    for (size_t i = 0; i < widths.size(); ++i) {
      const std::string padding(widths[i] - line[i].width, ' ');
      const Type::type id = fields[i]->type()->id();
      out += "│ " +
             (arrow::is_numeric(id) || arrow::is_decimal(id) ? padding + line[i].text
                                                             : line[i].text + padding) +
             ' ';
    }
    out += "│\n" + (&line == lines.data() ? rule("├", "┼", "┤") : "");
  }
  const size_t shown = lines.size() - 1;
  return fmt::format("{}{}{}{} row{}\n", out, rule("└", "┴", "┘"), more ? "The first " : "", shown,
                     shown == 1 ? "" : "s");
}

Preview preview_rows(BatchStream& rows, int64_t max_rows, size_t max_width) {
  Preview preview;
  preview.lines.emplace_back();
  for (const auto& field : rows.schema()->fields())
    preview.lines[0].push_back(make_cell(field->name(), max_width).text);
  while (const Batch batch = rows.next()) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      preview.has_more = std::ssize(preview.lines) > max_rows;
      if (preview.has_more) return preview;
      auto& line = preview.lines.emplace_back();
      for (const auto& column : batch->columns())
        line.push_back(
            make_cell(column->IsNull(row) ? "NULL" : text_at(*column, row), max_width).text);
    }
  }
  return preview;
}

}  // namespace deltaic
