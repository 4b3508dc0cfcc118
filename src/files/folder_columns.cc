#include "files/folder_columns.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "data/convert.h"
#include "files/parquet_schema.h"
#include "protocol/paths.h"

namespace deltaic {

FolderColumns::FolderColumns(const std::vector<InputFile>& files, Schema own,
                             const Schema& known_types)
    : schema_(std::move(own)), own_count_(schema_.size()) {
  if (schema_.empty()) return;
  std::vector<AddFile> places;
  for (const InputFile& file : files)
    places.push_back({file.name, parse_partition_folders(file.relative)});
  for (const std::string& name : add_partition_columns(schema_, places)) {
    const auto known = find_field(known_types, name);
    if (known && known_types[*known].type.id == TypeId::String)
      schema_[require_field(schema_, name)].type = {TypeId::String};
  }
  for (const AddFile& place : places) {
    ValueRow& row = values_.emplace_back(schema_.size() - own_count_);
    for (const auto& [name, text] : place.partition_values) {
      const size_t column = require_field(schema_, name);
      if (column < own_count_ || !text) continue;
      row[column - own_count_] = parse_value(*text, schema_[column].type);
      if (!row[column - own_count_] || !is_valid_utf8(*text))
        fail(ErrorCode::InvalidInput, "{}: the folder's value of '{}' does not fit {}", place.path,
             name, to_string(schema_[column].type));
    }
  }
}

ScanRequest FolderColumns::own_part(ScanRequest request) const {
  std::erase_if(request.columns, [&](size_t column) { return column >= own_count_; });
  return request;
}

ParseRows FolderColumns::completed(ParseRows parse, const ScanRequest& request) const {
  if (schema_.size() == own_count_) return parse;
  const auto self = std::make_shared<const FolderColumns>(*this);
  const auto output = to_arrow(select_fields(schema_, request.columns), request.layout);
  return
      [self, parse = std::move(parse), request, output](TextBlock& block, std::string_view& rest) {
        const Batch own = parse(block, rest);
        arrow::ArrayVector arrays;
        int parsed = 0;
        for (const size_t column : request.columns) {
          if (column < self->own_count_) {
            arrays.push_back(own->column(parsed++));
            continue;
          }
          const Field& field = self->schema_[column];
          const auto& value = self->values_[block.file][column - self->own_count_];
          const auto scalar = unwrap(make_array(field.type, {&value, 1})->GetScalar(0));
          arrays.push_back(
              convert(unwrap(arrow::MakeArrayFromScalar(*scalar, own->num_rows(), memory_pool())),
                      field, {.layout = request.layout}));
        }
        return arrow::RecordBatch::Make(output, own->num_rows(), std::move(arrays));
      };
}

}  // namespace deltaic
