#pragma once

#include "base/arrow.h"

namespace deltaic {

/// Views of strings or binaries, as `type`, which has 32-bit offsets. Null if they are too long for
/// it. Every `SELECT *` ends here, and Arrow's cast has a cost for each array.
ArrayPtr with_offsets(const arrow::Array& views, const ArrowType& type);

}  // namespace deltaic
