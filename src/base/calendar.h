#pragma once

// Dates as days and timestamps as microseconds since 1970, in the proleptic Gregorian calendar.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace deltaic {

constexpr int64_t kMicrosPerMilli = 1000;
constexpr int64_t kMicrosPerSecond = 1'000'000;
constexpr int64_t kMicrosPerDay = 86'400 * kMicrosPerSecond;

constexpr int64_t floor_divide(int64_t value, int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

int64_t now_millis();

std::optional<int32_t> make_date(int year, unsigned month, unsigned day);

/// Reads YYYY-MM-DD, where month and day may have one digit.
std::optional<int32_t> parse_date(std::string_view text);

struct ParsedTimestamp {
  int64_t micros = 0;     ///< In UTC if the text had a zone.
  bool has_zone = false;  ///< Z, UTC or an offset.
  bool exact = true;      ///< False if digits below a microsecond were dropped.
};

/// Reads HH:MM[:SS[.fraction]][zone] as a time on the given day.
std::optional<ParsedTimestamp> parse_time_on(int32_t day, std::string_view text);

/// Reads a date, optionally followed by a space or T and a time.
std::optional<ParsedTimestamp> parse_timestamp(std::string_view text);

enum class Fraction : uint8_t { Shortest, Millis, Micros };

std::string format_date(int64_t days);
std::string format_timestamp(int64_t micros, char separator, Fraction fraction);

}  // namespace deltaic
