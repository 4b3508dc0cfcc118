#pragma once

#include "engine/syntax.h"

namespace deltaic {

/// Rewrites a call that only abbreviates other syntax, such as int(x) or pmod(a, b).
Expr expand_shorthand(Expr call);

/// How many more times than once the rewritten call has an argument, at most.
size_t extra_copies_in_shorthand(const Expr& call);

}  // namespace deltaic
