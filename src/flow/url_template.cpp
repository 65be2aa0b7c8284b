#include "flow/url_template.hpp"

namespace rowcall::flow {

void UrlTemplate::bind(const Layout& input) {
  fields_.clear();
  for (const std::string& name : pattern_.names()) fields_.push_back(Path::dotted(name, input));
}

std::string UrlTemplate::fill(const Page& page, std::size_t record) {
  return pattern_.fill([&](std::size_t place) { return fields_[place].get(page, record); });
}

}  // namespace rowcall::flow
