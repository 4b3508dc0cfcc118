#include "net/http_server.h"

// The library's default of 5 would make a burst of new clients wait for a second.
#define CPPHTTPLIB_LISTEN_BACKLOG 1024  // NOLINT(modernize-macro-to-enum)

#include <arrow/io/interfaces.h>
#include <httplib.h>

#include <algorithm>
#include <chrono>
#include <stop_token>
#include <thread>
#include <utility>

#include "base/fail.h"
#include "base/text.h"

namespace deltaic {
namespace {

/// A thread stays with its connection, so this many clients are served at once and others wait.
constexpr size_t kMostConnections = 256;
constexpr size_t kRequestsPerConnection = 1000;
constexpr size_t kFilePieceBytes = 512 << 10;
constexpr std::chrono::seconds kLongestStall(60);
constexpr std::chrono::milliseconds kStopCheckInterval(50);

bool send_piece(httplib::DataSink& sink, const std::function<std::string()>& rest) try {
  const std::string piece = rest();
  if (!piece.empty()) return sink.write(piece.data(), piece.size());
  sink.done();
  return true;
} catch (const std::exception&) {
  return false;
}

void send_file(const std::shared_ptr<arrow::io::RandomAccessFile>& file, const std::string& type,
               httplib::Response& out) {
  out.set_header("accept-ranges", "bytes");
  out.set_content_provider(unwrap(file->GetSize(), ErrorCode::Storage), type,
                           [file](size_t offset, size_t length, httplib::DataSink& sink) {
                             const auto piece = file->ReadAt(
                                 static_cast<int64_t>(offset),
                                 static_cast<int64_t>(std::min(length, kFilePieceBytes)));
                             return piece.ok() && (*piece)->size() > 0 &&
                                    sink.write((*piece)->data_as<char>(), (*piece)->size());
                           });
}

void respond(const HttpService& service, const httplib::Request& in, httplib::Response& out) {
  ServerRequest request{in.method, in.target, {}, in.body};
  for (const auto& [name, value] : in.headers) request.headers[to_lower(name)] = value;
  ServerResponse response = service.answer(request);
  for (const auto& [name, value] : response.headers) out.set_header(name, value);
  // Without a status, the library picks 200 or 206.
  if (response.file) return send_file(response.file, response.type, out);
  out.status = response.status;
  if (!response.rest) return out.set_content(std::move(response.body), response.type);
  const std::function<std::string()> pieces = [first = std::move(response.body),
                                               rest = std::move(response.rest)]() mutable {
    return first.empty() ? rest() : std::exchange(first, {});
  };
  out.set_chunked_content_provider(response.type, [pieces](size_t, httplib::DataSink& sink) {
    return send_piece(sink, pieces);
  });
}

}  // namespace

void serve_http(const HttpService& service) {
  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kMostConnections); };
  // The default, SO_REUSEPORT, would let a second server take half of the first one's clients.
  server.set_socket_options(
      [](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  server.set_tcp_nodelay(true)
      .set_keep_alive_max_count(kRequestsPerConnection)
      .set_write_timeout(kLongestStall)
      .set_payload_max_length(service.largest_body);
  const httplib::Server::Handler handler = [&](const httplib::Request& in, httplib::Response& out) {
    respond(service, in, out);
  };
  server.Post(".*", handler);
  // Only a request with a body needs the library's router, whose patterns are slow.
  server.set_pre_routing_handler([&](const httplib::Request& in, httplib::Response& out) {
    if (in.method != "GET" && in.method != "HEAD")
      return httplib::Server::HandlerResponse::Unhandled;
    handler(in, out);
    return httplib::Server::HandlerResponse::Handled;
  });

  int port = service.port;
  if (port == 0) {
    port = server.bind_to_any_port(service.host);
  } else if (!server.bind_to_port(service.host, port)) {
    port = -1;
  }
  if (port < 0)
    fail(ErrorCode::Storage,
         "Cannot listen on {}:{}. The port is taken or reserved, or the host is not this machine",
         service.host, service.port);
  service.on_listening(port);
  const std::jthread watcher([&](const std::stop_token& ended) {
    while (!ended.stop_requested()) {
      std::this_thread::sleep_for(kStopCheckInterval);
      if (service.should_stop()) server.stop();
    }
  });
  server.listen_after_bind();
}

}  // namespace deltaic
