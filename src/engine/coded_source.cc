#include "engine/coded_source.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "protocol/arrow_types.h"

namespace deltaic {
namespace {

constexpr size_t kMostCodes = 16 << 10;
constexpr size_t kMostCodedBytes = 8 << 20;

/// Turns the batches of one string column of one task into codes.
class Coder {
 public:
  explicit Coder(std::shared_ptr<StringCodes> codes) : codes_(std::move(codes)) {}

  ArrayPtr encode(ArrayPtr strings) {
    if (strings->type_id() != arrow::Type::DICTIONARY)
      strings = unwrap(arrow::compute::DictionaryEncode(strings)).make_array();
    const arrow::ArrayData& coded = *strings->data();
    if (coded.dictionary != dictionary_) {
      dictionary_ = coded.dictionary;
      entries_ = codes_->encode(*arrow::MakeArray(dictionary_));
      entries_.push_back(0);  // Nulls point at entry 0, which must exist.
    }
    const BufferPtr values = allocate(4 * coded.length);
    std::ranges::transform(std::span(coded.GetValues<int32_t>(1), coded.length),
                           values->mutable_data_as<int32_t>(),
                           [entries = entries_.data()](int32_t index) { return entries[index]; });
    return std::make_shared<arrow::Int32Array>(coded.length, values, own_validity(*strings),
                                               strings->null_count());
  }

 private:
  std::shared_ptr<StringCodes> codes_;
  std::shared_ptr<arrow::ArrayData> dictionary_;
  std::vector<int32_t> entries_;  ///< The code of each entry of `dictionary_`.
};

class CodedSource final : public Source {
 public:
  CodedSource(SourcePtr source, std::shared_ptr<StringCodes> codes)
      : source_(std::move(source)), codes_(std::move(codes)), schema_(source_->schema()) {
    for (size_t column = 0; column < source_->schema().size(); ++column) {
      if (schema_[column].type.id != TypeId::String) continue;
      schema_.push_back({code_column(column), {TypeId::Integer}});
      origins_.push_back(column);
    }
  }

  [[nodiscard]] const Schema& schema() const override { return schema_; }
  [[nodiscard]] bool can_filter(size_t column) const override {
    return column < source_->schema().size();
  }
  [[nodiscard]] Layout cheapest_layout() const override { return source_->cheapest_layout(); }
  [[nodiscard]] int64_t estimated_rows() const override { return source_->estimated_rows(); }

  [[nodiscard]] ScanTasks scan(const ScanRequest& request) const override {
    const size_t own = source_->schema().size();
    ScanRequest inner = request;
    inner.columns.clear();
    std::vector<Output> outputs;
    for (const size_t wanted : request.columns) {
      const size_t column = wanted < own ? wanted : origins_[wanted - own];
      if (std::ranges::count(inner.columns, column) == 0) inner.columns.push_back(column);
      if (std::ranges::count(request.columns, column) == 0) inner.dictionaries.push_back(column);
      outputs.push_back(
          {static_cast<int>(std::ranges::find(inner.columns, column) - inner.columns.begin()),
           wanted >= own});
    }
    const auto schema = to_arrow(select_fields(schema_, request.columns), request.layout);
    return map_batches(source_->scan(inner),
                       [outputs, schema, coders = std::vector(outputs.size(), Coder(codes_))](
                           const Batch& batch) mutable {
                         arrow::ArrayVector columns;
                         for (const auto& [input, is_code] : outputs)
                           columns.push_back(is_code ? coders[input].encode(batch->column(input))
                                                     : batch->column(input));
                         return arrow::RecordBatch::Make(schema, batch->num_rows(), columns);
                       });
  }

 private:
  struct Output {
    int input;
    bool is_code;
  };

  SourcePtr source_;
  std::shared_ptr<StringCodes> codes_;
  Schema schema_;
  std::vector<size_t> origins_;  ///< The source's column behind each added one.
};

}  // namespace

std::vector<int32_t> StringCodes::encode(const arrow::Array& strings) {
  const std::scoped_lock lock(mutex_);
  std::vector<int32_t> codes(strings.length());
  for (int64_t i = 0; i < strings.length(); ++i) {
    const std::string_view text = bytes_at(strings, i);
    if (const auto known = codes_.find(text); known != codes_.end()) {
      codes[i] = known->second;
      continue;
    }
    bytes_ += text.size();
    if (strings_.size() == kMostCodes || bytes_ > kMostCodedBytes) throw TooManyStrings();
    codes[i] = static_cast<int32_t>(strings_.size());
    codes_[strings_.emplace_back(text)] = codes[i];
  }
  return codes;
}

std::string StringCodes::decode(int32_t code) const {
  const std::shared_lock lock(mutex_);
  return strings_.at(code);
}

std::string code_column(size_t column) { return fmt::format("deltaic code {}", column); }

SourcePtr with_coded_strings(SourcePtr source, std::shared_ptr<StringCodes> codes) {
  return std::make_shared<CodedSource>(std::move(source), std::move(codes));
}

}  // namespace deltaic
