#include "protocol/action_json.h"

#include "base/fail.h"
#include "base/json.h"
#include "base/json_parser.h"
#include "base/limits.h"
#include "base/lines.h"

namespace deltaic {

template <>
inline constexpr auto kMembers<Checksum> = std::tuple{
    Member{"tableSizeBytes", &Checksum::table_size_bytes, true},
    Member{"numFiles", &Checksum::file_count, true},
    Member{"numMetadata", &Checksum::metadata_count},
    Member{"numProtocol", &Checksum::protocol_count},
    Member{"inCommitTimestampOpt", &Checksum::in_commit_timestamp},
    Member{"protocol", &Checksum::protocol},
    Member{"metadata", &Checksum::metadata},
};

namespace {

constexpr size_t kLongestActionMegabytes = 128;

void require_bearable_action(size_t bytes) {
  if (bytes > kLongestActionMegabytes * kMegabyte)
    fail(ErrorCode::Unsupported, "An action of the log is longer than {} MB",
         kLongestActionMegabytes);
}

template <class T>
void read(json::value value, T& out);

template <Record T>
void read_record(json::object object, T& out) {
  uint32_t seen = 0;
  for (auto entry : object) {
    const std::string_view key = entry.escaped_key();
    json::value value = entry.value();
    if (value.is_null()) continue;
    for_each_member<T>([&](const auto& member, size_t position) {
      if (key != member.name) return;
      read(value, out.*member.pointer);
      seen |= 1U << position;
    });
  }
  for_each_member<T>([&](const auto& member, size_t position) {
    if (member.required && (seen & (1U << position)) == 0) {
      fail(ErrorCode::Corrupt, "the action has no '{}'", member.name);
    }
  });
}

template <class T>
void read(json::value value, T& out) {
  if constexpr (Record<T>) {
    read_record(value.get_object(), out);
  } else if constexpr (Optional<T>) {
    typename T::value_type content{};
    read(value, content);
    out = std::move(content);
  } else if constexpr (StringMap<T>) {
    for (auto entry : value.get_object()) {
      const std::string_view key = entry.unescaped_key();
      json::value item = entry.value();
      std::optional<std::string_view> text;
      if (item.type() == json::json_type::string) {
        text = item.get_string().value();
      } else if (!item.is_null()) {
        text = json_text(item);
      }
      put_entry(out, key, text);
    }
  } else if constexpr (std::same_as<T, std::vector<std::string>>) {
    for (auto item : value.get_array()) out.emplace_back(item.get_string().value());
  } else if constexpr (std::same_as<T, std::string>) {
    out = value.get_string().value();
  } else if constexpr (std::same_as<T, bool>) {
    out = value.get_bool();
  } else {
    const int64_t number = value.get_int64();
    if (!std::in_range<T>(number)) fail(ErrorCode::Corrupt, "{} is out of range", number);
    out = static_cast<T>(number);
  }
}

void read_line(json::document document, Actions& actions) {
  for (auto entry : document.get_object()) {
    const std::string_view key = entry.escaped_key();
    json::value value = entry.value();
    if (value.is_null()) continue;
    if (key == "commitInfo") actions.commit_info = json_text(value);
    for_each_member<Actions>([&](const auto& member, size_t) {
      if (key == member.name) read(value, (actions.*member.pointer).emplace_back());
    });
  }
  if (!document.at_end()) fail(ErrorCode::Corrupt, "text follows the action");
}

template <class T>
void write(JsonWriter& out, const T& value) {
  if constexpr (Record<T>) {
    out.begin_object();
    for_each_member<T>([&]<class M>(const M& member, size_t) {
      if constexpr (Optional<typename M::Type>) {
        if (!(value.*member.pointer)) return;
      }
      write(out.key(member.name), value.*member.pointer);
    });
    out.end_object();
  } else if constexpr (Optional<T>) {
    if (value) {
      write(out, *value);
    } else {
      out.null();
    }
  } else if constexpr (StringMap<T>) {
    out.begin_object();
    for (const auto& [key, item] : value) write(out.key(key), item);
    out.end_object();
  } else if constexpr (std::same_as<T, std::vector<std::string>>) {
    out.begin_array();
    for (const std::string& item : value) out.string(item);
    out.end_array();
  } else if constexpr (std::same_as<T, std::string>) {
    out.string(value);
  } else if constexpr (std::same_as<T, bool>) {
    out.boolean(value);
  } else {
    out.integer(value);
  }
}

}  // namespace

Actions parse_actions(std::string_view text, std::string_view file) {
  if (trim(text).empty()) fail(ErrorCode::Corrupt, "The log entry {} is empty", file);
  Actions actions;
  JsonParser parser;
  size_t number = 0;
  try {
    for (const std::string_view line : Lines(text)) {
      ++number;
      require_bearable_action(line.size());
      if (!trim(line).empty()) read_line(parser.parse(line), actions);
    }
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    fail(ErrorCode::Corrupt, "The log entry {} is corrupt at line {}: {}", file, number,
         error.what());
  }
  return actions;
}

std::string serialize_actions(const Actions& actions) {
  std::string text;
  if (actions.commit_info) text = fmt::format("{{\"commitInfo\":{}}}\n", *actions.commit_info);
  require_bearable_action(text.size());
  for_each_member<Actions>([&](const auto& member, size_t) {
    for (const auto& action : actions.*member.pointer) {
      const size_t start = text.size();
      JsonWriter line(text);
      write(line.begin_object().key(member.name), action);
      text += "}\n";
      require_bearable_action(text.size() - start);
    }
  });
  // An entry that is not UTF-8 would make the table unreadable.
  if (!is_valid_utf8(text)) {
    fail(ErrorCode::InvalidInput, "A name, property or string of this commit is not valid UTF-8");
  }
  return text;
}

std::optional<Checksum> parse_checksum(std::string_view text) try {
  JsonParser parser;
  json::document document = parser.parse(text);
  Checksum checksum;
  read_record(document.get_object(), checksum);
  return checksum;
} catch (const simdjson::simdjson_error&) {
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

std::string serialize_checksum(const Checksum& checksum) {
  std::string text;
  JsonWriter out(text);
  write(out, checksum);
  return text + '\n';
}

}  // namespace deltaic
