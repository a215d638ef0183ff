#include "plugins/local/proxy/proxy.h"

#include <poll.h>

#include <atomic>
#include <set>

#include "absl/synchronization/notification.h"
#include "gmock/gmock.h"

#include "plugins/local/proxy/backend_set.h"
#include "plugins/local/proxy/sockets.h"
#include "test/plugins/local/network.h"
#include "test/support/plugin/helpers.h"
#include "test/support/status_matchers.h"

namespace hawser::local {
namespace {

using sdk::Eventually;
using testing::ElementsAre;

// Below the ephemeral ports, on addresses that are this process's own.
constexpr uint16_t kFrontPort = 18080;
constexpr uint16_t kBackPort = 18081;
constexpr uint16_t kHealthPort = 18082;

class ProxyTest : public testing::Test {
 protected:
  void Apply() {
    proxy->Sync({.load_balancers = {{"u", std::make_shared<const LoadBalancer>(balancer)}}});
  }
  [[nodiscard]] Fd Client(Protocol protocol, int from = 250) const {
    return Dial(protocol, balancer.address, kFrontPort, TestAddress(from));
  }
  [[nodiscard]] std::set<std::string> Answers(Protocol protocol, int from = 250) const {
    std::set<std::string> answers;
    std::vector<Fd> clients;  // Kept open, so that each has a port of its own.
    for (int i = 0; i < 6; ++i) answers.insert(Ask(clients.emplace_back(Client(protocol, from))));
    return answers;
  }

