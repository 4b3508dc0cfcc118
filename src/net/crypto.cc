#include "net/crypto.h"

#include <arrow/util/base64.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "base/system_library.h"

namespace deltaic {
namespace {

struct Crypto : SystemLibrary {
  Crypto() : SystemLibrary("libcrypto.so.3") {}

  DELTAIC_IMPORT(BIO_free);
  DELTAIC_IMPORT(BIO_new_mem_buf);
  DELTAIC_IMPORT(EVP_DigestFinal_ex);
  DELTAIC_IMPORT(EVP_DigestInit_ex);
  DELTAIC_IMPORT(EVP_DigestSign);
  DELTAIC_IMPORT(EVP_DigestSignInit);
  DELTAIC_IMPORT(EVP_DigestUpdate);
  DELTAIC_IMPORT(EVP_MD_CTX_free);
  DELTAIC_IMPORT(EVP_MD_CTX_new);
  DELTAIC_IMPORT(EVP_PKEY_free);
  DELTAIC_IMPORT(EVP_md5);
  DELTAIC_IMPORT(EVP_sha256);
  DELTAIC_IMPORT(HMAC);
  DELTAIC_IMPORT(PEM_read_bio_PrivateKey);
};

const Crypto& ssl() {
  static const Crypto kCrypto;
  return kCrypto;
}

constexpr size_t kLongestSignature = 2048;

const uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}
uint8_t* room_in(std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); }

auto new_context() {
  return std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)>(ssl().EVP_MD_CTX_new(),
                                                            ssl().EVP_MD_CTX_free);
}

void require(bool succeeded) {
  if (!succeeded) fail(ErrorCode::Unsupported, "The system's OpenSSL refused to sign a request");
}

std::string digest(const EVP_MD* kind, std::span<const BufferPtr> parts) {
  const auto context = new_context();
  require(ssl().EVP_DigestInit_ex(context.get(), kind, nullptr) == 1);
  for (const BufferPtr& part : parts)
    require(ssl().EVP_DigestUpdate(context.get(), part->data(), part->size()) == 1);
  std::string result(EVP_MAX_MD_SIZE, '\0');
  unsigned size = 0;
  require(ssl().EVP_DigestFinal_ex(context.get(), room_in(result), &size) == 1);
  return result.substr(0, size);
}

}  // namespace

std::string sha256(std::string_view bytes) {
  return sha256(std::array{std::make_shared<arrow::Buffer>(bytes)});
}

std::string sha256(std::span<const BufferPtr> parts) { return digest(ssl().EVP_sha256(), parts); }

std::string md5(std::span<const BufferPtr> parts) { return digest(ssl().EVP_md5(), parts); }

std::string hmac_sha256(std::string_view key, std::string_view message) {
  std::string result(EVP_MAX_MD_SIZE, '\0');
  unsigned size = 0;
  require(ssl().HMAC(ssl().EVP_sha256(), bytes_of(key), static_cast<int>(key.size()),
                     bytes_of(message), message.size(), room_in(result), &size) != nullptr);
  return result.substr(0, size);
}

std::string sign_rsa(std::string_view key, std::string_view message) {
  const std::unique_ptr<BIO, int (*)(BIO*)> text(
      ssl().BIO_new_mem_buf(bytes_of(key), static_cast<int>(key.size())), ssl().BIO_free);
  pem_password_cb* no_prompt = [](char*, int, int, void*) { return 0; };
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> parsed(
      ssl().PEM_read_bio_PrivateKey(text.get(), nullptr, no_prompt, nullptr), ssl().EVP_PKEY_free);
  if (!parsed) fail(ErrorCode::InvalidArgument, "The private key is not in PEM form");
  const auto context = new_context();
  std::string result(kLongestSignature, '\0');
  size_t size = result.size();
  require(ssl().EVP_DigestSignInit(context.get(), nullptr, ssl().EVP_sha256(), nullptr,
                                   parsed.get()) == 1 &&
          ssl().EVP_DigestSign(context.get(), room_in(result), &size, bytes_of(message),
                               message.size()) == 1);
  return result.substr(0, size);
}

std::string to_base64(std::string_view bytes) { return arrow::util::base64_encode(bytes); }

std::string to_base64_url(std::string_view bytes) {
  std::string text = to_base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  const auto bytes = arrow::util::base64_decode(text);
  return bytes.ok() ? std::optional(*bytes) : std::nullopt;
}

std::optional<std::string> from_base64_url(std::string text) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  return from_base64(text.append((4 - (text.size() % 4)) % 4, '='));
}

}  // namespace deltaic
