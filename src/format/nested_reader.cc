#include "format/nested_reader.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <parquet/arrow/schema.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/scratch.h"
#include "format/rle.h"

namespace deltaic {
namespace {

using parquet::arrow::SchemaField;

/// Finds the entries of a leaf that belong to some rows, by their repetition levels.
class Leaf {
 public:
  Leaf(const SchemaField& field, std::unique_ptr<LeafReader> reader)
      : field_(field), reader_(std::move(reader)) {}

  /// `wanted` has a 0 and then a byte for each of the selection's rows.
  ArrayPtr read(const RowSelection& rows, const uint8_t* wanted) {
    if (!gives_levels && field_.level_info.rep_level == 0) return reader_->read(rows);
    repetition.clear();
    definition.clear();
    arrow::ArrayVector parts;
    for (bool has_more = true; has_more;) {
      const PageLevels page = reader_->levels_from(entry_);
      const size_t count = pick(page, rows, wanted);
      const RowSelection entries{
          entry_, static_cast<int64_t>(count),
          picked_.size() == count ? std::nullopt : std::optional(picked_.span())};
      if (entries.size() > 0) parts.push_back(reader_->read(entries));
      entry_ += entries.count;
      has_more = count > 0 && count == page.definition.size();
    }
    if (parts.empty()) return unwrap(arrow::MakeEmptyArray(field_.field->type()));
    return parts.size() == 1 ? parts[0] : unwrap(arrow::Concatenate(parts, memory_pool()));
  }

  bool gives_levels = false;

  /// Those of the last rows read.
  Scratch<uint8_t> repetition;
  Scratch<uint8_t> definition;

 private:
  /// Keeps the wanted entries' levels, and notes which have a slot for a value. Returns the number
  /// of entries before the selection's end.
  size_t pick(const PageLevels& page, const RowSelection& rows, const uint8_t* wanted) {
    const size_t size = page.definition.size();
    const size_t before = definition.size();
    uint8_t* const repetitions = repetition.extend(size);
    uint8_t* const definitions = definition.extend(size);
    picked_.clear();
    uint32_t* const picked = picked_.resize(size);
    const auto least_with_slot =
        static_cast<uint8_t>(field_.level_info.repeated_ancestor_def_level);
    const int64_t last = rows.count;
    int64_t row = rows_begun_ - rows.first;
    size_t kept = 0;
    size_t slots = 0;
    uint32_t entry = 0;
    for (; entry < size; ++entry) {
      const uint8_t repeats = page.repetition[entry];
      const uint8_t defined = page.definition[entry];
      const int64_t own_row = row + (repeats == 0 ? 1 : 0);
      if (own_row > last) break;
      row = own_row;
      const size_t is_wanted = wanted[std::max<int64_t>(row, 0)];
      repetitions[kept] = repeats;
      definitions[kept] = defined;
      kept += is_wanted;
      picked[slots] = entry;
      slots += is_wanted & (defined >= least_with_slot ? 1U : 0U);
    }
    rows_begun_ = row + rows.first;
    repetition.resize(before + kept);
    definition.resize(before + kept);
    picked_.resize(slots);
    return entry;
  }

  const SchemaField& field_;
  std::unique_ptr<LeafReader> reader_;
  int64_t entry_ = 0;
  int64_t rows_begun_ = 0;  ///< By the entries before `entry_`.
  Scratch<uint32_t> picked_;
};

class NestedReader final : public ColumnReader {
 public:
  explicit NestedReader(const SchemaField& field) : field_(field) {}

  bool add_leaves(const SchemaField& field, const LeafOpener& open) {
    if (field.is_leaf()) {
      auto reader = open(field);
      return reader && leaves_.emplace_back(std::make_unique<Leaf>(field, std::move(reader)));
    }
    const size_t first = leaves_.size();
    if (field.children.empty() ||
        !std::ranges::all_of(field.children,
                             [&](const SchemaField& child) { return add_leaves(child, open); }))
      return false;
    leaves_[first]->gives_levels = true;
    return true;
  }

