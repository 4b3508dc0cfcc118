#pragma once

#include "deltaic/error.h"
#include "deltaic/write_options.h"
#include "log/transaction.h"

namespace deltaic {

/// Waits for a random time, which grows with the number of lost races.
void back_off(int lost);

/// Calls `attempt(is_rerun)` until no concurrent commit defeats it. It must work from the latest
/// version when it is a rerun.
template <class Attempt>
auto rerun_on_conflict(const CommitOptions& options, Attempt attempt) {
  for (int lost = 0;; ++lost) {
    try {
      return attempt(lost > 0);
    } catch (const LostRace&) {
      if (options.max_retries && lost >= *options.max_retries) throw;
    }
    back_off(lost);
  }
}

}  // namespace deltaic
