#include "hawser/http/client.h"

#include <atomic>
#include <future>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/synchronization/notification.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "test/support/net/loopback_server.h"
#include "test/support/scoped.h"
#include "test/support/status_matchers.h"

namespace hawser::http {
namespace {

using Peer = LoopbackServer::Peer;
using Outcome = absl::StatusOr<Response>;
using testing::HasSubstr;
using testing::Not;

std::unique_ptr<Client> NewClient(ClientOptions options = {}) {
  if (options.proxy.url.empty()) options.proxy.mode = ProxyOptions::Mode::kNone;
  return Client::Create(std::move(options)).value();
}

void Echo(Peer& peer) { peer.Reply(200, peer.head + peer.body); }
void Hang(Peer& peer) { peer.AwaitClose(); }
void Names(Peer& peer) { peer.Reply(200, peer.server_name + "|" + peer.client_name); }

std::string BodyOf(const Outcome& outcome) {
  return outcome.ok() ? outcome->body : outcome.status().ToString();
}

struct Started {
  Started(Transport& transport, Request request)
      : call(transport.Start(std::move(request),
                             [this](Outcome outcome) { promise.set_value(std::move(outcome)); })) {}
  Outcome Wait() { return promise.get_future().get(); }

  std::promise<Outcome> promise;
  std::unique_ptr<Call> call;
};

TEST(HttpClientTest, SendsExactlyWhatItIsGiven) {
  const LoopbackServer server(Echo);
  const std::string body("a\0b", 3);
  const Outcome reply = Send(*NewClient(), {.method = "PATCH",
                                            .url = server.url() + "/a/../b%2F?q=%20",
                                            .headers = {{"X-One", "1"}, {"X-Empty", ""}},
                                            .body = body});
  EXPECT_EQ(BodyOf(reply), "PATCH /a/../b%2F?q=%20 HTTP/1.1\r\nHost: " + server.url().substr(7) +
                               "\r\nX-One: 1\r\nX-Empty:\r\nContent-Length: 3\r\n\r\n" + body);
}

TEST(HttpClientTest, SendsEmptyAndLargeBodies) {
  const LoopbackServer server(Echo);
  const auto client = NewClient();
  EXPECT_THAT(BodyOf(Send(*client, {.method = "PUT", .url = server.url()})),
              HasSubstr("Content-Length: 0\r\n"));
  const std::string large(size_t{3} << 20, 'x');
  EXPECT_TRUE(absl::EndsWith(
      BodyOf(Send(*client, {.method = "POST", .url = server.url(), .body = large})), large));
}

TEST(HttpClientTest, ReturnsARedirectAndSkipsAnInterimReply) {
  const LoopbackServer server([](Peer& peer) {
    peer.Write("HTTP/1.1 103 Early Hints\r\nLink: a\r\n\r\n");
    peer.Reply(302, "moved", "Location:  /there \r\n");
  });
  const Outcome reply = Send(*NewClient(), {.url = server.url()});
  ASSERT_THAT(reply, IsOk());
  EXPECT_EQ(reply->status, 302);
  EXPECT_EQ(reply->header("location"), "/there");
  EXPECT_FALSE(FindHeader(reply->headers, "Link"));
  EXPECT_EQ(server.requests(), 1);
}

TEST(HttpClientTest, RefusesMalformedRequestsUnsent) {
  const LoopbackServer server(Echo);
  const auto client = NewClient();
  const std::vector<Request> requests = {
      {.url = server.url(), .headers = {{"A", "secret\r\nB: 1"}}},
      {.url = server.url(), .headers = {{"A", std::string("secret\0", 7)}}},
      {.url = server.url(), .headers = {{"A: 1\r\nB", "1"}}},
      {.method = "GET / HTTP/1.1\r\n", .url = server.url()},
      {.url = server.url() + "/?secret= a"},
      {.url = "ftp" + server.url().substr(4)},
      {.url = "http://user:secret@" + server.url().substr(7)},
  };
  for (const Request& request : requests) {
    const absl::Status error = Send(*client, request).status();
    EXPECT_TRUE(absl::IsInvalidArgument(error) && NeverSent(error)) << error;
    EXPECT_THAT(error, Not(FailsWith("secret")));
  }
  EXPECT_EQ(server.connections(), 0);
}

TEST(HttpClientTest, KeepsAConnectionUntilToldToCloseIt) {
  const LoopbackServer server(Echo);
  const auto client = NewClient();
  for (int i = 0; i < 3; ++i) EXPECT_THAT(Send(*client, {.url = server.url()}), IsOk());
  EXPECT_EQ(server.connections(), 1);
  client->CloseConnections();
  EXPECT_THAT(Send(*client, {.url = server.url()}), IsOk());
  EXPECT_EQ(server.connections(), 2);
}

TEST(HttpClientTest, ServesManyRequestsOnFewConnections) {
  const LoopbackServer server([](Peer& peer) { peer.Reply(200, peer.body); });
  const auto client = NewClient({.max_connections = 3});
  std::list<Started> calls;
  for (int i = 0; i < 200; ++i) {
    calls.emplace_back(*client,
                       Request{.method = "POST", .url = server.url(), .body = std::to_string(i)});
  }
  int i = 0;
  for (Started& call : calls) EXPECT_EQ(BodyOf(call.Wait()), std::to_string(i++));
  EXPECT_LE(server.connections(), 3);
}

TEST(HttpClientTest, TellsNeverSentFromOutcomeUnknown) {
  const auto client = NewClient();
  const RefusingPort port;
  const absl::Status refused = Send(*client, {.url = port.url() + "/?key=secret"}).status();
  EXPECT_TRUE(absl::IsUnavailable(refused) && NeverSent(refused)) << refused;
  EXPECT_THAT(refused, Not(FailsWith("secret")));

  for (const std::string part :
       {"", "HTTP/1.1 200 OK\r\nA: b\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n"}) {
    const LoopbackServer server([&](Peer& peer) {
      peer.Write(part);
      peer.Close();
    });
    const absl::Status cut = Send(*client, {.url = server.url()}).status();
    EXPECT_TRUE(absl::IsUnavailable(cut) && !NeverSent(cut)) << part << cut;
  }
}

TEST(HttpClientTest, RepeatsAWriteOnlyIfItIsIdempotent) {
  for (const bool idempotent : {false, true}) {
    std::atomic<int> seen = 0;
    const LoopbackServer server([&](Peer& peer) { ++seen == 2 ? peer.Close() : Echo(peer); });
    const auto client = NewClient();
    ASSERT_THAT(Send(*client, {.url = server.url()}), IsOk());
    const Outcome reply = Send(
        *client, {.method = "POST", .url = server.url(), .body = "x", .idempotent = idempotent});
    EXPECT_EQ(reply.ok(), idempotent) << reply.status();
    EXPECT_FALSE(NeverSent(reply.status()));
    EXPECT_EQ(seen, idempotent ? 3 : 2);
  }
}

TEST(HttpClientTest, DeadlineCoversTheWaitForAConnection) {
  const LoopbackServer server(Hang);
  const auto client = NewClient({.max_connections = 1});
  const Started holder(*client, {.url = server.url(), .timeout = absl::InfiniteDuration()});
  const absl::Status error =
      Send(*client, {.url = server.url(), .timeout = absl::Milliseconds(50)}).status();
  EXPECT_TRUE(absl::IsDeadlineExceeded(error) && NeverSent(error)) << error;
}

TEST(HttpClientTest, NoticesSilence) {
  const LoopbackServer server([](Peer& peer) {
    peer.Write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
    peer.AwaitClose();
  });
  EXPECT_THAT(Send(*NewClient(), {.url = server.url(), .idle_timeout = absl::Milliseconds(50)}),
              FailsWith("nothing received for 50ms"));
}

TEST(HttpClientTest, LimitsTheReply) {
  const LoopbackServer server([](Peer& peer) { peer.Reply(200, "12345"); });
  const auto client = NewClient();
  EXPECT_THAT(Send(*client, {.url = server.url(), .max_response_bytes = 5}), IsOk());
  EXPECT_TRUE(
      absl::IsOutOfRange(Send(*client, {.url = server.url(), .max_response_bytes = 4}).status()));
}

TEST(HttpClientTest, CancellingClosesTheConnection) {
  absl::Notification closed;
  const LoopbackServer server([&](Peer& peer) {
    peer.AwaitClose();
    closed.Notify();
  });
  const auto client = NewClient();
  const absl::Status error =
      Send(*client, {.url = server.url()}, [&] { return server.requests() > 0; }).status();
  EXPECT_TRUE(absl::IsCancelled(error) && !NeverSent(error)) << error;
  EXPECT_TRUE(closed.WaitForNotificationWithTimeout(absl::Seconds(20)));
  EXPECT_TRUE(NeverSent(Send(*client, {.url = server.url()}, [] { return true; }).status()));
}

TEST(HttpClientTest, DestructionEndsWhatIsLeft) {
  const LoopbackServer server(Hang);
  auto client = NewClient({.max_connections = 1});
  Started first(*client, {.url = server.url()});
  Started second(*client, {.url = server.url()});
  client.reset();
  EXPECT_TRUE(absl::IsCancelled(first.Wait().status()));
  EXPECT_TRUE(NeverSent(second.Wait().status()));
  first.call->Resume();
}

TEST(HttpClientTest, NoCallbackRunsOnceTheCallIsDestroyed) {
  const LoopbackServer server([](Peer& peer) {
    peer.Write("HTTP/1.1 200 OK\r\n\r\n");
    while (peer.Write(std::string(1000, 'x'))) continue;
  });
  const auto client = NewClient();
  std::atomic<int> late = 0;
  std::array<std::atomic<bool>, 20> destroyed{};
  for (std::atomic<bool>& gone : destroyed) {
    absl::Notification flowing;
    Request request{.url = server.url()};
    request.on_data = [&](const Response&, absl::string_view) {
      if (!flowing.HasBeenNotified()) flowing.Notify();
      std::this_thread::yield();
      late += gone ? 1 : 0;
      return Flow::kContinue;
    };
    auto call = client->Start(std::move(request), [&](const Outcome&) { ++late; });
    flowing.WaitForNotification();
    call.reset();
    gone = true;
  }
  EXPECT_EQ(late, 0);
}

// Pausing after every piece, over TLS and in odd chunks, meets each of libcurl's own buffers.
TEST(HttpClientTest, APausedStreamLosesNothing) {
  std::string body;
  for (int i = 0; body.size() < 300'000; ++i) absl::StrAppend(&body, i, ",");
  const TestCertificate certificate = MakeCertificate("server");
  const LoopbackServer server(
      [&](Peer& peer) {
        std::string reply = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
        for (const absl::string_view chunk : absl::StrSplit(body, absl::ByLength(7001))) {
          absl::StrAppend(&reply, absl::Hex(chunk.size()), "\r\n", chunk, "\r\n");
        }
        peer.Write(reply + "0\r\n\r\n");
      },
      certificate);
  const auto client = NewClient({.tls = {.ca_pem = certificate.certificate}});
  std::string received;
  std::atomic<bool> paused = false;
  Request request{.url = server.url()};
  request.on_data = [&](const Response& head, absl::string_view bytes) {
    EXPECT_EQ(head.status, 200);
    received.append(bytes.data(), bytes.size());
    EXPECT_FALSE(paused.exchange(true));
    return Flow::kPause;
  };
  Started stream(*client, std::move(request));
  std::future<Outcome> outcome = stream.promise.get_future();
  while (outcome.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
    if (paused.exchange(false)) stream.call->Resume();
  }
  EXPECT_EQ(BodyOf(outcome.get()), "");
  EXPECT_TRUE(received == body) << received.size() << " of " << body.size();
}

TEST(HttpClientTest, AFailureIsNotStreamed) {
  const LoopbackServer server([](Peer& peer) { peer.Reply(410, "gone"); });
  Request request{.url = server.url()};
  request.on_data = [](const Response&, absl::string_view) {
    ADD_FAILURE();
    return Flow::kContinue;
  };
  EXPECT_EQ(BodyOf(Send(*NewClient(), request)), "gone");
}

TEST(HttpClientTest, TrustsOnlyTheAuthoritiesThatItIsGiven) {
  const TestCertificate right = MakeCertificate("right");
  ScopedFolder folder;
  const std::string file = folder.Write("ca.crt", right.certificate);
  const ScopedVariable system_roots("SSL_CERT_FILE", file.c_str());
  const LoopbackServer server(Names, right);
  const auto get = [&](const TlsOptions& tls) {
    return Send(*NewClient({.tls = tls}), {.url = server.url()}).status();
  };
  EXPECT_THAT(get({}), IsOk());
  EXPECT_THAT(get({.ca_pem = right.certificate}), IsOk());
  EXPECT_THAT(get({.ca_file = file}), IsOk());
  EXPECT_THAT(get({.server_name = "other.test", .insecure = true}), IsOk());
  for (const absl::Status& error :
       {get({.ca_pem = MakeCertificate("wrong").certificate}), get({.ca_pem = "nonsense"}),
        get({.ca_file = file, .server_name = "other.test"})}) {
    EXPECT_TRUE(absl::IsFailedPrecondition(error) && NeverSent(error)) << error;
  }
}

TEST(HttpClientTest, DoesNotTrustAStrangerByDefault) {
  const LoopbackServer server(Names, MakeCertificate("stranger"));
  EXPECT_TRUE(absl::IsFailedPrecondition(Send(*NewClient(), {.url = server.url()}).status()));
}

TEST(HttpClientTest, PresentsTheServerNameAndTheCurrentCertificate) {
  const TestCertificate serving = MakeCertificate("server", "DNS:api.test");
  const TestCertificate first = MakeCertificate("first");
  const TestCertificate second = MakeCertificate("second");
  const LoopbackServer server(Names, serving);
  const auto client = NewClient({.tls = {.ca_pem = serving.certificate,
                                         .certificate_pem = first.certificate,
                                         .key_pem = first.key,
                                         .server_name = "api.test"}});
  EXPECT_EQ(BodyOf(Send(*client, {.url = server.url()})), "api.test|first");
  ScopedFolder folder;
  client->SetTls({.ca_pem = serving.certificate,
                  .certificate_file = folder.Write("tls.crt", second.certificate),
                  .key_file = folder.Write("tls.key", second.key),
                  .server_name = "api.test"});
  EXPECT_EQ(BodyOf(Send(*client, {.url = server.url()})), "api.test|second");
}

TEST(HttpClientTest, GoesThroughAProxy) {
  const LoopbackServer proxy([](Peer& peer) {
    absl::StartsWith(peer.head, "CONNECT") ? peer.Reply(407, "") : Echo(peer);
  });
  const RefusingPort target;
  const auto client = NewClient(
      {.proxy = {ProxyOptions::Mode::kExplicit, "http://user:p%40ss@" + proxy.url().substr(7)}});
  const std::string seen = BodyOf(Send(*client, {.url = target.url() + "/a"}));
  EXPECT_THAT(seen, HasSubstr("GET " + target.url() + "/a HTTP/1.1"));
  EXPECT_THAT(seen, HasSubstr("Proxy-Authorization: Basic dXNlcjpwQHNz"));
  // The proxy's refusal is not the server's reply.
  const absl::Status error = Send(*client, {.url = "https" + target.url().substr(4)}).status();
  EXPECT_THAT(error, FailsWith("407"));
  EXPECT_TRUE(NeverSent(error));
}

}  // namespace
}  // namespace hawser::http
