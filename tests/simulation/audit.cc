#include "audit.h"

#include "catalog/catalog.h"
#include "rows.h"

namespace deltaic::simulation {

void Audit::run() try {
  if (std::exchange(losses_, model_.losses()) != model_.losses()) first_unread_.clear();
  check_catalog();
  for (const auto& [location, history] : model_.tables()) {
    if (history.is_published && !history.is_dropped) check_table(location, history);
  }
} catch (const std::exception& error) {
  model_.report(fmt::format("A retained version does not read: {}", error.what()));
}

void Audit::check_table(const std::string& location, const History& history) {
  const Table latest = Table::open(location, {}, simulated_settings());
  if (latest.version() != std::ssize(history.versions) - 1) {
    return model_.report(fmt::format("{} ends at version {}, but had reached {}", location,
                                     latest.version(), history.versions.size() - 1));
  }
  model_.check_rows(location, latest.version(), read_rows(latest));
  for (const auto& [app_id, batch] : history.versions.back().transactions) {
    if (latest.transaction_version(app_id) != batch)
      model_.report(fmt::format("{} has forgotten batch {} of {}", location, batch, app_id));
  }
  const int64_t first = std::exchange(first_unread_[location], latest.version() + 1);
  for (int64_t version = first; version < latest.version(); ++version) {
    if (model_.is_retained(location, version))
      model_.check_rows(location, version, read_rows(latest.at_version(version)));
  }
}

void Audit::check_catalog() {
  Names names;
  for (const auto& [name, entry] : Catalog(kWarehouse, simulated_settings()).read()) {
    if (!entry.location.empty()) names[name.back()] = entry.location;
  }
  if (names != model_.names()) model_.report("The catalog holds other tables than it should");
}

}  // namespace deltaic::simulation
