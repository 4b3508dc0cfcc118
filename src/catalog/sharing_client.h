#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "catalog/sharing_answer.h"
#include "catalog/sharing_profile.h"

namespace deltaic {

/// The requests about one shared table. Any thread may call.
class SharingClient {
 public:
  /// `table` is share.schema.table.
  SharingClient(SharingProfile profile, std::string_view table);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const HttpOptions& http() const { return profile_.http(); }

  [[nodiscard]] int64_t latest_version() const;
  [[nodiscard]] SharingAnswer definition() const;

  /// The files of a version, which `choice` names with the protocol's own keys.
  [[nodiscard]] SharingAnswer files(JsonMembers choice) const;
  [[nodiscard]] SharingAnswer changes(const Fields& range) const;

 private:
  [[nodiscard]] HttpResponse call(HttpRequest request, bool is_about_versions) const;
  [[nodiscard]] SharingAnswer read_pages(
      const std::function<HttpResponse(const std::string& token)>& fetch) const;

  SharingProfile profile_;
  std::string name_;
  std::string path_;
};

}  // namespace deltaic
