#include "api/call.hpp"

#include <algorithm>
#include <cctype>

#include "api/operations.hpp"

namespace rowcall::api {

Json Call::perform(const char* operation, Json request) const {
  request["operation"] = operation;
  request["actor"] = actor().name;
  return api::perform(site.supervisor, request);
}

Response json_response(const Json& body, unsigned status) {
  return {status, "application/json", body.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

Response download(std::string body, std::string content_type, const std::string& file_name) {
  std::string plain = file_name;
  std::ranges::replace_if(
      plain,
      [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '.' && letter != '-';
      },
      '_');
  return {200,
          std::move(content_type),
          std::move(body),
          {{"Content-Disposition", "attachment; filename=\"" + plain + '"'}}};
}

}  // namespace rowcall::api
