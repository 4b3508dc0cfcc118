#include <arrow/record_batch.h>

#include <map>

#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/convert.h"
#include "files/csv_layout.h"
#include "files/csv_rows.h"
#include "files/folder_columns.h"
#include "files/sources.h"
#include "files/text_column.h"

namespace deltaic {
namespace {

/// So many rows are split at a time, so that their text is still in the cache for each column.
constexpr size_t kRowsPerStep = 512;

class CsvSource final : public Source, public std::enable_shared_from_this<CsvSource> {
 public:
  CsvSource(std::vector<InputFile> files, const FileOptions& options, const Settings& settings)
      : files_(std::move(files)), settings_(settings) {
    std::map<std::string, size_t> by_folded_name;
    for (const InputFile& file : files_)
      add_columns(file, layouts_.emplace_back(find_csv_layout(file, options)), by_folded_name);
    std::vector<TypeGuess> guesses = guess_types(options);
    // A delimiter at the end of each line makes no column.
    if (options.header && schema_.size() > 1 &&
        schema_.back().name == fmt::format("_c{}", schema_.size() - 1) && guesses.back().is_empty())
      schema_.pop_back();
    const bool has_commas = std::ranges::any_of(guesses, [](const TypeGuess& guess) {
      return guess.has_decimal_comma() && !guess.is_text();
    });
    for (size_t column = 0; column < schema_.size(); ++column) {
      Field& field = schema_[column];
      TypeGuess& guess = guesses[column];
      guess.settle(has_commas, layouts_[0].delimiter == ';');
      const auto known = find_field(options.known_types, field.name);
      field.type = type_to_read(guess, known ? &options.known_types[*known].type : nullptr);
      const auto day_first = options.day_first ? options.day_first : guess.day_first();
      if (!day_first && field.type.id >= TypeId::Date) refuse_ambiguous_date(column);
      styles_.push_back({day_first.value_or(false), guess.has_decimal_comma()});
    }
    folders_ = FolderColumns(files_, schema_, options.known_types);
  }

  [[nodiscard]] const Schema& schema() const override { return folders_.schema(); }
  [[nodiscard]] int64_t estimated_rows() const override { return rows_; }

  [[nodiscard]] ScanTasks scan(const ScanRequest& request) const override {
    const ScanRequest own = folders_.own_part(request);
    const auto output = to_arrow(select_fields(schema_, own.columns), own.layout);
    const auto parse_block = [self = shared_from_this(), own, output](TextBlock& block,
                                                                      std::string_view& rest) {
      rest = {};
      return self->parse(block, own, output);
    };
    return block_tasks(blocks(), folders_.completed(parse_block, request));
  }

 private:
  /// Some rows of a block, each with a field for every column of its file.
  struct Step {
    std::span<const CsvField> fields;
    std::span<const int64_t> offsets;  ///< Of each row in the file.
    size_t width;
  };

  void add_columns(const InputFile& file, const CsvLayout& layout,
                   std::map<std::string, size_t>& by_folded_name) {
    std::map<size_t, size_t>& positions = positions_.emplace_back();
    for (const std::string& name : layout.names) {
      const size_t column =
          by_folded_name.try_emplace(fold_case(name), schema_.size()).first->second;
      if (column == schema_.size()) schema_.push_back({name});
      if (!positions.try_emplace(column, positions.size()).second) {
        fail_in(file, layout.data_offset - 2,
                fmt::format("the header has the column '{}' twice", name));
      }
    }
  }

  [[nodiscard]] std::shared_ptr<TextBlocks> blocks() const {
    const auto rows_end = [layouts = layouts_](size_t file, std::string_view text) {
      return csv_rows_end(text, layouts[file].delimiter);
    };
    return std::make_shared<TextBlocks>(files_, rows_end, settings_);
  }

  /// Returns the number of rows without a value, which in a lone column are empty lines.
  int64_t split(TextBlock& block, const std::function<void(const Step&)>& visit) const {
    const CsvLayout& layout = layouts_[block.file];
    const size_t width = layout.names.size();
    CsvRows reader(
        block, layout.delimiter,
        std::clamp<int64_t>(layout.data_offset - block.offset, 0, std::ssize(block.view())));
    Scratch<CsvField> fields;
    std::vector<int64_t> offsets;
    int64_t empty_rows = 0;
    while (reader.next(fields)) {
      const auto row = fields.span().subspan(offsets.size() * width);
      const int64_t offset = block.offset + static_cast<int64_t>(reader.row_start());
      if (reader.has_bad_quote())
        fail_in(files_[block.file], offset,
                "a quote is not closed, or text follows a closing quote");
      if (row.size() > kMostColumns)
        fail_in(files_[block.file], offset,
                fmt::format("the row has more than {} fields", kMostColumns));
      if (row.size() == 1 ? row[0].data() == nullptr || (width > 1 && trim(row[0]).empty())
                          : std::ranges::all_of(row, &CsvField::empty)) {
        empty_rows += row.size() > 1 || width == 1 ? 1 : 0;
        fields.resize(offsets.size() * width);
        continue;
      }
      if (row.size() != width) {
        fail_in(files_[block.file], offset,
                fmt::format("the row has {} fields, but the first has {}. Mend it, or set "
                            "--delimiter or --skip-rows",
                            row.size(), width));
      }
      offsets.push_back(offset);
      if (offsets.size() < kRowsPerStep) continue;
      visit({fields.span(), offsets, width});
      fields.clear();
      offsets.clear();
    }
    visit({fields.span(), offsets, width});
    return empty_rows;
  }

