#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/arrow.h"

namespace deltaic {

// Each of these takes and gives raw bytes.

std::string sha256(std::string_view bytes);
std::string sha256(std::span<const BufferPtr> parts);
std::string md5(std::span<const BufferPtr> parts);
std::string hmac_sha256(std::string_view key, std::string_view message);

/// An RS256 signature, by a private key in PEM form.
std::string sign_rsa(std::string_view key, std::string_view message);

std::string to_base64(std::string_view bytes);
std::string to_base64_url(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);
std::optional<std::string> from_base64_url(std::string text);

}  // namespace deltaic
