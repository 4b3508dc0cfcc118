#include "base/calendar.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <utility>

#include "base/environment.h"
#include "base/text.h"
#include "base/vectorize.h"

namespace deltaic {
namespace {

// The calendar repeats every 400 years, which extends <chrono> beyond its 16-bit years.
constexpr int64_t kYearsPerEra = 400;
constexpr int64_t kDaysPerEra = 146'097;

class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool skip(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// Reads from `least` to `most` digits; otherwise marks the text as malformed.
  int digits(size_t least, size_t most) {
    int value = 0;
    size_t count = 0;
    for (; count < most && count < rest_.size() && is_digit(rest_[count]); ++count) {
      value = (value * 10) + (rest_[count] - '0');
    }
    rest_.remove_prefix(count);
    malformed_ |= count < least;
    return value;
  }

  void expect(char c) { malformed_ |= !skip(c); }
  [[nodiscard]] bool at_digit() const { return !rest_.empty() && is_digit(rest_[0]); }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool malformed() const { return malformed_; }

 private:
  std::string_view rest_;
  bool malformed_ = false;
};

constexpr int64_t kNoDate = std::numeric_limits<int64_t>::max();

bool has_day(int year, unsigned month, unsigned day) {
  const std::chrono::year like(static_cast<int>(year % kYearsPerEra));
  return day <= 31 && (like / std::chrono::month(month) / std::chrono::day(day)).ok();
}

/// Days since 1970, or `kNoDate`. An optional would cost a stall in each call.
inline int64_t days_of(int year, unsigned month, unsigned day) {
  if (month - 1 >= 12 || (day - 1 >= 28 && !has_day(year, month, day))) return kNoDate;
  // Years start in March, which puts the leap day last, and long ago, which makes them positive.
  constexpr int64_t kEarlierEras = 6'000'000;
  constexpr int64_t kDaysBefore1970 = 719'468 + (kEarlierEras * kDaysPerEra);
  const uint64_t years = year + (kEarlierEras * kYearsPerEra) - (month <= 2 ? 1 : 0);
  const unsigned months = month <= 2 ? month + 9 : month - 3;
  const uint64_t centuries = years / 100;
  const uint64_t days = (365 * years) + (years / 4) - centuries + (centuries / 4) +
                        (((153 * months) + 2) / 5) + day - 1;
  return static_cast<int64_t>(days) - kDaysBefore1970;
}

/// Reads eight characters at once, which must look as `pattern` does, with a digit for each 0.
class DigitWord {
 public:
  DigitWord(const char* text, const char* pattern)
      : digits_(load<uint64_t>(text) ^ load<uint64_t>(pattern)) {
    // Added to a byte that is out of place, this sets its top bit.
    uint64_t headroom = 0;
    for (unsigned i = 0; i < 8; ++i)
      headroom |= uint64_t{pattern[i] == '0' ? 0x76U : 0x7FU} << (8 * i);
    matches_ = (((digits_ + headroom) | digits_) & 0x8080808080808080U) == 0;
  }

  [[nodiscard]] bool matches() const { return matches_; }
  [[nodiscard]] unsigned digit_at(unsigned place) const { return (digits_ >> (8 * place)) & 0xFFU; }
  [[nodiscard]] unsigned pair_at(unsigned place) const {
    return (((digits_ * 10) + (digits_ >> 8U)) >> (8 * place)) & 0xFFU;
  }

