#include "connect/transforms.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "base/calendar.h"
#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"

namespace deltaic {
namespace {

constexpr std::array<std::string_view, 5> kKafkaProperties = {
    "kafka.partition", "kafka.offset", "kafka.topic", "kafka.timestamp", "kafka.timestamp_type"};

}  // namespace

Transforms::Transforms(const std::vector<std::string>& definitions, std::string topic)
    : topic_(std::move(topic)) {
  for (const std::string_view definition : definitions) {
    const size_t colon = definition.find(':');
    if (colon == std::string_view::npos)
      fail(ErrorCode::InvalidArgument, "A transform is 'PROPERTY: SOURCE', not '{}'", definition);
    const auto path = split(trim(definition.substr(0, colon)), '.');
    if (path.size() > kDeepestRecord)
      fail(ErrorCode::InvalidArgument, "A transform's property nests at most {} levels",
           kDeepestRecord);
    Step& step = steps_.emplace_back(
        Step{{path.begin(), path.end()}, std::string(trim(definition.substr(colon + 1)))});
    if (std::ranges::count(kKafkaProperties, step.source) == 0)
      step.query = compile_jmespath(step.source);
  }
}

std::string Transforms::apply(std::string_view json, const KafkaMessage& message) const {
  JsonTree tree = JsonTree::parse(json);
  if (tree.kind != JsonTree::Kind::Object) fail(ErrorCode::InvalidInput, "It is not a JSON object");
  std::vector<JsonTree> values;
  for (const Step& step : steps_)
    values.push_back(step.query ? step.query(tree) : kafka_property(step, message));
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (values[i].kind == JsonTree::Kind::Null) continue;
    JsonTree* place = &tree;
    for (const std::string& key : steps_[i].path) place = &place->member(key);
    *place = std::move(values[i]);
  }
  return tree.json();
}

JsonTree Transforms::kafka_property(const Step& step, const KafkaMessage& message) const {
  if (step.source == "kafka.topic") return {JsonTree::Kind::String, topic_};
  if (step.source == "kafka.offset") return JsonTree::of(message.offset);
  if (step.source == "kafka.partition") return JsonTree::of(int64_t{message.partition});
  if (step.source == "kafka.timestamp_type")
    return JsonTree::of(int64_t{message.timestamp_type - 1});
  constexpr int64_t kLatestMillis = std::numeric_limits<int64_t>::max() / kMicrosPerMilli;
  if (message.timestamp_millis < 0 || message.timestamp_millis > kLatestMillis) return {};
  return JsonTree::of(message.timestamp_millis * kMicrosPerMilli);
}

}  // namespace deltaic
