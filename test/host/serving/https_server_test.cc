// The limits, over real connections.
#include "host/serving/https_server.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <deque>
#include <memory>
#include <stdexcept>
#include <string>

#include "absl/synchronization/notification.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "host/serving/listener.h"
#include "host/serving/tls.h"
#include "test/support/status_matchers.h"

namespace hawser::serving {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class TlsPeer {
 public:
  // It connects from 127.0.0.`source`.
  explicit TlsPeer(const sockaddr_in& server, uint32_t source = 1)
      : fd_(socket(AF_INET, SOCK_STREAM, 0)) {
    const timeval patience{.tv_sec = 60};
    setsockopt(fd_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    const sockaddr_in local{.sin_family = AF_INET, .sin_addr = {htonl(0x7F000000 + source)}};
    EXPECT_EQ(bind(fd_, reinterpret_cast<const sockaddr*>(&local), sizeof(local)), 0);
    EXPECT_EQ(connect(fd_, reinterpret_cast<const sockaddr*>(&server), sizeof(server)), 0);
    SSL_set_fd(tls_.get(), fd_);
    SSL_connect(tls_.get());
  }
  TlsPeer(const TlsPeer&) = delete;
  TlsPeer& operator=(const TlsPeer&) = delete;
  ~TlsPeer() { close(fd_); }

  TlsPeer& Send(const std::string& bytes) {
    SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()));
    return *this;
  }

  // All that arrives until the server closes.
  std::string Rest() {
    std::string text;
    std::array<char, 4096> piece{};
    int size = 0;
    while ((size = SSL_read(tls_.get(), piece.data(), piece.size())) > 0) {
      text.append(piece.data(), static_cast<size_t>(size));
    }
    return SSL_get_error(tls_.get(), size) == SSL_ERROR_WANT_READ ? "still open" : text;
  }

  std::string Get(const std::string& path) {
    return Send("GET " + path + " HTTP/1.0\r\n\r\n").Rest();
  }

 private:
  int fd_;
  std::shared_ptr<SSL_CTX> context_{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  std::shared_ptr<SSL> tls_{SSL_new(context_.get()), SSL_free};
};

class HttpsServerTest : public testing::Test, Handler {
 protected:
  void Start() {
    ASSERT_NE(std::signal(SIGPIPE, SIG_IGN), SIG_ERR);
    options.bind_address = IpAddress::Parse("127.0.0.1").value();
    options.port = 0;
    const int listener = Listen(options).value();
    EXPECT_EQ(fcntl(listener, F_GETFD), FD_CLOEXEC);
    socklen_t size = sizeof(address);
    ASSERT_EQ(getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size), 0);
    tls = Tls::Create(options).value();
    server = HttpsServer::Start(listener, tls->context(), *this, limits).value();
  }
  void TearDown() override {
    if (!released.HasBeenNotified()) released.Notify();
    server.reset();
  }

  [[nodiscard]] bool IsQuick(const Request& request) const override {
    return request.path == "/quick";
  }
  Response Handle(const Request& request) override {
    if (request.path == "/throw") throw std::runtime_error("broken");
    if (request.path == "/wait") {
      waiting.Notify();
      released.WaitForNotification();
    }
    return {.body = "<" + request.query + request.body + ">"};
  }

  host::ServingOptions options;
  Limits limits{.read_timeout = absl::Minutes(5)};
  sockaddr_in address{};
  absl::Notification waiting;
  absl::Notification released;
  std::unique_ptr<Tls> tls;
  std::unique_ptr<HttpsServer> server;
};

TEST_F(HttpsServerTest, ServesRequestsInTurnOnOneConnection) {
  Start();
  const std::string replies =
      TlsPeer(address)
          .Send(
              "GET /a?1 HTTP/1.1\r\n\r\nHEAD /quick?2 HTTP/1.1\r\n\r\nGET /throw HTTP/1.1\r\n\r\n")
          .Send("PUT /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n3\r\n0\r\n\r\n")
          .Send("PUT /a HTTP/1.1\r\nContent-Len")
          .Send("gth: 2\r\nConnection: close\r\n\r\n4")
          .Send("5")
          .Rest();
  EXPECT_THAT(replies, testing::MatchesRegex("[^<]*<1>[^<]*500 Internal[^<]*<3>[^<]*<45>"));
}