  ProxyTiming timing = {.tick = absl::Milliseconds(10),
                        .backend_timeout = absl::Minutes(1),
                        .health_period = absl::Milliseconds(20)};
  std::unique_ptr<Proxy> proxy = Proxy::Start(timing).value();
  LoadBalancer balancer = {
      .uid = "u",
      .address = TestAddress(1),
      .ports = {{Protocol::kTcp, kFrontPort, kBackPort}, {Protocol::kUdp, kFrontPort, kBackPort}},
      .backends = Backends({{"a", TestAddress(101)}, {"b", TestAddress(102)}})};
  std::optional<TestBackend> a{std::in_place, "a", TestAddress(101), kBackPort};
  std::optional<TestBackend> b{std::in_place, "b", TestAddress(102), kBackPort};
};

TEST_F(ProxyTest, SpreadsClientsAndPassesOverABackendThatRefuses) {
  Apply();
  EXPECT_THAT(Answers(Protocol::kTcp), ElementsAre("a", "b"));
  EXPECT_THAT(Answers(Protocol::kUdp), ElementsAre("a", "b"));
  a.reset();
  EXPECT_THAT(Answers(Protocol::kTcp), ElementsAre("b"));
  EXPECT_THAT(Answers(Protocol::kUdp), ElementsAre("b"));
  b.reset();
  EXPECT_THAT(Answers(Protocol::kTcp), ElementsAre(""));
}

TEST_F(ProxyTest, PassesOverABackendThatIsSilent) {
  // With its backlog full, a listener ignores new connections.
  a.reset();
  const Fd silent = BindAlone(Protocol::kTcp, TestAddress(101), kBackPort);
  listen(silent.get(), 0);
  const Fd filler = Dial(Protocol::kTcp, TestAddress(101), kBackPort);
  timing.backend_timeout = absl::Milliseconds(200);
  proxy = Proxy::Start(timing).value();
  Apply();
  EXPECT_EQ(Ask(Client(Protocol::kTcp)), "b");
}

TEST_F(ProxyTest, PassesOnAHalfCloseAndBackPressureWithoutLosingAByte) {
  absl::Notification start_reading;
  balancer.backends = Backends({balancer.backends.list().front()});
  a.emplace("a", TestAddress(101), kBackPort, [&](const Fd& fd) {
    start_reading.WaitForNotificationWithTimeout(absl::Minutes(1));
    std::string all;
    for (std::string part; !(part = ReceiveSome(fd)).empty();) all += part;
    SendAll(fd, all);
  });
  Apply();
  const Fd client = Client(Protocol::kTcp);
  std::string sent;
  constexpr size_t kBeyondAnyBuffer = size_t{256} << 20;
  pollfd writable = {.fd = client.get(), .events = POLLOUT};
  for (int i = 0; sent.size() < kBeyondAnyBuffer && poll(&writable, 1, 200) == 1; ++i) {
    const std::string part(50'000, static_cast<char>(i));
    const ssize_t size = send(client.get(), part.data(), part.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    ASSERT_GT(size, 0);
    sent.append(part, 0, size);
  }
  EXPECT_LT(sent.size(), kBeyondAnyBuffer);
  shutdown(client.get(), SHUT_WR);
  start_reading.Notify();
  std::string echoed;
  for (std::string part; !(part = ReceiveSome(client)).empty();) echoed += part;
  EXPECT_TRUE(echoed == sent) << echoed.size() << " of " << sent.size();
  a.reset();
}

TEST_F(ProxyTest, AnUpdateCutsOnlyWhatItAffects) {
  balancer.backends = Backends({balancer.backends.list().front()});
  balancer.ports.push_back({Protocol::kTcp, kHealthPort, kBackPort});
  Apply();
  const Fd stays = Client(Protocol::kTcp, 250);
  const Fd datagrams = Client(Protocol::kUdp, 250);
  const Fd banned = Client(Protocol::kTcp, 251);
  const Fd closed_port = Dial(Protocol::kTcp, balancer.address, kHealthPort);
  for (const Fd* fd : {&stays, &datagrams, &banned, &closed_port}) EXPECT_EQ(Ask(*fd), "a");

  balancer.ports.pop_back();
  balancer.backends = Backends({Backend{"b", TestAddress(102)}});
  balancer.source_ranges = {Cidr::Parse(TestNetwork() + "250/32").value()};
  Apply();
  EXPECT_EQ(Ask(stays), "a");
  EXPECT_EQ(Ask(datagrams), "b");
  EXPECT_EQ(Ask(banned), "");
  EXPECT_EQ(Ask(closed_port), "");
  EXPECT_EQ(Ask(Client(Protocol::kTcp, 251)), "");

  // Datagrams are served in order, so by the second's answer the first would have had its own.
  const Fd banned_datagrams = Client(Protocol::kUdp, 251);
  SendAll(banned_datagrams, "?");
  EXPECT_EQ(Ask(datagrams), "b");
  EXPECT_EQ(ReceiveSome(banned_datagrams, 0), "");

  proxy->Sync({});
  EXPECT_EQ(Ask(stays), "");
  EXPECT_FALSE(Client(Protocol::kTcp).valid());
}

TEST_F(ProxyTest, AffinityKeepsAClientOnItsNodeWhenOthersJoin) {
  balancer.affinity_seconds = 600;
  Apply();
  std::map<int, std::set<std::string>> before;
  std::set<std::string> used;
  for (int client = 200; client < 230; ++client) {
    before[client] = Answers(Protocol::kTcp, client);
    ASSERT_EQ(before[client].size(), 1U);
    used.insert(*before[client].begin());
  }
  EXPECT_THAT(used, ElementsAre("a", "b"));
  const TestBackend c("c", TestAddress(103), kBackPort);
  balancer.backends =
      Backends({{"a", TestAddress(101)}, {"b", TestAddress(102)}, {"c", TestAddress(103)}});
  Apply();
  for (const auto& [client, answers] : before) EXPECT_EQ(Answers(Protocol::kUdp, client), answers);
}

TEST_F(ProxyTest, OnlyNodesThatPassTheHealthCheckGetTraffic) {
  std::atomic<bool> on_a = true;
  const auto answer = [&](bool is_a) {
    return [&on_a, is_a](const Fd& fd) {
      const bool asked = ReceiveSome(fd).starts_with("GET /healthz HTTP/1.1\r\n");
      SendAll(fd, asked && on_a == is_a ? "HTTP/1.1 200 OK\r\n\r\n" : "HTTP/1.1 503 No\r\n\r\n");
    };
  };
  const TestBackend health_a("", TestAddress(101), kHealthPort, answer(true));
  const TestBackend health_b("", TestAddress(102), kHealthPort, answer(false));
  balancer.health_check_node_port = kHealthPort;
  Apply();
  EXPECT_TRUE(Eventually([&] { return Answers(Protocol::kTcp) == std::set<std::string>{"a"}; }));
  on_a = false;
  EXPECT_TRUE(Eventually([&] { return Answers(Protocol::kTcp) == std::set<std::string>{"b"}; }));
}

TEST_F(ProxyTest, AUdpSessionLastsUntilItIsIdle) {
  balancer.backends = Backends({balancer.backends.list().front()});
  Apply();
  const Fd client = Client(Protocol::kUdp);
  const auto session_port = [&] { return Ask(client) == "a" ? a->last_udp_source_port() : 0; };
  const int first = session_port();
  EXPECT_NE(first, 0);
  EXPECT_EQ(session_port(), first);

  timing.udp_idle = absl::Milliseconds(200);
  proxy = Proxy::Start(timing).value();
  Apply();
  int port = 0;
  ASSERT_TRUE(Eventually([&] { return (port = session_port()) != 0; }));
  const IpAddress source = IpAddress::Parse("127.0.0.1").value();
  EXPECT_TRUE(
      Eventually([&] { return Bind(Protocol::kUdp, {source, static_cast<uint16_t>(port)}).ok(); }));
}

TEST_F(ProxyTest, APortThatIsTakenIsServedOnceItIsFree) {
  std::optional<Fd> taken = BindAlone(Protocol::kTcp, balancer.address, kFrontPort);
  Apply();
  EXPECT_THAT(proxy->CheckPorts(balancer), FailsWith("cannot listen on TCP port 18080"));
  taken.reset();
  EXPECT_TRUE(Eventually([&] { return !Ask(Client(Protocol::kTcp)).empty(); }));
}

TEST_F(ProxyTest, NeverForwardsToItself) {
  balancer.ports = {{Protocol::kTcp, kFrontPort, kFrontPort}};
  balancer.backends = Backends({Backend{"self", balancer.address}});
  Reactor reactor;
  BackendSet backends(reactor, timing);
  backends.Configure(std::make_shared<const LoadBalancer>(balancer));
  std::set<IpAddress> tried;
  EXPECT_TRUE(backends.Pick(TestAddress(250), kBackPort, tried).has_value());
  tried.clear();
  EXPECT_FALSE(backends.Pick(TestAddress(250), kFrontPort, tried).has_value());
}

}  // namespace
}  // namespace hawser::local
