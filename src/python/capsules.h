#pragma once

// Arrow data crosses into and out of Python only through the Arrow C interfaces, so this library's
// copy of Arrow never meets pyarrow's.

#include <optional>

#include "deltaic/batch_stream.h"
#include "python/host.h"

namespace deltaic::python {

std::shared_ptr<arrow::Schema> import_schema(const nb::capsule& schema);
nb::capsule export_schema(const arrow::Schema& schema);

/// A stream that Python code holds. It is consumed once, and any thread may try.
class Stream {
 public:
  explicit Stream(BatchStream rows) : schema_(rows.schema()), rows_(std::move(rows)) {}

  static std::unique_ptr<Stream> import(const nb::capsule& stream);

  [[nodiscard]] const arrow::Schema& schema() const { return *schema_; }
  [[nodiscard]] bool is_consumed() const { return !rows_; }

  // These need the GIL, which also guards `rows_`.
  BatchStream take();
  nb::capsule export_stream();

  /// The next batch as a stream of its own, or null at the end.
  std::unique_ptr<Stream> next();

  /// Reads the remaining rows now, so that a failure is raised by Deltaic, and keeps them.
  void buffer();

  /// Draws the first rows, which stay in the stream.
  std::string draw(int64_t max_rows, size_t max_width);
  std::pair<std::vector<std::vector<std::string>>, bool> preview(int64_t max_rows,
                                                                 size_t max_width);

 private:
  /// Runs `use` on the rows without the GIL. Meanwhile the stream counts as consumed.
  template <class Use>
  auto borrow(Use use);

  std::shared_ptr<arrow::Schema> schema_;
  std::optional<BatchStream> rows_;
};

}  // namespace deltaic::python
