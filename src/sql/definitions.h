#pragma once

#include <string>
#include <string_view>

#include "engine/parser.h"

// The syntax that CREATE and ALTER share.

namespace deltaic {

std::string parse_string(Parser& parser, std::string_view what);

/// Parses an expression, and gives its text for the table to store.
std::string parse_expression_text(Parser& parser);

/// Parses a type into `field`, with the annotation that CHAR and VARCHAR need.
void parse_field_type(Parser& parser, Field& field);

/// A column's type and what follows it.
Field parse_column(Parser& parser, std::string name);

std::string parse_property_key(Parser& parser);

/// A list of key = value in parentheses.
Properties parse_properties(Parser& parser);

/// A name as SQL, quoted only if it must be.
std::string name_sql(const std::string& name);
std::string string_sql(std::string_view text);

/// A column's type, with its lengths.
std::string declared_type_name(const Field& field);

/// What `parse_column` takes, after the name.
std::string column_sql(const Field& field);

/// Dotted names, in parentheses or not.
std::vector<std::vector<std::string>> parse_column_list(Parser& parser);

}  // namespace deltaic
