#include "engine/padded_source.h"

#include <arrow/record_batch.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/json.h"
#include "data/convert.h"
#include "data/string_lengths.h"
#include "engine/char_comparisons.h"
#include "engine/parser.h"

namespace deltaic {
namespace {

class PaddedSource final : public Source {
 public:
  explicit PaddedSource(SourcePtr source) : source_(std::move(source)) {}

  [[nodiscard]] const Schema& schema() const override { return source_->schema(); }
  [[nodiscard]] bool can_filter(size_t column) const override {
    return source_->can_filter(column);
  }
  [[nodiscard]] Layout cheapest_layout() const override { return source_->cheapest_layout(); }
  [[nodiscard]] int64_t estimated_rows() const override { return source_->estimated_rows(); }
  [[nodiscard]] std::string explain(const Predicate& filter) const override {
    return source_->explain(filter);
  }

  [[nodiscard]] ScanTasks scan(const ScanRequest& request) const override {
    ScanRequest inner = request;
    std::map<int, std::pair<Field, DataType>> chars;
    for (int i = 0; i < std::ssize(request.columns); ++i) {
      const Field& field = schema()[request.columns[i]];
      if (!has_chars({field})) continue;
      const std::string declared = member_text(field.metadata, kDeclaredTypeKey).value_or("");
      chars[i] = {field, Parser(declared, Dialect::Spark).declared_type()};
      std::erase(inner.dictionaries, request.columns[i]);
    }
    return map_batches(source_->scan(inner), [chars, layout = request.layout](const Batch& batch) {
      arrow::ArrayVector columns = batch->columns();
      for (const auto& [i, types] : chars) {
        const auto& [field, declared] = types;
        const ArrayPtr stored = convert(columns[i], field, {.layout = Layout::Offsets});
        columns[i] =
            convert(fit_string_lengths(stored, declared, std::nullopt), field, {.layout = layout});
      }
      return arrow::RecordBatch::Make(batch->schema(), batch->num_rows(), std::move(columns));
    });
  }

 private:
  SourcePtr source_;
};

}  // namespace

SourcePtr with_padded_chars(SourcePtr source) {
  return has_chars(source->schema()) ? std::make_shared<PaddedSource>(std::move(source)) : source;
}

}  // namespace deltaic
