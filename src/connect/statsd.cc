#include "connect/statsd.h"

#include <fmt/format.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <tuple>

#include "base/fail.h"

namespace deltaic {

Statsd::Statsd(const std::string& endpoint) {
  if (endpoint.empty()) return;
  const size_t colon = endpoint.rfind(':');
  const addrinfo wanted{.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(endpoint.substr(0, colon).c_str(), endpoint.substr(colon + 1).c_str(), &wanted,
                  &found) != 0)
    fail(ErrorCode::InvalidArgument, "'{}' is not a known HOST:PORT for StatsD", endpoint);
  socket_ = socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  std::ignore = connect(socket_, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
}

Statsd::~Statsd() {
  if (socket_ >= 0) close(socket_);
}

void Statsd::send(std::string_view name, int64_t value, char kind) const {
  if (socket_ < 0) return;
  const char* prefix = std::getenv("KDI_METRICS_PREFIX");
  const std::string line = fmt::format(
      "{}.{}:{}|{}", prefix != nullptr ? prefix : "kafka_delta_ingest", name, value, kind);
  ::send(socket_, line.data(), line.size(), 0);
}

}  // namespace deltaic
