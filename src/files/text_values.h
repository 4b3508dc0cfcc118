#pragma once

// Typed values in text, as people write them.

#include <bitset>
#include <optional>
#include <string>
#include <string_view>

#include "base/calendar.h"
#include "deltaic/schema.h"
#include "files/simple_number.h"

namespace deltaic {

/// One column of the fields of some rows. Each has `kSlack` after it, or is a null without
/// `data()`.
struct ColumnTexts {
  const std::string_view* first;
  size_t count;
  size_t stride;

  std::string_view operator[](size_t row) const { return first[row * stride]; }
};

/// NA, NULL and the like, which are nulls except in a column of text.
bool is_null_marker(std::string_view text);

std::optional<bool> read_boolean(std::string_view text);

/// How a column spells what can be read in two ways.
struct TextStyle {
  bool day_first = false;
  bool decimal_comma = false;
};

/// The number without the marks between its thousands, and with a decimal point.
std::string plain_number(std::string_view text, bool decimal_comma);

/// Reads a date with the year first or last, or with an English month, and perhaps a time.
std::optional<ParsedTimestamp> read_moment(std::string_view text, bool day_first);

/// Finds the type that holds every value of a column without loss.
class TypeGuess {
 public:
  /// `decimal_comma` allows numbers such as 1,5.
  void add(std::string_view text, bool decimal_comma);
  void add_all(ColumnTexts texts, bool decimal_comma);
  void merge(const TypeGuess& other);

  /// Whether no further value can change the outcome.
  [[nodiscard]] bool is_text() const { return possible_ == 0; }

  /// Whether there was nothing but null markers.
  [[nodiscard]] bool is_empty() const { return (seen_ & kValue) == 0; }

  [[nodiscard]] DataType type() const;

  /// Whether a value has a comma that can only be a decimal one.
  [[nodiscard]] bool has_decimal_comma() const { return (seen_ & kComma) != 0; }

  /// Decides about 1.200 and 1,200 where the column itself does not: by the rest of its file.
  void settle(bool file_has_decimal_commas, bool allows_decimal_commas);

  /// For dates. Nothing if they read differently either way.
  [[nodiscard]] std::optional<bool> day_first() const;

 private:
  enum Kind : uint8_t {
    kBoolean = 1,
    kLong = 2,
    kDecimal = 4,
    kDouble = 8,
    kDayFirst = 16,
    kMonthFirst = 32,
  };
  enum Trait : uint16_t {
    kValue = 1,
    kFraction = 2,
    kPoint = 4,
    kComma = 8,
    kTime = 16,
    kZone = 32,
    kOrderMatters = 64,
    kTrue = 128,
    kFalse = 256,
    kPointOrGroup = 512,
    kCommaOrGroup = 1024,
    kManyGroups = 2048,
  };

  unsigned number_kinds(std::string_view text, bool decimal_comma);
  unsigned grouped_kinds(std::string_view text, bool decimal_comma);
  unsigned moment_kinds(std::string_view text);

  unsigned possible_ = kBoolean | kLong | kDecimal | kDouble | kDayFirst | kMonthFirst;
  unsigned seen_ = 0;
  int whole_digits_ = 0;
  int scale_ = 0;

  /// The simple numbers that were added, by their digits on each side of the point, and whether the
  /// first is zero.
  std::bitset<2 * SimpleNumber::kMostDigits * SimpleNumber::kMostDigits> shapes_;
};

}  // namespace deltaic
