#pragma once

#include "base/arrow.h"

namespace deltaic {

/// A stored variant column as `struct<metadata, value>`, with any shredded parts put back into the
/// value in the variant binary encoding.
ArrayPtr unshred_variant(const arrow::StructArray& stored);

}  // namespace deltaic