TEST_F(HttpsServerTest, RefusesWhatIsTooLargeOrMalformed) {
  Start();
  const auto padded = [](size_t size) {
    const std::string start = "GET /quick HTTP/1.0\r\nA: ";
    return start + std::string(size - start.size() - 4, 'a') + "\r\n\r\n";
  };
  std::string small_headers;
  while (small_headers.size() < 40'000) small_headers += "A: b\r\n";
  const std::string chunked = "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  const struct {
    std::string request, want;
  } cases[] = {
      {padded(limits.header_bytes), "200"},
      {padded(limits.header_bytes + 1), "431"},
      {padded(1 << 20), "431"},
      {"GET / HTTP/1.1\r\n" + small_headers, "431"},
      {"GET /" + std::string(1 << 16, 'a'), "431"},
      {"PUT / HTTP/1.1\r\nContent-Length: 4097\r\n\r\n", "413"},
      {chunked + "1001\r\n" + std::string(0x1001, 'a'), "413"},
      {chunked + "0\r\n" + small_headers, "413"},
      {"PUT / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "400"},
      {"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "400"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(TlsPeer(address).Send(c.request).Rest(), StartsWith("HTTP/1.1 " + c.want))
        << c.request.substr(0, 60);
  }
}

TEST_F(HttpsServerTest, ClosesAConnectionThatStalls) {
  limits.read_timeout = absl::Milliseconds(300);
  Start();
  EXPECT_EQ(TlsPeer(address).Send("GET / HT").Rest(), "");
  // A later request has the same time as the first, not that of an idle connection.
  EXPECT_NE(TlsPeer(address).Send("GET / HTTP/1.1\r\n\r\nGET / HT").Rest(), "still open");
}

TEST_F(HttpsServerTest, ClosesAnIdleConnection) {
  limits.idle_timeout = absl::Milliseconds(50);
  Start();
  EXPECT_THAT(TlsPeer(address).Send("GET / HTTP/1.1\r\n\r\n").Rest(), EndsWith("<>"));
}

TEST_F(HttpsServerTest, ACrowdFromOneAddressDisplacesOnlyItself) {
  limits.connections = 4;
  Start();
  TlsPeer probe(address);
  std::deque<TlsPeer> crowd;
  for (int i = 0; i < 10; ++i) crowd.emplace_back(address, 2);
  EXPECT_EQ(crowd.front().Rest(), "");
  EXPECT_THAT(probe.Get("/quick"), HasSubstr("200 OK"));
}

TEST_F(HttpsServerTest, QuickRequestsPassBusyWorkers) {
  limits.workers = 1;
  limits.slow_requests = 1;
  limits.connections = 2;
  Start();
  TlsPeer patient(address);
  patient.Send("GET /wait HTTP/1.0\r\n\r\n");
  ASSERT_TRUE(waiting.WaitForNotificationWithTimeout(absl::Minutes(1)));
  const TlsPeer idle(address);
  EXPECT_THAT(TlsPeer(address).Get("/slow"), HasSubstr("429 Too Many"));
  EXPECT_THAT(TlsPeer(address).Get("/quick"), HasSubstr("200 OK"));
  released.Notify();
  EXPECT_THAT(patient.Rest(), HasSubstr("200 OK"));
}

TEST(TlsTest, NamesTheFlagAtFault) {
  const struct {
    host::TlsOptions options;
    std::string want;
  } cases[] = {
      {{.cipher_suites = {"TLS_MADE_UP"}}, "--tls-cipher-suites: unknown suite \"TLS_MADE_UP\""},
      {{.cipher_suites = {"TLS_RSA_WITH_RC4_128_SHA"}}, "--tls-cipher-suites: none of"},
      {{.curves = {23, 7}}, "--tls-curve-preferences: unknown group 7"},
      {{.cert_file = "/absent.crt", .key_file = "/absent.key"}, "--tls-cert-file (/absent.crt"},
      {{.sni = {{"/dev/null", "/dev/null"}}}, "no PEM certificate"},
      {{.cert_dir = "/dev/null/folder"}, "--cert-dir: cannot write"},
  };
  for (const auto& c : cases) EXPECT_THAT(Tls::Create({.tls = c.options}), FailsWith(c.want));
}

}  // namespace
}  // namespace hawser::serving
