#pragma once

#include "storage/store.h"

namespace deltaic {

/// A store in the folder `root`, an absolute path, which is made at the first write.
std::shared_ptr<Store> make_local_store(std::string root);

}  // namespace deltaic
