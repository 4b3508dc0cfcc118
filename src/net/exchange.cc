#include "net/exchange.h"

#include <arrow/buffer_builder.h>
#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/interrupt.h"
#include "base/memory_pool.h"
#include "base/process.h"
#include "base/system_library.h"
#include "base/text.h"
#include "deltaic/settings.h"

namespace deltaic {
namespace {

constexpr long kBufferBytes = 512L << 10U;
constexpr int64_t kMostReservedBytes = 64 << 20;
constexpr int64_t kLargestAnswerBytes = int64_t{4} << 30U;
constexpr long kMostRedirects = 5;

struct Curl : SystemLibrary {
  Curl() : SystemLibrary("libcurl.so.4") { curl_global_init(CURL_GLOBAL_DEFAULT); }

  DELTAIC_IMPORT(curl_easy_cleanup);
  DELTAIC_IMPORT(curl_easy_getinfo);
  DELTAIC_IMPORT(curl_easy_init);
  DELTAIC_IMPORT(curl_easy_perform);
  DELTAIC_IMPORT(curl_easy_reset);
  DELTAIC_IMPORT(curl_easy_setopt);
  DELTAIC_IMPORT(curl_easy_strerror);
  DELTAIC_IMPORT(curl_getdate);
  DELTAIC_IMPORT(curl_global_init);
  DELTAIC_IMPORT(curl_slist_append);
  DELTAIC_IMPORT(curl_slist_free_all);
};

const Curl& curl() {
  static const Curl kCurl;
  return kCurl;
}

/// Each handle keeps its connections open. A forked child must not share them.
struct IdleHandles {
  std::mutex mutex;
  std::vector<CURL*> handles;
};

class Transfer {
 public:
  explicit Transfer(const HttpRequest& request) : request_(request) {
    auto& idle = per_process<IdleHandles>();
    if (HttpConnection* own = request.connection) {
      if (!own->handle) own->handle = {curl().curl_easy_init(), curl().curl_easy_cleanup};
      handle_ = own->handle.get();
    } else if (const std::scoped_lock lock(idle.mutex); !idle.handles.empty()) {
      handle_ = idle.handles.back();
      idle.handles.pop_back();
    }
    if (handle_ == nullptr) handle_ = curl().curl_easy_init();
    if (handle_ == nullptr) throw std::bad_alloc();
  }

  ~Transfer() {
    library_.curl_easy_reset(handle_);
    library_.curl_slist_free_all(headers_);
    if (request_.connection != nullptr) return;
    auto& idle = per_process<IdleHandles>();
    const std::scoped_lock lock(idle.mutex);
    idle.handles.push_back(handle_);
  }

  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  Exchange run(const HttpOptions& options) {
    configure(options);
    describe_request();
    std::array<char, CURL_ERROR_SIZE> detail{};
    set(CURLOPT_ERRORBUFFER, detail.data());
    const CURLcode code = curl().curl_easy_perform(handle_);
    if (thrown_) std::rethrow_exception(thrown_);
    result_.was_sent = info(CURLINFO_REQUEST_SIZE) > 0;
    result_.response.body = unwrap(body_.Finish(false));
    if (code == CURLE_OK) {
      result_.response.status = static_cast<int>(info(CURLINFO_RESPONSE_CODE));
    } else {
      result_.failure = detail[0] != '\0' ? detail.data() : curl().curl_easy_strerror(code);
      result_.is_hopeless = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_URL_MALFORMAT ||
                            code == CURLE_UNSUPPORTED_PROTOCOL ||
                            code == CURLE_TOO_MANY_REDIRECTS || code == CURLE_SSL_CACERT_BADFILE;
    }
    return std::move(result_);
  }

 private:
  template <class T>
  void set(CURLoption option, T value) {
    (curl().curl_easy_setopt)(handle_, option, value);
  }

  long info(CURLINFO what) {
    long value = 0;
    (curl().curl_easy_getinfo)(handle_, what, &value);
    return value;
  }

