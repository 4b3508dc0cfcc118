#include "connect/avro.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "net/crypto.h"
#include "protocol/schema.h"

namespace deltaic {
namespace {

using Node = AvroSchema::Node;
using enum JsonTree::Kind;

/// Nulls and names take no bytes, so a record's JSON may be this many times its size, and 8 MB.
constexpr size_t kMostGrowth = 256;
constexpr int64_t kMostEmptyItems = 1 << 20;
constexpr size_t kLongestName = 1000;
constexpr size_t kUuidBytes = 16;
constexpr std::array<std::string_view, 8> kPrimitives = {"null",  "boolean", "int",   "long",
                                                         "float", "double",  "bytes", "string"};

[[noreturn]] void malformed(std::string_view problem) {
  fail(ErrorCode::InvalidInput, "It is not Avro of its schema: {}", problem);
}

const DataType& child_of(const DataType& type, size_t index) {
  static const DataType kNone;
  return index < type.children.size() ? type.children[index].type : kNone;
}

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  std::string whole_value(const Node& node, const DataType& target) && {
    JsonWriter out(json_);
    value(out, node, target, 0);
    if (!at_end()) malformed("bytes are left over");
    return std::move(json_);
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  std::string_view take(int64_t count) {
    if (count < 0 || count > std::ssize(rest_)) malformed("it ends early");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  int64_t number() {
    uint64_t bits = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(take(1)[0]);
      bits |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<int64_t>((bits >> 1U) ^ -(bits & 1U));
    }
    malformed("a number is too long");
  }

  std::string_view bytes() { return take(number()); }

  /// Calls `item` for each of an array's or a map's, which come in blocks.
  void blocks(const std::function<void()>& item) {
    for (int64_t count = number(); count != 0; count = number()) {
      if (count < 0) number();
      if (count > items_left_ || count < -items_left_) malformed("a list is longer than its bytes");
      items_left_ -= std::abs(count);
      for (count = std::abs(count); count > 0; --count) item();
    }
  }

 private:
  void value(JsonWriter& out, const Node& node, const DataType& target, int depth) {
    if (depth > kDeepestRecord)
      malformed(fmt::format("it nests more than {} levels deep", kDeepestRecord));
    if (json_.size() > most_json_) malformed("it describes far more than its bytes can hold");
    if (node.type == "record") {
      out.begin_object();
      for (size_t i = 0; i < node.parts.size(); ++i) {
        const size_t column =
            find_field(target.children, node.names[i]).value_or(target.children.size());
        value(out.key(node.names[i]), *node.parts[i], child_of(target, column), depth + 1);
      }
      out.end_object();
    } else if (node.type == "union") {
      value(out, *node.parts[choice(node.parts.size())], target, depth + 1);
    } else if (node.type == "array") {
      out.begin_array();
      blocks([&] { value(out, *node.parts[0], child_of(target, 0), depth + 1); });
      out.end_array();
    } else if (node.type == "map") {
      out.begin_object();
      blocks([&] { value(out.key(bytes()), *node.parts[0], child_of(target, 1), depth + 1); });
      out.end_object();
    } else if (node.type == "string" || node.type == "enum") {
      out.string(node.type == "string" ? bytes() : node.names[choice(node.names.size())]);
    } else if (node.type == "int" || node.type == "long") {
      integer(out, node.logical_type, target.id);
    } else if (node.type == "float" || node.type == "double") {
      const std::string text = node.type == "float" ? real<float>() : real<double>();
      is_digit(text.back()) ? out.raw(text) : out.string(text);
    } else if (node.type == "bytes" || node.type == "fixed") {
      binary(out, node, node.type == "bytes" ? bytes() : take(node.size));
    } else {
      node.type == "null" ? out.null() : out.boolean(take(1)[0] != 0);
    }
  }

  size_t choice(size_t count) {
    const auto index = static_cast<size_t>(number());
    if (index >= count) malformed("a union or an enum has no such choice");
    return index;
  }

  template <class T>
  std::string real() {
    T result = 0;
    take(sizeof(T)).copy(reinterpret_cast<char*>(&result), sizeof(T));
    return format_like_java(result);
  }

  void integer(JsonWriter& out, const std::string& logical, TypeId target) {
    int64_t count = number();
    // A bare number would be taken for microseconds.
    if (is_timestamp(target) && (logical.ends_with("timestamp-millis") || logical == "date")) {
      if (__builtin_mul_overflow(count, logical == "date" ? kMicrosPerDay : kMicrosPerMilli,
                                 &count))
        malformed("a time is out of range");
    } else if (is_timestamp(target) && logical.ends_with("timestamp-nanos")) {
      const int64_t micros = floor_divide(count, 1000);
      out.string(fmt::format("{}{:03}", format_timestamp(micros, 'T', Fraction::Micros),
                             ((count % 1000) + 1000) % 1000));
      return;
    }
    out.integer(count);
  }

  static void binary(JsonWriter& out, const Node& node, std::string_view content) {
    if (node.logical_type != "decimal") {
      out.string(node.logical_type == "uuid" && content.size() == kUuidBytes ? format_uuid(content)
                                                                             : to_base64(content));
      return;
    }
    if (content.empty() || content.size() > sizeof(Int128))
      malformed("a decimal has more than 38 digits");
    UInt128 bits = static_cast<int8_t>(content[0]) < 0 ? ~UInt128{0} : 0;
    for (const char byte : content) bits = (bits << 8U) | static_cast<uint8_t>(byte);
    out.raw(format_decimal(static_cast<Int128>(bits), node.scale));
  }

  std::string_view rest_;
  int64_t items_left_ = std::ssize(rest_) + kMostEmptyItems;
  std::string json_;
  size_t most_json_ = (8 * kMegabyte) + (kMostGrowth * rest_.size());
};

/// The specification's parsing canonical form.
std::string canonical(const Node& node, std::set<const Node*>& seen) {
  if (std::ranges::count(kPrimitives, node.type) > 0) return to_json_string(node.type);
  if (!seen.insert(&node).second) return to_json_string(node.name);
  std::vector<std::string> parts;
  for (size_t i = 0; i < node.parts.size(); ++i) {
    const std::string part = canonical(*node.parts[i], seen);
    parts.push_back(node.type == "record"
                        ? fmt::format(R"({{"name":"{}","type":{}}})", node.names[i], part)
                        : part);
  }
  if (node.type == "union") return '[' + join(parts, ",") + ']';
  if (node.name.empty())
    return fmt::format(R"({{"type":"{}","{}":{}}})", node.type,
                       node.type == "map" ? "values" : "items", parts[0]);
  const std::string rest = node.type == "record" ? fmt::format(R"("fields":[{}])", join(parts, ","))
                           : node.type == "enum" ? R"("symbols":)" + to_json_list(node.names)
                                                 : fmt::format(R"("size":{})", node.size);
  return fmt::format(R"({{"name":"{}","type":"{}",{}}})", node.name, node.type, rest);
}

}  // namespace

AvroSchema::AvroSchema(std::string_view json) : root_(parse(JsonTree::parse(json), "")) {}

const Node* AvroSchema::parse(const JsonTree& schema, std::string space) {
  const JsonTree& type = schema.kind == Object ? schema["type"] : schema;
  if (schema.kind == Object && type.kind != String) return parse(type, space);
  const auto qualified = [&](const std::string& name) {
    return space.empty() || name.find('.') != std::string::npos ? name : space + '.' + name;
  };
  for (const std::string& name : {qualified(type.text), type.text}) {
    if (const auto known = named_.find(name); known != named_.end()) return known->second;
  }
  Node& node = nodes_.emplace_back(
      Node{schema.kind == Array ? "union" : type.text, "", schema["logicalType"].text});
  node.scale =
      std::clamp(parse_number<int>(schema["scale"].text).value_or(0), 0, kMaxDecimalDigits);
  node.size = parse_number<int64_t>(schema["size"].text).value_or(0);
  if (node.type == "record" || node.type == "enum" || node.type == "fixed") {
    if (schema["namespace"].kind == String) space = schema["namespace"].text;
    node.name = qualified(schema["name"].text);
    if (schema["name"].text.empty() || node.name.size() > kLongestName)
      fail(ErrorCode::InvalidInput, "An Avro {} needs a name of 1 to {} bytes", node.type,
           kLongestName);
    named_.try_emplace(node.name, &node);
    space =
        node.name.substr(0, node.name.find('.') == std::string::npos ? 0 : node.name.rfind('.'));
    for (const JsonTree& symbol : schema["symbols"].items) node.names.push_back(symbol.text);
    for (const JsonTree& field : schema["fields"].items) {
      node.names.push_back(field["name"].text);
      node.parts.push_back(parse(field["type"], space));
    }
  } else if (node.type == "array" || node.type == "map") {
    node.parts = {parse(schema[node.type == "map" ? "values" : "items"], space)};
  } else if (schema.kind == Array) {
    for (const JsonTree& branch : schema.items) node.parts.push_back(parse(branch, space));
  } else if (std::ranges::count(kPrimitives, node.type) == 0) {
    fail(ErrorCode::InvalidInput, "The Avro schema has the unknown type '{}'", node.type);
  }
  return &node;
}

std::string AvroSchema::to_json(std::string_view bytes, const DataType& target) const {
  return Decoder(bytes).whole_value(*root_, target);
}

uint64_t AvroSchema::fingerprint() const {
  constexpr uint64_t kPolynomial = 0xC15D213AA4D7A795;
  std::set<const Node*> seen;
  uint64_t result = kPolynomial;
  for (const char c : canonical(*root_, seen)) {
    result ^= static_cast<uint8_t>(c);
    for (int bit = 0; bit < 8; ++bit) result = (result >> 1U) ^ (kPolynomial & -(result & 1U));
  }
  return result;
}

std::string avro_container_to_json(std::string_view bytes, const DataType& target) {
  Decoder decoder(bytes);
  if (decoder.take(4) != "Obj\x01") malformed("it is no container, and no schema was given");
  std::map<std::string_view, std::string_view> header;
  decoder.blocks([&] {
    const std::string_view key = decoder.bytes();
    header[key] = decoder.bytes();
  });
  decoder.take(kUuidBytes);
  if (decoder.number() != 1 || !(header["avro.codec"].empty() || header["avro.codec"] == "null"))
    malformed("a container must hold one record, uncompressed");
  const std::string_view record = decoder.bytes();
  decoder.take(kUuidBytes);
  if (!decoder.at_end()) malformed("a container must hold one record");
  return AvroSchema(header["avro.schema"]).to_json(record, target);
}

}  // namespace deltaic
