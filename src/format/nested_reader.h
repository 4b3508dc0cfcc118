#pragma once

#include <functional>
#include <memory>

#include "format/flat_reader.h"

namespace parquet::arrow {
struct SchemaField;
}

namespace deltaic {

/// Null for a leaf that Deltaic's own reader does not take.
using LeafOpener = std::function<std::unique_ptr<LeafReader>(const parquet::arrow::SchemaField&)>;

/// A reader for a struct, an array or a map, or null unless all its leaves open. It assembles only
/// the selected rows.
std::unique_ptr<ColumnReader> make_nested_reader(const parquet::arrow::SchemaField& field,
                                                 const LeafOpener& open);

}  // namespace deltaic
