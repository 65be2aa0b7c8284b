#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/settings.hpp"
#include "http/request.hpp"

namespace rowcall::sink {

/// Signs requests as Standard Webhooks describes, once with each secret.
class WebhookSigner {
 public:
  /// From a list of secrets, which may be empty. Throws UsageError.
  explicit WebhookSigner(const Settings& secrets);

  /// `webhook-id`, `webhook-timestamp` and `webhook-signature`; or nothing, with no secrets.
  std::vector<http::Header> headers(std::string_view id, Time sent_at, std::string_view body) const;

 private:
  std::vector<Secret> keys_;
};

}  // namespace rowcall::sink