  void configure(const HttpOptions& options) {
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_PATH_AS_IS, 1L);
    // Many connections move more than the streams of one.
    set<long>(CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
    set(CURLOPT_BUFFERSIZE, kBufferBytes);
    set(CURLOPT_UPLOAD_BUFFERSIZE, kBufferBytes);
    set(CURLOPT_CONNECTTIMEOUT_MS, options.connect_timeout.count());
    set(CURLOPT_SSL_VERIFYPEER, options.verifies_certificates ? 1L : 0L);
    set(CURLOPT_SSL_VERIFYHOST, options.verifies_certificates ? 2L : 0L);
    if (!options.certificates.empty()) set(CURLOPT_CAINFO, options.certificates.c_str());
    if (!options.proxy.empty()) set(CURLOPT_PROXY, options.proxy.c_str());
    if (!options.proxy_excludes.empty()) set(CURLOPT_NOPROXY, options.proxy_excludes.c_str());
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, std::chrono::ceil<std::chrono::seconds>(options.timeout).count());
    set(CURLOPT_FOLLOWLOCATION, request_.follows_redirects ? 1L : 0L);
    set(CURLOPT_MAXREDIRS, kMostRedirects);
    set(CURLOPT_REDIR_PROTOCOLS_STR, request_.url.starts_with("https") ? "https" : "http,https");
    set(CURLOPT_HEADERFUNCTION, &forward<&Transfer::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &forward<&Transfer::take_body>);
    set(CURLOPT_WRITEDATA, this);
    if (request_.kind != HttpRequest::Kind::Repeatable) return;
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFODATA, this);
    set(
        CURLOPT_XFERINFOFUNCTION, +[](void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
          return forward<&Transfer::poll>(nullptr, 0, 0, self) == 0 ? 0 : 1;
        });
  }

  void describe_request() {
    std::string url = request_.url;
    if (!request_.query.empty())
      url += (url.find('?') == std::string::npos ? '?' : '&') + format_query(request_.query);
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_USERAGENT, fmt::format("Deltaic/{}", version()).c_str());
    if (request_.method == "HEAD") set(CURLOPT_NOBODY, 1L);
    if (request_.method != "GET" && request_.method != "HEAD") {
      set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_INFILESIZE_LARGE, curl_off_t{request_.body_size()});
      // With no way to rewind, libcurl cannot repeat a request with a body on its own, unnoticed.
      set(CURLOPT_READFUNCTION, &forward<&Transfer::give_body>);
      set(CURLOPT_READDATA, this);
    }
    headers_ = curl().curl_slist_append(headers_, "Expect:");
    for (const auto& [name, value] : request_.headers) {
      if (value.find_first_of("\r\n") != std::string::npos)
        fail(ErrorCode::InvalidArgument, "The value for the header {} has a line break", name);
      headers_ = curl().curl_slist_append(headers_, (name + ": " + value).c_str());
    }
    set(CURLOPT_HTTPHEADER, headers_);
  }

  /// Keeps exceptions out of libcurl. Each kind of callback takes the odd result as an order to
  /// stop.
  template <size_t (Transfer::*Method)(std::span<char>)>
  static size_t forward(char* data, size_t size, size_t count, void* self) try {
    return (static_cast<Transfer*>(self)->*Method)({data, size * count});
  } catch (...) {
    static_cast<Transfer*>(self)->thrown_ = std::current_exception();
    return CURL_READFUNC_ABORT;
  }

  size_t poll(std::span<char> /*nothing*/) {
    check_interrupt();
    return 0;
  }

  size_t take_header(std::span<char> bytes) {
    const std::string_view line(bytes.data(), bytes.size());
    Headers& headers = result_.response.headers;
    if (line.starts_with("HTTP/")) {
      headers.clear();
    } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      headers[to_lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
    return bytes.size();
  }

  size_t take_body(std::span<char> bytes) {
    if (body_.length() == 0) {
      const auto size = parse_number<int64_t>(result_.response.header("content-length"));
      check(body_.Reserve(std::clamp<int64_t>(size.value_or(0), 0, kMostReservedBytes)));
    }
    if (body_.length() > kLargestAnswerBytes)
      fail(ErrorCode::Storage, "The answer from {} is larger than 4 GB", request_.url);
    check(body_.Append(bytes.data(), std::ssize(bytes)));
    return bytes.size();
  }

  size_t give_body(std::span<char> room) {
    size_t filled = 0;
    while (filled < room.size() && part_ < request_.body.size()) {
      const std::string_view rest = view_of(*request_.body[part_]).substr(offset_);
      const size_t count = rest.copy(room.data() + filled, room.size() - filled);
      filled += count;
      offset_ = count == rest.size() ? 0 : offset_ + count;
      if (count == rest.size()) ++part_;
    }
    return filled;
  }

  const Curl& library_ = curl();
  const HttpRequest& request_;
  CURL* handle_ = nullptr;
  curl_slist* headers_ = nullptr;
  size_t part_ = 0;
  size_t offset_ = 0;
  arrow::BufferBuilder body_{memory_pool()};
  Exchange result_;
  std::exception_ptr thrown_;
};

}  // namespace

Exchange exchange(const HttpRequest& request, const HttpOptions& options) {
  return Transfer(request).run(options);
}

int64_t parse_http_date(const std::string& text) {
  return std::max<int64_t>(curl().curl_getdate(text.c_str(), nullptr), 0) * 1000;
}

}  // namespace deltaic
