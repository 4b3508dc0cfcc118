#pragma once

// Typed values in text, as people write them.

#include <optional>
#include <string_view>

#include "base/calendar.h"
#include "deltaic/schema.h"

namespace deltaic {

/// NA, NULL and the like, which are nulls except in a column of text.
bool is_null_marker(std::string_view text);

std::optional<bool> read_boolean(std::string_view text);

/// Reads a date with the year first or last, and perhaps a time.
std::optional<ParsedTimestamp> read_moment(std::string_view text, bool day_first);

/// Finds the type that holds every value of a column without loss.
class TypeGuess {
 public:
  /// `decimal_comma` allows numbers such as 1,5.
  void add(std::string_view text, bool decimal_comma);
  void merge(const TypeGuess& other);

  /// Whether no further value can change the outcome.
  [[nodiscard]] bool is_text() const { return possible_ == 0; }

  /// Whether there was nothing but null markers.
  [[nodiscard]] bool is_empty() const { return (seen_ & kValue) == 0; }

  [[nodiscard]] DataType type() const;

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
  enum Trait : uint8_t {
    kValue = 1,
    kFraction = 2,
    kPoint = 4,
    kComma = 8,
    kTime = 16,
    kZone = 32,
    kOrderMatters = 64,
  };

  unsigned number_kinds(std::string_view text, bool decimal_comma);
  unsigned moment_kinds(std::string_view text);

  unsigned possible_ = kBoolean | kLong | kDecimal | kDouble | kDayFirst | kMonthFirst;
  unsigned seen_ = 0;
  int whole_digits_ = 0;
  int scale_ = 0;
};

}  // namespace deltaic
