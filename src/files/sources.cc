#include "files/sources.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "files/text_values.h"
#include "protocol/schema_change.h"

namespace deltaic {

void FileOptions::set(std::string_view name, std::string_view value) {
  const auto require = [&](bool valid, std::string_view wanted) {
    if (!valid)
      fail(ErrorCode::InvalidArgument, "The option {} must be {}, not '{}'", name, wanted, value);
  };
  if (name == "delimiter") {
    const bool is_tab = value == "tab" || value == "\\t";
    require(is_tab || (value.size() == 1 && value.find_first_of("\"\r\n") != 0),
            "one character or 'tab'");
    delimiter = is_tab ? '\t' : value[0];
  } else if (name == "header" || name == "truncate_timestamps") {
    require(read_boolean(value).has_value(), "true or false");
    (name == "header" ? header : truncate_timestamps) = read_boolean(value).value_or(false);
  } else if (name == "encoding") {
    encoding = value;
  } else if (name == "skip_rows") {
    skip_rows = parse_number<uint16_t>(value);
    require(skip_rows.has_value(), "a number of rows");
  } else if (name == "date_order") {
    require(value == "dmy" || value == "mdy", "dmy or mdy");
    day_first = value == "dmy";
  } else {
    fail(ErrorCode::InvalidArgument,
         "'{}' is not one of the options delimiter, header, skip_rows, date_order, encoding and "
         "truncate_timestamps",
         name);
  }
}

SourcePtr open_files(const std::vector<std::string>& paths, const FileOptions& options,
                     const Settings& settings) {
  std::vector<InputFile> files = find_input_files(paths, settings);
  for (InputFile& file : files) {
    file.encoding = options.encoding;
    if (options.format || file.format == files[0].format) continue;
    fail(ErrorCode::InvalidInput,
         "{} and {} seem to have different formats. Name the files to read, or their format",
         files[0].name, file.name);
  }
  const std::string format = to_lower(options.format.value_or(files[0].format));
  // Parquet is read in place, as long as one store has all of it.
  const bool has_one_store =
      std::ranges::count(files, files[0].remote, &InputFile::remote) == std::ssize(files);
  if (std::ranges::any_of(files, [](const InputFile& file) { return file.remote != nullptr; }) &&
      format != "parquet") {
    ThreadPool::for_requests().for_each(files.size(), [&](size_t i) {
      if (files[i].remote) download(files[i]);
    });
  } else if (!has_one_store) {
    fail(ErrorCode::InvalidInput,
         "Name remote Parquet files by one URL: that of a file, a folder or a pattern");
  }
  SourcePtr source;
  if (format == "csv" || format.empty()) {
    source = open_csv(std::move(files), options, settings);
  } else if (format == "json") {
    source = open_json(std::move(files), options, settings);
  } else if (format == "parquet") {
    source = open_parquet(files, options, settings);
  } else {
    fail(ErrorCode::InvalidArgument, "'{}' is not one of the formats csv, json and parquet",
         format);
  }
  if (source->schema().empty())
    fail(ErrorCode::InvalidInput, "{} is empty, so it has no columns", join(paths));
  require_distinct_names(source->schema());
  return source;
}

BatchStream read_files(const std::vector<std::string>& paths, const FileOptions& options,
                       const Settings& settings) {
  const SourcePtr source = open_files(paths, options, settings);
  return stream_source(
      *source, {.columns = all_columns(source->schema()), .layout = source->cheapest_layout()},
      settings);
}

}  // namespace deltaic