  ArrayPtr read(const RowSelection& rows) override {
    wanted_.clear();
    std::fill_n(wanted_.resize(rows.count + 1), rows.count + 1, rows.picked ? 0 : 1);
    wanted_[0] = 0;
    for (const uint32_t row : rows.picked.value_or(std::span<const uint32_t>()))
      wanted_[row + 1] = 1;
    size_t next_leaf = 0;
    const auto data = assemble(field_, rows, next_leaf);
    if (data->length != rows.size()) fail(ErrorCode::Corrupt, "a column ends before its last row");
    return arrow::MakeArray(data);
  }

 private:
  std::shared_ptr<arrow::ArrayData> assemble(const SchemaField& field, const RowSelection& rows,
                                             size_t& next_leaf) {
    if (field.is_leaf()) return leaves_[next_leaf++]->read(rows, wanted_.data())->data();
    const Leaf& first = *leaves_[next_leaf];
    const auto data = arrow::ArrayData::Make(field.field->type(), 0, {nullptr});
    for (const SchemaField& child : field.children)
      data->child_data.push_back(assemble(child, rows, next_leaf));
    const int64_t items = data->type->id() == arrow::Type::STRUCT
                              ? find_structs(field.level_info, first)
                              : find_lists(field.level_info, first, data->buffers);
    for (const auto& child : data->child_data) {
      if (child->length != items) fail(ErrorCode::Corrupt, "the parts of a nested column disagree");
    }
    data->length = std::ssize(validity_);
    data->null_count = std::ranges::count(validity_.span(), 0);
    if (data->null_count > 0) {
      data->buffers[0] = allocate((data->length + 7) / 8);
      pack_bits(validity_.data(), validity_.size(), data->buffers[0]->mutable_data());
    }
    return data;
  }

  // Each fills `validity_`, and returns the length that the children must have.

  int64_t find_structs(parquet::internal::LevelInfo levels, const Leaf& leaf) {
    const std::span<const uint8_t> definitions = leaf.definition.span();
    const uint8_t* const repetitions = leaf.repetition.data();
    uint8_t* const valid = validity_.resize(definitions.size());
    size_t count = 0;
    for (size_t entry = 0; entry < definitions.size(); ++entry) {
      const uint8_t defined = definitions[entry];
      valid[count] = defined >= levels.def_level ? 1 : 0;
      count += (repetitions[entry] <= levels.rep_level ? 1U : 0U) &
               (defined >= levels.repeated_ancestor_def_level ? 1U : 0U);
    }
    validity_.resize(count);
    return std::ssize(validity_);
  }

  int64_t find_lists(parquet::internal::LevelInfo levels, const Leaf& leaf,
                     arrow::BufferVector& buffers) {
    const std::span<const uint8_t> definitions = leaf.definition.span();
    const uint8_t* const repetitions = leaf.repetition.data();
    uint8_t* const valid = validity_.resize(definitions.size());
    auto* const offsets = buffers.emplace_back(allocate(4 * (std::ssize(definitions) + 1)))
                              ->mutable_data_as<uint32_t>();
    size_t count = 0;
    uint32_t items = 0;
    for (size_t entry = 0; entry < definitions.size(); ++entry) {
      const uint8_t defined = definitions[entry];
      const uint8_t repeats = repetitions[entry];
      offsets[count] = items;
      // The list's own level means that it has an item, and the one below that it is empty.
      valid[count] = defined + 1 >= levels.def_level ? 1 : 0;
      count += (repeats < levels.rep_level ? 1U : 0U) &
               (defined >= levels.repeated_ancestor_def_level ? 1U : 0U);
      items += (repeats <= levels.rep_level ? 1U : 0U) & (defined >= levels.def_level ? 1U : 0U);
    }
    offsets[count] = items;
    validity_.resize(count);
    return items;
  }

  const SchemaField& field_;
  std::vector<std::unique_ptr<Leaf>> leaves_;
  Scratch<uint8_t> wanted_;
  Scratch<uint8_t> validity_;
};

}  // namespace

std::unique_ptr<ColumnReader> make_nested_reader(const SchemaField& field, const LeafOpener& open) {
  auto reader = std::make_unique<NestedReader>(field);
  return reader->add_leaves(field, open) ? std::move(reader) : nullptr;
}

}  // namespace deltaic
