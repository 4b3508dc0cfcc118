#pragma once

// A target feeds arbitrary bytes to one parser. It may return or throw `Error`, and anything else
// is a defect. The folder inputs/NAME has its seeds, and the inputs that once broke it.

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "deltaic/schema.h"

namespace deltaic::fuzz {

using Target = void (*)(std::string_view input);

const std::map<std::string, Target>& targets();

/// Returns false if the input was refused.
bool accepts(const std::function<void()>& parse);

/// Throws something other than `Error` unless the claim holds.
void require(bool holds, std::string_view claim);

/// Removes the first line, for a target whose input has several parts.
std::string_view take_line(std::string_view& input);

/// A column of each type, named by its first letters.
const Schema& every_type();

void log_actions(std::string_view input);
void schemas(std::string_view input);
void statistics(std::string_view input);
void partition_values(std::string_view input);
void deletion_vectors(std::string_view input);
void variants(std::string_view input);
void sql(std::string_view input);
void urls(std::string_view input);
void csv(std::string_view input);
void json_lines(std::string_view input);
void parquet_files(std::string_view input);
void page_codecs(std::string_view input);
void transforms(std::string_view input);
void avro(std::string_view input);
void sharing_requests(std::string_view input);

}  // namespace deltaic::fuzz
