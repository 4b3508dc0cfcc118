#include "base/calendar.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <utility>

#include "base/environment.h"
#include "base/text.h"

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

/// Days since 1970, or `kNoDate`. An optional would cost a stall in each call.
inline int64_t days_of(int year, unsigned month, unsigned day) {
  static constexpr std::array<uint16_t, 13> kDaysBefore = {0,   31,  59,  90,  120, 151, 181,
                                                           212, 243, 273, 304, 334, 365};
  constexpr int64_t kDaysBefore1970 = 719'528;
  const int64_t era = floor_divide(year, kYearsPerEra);
  const auto within = static_cast<unsigned>(year - (era * kYearsPerEra));
  const unsigned leap = within % 4 == 0 && (within % 100 != 0 || within == 0) ? 1 : 0;
  if (month - 1 >= 12 ||
      day - 1 >= kDaysBefore[month] - kDaysBefore[month - 1] + (month == 2 ? leap : 0))
    return kNoDate;
  const unsigned leap_days =
      ((within + 3) / 4) - ((within + 99) / 100) + ((within + 399) / 400) + (month > 2 ? leap : 0);
  return (era * kDaysPerEra) - kDaysBefore1970 +
         ((365 * within) + leap_days + kDaysBefore[month - 1] + day - 1);
}

/// The numbers in text whose digits stand at known places.
class FixedDigits {
 public:
  explicit FixedDigits(std::string_view text) : text_(text) {}

  template <size_t Count>
  unsigned at(size_t first) {
    unsigned value = 0;
    for (size_t i = 0; i < Count; ++i) {
      const unsigned digit = static_cast<unsigned char>(text_[first + i]) - unsigned{'0'};
      highest_ = std::max(highest_, digit);
      value = (value * 10) + digit;
    }
    return value;
  }

  [[nodiscard]] bool were_digits() const { return highest_ <= 9; }

 private:
  std::string_view text_;
  unsigned highest_ = 0;
};

/// Reads what programs write, YYYY-MM-DD[ HH:MM:SS[.mmm[uuu]][Z]], several times faster than the
/// general way.
bool parse_usual_timestamp(std::string_view text, ParsedTimestamp& result) {
  result.has_zone = text.size() > 11 && text.ends_with('Z');
  const size_t size = text.size() - (result.has_zone ? 1 : 0);
  if ((size != 10 && size != 19 && size != 23 && size != 26) || text[4] != '-' || text[7] != '-')
    return false;
  FixedDigits digits(text);
  const int64_t days =
      days_of(static_cast<int>(digits.at<4>(0) % 10'000), digits.at<2>(5), digits.at<2>(8));
  if (days == kNoDate) return false;
  result.micros = days * kMicrosPerDay;
  if (size == 10) return digits.were_digits();
  if ((text[10] != ' ' && text[10] != 'T') || text[13] != ':' || text[16] != ':' ||
      (size > 19 && text[19] != '.'))
    return false;
  const unsigned hour = digits.at<2>(11);
  const unsigned minute = digits.at<2>(14);
  const unsigned second = digits.at<2>(17);
  result.micros += (((hour * 60) + minute) * 60 + second) * kMicrosPerSecond;
  if (size > 19)
    result.micros += (digits.at<3>(20) * kMicrosPerMilli) + (size > 23 ? digits.at<3>(23) : 0);
  return digits.were_digits() && hour <= 23 && minute <= 59 && second <= 59;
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
