#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connect/offered_table.h"
#include "storage/signed_url.h"

namespace deltaic {

/// Spells an offer in one of the protocol's two formats, a line for each action.
class SharingLines {
 public:
  using Signer = std::function<SignedUrl(const std::string& path)>;

  /// Chooses the format, and throws if the recipient reads none that gives it the right rows.
  SharingLines(const SharingRequest& request, std::shared_ptr<const Offer> offer, Signer sign);

  [[nodiscard]] std::string_view format() const { return is_delta_ ? "delta" : "parquet"; }

  /// The protocol and the metadata.
  [[nodiscard]] std::string head() const;

  void append(size_t item, std::string& out);

  /// `tokens` are its members.
  [[nodiscard]] std::string last_line(JsonMembers tokens) const;

 private:
  [[nodiscard]] std::string line_of(const Protocol& protocol, int64_t version) const;
  [[nodiscard]] std::string line_of(Metadata metadata, int64_t version) const;

  const SignedUrl& url_of(const std::string& path, int64_t version);

  template <class File>
  void append_file(File file, const Offer::Item& item, std::string& out);

  std::shared_ptr<const Offer> offer_;
  Signer sign_;
  bool is_delta_ = false;
  bool is_range_;
  bool names_versions_;
  bool names_protocol_versions_;
  std::optional<int64_t> first_expiry_;
  int64_t signed_version_ = -1;
  std::map<std::string, SignedUrl> signed_;
};

}  // namespace deltaic
