#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>

#include "http/options.hpp"
#include "http/request.hpp"

namespace rowcall::http {

/// One request on a multi handle, for as long as this lives. Private to the Client.
class Transfer {
 public:
  /// Why `request` cannot be sent at all, if it cannot.
  static std::optional<Error> refusal(const Request& request);

  /// There must be no `refusal`. `token` is OAuth2's, or empty. All the arguments must outlive the
  /// Transfer.
  Transfer(CURLM* multi, const Options& options, const Secret& token, const Request& request,
           Response& response);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  CURL* handle() const { return easy_.get(); }
  const std::string& origin() const { return origin_; }

  /// Completes the response, and sorts what happened.
  void finish(CURLcode result);

 private:
  static std::size_t receive(char* bytes, std::size_t one, std::size_t size, void* self);
  static int count_sending(void* self, char* peer, char* local, int peer_port, int local_port);
  void set_headers();
  bool answer_has(const char* header) const;

  CURLM* multi_;
  const Options& options_;
  const Secret& token_;
  const Request& request_;
  Response& response_;
  std::string origin_;
  bool cut_short_ = false;
  /// libcurl sends a request again by itself when a connection that it had kept dies.
  int sendings_ = 0;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace rowcall::http
