#include "targets.h"

#include <algorithm>
#include <stdexcept>

#include "deltaic/error.h"

namespace deltaic::fuzz {

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> kTargets = {
      {"avro", avro},
      {"csv", csv},
      {"deletion_vectors", deletion_vectors},
      {"json_lines", json_lines},
      {"log_actions", log_actions},
      {"page_codecs", page_codecs},
      {"parquet_files", parquet_files},
      {"partition_values", partition_values},
      {"schemas", schemas},
      {"sharing_requests", sharing_requests},
      {"sql", sql},
      {"statistics", statistics},
      {"transforms", transforms},
      {"urls", urls},
      {"variants", variants},
  };
  return kTargets;
}

bool accepts(const std::function<void()>& parse) try {
  parse();
  return true;
} catch (const Error&) {
  return false;
}

void require(bool holds, std::string_view claim) {
  if (!holds) throw std::logic_error("It is not true that " + std::string(claim));
}

std::string_view take_line(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return line;
}

const Schema& every_type() {
  static const Schema kSchema =
      field_from_sql("row",
                     "STRUCT<bo BOOLEAN, ti TINYINT, sm SMALLINT, i INT, l BIGINT, f FLOAT, "
                     "d DOUBLE, de DECIMAL(9,2), wide DECIMAL(38,10), s STRING, bi BINARY, "
                     "da DATE, t TIMESTAMP, ntz TIMESTAMP_NTZ, a ARRAY<INT>, m MAP<STRING, DATE>, "
                     "st STRUCT<x INT, y STRUCT<z STRING>>, v VARIANT>")
          .type.children;
  return kSchema;
}

}  // namespace deltaic::fuzz
