#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "net/http.h"

namespace arrow::io {
class RandomAccessFile;
}

namespace deltaic {

struct ServerRequest {
  std::string method;
  std::string target;  ///< The path and the query, still escaped.
  Headers headers;
  std::string body;
};

struct ServerResponse {
  int status = 200;
  Headers headers;
  std::string type = "application/json; charset=utf-8";
  std::string body;

  /// Gives the rest of the body, piece by piece, and then an empty one. If it throws, the
  /// connection breaks.
  std::function<std::string()> rest;

  /// In place of a body. The client gets the ranges that it asked for.
  std::shared_ptr<arrow::io::RandomAccessFile> file;
};

struct HttpService {
  std::string host;
  int port = 0;  ///< 0 picks a free one.
  size_t largest_body = 0;

  /// Called from many threads. It must not throw.
  std::function<ServerResponse(const ServerRequest&)> answer;
  std::function<void(int port)> on_listening;
  std::function<bool()> should_stop;
};

/// Answers GET, HEAD and POST until told to stop, and then finishes what it has begun.
void serve_http(const HttpService& service);

}  // namespace deltaic
