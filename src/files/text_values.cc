#include "files/text_values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/number.h"
#include "base/text.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

constexpr int kDigitsOfAnyLong = 18;
constexpr int kDigitsOfAnyDouble = 15;

/// With a plus sign, so many digits are a telephone number.
constexpr int kTelephoneDigits = 7;

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return word.size() == text.size() && equals_ignoring_case(word, text);
  });
}

int skip_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  text.remove_prefix(count);
  return static_cast<int>(count);
}

std::string significant_digits(std::string_view text) {
  std::string digits;
  for (const char c : text.substr(0, text.find_first_of("eE"))) {
    if (is_digit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  return digits.erase(digits.find_last_not_of('0') + 1);
}

/// Whether the nearest double prints as the same digits again.
bool survives_as_double(std::string_view number) {
  // Most long numbers were printed from a double, in the shortest way.
  std::array<char, 64> buffer{};
  if (const auto exact = parse_number<double>(number);
      exact && number == std::string_view(buffer.data(),
                                          std::to_chars(buffer.begin(), buffer.end(), *exact).ptr))
    return true;
  std::string text(number);
  std::ranges::replace(text, ',', '.');
  const auto value = parse_number<double>(text);
  const std::string digits = significant_digits(text);
  if (!value || digits.size() <= kDigitsOfAnyDouble) return value.has_value();
  if (digits.size() > kMaxDecimalDigits) return false;
  const auto printed =
      std::to_chars(buffer.begin(), buffer.end(), *value, std::chars_format::scientific,
                    static_cast<int>(digits.size()) - 1);
  return significant_digits({buffer.data(), printed.ptr}) == digits;
}

/// Whether some double is nearer than half of the last place. Then the number survives as one.
bool is_near_a_double(const SimpleNumber& number) {
  constexpr int kShiftOfOne = std::numeric_limits<double>::digits - 1;
  const uint64_t unscaled = number.unscaled();
  const uint64_t unit = SimpleNumber::ten_to(number.places());
  if (unscaled == 0) return true;
  // The doubles around the number are the multiples of 2 to the power of -shift.
  const int shift =
      kShiftOfOne - std::ilogb(static_cast<double>(unscaled) / static_cast<double>(unit));
  if (shift < 0) return false;
  const auto past = static_cast<uint64_t>((UInt128{unscaled} << shift) % unit);
  return UInt128{std::min(past, unit - past)} * 2 < UInt128{1} << shift;
}

/// Takes a mark between thousands, which may be a space of any width, and three digits.
bool skip_group(std::string_view& text, char mark) {
  for (const std::string_view start :
       {std::string_view(&mark, 1), std::string_view("\u00A0"), std::string_view("\u202F")}) {
    std::string_view rest = text.substr(text.starts_with(start) ? start.size() : text.size());
    if (skip_digits(rest) != 3) continue;
    text = rest;
    return true;
  }
  return false;
}

bool starts_with_year(std::string_view text) {
  return text.size() >= 8 && text[4] == '-' && is_digit(text[0]) && is_digit(text[1]) &&
         is_digit(text[2]);
}

/// Reads 31 Jan 2024, 31-Jan-2024 and January 31, 2024.
std::optional<ParsedTimestamp> read_named_month(std::string_view text) {
  constexpr std::array<std::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  std::array<std::string_view, 3> words;
  for (std::string_view& word : words) {
    word = text.substr(0, text.find_first_of(" ,-"));
    text.remove_prefix(std::min(text.find_first_not_of(" ,-", word.size()), text.size()));
  }
  if (!words[0].empty() && is_digit(words[0][0])) std::swap(words[0], words[1]);
  const std::string name = to_lower(words[0]);
  const auto* month = std::ranges::find_if(
      kMonths, [&](std::string_view full) { return name.size() >= 3 && full.starts_with(name); });
  const auto day = parse_number<uint8_t>(words[1]);
  const auto year = words[2].size() == 4 ? parse_number<uint16_t>(words[2]) : std::nullopt;
  const auto days =
      day && year ? make_date(*year, month - kMonths.begin() + 1, *day) : std::nullopt;
  return days ? parse_time_on(*days, text.empty() ? "0:00" : text) : std::nullopt;
}

}  // namespace

std::string plain_number(std::string_view text, bool decimal_comma) {
  std::string plain;
  for (const char c : text) {
    if (c != (decimal_comma ? '.' : ',') && static_cast<unsigned char>(c) < 0x80)
      plain += c == ',' ? '.' : c;
  }
  return plain;
}

bool is_null_marker(std::string_view text) {
  return text.empty() || (!is_digit(text[0]) &&
                          is_one_of(text, {"na", "n/a", "#n/a", "<na>", "null", "none", "\\n"}));
}

std::optional<bool> read_boolean(std::string_view text) {
  if (is_one_of(text, {"true", "t", "yes", "y"})) return true;
  if (is_one_of(text, {"false", "f", "no", "n"})) return false;
  return std::nullopt;
}

std::optional<ParsedTimestamp> read_moment(std::string_view text, bool day_first) {
  if (starts_with_year(text)) return parse_timestamp(text);
  if (std::ranges::any_of(text.substr(0, 4), is_letter)) return read_named_month(text);
  const std::string_view date = text.substr(0, text.find_first_of(" T"));
  const size_t first_end = date.find_first_of("/.-");
  if (first_end == std::string_view::npos) return std::nullopt;
  auto parts = split(date, date[first_end]);
  if (parts.size() != 3) return std::nullopt;
  if (parts[0].size() != 4) {
    std::ranges::reverse(parts);
    // Nobody writes the month first with dots.
    if (!day_first && date[first_end] != '.') std::swap(parts[1], parts[2]);
  }
  const auto year = parse_number<uint16_t>(parts[0]);
  const auto month = parse_number<uint8_t>(parts[1]);
  const auto day = parse_number<uint8_t>(parts[2]);
  const auto days =
      parts[0].size() == 4 && year && month && day ? make_date(*year, *month, *day) : std::nullopt;
  if (!days) return std::nullopt;
  return parse_time_on(*days, date.size() == text.size() ? "0:00" : text.substr(date.size() + 1));
}

unsigned TypeGuess::number_kinds(std::string_view text, bool decimal_comma) {
  std::string_view rest = text.substr(text[0] == '-' || text[0] == '+' ? 1 : 0);
  if (!rest.empty() && is_letter(rest[0]))
    return is_one_of(rest, {"nan", "inf", "infinity"}) ? kDouble : 0;
  const bool leading_zero = rest.starts_with('0');
  const int whole = skip_digits(rest);
  if ((leading_zero && whole > 1) || (text[0] == '+' && whole >= kTelephoneDigits && rest.empty()))
    return 0;
  if (whole >= 1 && whole <= 3 && !leading_zero && rest.size() >= 4 &&
      (rest.size() == 4 || !is_digit(rest[4]) || static_cast<unsigned char>(rest[0]) >= 0x80)) {
    if (const unsigned kinds = grouped_kinds(text, decimal_comma)) return kinds;
  }
  whole_digits_ = std::max(whole_digits_, whole);
  int places = 0;
  unsigned kinds = kDecimal;
  if (rest.starts_with('.') || (decimal_comma && rest.starts_with(','))) {
    seen_ |= kFraction | (rest[0] == '.' ? kPoint : kComma);
    rest.remove_prefix(1);
    places = skip_digits(rest);
    scale_ = std::max(scale_, places);
  } else if (rest.empty() && (whole <= kDigitsOfAnyLong || parse_number<int64_t>(text))) {
    kinds |= kLong;
  }
  if (whole + places == 0) return 0;
  if (!rest.empty()) {
    if ((rest[0] != 'e' && rest[0] != 'E') || !parse_number<int16_t>(rest.substr(1))) return 0;
    kinds = 0;
  }
  const bool surely_double = rest.empty() && whole + places <= kDigitsOfAnyDouble;
  if (surely_double || ((possible_ & kDouble) != 0 && survives_as_double(text))) kinds |= kDouble;
  return kinds;
}

/// Zero unless the number has groups of thousands, or may have.
unsigned TypeGuess::grouped_kinds(std::string_view text, bool decimal_comma) {
  std::string_view after_whole = text.substr(is_digit(text[0]) ? 0 : 1);
  skip_digits(after_whole);
  for (const char mark : {',', '.'}) {
    std::string_view rest = after_whole;
    int groups = 0;
    while (skip_group(rest, mark)) ++groups;
    const bool has_fraction = rest.starts_with(mark == ',' ? '.' : ',');
    if (groups == 0 || (!rest.empty() && !has_fraction)) continue;
    if (groups == 1 && !has_fraction && after_whole[0] == mark) {
      seen_ |= mark == ',' ? kCommaOrGroup : kPointOrGroup;
      whole_digits_ = std::max(whole_digits_, 6);
      scale_ = std::max(scale_, 3);
      return kLong | kDecimal | kDouble;
    }
    // Points alone may as well be an address or a version, and commas alone a list.
    if (!has_fraction && after_whole[0] == mark)
      seen_ |= mark == ',' ? kCommaOrGroup | kManyGroups : kPointOrGroup | kManyGroups;
    const unsigned before = seen_;
    const unsigned kinds = number_kinds(plain_number(text, mark == '.'), decimal_comma);
    seen_ = before | (has_fraction ? kFraction | (mark == ',' ? kPoint : kComma) : 0);
    return kinds;
  }
  return 0;
}

void TypeGuess::settle(bool file_has_decimal_commas, bool allows_decimal_commas) {
  const auto saw = [&](unsigned traits) { return (seen_ & traits) != 0; };
  if (!saw(kPointOrGroup | kCommaOrGroup)) return;
  if (!saw(kPoint | kComma)) {
    if (saw(kCommaOrGroup) && !allows_decimal_commas) possible_ = 0;
    seen_ |= file_has_decimal_commas || saw(kCommaOrGroup) ? kComma : kPoint;
  }
  if (!saw(saw(kComma) ? kCommaOrGroup : kPointOrGroup)) return;
  seen_ |= kFraction;
  possible_ &= saw(kManyGroups) ? 0 : kDecimal | kDouble;
}

unsigned TypeGuess::moment_kinds(std::string_view text) {
  const auto note = [&](const std::optional<ParsedTimestamp>& moment, unsigned kinds) {
    if (!moment || !moment->exact) return 0U;
    if (moment->has_zone) seen_ |= kZone;
    if ((seen_ & kTime) == 0 && std::ranges::count(text, ':') > 0) seen_ |= kTime;
    return kinds;
  };
  if (starts_with_year(text)) return note(parse_timestamp(text), kDayFirst | kMonthFirst);
  const auto day_first = read_moment(text, true);
  const auto month_first = read_moment(text, false);
  if (day_first && month_first && day_first->micros != month_first->micros) seen_ |= kOrderMatters;
  return note(day_first, kDayFirst) | note(month_first, kMonthFirst);
}

void TypeGuess::add(std::string_view text, bool decimal_comma) {
  text = trim(text);
  if (is_null_marker(text)) return;
  seen_ |= kValue;
  unsigned kinds =
      (possible_ & (kLong | kDecimal | kDouble)) != 0 ? number_kinds(text, decimal_comma) : 0;
  if (kinds == 0 && (possible_ & (kDayFirst | kMonthFirst)) != 0) kinds = moment_kinds(text);
  if (const auto truth = kinds == 0 ? read_boolean(text) : std::nullopt) {
    kinds = kBoolean;
    seen_ |= text.size() > 3 ? kTrue | kFalse : (*truth ? kTrue : kFalse);
  }
  possible_ &= kinds;
}

void TypeGuess::add_all(ColumnTexts texts, bool decimal_comma) {
  for (size_t row = 0; row < texts.count && !is_text(); ++row) {
    const bool may_be_number = (possible_ & (kLong | kDecimal | kDouble)) != 0;
    if (const SimpleNumber number(may_be_number ? texts[row] : ""); number) {
      const size_t shape =
          (2 * ((number.whole_digits() * SimpleNumber::kMostDigits) + number.places())) +
          (number.starts_with_zero() ? 1 : 0);
      // All numbers of one shape say the same, unless a double would lose their digits.
      if (shapes_[shape] && (number.whole_digits() + number.places() <= kDigitsOfAnyDouble ||
                             (possible_ & kDouble) == 0 || is_near_a_double(number)))
        continue;
      shapes_.set(shape);
    }
    add(texts[row], decimal_comma);
  }
}

void TypeGuess::merge(const TypeGuess& other) {
  possible_ &= other.possible_;
  seen_ |= other.seen_;
  whole_digits_ = std::max(whole_digits_, other.whole_digits_);
  scale_ = std::max(scale_, other.scale_);
}

DataType TypeGuess::type() const {
  const auto can_be = [&](unsigned kinds) { return (possible_ & kinds) != 0; };
  const auto saw = [&](unsigned trait) { return (seen_ & trait) != 0; };
  if (!saw(kValue) || (saw(kPoint) && saw(kComma))) return {TypeId::String};
  // F or NO alone is more likely a code.
  if (can_be(kBoolean)) return {saw(kTrue) && saw(kFalse) ? TypeId::Boolean : TypeId::String};
  if (can_be(kLong)) return {TypeId::Long};
  if (can_be(kDouble) && (saw(kFraction) || !can_be(kDecimal))) return {TypeId::Double};
  if (can_be(kDecimal) && whole_digits_ + scale_ <= kMaxDecimalDigits)
    return decimal_type(kMaxDecimalDigits, scale_);
  if (!can_be(kDayFirst | kMonthFirst)) return {TypeId::String};
  if (!saw(kTime)) return {TypeId::Date};
  return {saw(kZone) ? TypeId::Timestamp : TypeId::TimestampNtz};
}

std::optional<bool> TypeGuess::day_first() const {
  const bool either = (possible_ & kDayFirst) != 0 && (possible_ & kMonthFirst) != 0;
  if (either && (seen_ & kOrderMatters) != 0) return std::nullopt;
  return (possible_ & kDayFirst) != 0;
}

}  // namespace deltaic
