#include "files/csv_layout.h"

#include <map>

#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"
#include "files/csv_rows.h"

namespace deltaic {
namespace {

constexpr size_t kSampleBytes = 1 << 20;
constexpr size_t kSampleRows = 200;

struct Row {
  std::vector<std::string> fields;
  size_t start;
  size_t end;
  bool bad_quote;

  [[nodiscard]] size_t filled() const { return fields.size() - std::ranges::count(fields, ""); }
};

/// The first rows that are not empty, as one delimiter splits them.
struct Reading {
  Reading(std::string_view text, char separator, int skip_rows) : delimiter(separator) {
    TextBlock block;
    std::ranges::copy(text, block.text.resize(text.size()));
    CsvRows reader(block, delimiter);
    std::map<size_t, size_t> rows_by_width;
    for (Scratch<CsvField> fields; rows.size() < kSampleRows && reader.next(fields);
         fields.clear()) {
      Row row{{}, reader.row_start(), reader.position(), reader.has_bad_quote()};
      for (const CsvField field : fields.span()) row.fields.emplace_back(trim(field));
      if (skip_rows-- > 0 || (row.filled() == 0 && !row.bad_quote)) continue;
      if (!row.bad_quote) ++rows_by_width[row.fields.size()];
      rows.push_back(std::move(row));
    }
    for (const auto& [row_width, count] : rows_by_width) {
      if (count < agreeing) continue;
      width = row_width;
      agreeing = count;
    }
  }

  /// Leading rows with text in their first cell only, above a full row of names.
  [[nodiscard]] size_t title_rows() const {
    const auto header = std::ranges::find_if(
        rows, [](const Row& row) { return row.filled() != 1 || row.fields[0].empty(); });
    if (header == rows.end() || header->fields.size() != width || header->filled() + 1 < width)
      return 0;
    const std::string& first = header->fields[0];
    return !first.empty() && is_digit(first[0]) ? 0 : header - rows.begin();
  }

  /// A delimiter is convincing if it splits the header as it does most rows.
  [[nodiscard]] auto score() const {
    const bool splits_header = width > 1 && rows[title_rows()].fields.size() == width;
    const bool plausible =
        splits_header || (!rows.empty() && rows[0].fields.size() > 1 && !rows[0].bad_quote);
    return std::tuple(plausible, splits_header ? agreeing : 0, plausible ? width : 0);
  }

  char delimiter;
  std::vector<Row> rows;
  size_t width = 0;  ///< The commonest number of fields.
  size_t agreeing = 0;
};

}  // namespace

CsvLayout find_csv_layout(const InputFile& file, const FileOptions& options) {
  const TextBlock sample = read_start(file, kSampleBytes);
  std::vector<Reading> readings;
  for (const char delimiter : options.delimiter ? std::string(1, *options.delimiter) : ",;\t|") {
    readings.emplace_back(sample.view(), delimiter, options.skip_rows.value_or(0));
  }
  const Reading& best = *std::ranges::max_element(readings, {}, &Reading::score);
  CsvLayout layout{.delimiter = best.delimiter,
                   .data_offset = static_cast<int64_t>(sample.text.size())};
  if (best.rows.empty()) return layout;
  const size_t titles = options.header && !options.skip_rows ? best.title_rows() : 0;
  if (titles > 0 && options.on_note) {
    options.on_note(fmt::format("{}: skipped the title {} above the header", file.name,
                                enclose(best.rows[0].fields[0], '"')));
  }
  const Row& first = best.rows[titles];
  if (first.end >= kSampleBytes || first.bad_quote) {
    fail_in(file, static_cast<int64_t>(first.start),
            "the first row has a misplaced quote, or is longer than 1 MB");
  }
  if (first.fields.size() > kMostColumns) {
    fail_in(file, static_cast<int64_t>(first.start),
            fmt::format("the first row has more than {} fields", kMostColumns));
  }
  const auto cells =
      split(sample.view().substr(first.start, first.end - first.start), best.delimiter);
  layout.is_padded =
      cells.size() > 1 && std::all_of(cells.begin() + 1, cells.end(),
                                      [](std::string_view cell) { return cell.starts_with(' '); });
  for (const std::string& field : first.fields) {
    layout.names.push_back(
        options.header && !field.empty() ? field : fmt::format("_c{}", layout.names.size()));
  }
  layout.data_offset = static_cast<int64_t>(options.header ? first.end : first.start);
  return layout;
}

}  // namespace deltaic
