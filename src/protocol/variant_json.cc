#include "protocol/variant_json.h"

#include <arrow/util/base64.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/json.h"
#include "base/json_parser.h"
#include "base/limits.h"
#include "protocol/schema.h"
#include "protocol/variant_encoding.h"

namespace deltaic {
namespace {

using namespace variant;

constexpr int kDeepestJson = 500;

/// A name is stored once, however often the text repeats it.
constexpr size_t kLongestJsonMegabytes = 256;

template <class T>
std::string encode_number(Primitive kind, T value, size_t bytes, std::string prefix = {}) {
  prefix.insert(0, 1, header(kPrimitive, kind));
  return prefix.append(reinterpret_cast<const char*>(&value), bytes);
}

/// The smallest integer that holds it, else a decimal if it has no exponent, else a double.
std::string encode_json_number(std::string_view text) {
  if (const auto whole = parse_number<int64_t>(text)) {
    const unsigned size_class = std::in_range<int8_t>(*whole)    ? 0
                                : std::in_range<int16_t>(*whole) ? 1
                                : std::in_range<int32_t>(*whole) ? 2
                                                                 : 3;
    return encode_number(static_cast<Primitive>(kInt8 + size_class), *whole,
                         size_t{1} << size_class);
  }
  const size_t point = text.find('.');
  const int scale = point == std::string_view::npos ? 0 : static_cast<int>(text.size() - point - 1);
  const bool is_plain =
      text.find_first_of("eE") == std::string_view::npos && scale <= kMaxDecimalDigits;
  if (const auto unscaled = is_plain ? parse_decimal(text, scale) : std::nullopt) {
    const int digits = std::max(digits_of(*unscaled), scale);
    const unsigned size_class = (digits > 9 ? 1 : 0) + (digits > 18 ? 1 : 0);
    return encode_number(static_cast<Primitive>(kDecimal4 + size_class), *unscaled,
                         size_t{4} << size_class, {static_cast<char>(scale)});
  }
  const auto real = parse_number<double>(text);
  if (!real) fail(ErrorCode::InvalidInput, "{} is out of range", text);
  return encode_number(kDouble, *real, sizeof(double));
}

class JsonEncoder {
 public:
  std::string encode(json::value value, int depth) {
    if (depth > kDeepestJson)
      fail(ErrorCode::InvalidInput, "it nests deeper than {}", kDeepestJson);
    std::vector<Item> items;
    switch (value.type()) {
      case json::json_type::object:
        for (auto field : value.get_object()) {
          const auto [entry, is_new] =
              ids_.try_emplace(field.unescaped_key().value(), names_.size());
          if (is_new) names_.push_back(entry->first);
          items.push_back({entry->second, encode(field.value(), depth + 1)});
        }
        std::ranges::sort(items, {}, [&](const Item& item) { return names_[item.id]; });
        if (const auto twin = std::ranges::adjacent_find(items, {}, &Item::id); twin != items.end())
          fail(ErrorCode::InvalidInput, "it has the key '{}' twice", names_[twin->id]);
        return encode_container(kObject, items);
      case json::json_type::array:
        for (auto item : value.get_array()) items.push_back({0, encode(item.value(), depth + 1)});
        return encode_container(kArray, items);
      case json::json_type::string:
        return encode_bytes(kString, value.get_string());
      case json::json_type::number: {
        const std::string_view text = trim(value.raw_json_token());
        value.get_double().value();
        return encode_json_number(text);
      }
      default:
        return {header(kPrimitive, value.is_null().value()
                                       ? kNull
                                       : (value.get_bool().value() ? kTrue : kFalse))};
    }
  }

  [[nodiscard]] std::string metadata() const { return encode_names(names_); }