  std::vector<TypeGuess> guess_types(const FileOptions& options) {
    std::vector<TypeGuess> guesses(schema_.size());
    int64_t empty_rows = 0;
    std::mutex mutex;
    visit_blocks(
        blocks(),
        [&](TextBlock& block) {
          require_utf8(files_[block.file], block);
          const bool decimal_comma = layouts_[block.file].delimiter == ';';
          std::vector<TypeGuess> own(schema_.size());
          int64_t rows = 0;
          const int64_t empty = split(block, [&](const Step& step) {
            rows += std::ssize(step.offsets);
            for (const auto& [column, position] : positions_[block.file]) {
              TypeGuess& guess = own[column];
              for (size_t at = position; at < step.fields.size() && !guess.is_text();
                   at += step.width)
                guess.add(step.fields[at], decimal_comma);
            }
          });
          const std::scoped_lock lock(mutex);
          for (size_t column = 0; column < own.size(); ++column) guesses[column].merge(own[column]);
          rows_ += rows;
          empty_rows += empty;
        },
        settings_);
    if (empty_rows > 0 && options.on_note)
      options.on_note(fmt::format("Skipped rows with no value at all: {}", empty_rows));
    return guesses;
  }

  void refuse_ambiguous_date(size_t column) const {
    const auto search = [&](TextBlock& block) {
      const auto position = positions_[block.file].find(column);
      if (position == positions_[block.file].end()) return;
      split(block, [&](const Step& step) {
        for (size_t row = 0; row < step.offsets.size(); ++row) {
          const std::string_view text = trim(step.fields[(row * step.width) + position->second]);
          if (read_moment(text, true).value_or(ParsedTimestamp()).micros ==
              read_moment(text, false).value_or(ParsedTimestamp()).micros)
            continue;
          fail_in(files_[block.file], step.offsets[row],
                  fmt::format("{} in column '{}' reads both day first and month first. Choose with "
                              "--date-order, or date_order in SQL",
                              text, schema_[column].name));
        }
      });
    };
    visit_blocks(blocks(), search, settings_);
  }

  void append(const Step& step, size_t file, size_t column, arrow::ArrayBuilder& builder) const {
    const auto position = positions_[file].find(column);
    if (position == positions_[file].end())
      return check(builder.AppendNulls(std::ssize(step.offsets)));
    const Field& field = schema_[column];
    const AppendText append_text = text_appender(field.type.id);
    const TextStyle style = styles_[column];
    const bool is_padded = layouts_[file].is_padded;
    for (size_t row = 0; row < step.offsets.size(); ++row) {
      CsvField text = step.fields[(row * step.width) + position->second];
      if (is_padded && text.starts_with(' ')) text = text.size() > 1 ? text.substr(1) : CsvField();
      if (text.data() == nullptr) {
        check(builder.AppendNull());
      } else if (!append_text(builder, field.type, text, style)) {
        fail_in(files_[file], step.offsets[row],
                fmt::format("'{}' in column '{}' does not fit {}", text, field.name,
                            to_string(field.type)));
      }
    }
  }

  [[nodiscard]] Batch parse(TextBlock& block, const ScanRequest& request,
                            const std::shared_ptr<arrow::Schema>& output) const {
    std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders;
    for (const size_t column : request.columns)
      builders.push_back(make_builder(schema_[column].type));
    int64_t rows = 0;
    split(block, [&](const Step& step) {
      rows += std::ssize(step.offsets);
      for (size_t i = 0; i < builders.size(); ++i)
        append(step, block.file, request.columns[i], *builders[i]);
    });
    arrow::ArrayVector arrays;
    for (size_t i = 0; i < builders.size(); ++i) {
      arrays.push_back(convert(unwrap(builders[i]->Finish()), schema_[request.columns[i]],
                               {.layout = request.layout}));
    }
    return arrow::RecordBatch::Make(output, rows, std::move(arrays));
  }

  std::vector<InputFile> files_;
  Settings settings_;
  std::vector<CsvLayout> layouts_;
  std::vector<std::map<size_t, size_t>> positions_;  ///< For each file, where it has each column.
  Schema schema_;                                    ///< Of the text.
  FolderColumns folders_;
  std::vector<TextStyle> styles_;
  int64_t rows_ = 0;
};

}  // namespace

SourcePtr open_csv(std::vector<InputFile> files, const FileOptions& options,
                   const Settings& settings) {
  return std::make_shared<CsvSource>(std::move(files), options, settings);
}

}  // namespace deltaic
