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

/// So many fields are split at a time, so that their text is still in the cache for each column.
constexpr size_t kFieldsPerStep = 2048;
constexpr size_t kLeastRowsPerStep = 32;

void remove_padding(CsvField& field) {
  if (field.starts_with(' ')) field = field.size() > 1 ? field.substr(1) : CsvField();
}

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
    size_t bytes;  ///< From the start of the block to the end of these rows.

    [[nodiscard]] ColumnTexts column(size_t position) const {
      return {fields.data() + position, offsets.size(), width};
    }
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
      if (layout.is_padded) std::ranges::for_each(row, remove_padding);
      offsets.push_back(offset);
      if (fields.size() < kFieldsPerStep || offsets.size() < kLeastRowsPerStep) continue;
      visit({fields.span(), offsets, width, reader.position()});
      fields.clear();
      offsets.clear();
    }
    if (!offsets.empty()) visit({fields.span(), offsets, width, reader.position()});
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
            for (const auto& [column, position] : positions_[block.file])
              own[column].add_all(step.column(position), decimal_comma);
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
          const std::string_view text = trim(step.column(position->second)[row]);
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
    const ColumnTexts texts = step.column(position->second);
    if (const size_t row = append_texts(builder, field.type, texts, styles_[column]);
        row < texts.count) {
      fail_in(files_[file], step.offsets[row],
              fmt::format("'{}' in column '{}' does not fit {}", texts[row], field.name,
                          to_string(field.type)));
    }
  }

  [[nodiscard]] Batch parse(TextBlock& block, const ScanRequest& request,
                            const std::shared_ptr<arrow::Schema>& output) const {
    std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders;
    for (const size_t column : request.columns)
      builders.push_back(make_builder(schema_[column].type));
    int64_t rows = 0;
    split(block, [&](const Step& step) {
      for (size_t i = 0; i < builders.size(); ++i) {
        append(step, block.file, request.columns[i], *builders[i]);
        if (rows == 0)
          reserve_times(*builders[i],
                        static_cast<double>(block.text.size()) / static_cast<double>(step.bytes));
      }
      rows += std::ssize(step.offsets);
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
