#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>

#include "net/http.h"

namespace deltaic {

/// An answer in XML. One that is malformed has no elements.
class XmlAnswer {
 public:
  explicit XmlAnswer(const HttpResponse& response) {
    if (!document_.load_buffer(response.body->data(), response.body->size(),
                               pugi::parse_default | pugi::parse_ws_pcdata_single))
      document_.reset();
  }

  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }
  [[nodiscard]] bool is(std::string_view name) const { return root().name() == name; }

  /// The content of the first element with that name, at any depth.
  [[nodiscard]] std::string find(std::string_view name) const {
    return root().find_node([&](pugi::xml_node node) { return node.name() == name; }).child_value();
  }

 private:
  pugi::xml_document document_;
};

inline std::string escape_xml(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_plain = c != '<' && c != '>' && c != '&' && (c < 0 || c >= ' ');
    escaped += is_plain ? std::string(1, c) : "&#" + std::to_string(int{c}) + ';';
  }
  return escaped;
}

}  // namespace deltaic
