#pragma once

#include "engine/syntax.h"

namespace deltaic {

/// Rewrites a call that only abbreviates other syntax, such as int(x) or pmod(a, b).
Expr expand_shorthand(Expr call);

}  // namespace deltaic
