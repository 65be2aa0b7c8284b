#include "http/client.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <list>
#include <thread>

#include "config/reader.hpp"
#include "http/diagnosis.hpp"

namespace rowcall::http {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// Answers one request without a body on each connection, on loopback.
class Server {
 public:
  /// `answer` is given the request's head, and gives all that follows "HTTP/1.1 ".
  explicit Server(std::function<std::string(const std::string&)> answer)
      : answer_(std::move(answer)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    EXPECT_EQ(::bind(socket_, generic, size), 0);
    ::listen(socket_, 64);
    ::getsockname(socket_, generic, &size);
    url = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
    acceptor_ = std::thread([this] {
      std::list<std::jthread> connections;
      for (int peer = 0; (peer = ::accept(socket_, nullptr, nullptr)) >= 0;)
        connections.emplace_back([this, peer] { serve(peer); });
    });
  }
  ~Server() {
    ::shutdown(socket_, SHUT_RDWR);
    acceptor_.join();
    ::close(socket_);
  }

  std::string url;

 private:
  void serve(int peer) const {
    std::string head;
    for (char byte = 0; !head.ends_with("\r\n\r\n") && ::read(peer, &byte, 1) == 1;) head += byte;
    const std::string reply = "HTTP/1.1 " + answer_(head);
    ::send(peer, reply.data(), reply.size(), MSG_NOSIGNAL);
    ::close(peer);
  }

