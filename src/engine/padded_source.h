#pragma once

#include "data/source.h"

namespace deltaic {

/// The source with its CHAR values padded to their length, as Spark's SQL reads them. Not every
/// writer stores the padding.
SourcePtr with_padded_chars(SourcePtr source);

}  // namespace deltaic
