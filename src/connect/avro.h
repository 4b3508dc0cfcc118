#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "connect/json_tree.h"
#include "deltaic/schema.h"

namespace deltaic {

/// Turns Avro's binary encoding into JSON. Failures are `InvalidInput`.
class AvroSchema {
 public:
  explicit AvroSchema(std::string_view json);
  AvroSchema(const AvroSchema&) = delete;
  AvroSchema& operator=(const AvroSchema&) = delete;
  ~AvroSchema() = default;

  /// Bytes become Base64. A time is put in the unit of `target`'s column, if that is a timestamp.
  [[nodiscard]] std::string to_json(std::string_view bytes, const DataType& target) const;

  /// What the single-object encoding knows the schema by.
  [[nodiscard]] uint64_t fingerprint() const;

  struct Node {
    std::string type;
    std::string name;  ///< In full, of a record, an enum or a fixed.
    std::string logical_type;
    int scale = 0;
    int64_t size = 0;
    std::vector<std::string> names;  ///< Of fields or symbols.
    std::vector<const Node*> parts;
  };

 private:
  const Node* parse(const JsonTree& schema, std::string space);

  std::deque<Node> nodes_;
  std::map<std::string, const Node*> named_;
  const Node* root_;
};

/// The same for an object container file, which brings its schema and must hold one record.
std::string avro_container_to_json(std::string_view bytes, const DataType& target);

}  // namespace deltaic