 private:
  std::map<std::string_view, size_t> ids_;
  std::vector<std::string_view> names_;
};

struct Scalar {
  TypeId type;
  std::string text;
};

Int128 signed_value(std::string_view bytes) {
  Int128 value = static_cast<int8_t>(bytes.back()) < 0 ? -1 : 0;
  std::memcpy(&value, bytes.begin(), bytes.size());
  return value;
}

Scalar decode_scalar(std::string_view bytes) {
  const std::string_view body = first_value(bytes).substr(1);
  if (basic_type(bytes) == kShortString) return {TypeId::String, std::string(body)};
  const auto whole = [&] { return static_cast<int64_t>(signed_value(body)); };
  switch (const size_t kind = unsigned_at(bytes, 0, 1) >> 2U) {
    case kNull:
      return {TypeId::Void, "null"};
    case kTrue:
    case kFalse:
      return {TypeId::Boolean, kind == kTrue ? "true" : "false"};
    case kInt8:
    case kInt16:
    case kInt32:
    case kInt64:
      return {TypeId::Long, std::to_string(whole())};
    case kDouble:
      return {TypeId::Double, format_like_java(std::bit_cast<double>(whole()))};
    case kFloat:
      return {TypeId::Double,
              format_like_java(std::bit_cast<float>(static_cast<int32_t>(whole())))};
    case kDecimal4:
    case kDecimal8:
    case kDecimal16: {
      Int128 unscaled = signed_value(body.substr(1));
      auto scale = static_cast<int>(unsigned_at(body, 0, 1));
      if (scale > kMaxDecimalDigits) reject("a decimal has too many places");
      for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
      return {TypeId::Decimal, format_decimal(unscaled, scale)};
    }
    case kDate:
      return {TypeId::Date, format_date(whole())};
    case kTimestamp:
    case kTimestampNtz:
      return {kind == kTimestamp ? TypeId::Timestamp : TypeId::TimestampNtz,
              format_timestamp(whole(), ' ', Fraction::Shortest)};
    case kString:
    case kBinary:
      return {kind == kString ? TypeId::String : TypeId::Binary, std::string(body.substr(4))};
    case kUuid:
      return {TypeId::String, format_uuid(body)};
    default:
      fail(ErrorCode::Unsupported, "A variant holds a time of day or nanoseconds, which SQL lacks");
  }
}

void write_json(JsonWriter& out, const std::string& written, const Names& names,
                std::string_view bytes, int depth) {
  if (depth > kDeepestJson) reject("it nests too deeply");
  if (const Basic basic = basic_type(bytes); basic >= kObject) {
    const Container items(first_value(bytes));
    basic == kObject ? out.begin_object() : out.begin_array();
    size_t total = 0;
    for (size_t i = 0; i < items.size(); ++i) {
      const std::string_view item = first_value(items.from(i));
      // Items that share their bytes could describe more text than memory holds.
      total += item.size();
      if (total > bytes.size()) reject("its items overlap");
      if (basic == kObject) out.key(names.name_of(items.id(i)));
      write_json(out, written, names, item, depth + 1);
      if (written.size() > kLongestJsonMegabytes * kMegabyte)
        fail(ErrorCode::Unsupported, "A variant's JSON is longer than {} MB",
             kLongestJsonMegabytes);
    }
    basic == kObject ? out.end_object() : out.end_array();
    return;
  }
  const auto [type, text] = decode_scalar(bytes);
  if (type == TypeId::Binary) {
    out.string(arrow::util::base64_encode(text));
  } else if (type >= TypeId::String || (type == TypeId::Double && !is_digit(text.back()))) {
    out.string(type == TypeId::Timestamp ? text + "+00:00" : text);
  } else {
    out.raw(text);
  }
}

}  // namespace

std::pair<std::string, std::string> variant_from_json(std::string_view text) {
  thread_local JsonParser parser;
  std::string cause;
  try {
    // In an array, a lone scalar is parsed like any other value.
    json::document document = parser.parse(fmt::format("[{}]", text));
    JsonEncoder encoder;
    std::vector<std::string> values;
    for (auto item : document.get_array()) values.push_back(encoder.encode(item.value(), 0));
    if (values.size() == 1 && document.at_end()) return {encoder.metadata(), std::move(values[0])};
    cause = "it is not one value";
  } catch (const simdjson::simdjson_error& error) {
    cause = error.what();
  } catch (const Error& error) {
    cause = error.what();
  }
  fail(ErrorCode::InvalidInput, "Cannot parse '{:.60}' as JSON: {}", text, cause);
}

std::string variant_to_json(VariantView variant) {
  std::string text;
  JsonWriter out(text);
  write_json(out, text, Names(variant.metadata), variant.value, 0);
  return text;
}

VariantPath parse_variant_path(std::string_view text) {
  const auto refuse = [&] {
    fail(ErrorCode::InvalidSql, "'{}' is not a path such as $.a[0]['b c']", text);
  };
  if (!text.starts_with('$')) refuse();
  VariantPath path;
  for (std::string_view rest = text.substr(1); !rest.empty();) {
    const bool is_quoted = rest.starts_with("['") || rest.starts_with("[\"");
    size_t end = std::min(rest.find_first_of(".[", 1), rest.size());
    if (rest[0] == '.' && end > 1) {
      path.emplace_back(std::string(rest.substr(1, end - 1)));
    } else if (end = is_quoted ? rest.find(std::string{rest[1], ']'}, 2) : rest.find(']');
               rest[0] != '[' || end == std::string_view::npos) {
      refuse();
    } else if (is_quoted) {
      path.emplace_back(std::string(rest.substr(2, end - 2)));
      end += 2;
    } else {
      const auto index = parse_number<size_t>(rest.substr(1, end++ - 1));
      if (!index) refuse();
      path.emplace_back(index.value_or(0));
    }
    rest.remove_prefix(end);
  }
  return path;
}

std::optional<std::string_view> variant_at(VariantView variant, const VariantPath& path) {
  const Names names(variant.metadata);
  std::string_view bytes = variant.value;
  for (const auto& step : path) {
    const auto* name = std::get_if<std::string>(&step);
    if (basic_type(bytes) != (name != nullptr ? kObject : kArray)) return std::nullopt;
    const Container items(bytes);
    // Writers disagree on the order of names beyond the BMP, so the search is not binary.
    size_t item = name != nullptr ? 0 : std::get<size_t>(step);
    while (name != nullptr && item < items.size() && names.name_of(items.id(item)) != *name) ++item;
    if (item >= items.size()) return std::nullopt;
    bytes = items.from(item);
  }
  return first_value(bytes);
}

std::optional<std::string> variant_text_for(VariantView variant, TypeId type) {
  if (basic_type(variant.value) >= kObject) return variant_to_json(variant);
  const auto [from, text] = decode_scalar(variant.value);
  if (from == TypeId::Void) return std::nullopt;
  if (from == TypeId::Boolean && is_numeric(type)) return text == "true" ? "1" : "0";
  if (is_numeric(from) && type == TypeId::Boolean)
    return parse_number<double>(text) == 0.0 ? "false" : "true";
  if (from == TypeId::Decimal && is_integral(type)) return text.substr(0, text.find('.'));
  if (from == TypeId::Double && is_integral(type))
    return fmt::format("{:.0f}", std::trunc(parse_number<double>(text).value_or(NAN)));
  const bool crosses = (is_numeric(from) && type >= TypeId::Binary) ||
                       (from == TypeId::Timestamp && is_numeric(type));
  if (crosses || (from == TypeId::Binary && !is_valid_utf8(text)))
    fail(ErrorCode::Unsupported, "Getting a variant's {} as {} is not supported", to_string({from}),
         to_string({type}));
  return text;
}

}  // namespace deltaic
