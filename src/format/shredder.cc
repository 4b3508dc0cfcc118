#include "format/shredder.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>

#include "base/fail.h"
#include "base/vectorize.h"
#include "format/rle.h"

namespace deltaic {
namespace {

template <class Encode>
void put_with_length(Scratch<uint8_t>& out, Encode encode) {
  const size_t start = out.size();
  out.extend(sizeof(uint32_t));
  encode();
  store(&out[start], static_cast<uint32_t>(out.size() - start - sizeof(uint32_t)));
}

}  // namespace

void reject_null(std::string_view column) {
  fail(ErrorCode::ConstraintViolated, "Column '{}' is NOT NULL, but the data has a null there",
       column);
}

void Shredder::reject_null(size_t depth) const {
  std::string name = leaf_.fields[0]->name;
  for (size_t i = 1; i <= depth; ++i) name += "." + leaf_.fields[i]->name;
  deltaic::reject_null(name);
}

LeafValues Shredder::add(const arrow::ArrayData& column, const Positions& rows) {
  return leaf_.path.size() == 1 ? add_flat(column, rows) : add_nested(column, rows);
}

uint8_t* Shredder::extend_definitions(size_t count) {
  const size_t implied = level_count_ - definitions_.size();
  uint8_t* start = definitions_.extend(implied + count);
  level_count_ += count;
  return std::fill_n(start, implied, leaf_.max_definition);
}

LeafValues Shredder::add_flat(const arrow::ArrayData& array, const Positions& rows) {
  if (array.GetNullCount() == 0) {
    level_count_ += rows.count;
    return {&array, rows};
  }
  uint8_t* definitions = extend_definitions(rows.count);
  positions_.clear();
  uint32_t* positions = positions_.resize(rows.count);
  const uint8_t* validity = array.buffers[0]->data();
  const auto offset = static_cast<size_t>(array.offset);
  const Positions wanted = rows;
  size_t present = 0;
  for (size_t i = 0; i < wanted.count; ++i) {
    const size_t row = wanted[i];
    const uint8_t valid = arrow::bit_util::GetBit(validity, offset + row) ? 1 : 0;
    definitions[i] = valid;
    positions[present] = static_cast<uint32_t>(row);
    present += valid;
  }
  if (present < rows.count && !leaf_.fields[0]->nullable) reject_null(0);
  return {&array, {0, present, positions}};
}

LeafValues Shredder::add_nested(const arrow::ArrayData& column, const Positions& rows) {
  entries_.clear();
  entries_.resize(rows.count);
  for (size_t i = 0; i < rows.count; ++i)
    entries_[i] = {static_cast<uint32_t>(rows[i]), 0, 0, false};
  const arrow::ArrayData* array = &column;
  uint8_t repetition = 0;
  for (size_t depth = 0;; ++depth) {
    apply_nulls(*array, depth);
    if (depth + 1 == leaf_.path.size()) break;
    const TypeId kind = leaf_.fields[depth]->type.id;
    if (kind != TypeId::Struct) {
      expand_lists(*array, ++repetition);
      array = array->child_data[0].get();
    }
    // A map's entries are a struct of key and value.
    if (kind != TypeId::Array) {
      for (Entry& entry : entries_.span()) entry.position += static_cast<uint32_t>(array->offset);
      array = array->child_data[leaf_.path[depth + 1]].get();
    }
  }
  uint8_t* definitions = extend_definitions(entries_.size());
  uint8_t* repetitions = repetitions_.extend(entries_.size());
  positions_.clear();
  uint32_t* positions = positions_.resize(entries_.size());
  size_t present = 0;
  for (const Entry entry : entries_.span()) {
    *definitions++ = entry.definition;
    *repetitions++ = entry.repetition;
    positions[present] = entry.position;
    present += entry.ended ? 0 : 1;
  }
  return {array, {0, present, positions}};
}

void Shredder::apply_nulls(const arrow::ArrayData& array, size_t depth) {
  const bool nullable = leaf_.fields[depth]->nullable;
  const uint8_t* validity = array.GetNullCount() > 0 ? array.buffers[0]->data() : nullptr;
  for (Entry& entry : entries_.span()) {
    if (entry.ended) continue;
    entry.ended =
        validity != nullptr && !arrow::bit_util::GetBit(validity, array.offset + entry.position);
    if (entry.ended && !nullable) reject_null(depth);
    if (!entry.ended && nullable) ++entry.definition;
  }
}

void Shredder::expand_lists(const arrow::ArrayData& lists, uint8_t repetition) {
  const auto* offsets = lists.GetValues<uint32_t>(1);
  expanded_.clear();
  for (Entry entry : entries_.span()) {
    const uint32_t count = entry.ended ? 0 : offsets[entry.position + 1] - offsets[entry.position];
    if (count == 0) {
      entry.ended = true;
      expanded_.push_back(entry);
      continue;
    }
    Entry* items = expanded_.extend(count);
    for (uint32_t i = 0; i < count; ++i) {
      items[i] = {offsets[entry.position] + i, static_cast<uint8_t>(entry.definition + 1),
                  i == 0 ? entry.repetition : repetition, false};
    }
  }
  std::swap(entries_, expanded_);
}

void Shredder::flush(Scratch<uint8_t>& out) {
  if (leaf_.max_repetition > 0) {
    put_with_length(out, [&] {
      encode_rle<uint8_t>(repetitions_.span(), std::bit_width(leaf_.max_repetition), out);
    });
  }
  if (const unsigned width = std::bit_width(leaf_.max_definition); width > 0) {
    put_with_length(out, [&] {
      if (definitions_.empty()) {
        encode_run(leaf_.max_definition, level_count_, width, out);
      } else {
        extend_definitions(0);
        encode_rle<uint8_t>(definitions_.span(), width, out);
      }
    });
  }
  level_count_ = 0;
  definitions_.clear();
  repetitions_.clear();
}

}  // namespace deltaic
