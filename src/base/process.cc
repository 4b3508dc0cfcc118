#include "base/process.h"

#include "deltaic/error.h"

namespace deltaic {

void ProcessTag::require_same_process() const {
  if (forked()) {
    throw Error(ErrorCode::InvalidArgument,
                "This result was opened before the process forked. Run the scan or query again");
  }
}

}  // namespace deltaic