  std::function<std::string(const std::string&)> answer_;
  int socket_ = ::socket(AF_INET, SOCK_STREAM, 0);
  std::thread acceptor_;
};

Client client_with(const std::string& yaml = "timeout: 60s") {
  const Setting group{.kind = Setting::Kind::group, .fields = client_settings()};
  return Client(config::read_text(yaml, "/test.yaml", group));
}

TEST(Http, SortsStatuses) {
  for (const int status : {200, 204, 299}) EXPECT_EQ(sort_status(status), std::nullopt);
  for (const int status : {408, 423, 425, 429, 460, 499, 500, 503})
    EXPECT_EQ(sort_status(status), ErrorKind::transient);
  for (const int status :
       {301, 307, 401, 402, 403, 404, 405, 406, 407, 410, 411, 415, 421, 426, 428, 451, 496})
    EXPECT_EQ(sort_status(status), ErrorKind::bad_setup);
  for (const int status : {400, 409, 413, 422}) EXPECT_EQ(sort_status(status), ErrorKind::bad_data);
}

TEST(Http, RowTextStaysText) {
  EXPECT_EQ(percent_encoded("a/b?c=d&e#é %"), "a%2Fb%3Fc%3Dd%26e%23%C3%A9%20%25");
  EXPECT_EQ(percent_encoded(std::string(1, '\0')), "%00");
  EXPECT_EQ(header_problem({"X-Name", "Zoë\tB"}), std::nullopt);
  for (const Header& header : std::vector<Header>{{"X", "a\r\nY: b"},
                                                  {"X", std::string(1, '\0')},
                                                  {"X: y", "z"},
                                                  {"", "z"},
                                                  {"Content-Length", "1"}}) {
    EXPECT_NE(header_problem(header), std::nullopt) << header.name;
  }
}

TEST(Http, OnlyTheOriginOfAnHttpUrlIsShown) {
  EXPECT_EQ(origin_of("https://u:p@example.org:8443/hook?key=1"), "https://example.org:8443");
  for (const char* url : {"file:///in.txt", "example.org/in", "http://", "http://a/b c"})
    EXPECT_EQ(origin_of(url), std::nullopt) << url;
}

TEST(Http, ARejectionQuotesTheAnswerWithoutSecrets) {
  const Server server([](const std::string& head) { return "400 No\r\n\r\nYou sent " + head; });
  const Response response = client_with("{token: hush-token, headers: {X-Key: hush-key}}")
                                .perform({.url = server.url + "/hush-path?hush=query"}, {});
  ASSERT_TRUE(response.error);
  EXPECT_THAT(response.body, HasSubstr("Authorization: Bearer hush-token"));
  EXPECT_THAT(response.error->what(),
              AllOf(HasSubstr("status 400"), HasSubstr("You sent GET"), Not(HasSubstr("hush"))));
}

TEST(Http, ARejectionQuotesNoKeyFromTheUrl) {
  const Server server([](const std::string& head) {
    return "400 No\r\n\r\nNot hush:word, hush-in-the-path or hush/in/the/query. " + head;
  });
  std::string url = server.url + "/hooks/hush-in-the-path/in?a=1&key=hush%2Fin%2Fthe%2Fquery";
  url.insert(url.find("127"), "ada:hush%3Aword@");
  const Response response = client_with().perform({.url = url}, {});
  EXPECT_THAT(response.error.value().what(), AllOf(HasSubstr("Not ***, *** or ***."),
                                                   HasSubstr("Basic ***"), Not(HasSubstr("hush"))));
}

TEST(Http, ReadsRetryAfterAsSecondsOrADate) {
  for (const auto& [value, seconds] :
       std::vector<std::pair<std::string, int>>{{"7", 7},
                                                {"Fri, 01 Jan 2100 00:00:00 GMT", 3600},
                                                {"Sat, 01 Jan 2000 00:00:00 GMT", 0}}) {
    const Server server(
        [text = value](const auto&) { return "503 Busy\r\nRetry-After: " + text + "\r\n\r\n"; });
    EXPECT_EQ(client_with().perform({.url = server.url}, {}).retry_after,
              std::chrono::seconds(seconds));
  }
}

TEST(Http, AnAnswerPastTheLimitFailsOrIsCut) {
  const Server server([](const auto&) { return "200 OK\r\n\r\n" + std::string(100'000, 'x'); });
  Request request{.url = server.url, .answer_limit = 10};
  EXPECT_EQ(client_with().perform(request, {}).error.value().kind(), ErrorKind::bad_data);
  request.needs_whole_answer = false;
  const Response response = client_with().perform(request, {});
  EXPECT_FALSE(response.error);
  EXPECT_EQ(response.body, "xxxxxxxxxx");
}

TEST(Http, ParallelRequestsAreBoundedAndAnsweredInOrder) {
  std::atomic<int> arrived = 0;
  std::atomic<int> open = 0;
  const Server server([&](const std::string& head) {
    EXPECT_LE(++open, 3);
    ++arrived;
    arrived.notify_all();
    // The first is answered only once the last has come.
    if (head[5] == '0')
      for (int seen = 0; (seen = arrived) < 10;) arrived.wait(seen);
    --open;
    return "200 OK\r\n\r\n" + head.substr(5, 1);
  });
  std::vector<Request> requests;
  for (int number = 0; number < 10; ++number)
    requests.push_back({.url = fmt::format("{}/{}", server.url, number)});
  std::string bodies;
  for (const Response& response : client_with().perform_all(requests, 3, {}))
    bodies += response.body;
  EXPECT_EQ(bodies, "0123456789");
}

TEST(Http, NothingMoreIsStartedInAnOutage) {
  std::atomic<int> arrived = 0;
  const Server server(
      [&](const auto&) { return ++arrived == 1 ? "503 Busy\r\n\r\n" : "200 OK\r\n\r\n"; });
  const std::vector requests(5, Request{.url = server.url});
  EXPECT_EQ(client_with().perform_all(requests, 1, {}).back().error.value().code(), "503");
  EXPECT_EQ(arrived, 1);
}

TEST(Http, AFrozenServerMeetsTheTimeoutOrACancellation) {
  std::atomic<bool> thawed = false;
  std::stop_source stop;
  const Server server([&](const std::string& head) {
    if (head.starts_with("GET /cancel")) stop.request_stop();
    thawed.wait(false);
    return "200 OK\r\n\r\n";
  });
  const Response late = client_with("timeout: 50ms").perform({.url = server.url}, {});
  EXPECT_TRUE(late.error && late.error->kind() == ErrorKind::transient);
  EXPECT_THAT(
      [&] { client_with().perform({.url = server.url + "/cancel"}, Deadline(stop.get_token())); },
      ::testing::Throws<Error>(::testing::Property(&Error::kind, ErrorKind::cancelled)));
  thawed = true;
  thawed.notify_all();
}

}  // namespace
}  // namespace rowcall::http