 private:
  uint64_t digits_;
  bool matches_;
};

/// Reads what programs write, YYYY-MM-DD[ HH:MM:SS[.mmm[uuu]][Z]], several times faster than the
/// general way.
bool parse_usual_timestamp(std::string_view text, ParsedTimestamp& result) {
  result.has_zone = text.size() > 11 && text.ends_with('Z');
  const size_t size = text.size() - (result.has_zone ? 1 : 0);
  if (size != 10 && size != 19 && size != 23 && size != 26) return false;
  const DigitWord date(&text[2], "00-00-00");
  if (!date.matches() || !is_digit(text[0]) || !is_digit(text[1])) return false;
  const unsigned year = ((text[0] - '0') * 1000) + ((text[1] - '0') * 100) + date.pair_at(0);
  const int64_t days = days_of(static_cast<int>(year), date.pair_at(3), date.pair_at(6));
  if (days == kNoDate) return false;
  result.micros = days * kMicrosPerDay;
  if (size == 10) return true;
  const DigitWord time(&text[11], "00:00:00");
  const unsigned hour = time.pair_at(0);
  const unsigned minute = time.pair_at(3);
  const unsigned second = time.pair_at(6);
  if ((text[10] != ' ' && text[10] != 'T') || !time.matches() || hour > 23 || minute > 59 ||
      second > 59)
    return false;
  result.micros += (((hour * 60) + minute) * 60 + second) * kMicrosPerSecond;
  if (size == 19) return true;
  if (size == 23) {
    const DigitWord millis(&text[15], "0:00.000");
    result.micros += ((millis.pair_at(5) * 10) + millis.digit_at(7)) * kMicrosPerMilli;
    return millis.matches();
  }
  const DigitWord micros(&text[18], "0.000000");
  result.micros += (micros.pair_at(2) * 10'000) + (micros.pair_at(4) * 100) + micros.pair_at(6);
  return micros.matches();
}

std::optional<int32_t> read_date(Cursor& cursor) {
  const bool negative = cursor.skip('-');
  if (!negative) cursor.skip('+');
  const int year = cursor.digits(4, 7);
  cursor.expect('-');
  const auto month = static_cast<unsigned>(cursor.digits(1, 2));
  cursor.expect('-');
  const auto day = static_cast<unsigned>(cursor.digits(1, 2));
  if (cursor.malformed()) return std::nullopt;
  return make_date(negative ? -year : year, month, day);
}

/// The zone's offset from UTC in seconds.
std::optional<int> parse_zone(std::string_view text) {
  text = trim(text);
  if (text == "Z" || text == "UTC" || text == "GMT") return 0;
  Cursor cursor(text);
  const bool west = cursor.skip('-');
  if (!west) cursor.expect('+');
  const int hours = cursor.digits(1, 2);
  cursor.skip(':');
  const int minutes = cursor.at_digit() ? cursor.digits(2, 2) : 0;
  const int seconds = cursor.skip(':') ? cursor.digits(2, 2) : 0;
  if (cursor.malformed() || !cursor.rest().empty() || hours > 18 || minutes > 59) return {};
  return (west ? -1 : 1) * ((hours * 3600) + (minutes * 60) + seconds);
}

}  // namespace

int64_t now_millis() { return environment().now_millis(); }

std::optional<int32_t> make_date(int year, unsigned month, unsigned day) {
  const int64_t days = days_of(year, month, day);
  if (!std::in_range<int32_t>(days)) return std::nullopt;
  return static_cast<int32_t>(days);
}

std::optional<int32_t> parse_date(std::string_view text) {
  Cursor cursor(text);
  const auto date = read_date(cursor);
  return cursor.rest().empty() ? date : std::nullopt;
}

std::optional<ParsedTimestamp> parse_time_on(int32_t day, std::string_view text) {
  ParsedTimestamp result;
  Cursor cursor(text);
  const int hour = cursor.digits(1, 2);
  cursor.expect(':');
  const int minute = cursor.digits(2, 2);
  const int second = cursor.skip(':') ? cursor.digits(2, 2) : 0;
  int64_t micros = (((hour * 60) + minute) * 60 + second) * kMicrosPerSecond;
  if (cursor.skip('.')) {
    for (int64_t unit = kMicrosPerSecond / 10; cursor.at_digit(); unit /= 10) {
      const int digit = cursor.digits(1, 1);
      micros += digit * unit;
      result.exact &= unit > 0 || digit == 0;
    }
  }
  if (cursor.malformed() || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  if (!cursor.rest().empty()) {
    const auto offset = parse_zone(cursor.rest());
    if (!offset) return std::nullopt;
    micros -= *offset * kMicrosPerSecond;
    result.has_zone = true;
  }
  if (__builtin_mul_overflow(int64_t{day}, kMicrosPerDay, &result.micros) ||
      __builtin_add_overflow(result.micros, micros, &result.micros)) {
    return std::nullopt;
  }
  return result;
}

std::optional<ParsedTimestamp> parse_timestamp(std::string_view text) {
  if (ParsedTimestamp usual; parse_usual_timestamp(text, usual)) return usual;
  Cursor cursor(text);
  const auto day = read_date(cursor);
  if (!day) return std::nullopt;
  if (cursor.rest().empty()) return parse_time_on(*day, "0:00");
  if (!cursor.skip(' ') && !cursor.skip('T')) return std::nullopt;
  return parse_time_on(*day, cursor.rest());
}

std::string format_date(int64_t days) {
  const int64_t era = floor_divide(days, kDaysPerEra);
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(days - (era * kDaysPerEra)))};
  const int64_t year = static_cast<int>(date.year()) + (era * kYearsPerEra);
  std::string_view sign = year > 9999 ? "+" : "";
  if (year < 0) sign = "-";
  return fmt::format(FMT_COMPILE("{}{:04}-{:02}-{:02}"), sign, std::abs(year),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::string format_timestamp(int64_t micros, char separator, Fraction fraction) {
  const int64_t time = ((micros % kMicrosPerDay) + kMicrosPerDay) % kMicrosPerDay;
  const int64_t seconds = time / kMicrosPerSecond;
  std::string text = fmt::format(
      FMT_COMPILE("{}{}{:02}:{:02}:{:02}.{:06}"), format_date(floor_divide(micros, kMicrosPerDay)),
      separator, seconds / 3600, seconds / 60 % 60, seconds % 60, time % kMicrosPerSecond);
  if (fraction == Fraction::Millis) text.resize(text.size() - 3);
  if (fraction == Fraction::Shortest) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  return text;
}

}  // namespace deltaic
