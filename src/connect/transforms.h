#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connect/jmespath.h"
#include "connect/kafka_consumer.h"

namespace deltaic {

/// Sets properties of a message from JMESPath or from its place in Kafka.
class Transforms {
 public:
  /// Each is `PROPERTY: SOURCE`.
  Transforms(const std::vector<std::string>& definitions, std::string topic);

  [[nodiscard]] bool empty() const { return steps_.empty(); }

  /// Each source sees the message as it came, and one that gives null sets nothing.
  [[nodiscard]] std::string apply(std::string_view json, const KafkaMessage& message) const;

 private:
  struct Step {
    std::vector<std::string> path;
    std::string source;
    JsonQuery query;  ///< Empty for a property of Kafka's.
  };

  [[nodiscard]] JsonTree kafka_property(const Step& step, const KafkaMessage& message) const;

  std::string topic_;
  std::vector<Step> steps_;
};

}  // namespace deltaic
