#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace deltaic {

/// Sends metrics over UDP, without waiting or failing. With no endpoint it sends nothing.
class Statsd {
 public:
  explicit Statsd(const std::string& endpoint);
  ~Statsd();
  Statsd(const Statsd&) = delete;
  Statsd& operator=(const Statsd&) = delete;

  /// `kind` is c for a count and g for a level.
  void send(std::string_view name, int64_t value, char kind) const;

 private:
  int socket_ = -1;
};

}  // namespace deltaic
