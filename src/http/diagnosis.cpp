#include "http/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "core/json_text.hpp"
#include "core/printable.hpp"
#include "core/text.hpp"

namespace rowcall::http {
namespace {

std::string_view advice_for(int status) {
  if (status < 400) return " Redirects are not followed: give the final URL.";
  if (status == 401 || status == 403 || status == 407) return " Check the credentials.";
  if (status == 402) return " Check the account.";
  if (status == 415) return " It does not take this content type. Check the format.";
  return " Check the URL and the method.";
}

/// Whether a failure is the server's TLS alert about a client certificate, which libcurl
/// mostly reports as any other.
bool refuses_certificate(std::string_view detail) {
  const std::size_t alert = detail.find(" alert ");
  return alert != std::string_view::npos &&
         (detail.find("certificate", alert) != std::string_view::npos ||
          detail.find("unknown ca", alert) != std::string_view::npos);
}

void hide(std::string& text, std::string_view secret) {
  constexpr std::size_t shortest_secret = 4;
  if (secret.size() < shortest_secret) return;
  for (std::size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 3))
    text.replace(at, secret.size(), "***");
}

/// The words with which a refusal that seems to be about `request` objects to the connection or the
/// credentials, and so to every request. Empty if it has none.
std::string_view objection_to_all(const Request& request, const Response& response) {
  // What nginx, Apache, Go, Tomcat, IIS and Google's gateways say with the status 400.
  constexpr std::array<std::string_view, 9> phrases{
      "plain HTTP request was sent to HTTPS port",
      "No required SSL certificate was sent",
      "The SSL certificate error",
      "speaking plain HTTP to an SSL-enabled server port",
      "sent an HTTP request to an HTTPS server",
      "host and port requires TLS",
      "Bad Request - Invalid Hostname",
      "API key not valid",
      "API key expired"};
  for (const std::string_view phrase : phrases) {
    // An answer may only be quoting the row.
    if (response.body.find(phrase) != std::string::npos &&
        request.body.find(phrase) == std::string::npos)
      return phrase;
  }
  return {};
}

/// The start of the answer on one line, without the secrets that it may repeat.
std::string excerpt(const Refusal& refusal) {
  std::vector<std::string> secrets = secrets_in(refusal.request.url);
  secrets.insert(secrets.end(), refusal.secrets.begin(), refusal.secrets.end());
  // Hiding a part first would leave the rest of the whole.
  std::ranges::sort(secrets, std::greater(), [](const std::string& one) { return one.size(); });
  std::string text(cut(trim(refusal.response.body), 16384));
  for (const std::string& secret : secrets) hide(text, secret);
  text = printable(cut(text, 300));
  if (!is_utf8(text))
    std::ranges::replace_if(text, [](unsigned char byte) { return byte > 0x7FU; }, '?');
  return text;
}

}  // namespace

std::optional<ErrorKind> sort_status(int status) {
  // Only these can be about one message. Proxies and load balancers have many others of their own.
  constexpr std::array about_the_message{400, 409, 412, 413, 414, 422, 431};
  constexpr std::array passing{408, 423, 425, 429, 460, 499};
  if (status >= 200 && status < 300) return std::nullopt;
  if (status >= 500 || std::ranges::count(passing, status) > 0) return ErrorKind::transient;
  return std::ranges::count(about_the_message, status) > 0 ? ErrorKind::bad_data
                                                           : ErrorKind::bad_setup;
}

Error network_error(std::string_view origin, CURLcode result, std::string_view detail) {
  constexpr std::array wrong_setup{CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE,
                                   CURLE_SSL_CERTPROBLEM, CURLE_UNSUPPORTED_PROTOCOL,
                                   CURLE_URL_MALFORMAT};
  const auto failed = [&](bool is_setup, std::string_view why, std::string_view advice) {
    return Error(is_setup ? ErrorKind::bad_setup : ErrorKind::transient,
                 fmt::format("The connection to {} failed: {}.{}", origin, why, advice),
                 fmt::format("curl {}", static_cast<int>(result)));
  };
  // The rest of these words is the proxy's URL, with its password.
  if (detail.starts_with("Unsupported proxy"))
    return failed(true, "the proxy's URL cannot be used",
                  " Check the variables `https_proxy` and `http_proxy`.");
  if (detail.empty()) detail = curl_easy_strerror(result);
  if (detail.ends_with('.')) detail.remove_suffix(1);
  if (refuses_certificate(detail))
    return failed(true, detail, " Check `cert_file`, the client certificate.");
  return failed(std::ranges::count(wrong_setup, result) > 0, detail, "");
}

Error status_error(const Refusal& refusal, ErrorKind kind) {
  const int status = refusal.response.status;
  const auto answered = [&](ErrorKind meaning, std::string_view more) {
    return Error(meaning,
                 fmt::format("{} answered with status {}.{}", refusal.origin, status, more),
                 std::to_string(status));
  };
  if (kind == ErrorKind::bad_setup) return answered(kind, advice_for(status));
  if (status == 400) {
    if (const auto words = objection_to_all(refusal.request, refusal.response); !words.empty()) {
      return answered(ErrorKind::bad_setup,
                      fmt::format(" It said \"{}\". Check the URL and the credentials.", words));
    }
    if (refusal.challenges) return answered(ErrorKind::bad_setup, advice_for(401));
  }
  // A conflict or a limit on size may be only for now.
  if ((refusal.invites_retry && (status == 409 || status == 413)) ||
      (refusal.answers_a_repeat && status == 409))
    return answered(ErrorKind::transient, "");
  // An answer may quote the row. Only a dead letter, which holds the row anyway, may show that.
  const bool quotes = kind == ErrorKind::bad_data && !trim(refusal.response.body).empty();
  return answered(kind, quotes ? " It said: " + excerpt(refusal) : "");
}

}  // namespace rowcall::http
