#include "cli/output.h"

#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "api/text_output.h"
#include "base/arrow.h"
#include "base/fail.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "cli/progress.h"

namespace deltaic {
namespace {

namespace fs = std::filesystem;
using Sink = std::shared_ptr<arrow::io::OutputStream>;

constexpr int64_t kTerminalRows = 1000;
constexpr size_t kCellWidth = 60;
constexpr int64_t kRowsPerTextTask = 8192;

void check_output(const arrow::Status& status) {
  if (status.IsCancelled()) throw ReaderLeft();
  if (!status.ok())
    throw_status(status.WithMessage("Cannot write the output: ", status.ToString()),
                 ErrorCode::Storage);
}

template <class T>
T unwrap_output(arrow::Result<T> result) {
  check_output(result.status());
  return *std::move(result);
}

void write_text(BatchStream& rows, bool as_csv, const Sink& sink, const Settings& settings) {
  // The header waits for the first rows, so that an early failure prints nothing.
  Batch batch = rows.next();
  if (as_csv) check_output(sink->Write(csv_header(*rows.schema())));
  for (; batch; batch = rows.next()) {
    std::vector<std::string> texts((batch->num_rows() + kRowsPerTextTask - 1) / kRowsPerTextTask);
    ThreadPool::with(settings.threads).for_each(texts.size(), [&](size_t i) {
      const Batch part = batch->Slice(static_cast<int64_t>(i) * kRowsPerTextTask, kRowsPerTextTask);
      texts[i] = as_csv ? csv_rows(*part) : json_rows(*part);
    });
    for (const std::string& text : texts) check_output(sink->Write(text));
  }
}

void write_parquet(BatchStream& rows, const Sink& sink) {
  const auto properties =
      parquet::WriterProperties::Builder().compression(arrow::Compression::SNAPPY)->build();
  const auto writer = unwrap_output(
      parquet::arrow::FileWriter::Open(*rows.schema(), memory_pool(), sink, properties));
  try {
    while (const Batch batch = rows.next()) check_output(writer->WriteRecordBatch(*batch));
  } catch (...) {
    // Otherwise the writer would add a footer, and pass part of the rows off as a whole file.
    std::ignore = sink->Close();
    throw;
  }
  check_output(writer->Close());
}

void write_arrow(BatchStream& rows, const Sink& sink) {
  const auto writer = unwrap_output(arrow::ipc::MakeFileWriter(sink, rows.schema()));
  while (const Batch batch = rows.next()) check_output(writer->WriteRecordBatch(*batch));
  check_output(writer->Close());
}

/// Standard output, counting bytes since a pipe cannot tell its position.
class StandardOutput final : public arrow::io::OutputStream {
 public:
  arrow::Status Write(const void* data, int64_t size) override {
    position_ += size;
    const bool written = !closed_ && std::cmp_equal(std::fwrite(data, 1, size, stdout), size) &&
                         std::fflush(stdout) == 0;
    if (written) return arrow::Status::OK();
    return errno == EPIPE ? arrow::Status::Cancelled("")
                          : arrow::Status::IOError(std::generic_category().message(errno));
  }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override {
    closed_ = true;
    return arrow::Status::OK();
  }
  [[nodiscard]] bool closed() const override { return closed_; }

 private:
  int64_t position_ = 0;
  bool closed_ = false;
};

void write_to(const Sink& sink, BatchStream rows, const std::string& format, bool shows_progress,
              const Settings& settings) {
  std::string table;
  {
    std::optional<ProgressBar> bar;
    BatchStream watched =
        shows_progress ? bar.emplace("Reading").watch(std::move(rows), "Reading") : std::move(rows);
    if (format == "table") {
      table = draw_table(watched, kTerminalRows, kCellWidth);
    } else if (format == "parquet") {
      write_parquet(watched, sink);
    } else if (format == "arrow") {
      write_arrow(watched, sink);
    } else {
      write_text(watched, format == "csv", sink, settings);
    }
  }
  if (!table.empty()) check_output(sink->Write(table));
  check_output(sink->Close());
}

}  // namespace

std::string Output::chosen_format() const {
  static const std::map<std::string, std::string> kByExtension = {
      {".csv", "csv"},         {".json", "json"},   {".jsonl", "json"},   {".ndjson", "json"},
      {".parquet", "parquet"}, {".arrow", "arrow"}, {".feather", "arrow"}};
  if (!format.empty()) return format == "jsonl" ? "json" : format;
  if (path.empty()) return isatty(STDOUT_FILENO) != 0 ? "table" : "csv";
  const auto known = kByExtension.find(to_lower(fs::path(path).extension().string()));
  if (known == kByExtension.end())
    fail(ErrorCode::InvalidArgument, "The extension of {} names no format. Give --format", path);
  return known->second;
}

void Output::write(BatchStream rows, const Settings& settings) const {
  const std::string chosen = chosen_format();
  if (path.empty()) {
    return write_to(std::make_shared<StandardOutput>(), std::move(rows), chosen,
                    chosen == "table" || isatty(STDOUT_FILENO) == 0, settings);
  }
  const bool is_device = fs::is_other(path);
  const fs::path target = is_device ? fs::path(path) : fs::weakly_canonical(fs::absolute(path));
  const fs::path staged =
      is_device ? target : target.parent_path() / fmt::format(".{}.tmp", new_uuid());
  try {
    const auto file = arrow::io::FileOutputStream::Open(staged);
    if (!file.ok())
      fail(ErrorCode::Storage, "Cannot write {}: {}", path, std::generic_category().message(errno));
    if (!is_device && fs::exists(target)) fs::permissions(staged, fs::status(target).permissions());
    write_to(*file, std::move(rows), chosen, true, settings);
    if (!is_device) fs::rename(staged, target);
  } catch (...) {
    std::error_code ignored;
    if (!is_device) fs::remove(staged, ignored);
    throw;
  }
}

void print_error(std::string_view message, std::string_view prefix) {
  for (const std::string_view line : split(message, '\n'))
    fmt::print(stderr, "{}{}\n", std::exchange(prefix, ""), printable(line));
}

}  // namespace deltaic
