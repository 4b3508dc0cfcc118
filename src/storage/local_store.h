#pragma once

#include "storage/store.h"

namespace deltaic {

/// A store in the folder `root`, an absolute path, which is made at the first write.
std::shared_ptr<Store> make_local_store(std::string root);

/// Has `make_local_store` return what `make` does, or its own store again if that is empty. Only
/// while no operation runs.
void replace_local_stores(std::function<std::shared_ptr<Store>(std::string root)> make);

}  // namespace deltaic
