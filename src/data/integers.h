#pragma once

#include <arrow/array.h>

#include <cstdint>
#include <span>

namespace deltaic {

/// Calls `visit` with a span of the values of an array of integers, dates or timestamps.
template <class Visit>
void visit_integers(const arrow::Array& array, Visit visit) {
  const arrow::ArrayData& data = *array.data();
  const int width = data.type->byte_width();
  if (width == 1) return visit(std::span(data.GetValues<int8_t>(1), data.length));
  if (width == 2) return visit(std::span(data.GetValues<int16_t>(1), data.length));
  if (width == 4) return visit(std::span(data.GetValues<int32_t>(1), data.length));
  visit(std::span(data.GetValues<int64_t>(1), data.length));
}

}  // namespace deltaic
