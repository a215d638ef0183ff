// The parts that need real threads and processes.
#include <future>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "hawser/base/event_loop.h"
#include "host/kube/client/blocking_client.h"
#include "host/kube/client/exec_plugin.h"
#include "test/support/net/loopback_server.h"
#include "test/support/status_matchers.h"

namespace hawser::kube {
namespace {

absl::StatusOr<ExecCredential> RunPlugin(const ExecConfig& config) {
  EventLoop loop;
  TaskGroup tasks;
  absl::StatusOr<ExecCredential> result;
  tasks.Start(RunExecPlugin(loop, config)).Then([&](absl::StatusOr<ExecCredential> credential) {
    result = std::move(credential);
    loop.Stop();
  });
  loop.Run();
  return result;
}

ExecConfig Script(const std::string& script) {
  return {.api_version = "v", .command = "sh", .args = {"-c", script}};
}

ExecConfig Printing(const nlohmann::json& status) {
  ExecConfig config = Script(R"(printf %s "$OUT")");
  const nlohmann::json credential = {
      {"kind", "ExecCredential"}, {"apiVersion", "v"}, {"status", status}};
  config.env = {{"OUT", credential.dump()}};
  return config;
}

TEST(ExecPluginTest, GetsItsInputsAndReturnsItsCredential) {
  ExecConfig config =
      Printing({{"token", "exec-token"}, {"expirationTimestamp", "2030-01-01T00:00:00Z"}});
  config.args[1].insert(0, R"([ "$KUBERNETES_EXEC_INFO" = info ] && )");
  config.info = "info";
  EXPECT_THAT(RunPlugin(config), IsOkAndHolds(testing::FieldsAre(
                                     "exec-token", "", "", absl::FromUnixSeconds(1'893'456'000))));
}

TEST(ExecPluginTest, SaysWhatWentWrong) {
  ExecConfig slow = Script("sleep 600");
  slow.timeout = absl::Milliseconds(50);
  const std::vector<std::pair<ExecConfig, std::string>> cases = {
      {{.command = "/absent/plugin", .install_hint = "Install it."}, "directory. Install it."},
      {Script("exit 3"), "credential plugin sh: exited with code 3"},
      {Script("echo hunter2"), "did not print an ExecCredential"},
      {Script("yes"), "more than 1 MiB"},
      {Printing({}), "neither a token nor a certificate"},
      {Printing({{"clientKeyData", "hunter2"}}), "not a PEM certificate"},
      {Printing({{"token", "t"}, {"expirationTimestamp", "soon"}}), "expirationTimestamp"},
      {slow, "did not finish in 50ms"},
  };
  for (const auto& [config, cause] : cases) {
    const absl::Status error = RunPlugin(config).status();
    EXPECT_THAT(error, FailsWith(cause));
    EXPECT_THAT(error, testing::Not(FailsWith("hunter2")));
  }
}

Config ConfigFor(const LoopbackServer& server) {
  return {.server = server.url(), .proxy = {.mode = http::ProxyOptions::Mode::kNone}};
}

TEST(BlockingClientTest, PresentsAPluginsCertificate) {
  const TestCertificate user = MakeCertificate("from-plugin");
  const LoopbackServer server(
      [](LoopbackServer::Peer& peer) {
        peer.Reply(201, R"({"user":")" + peer.client_name + "\"}");
      },
      MakeCertificate("server"));
  Config config = ConfigFor(server);
  config.tls.insecure = true;
  config.exec =
      Printing({{"clientCertificateData", user.certificate}, {"clientKeyData", user.key}});
  const auto client = BlockingClient::Create(config, "test").value();
  const auto reply = client->Do({.verb = Verb::kCreate, .resource = "reviews", .body = "{}"});
  ASSERT_THAT(reply, IsOk());
  EXPECT_EQ(reply->dump(), R"({"user":"from-plugin"})");
}

TEST(BlockingClientTest, ShutdownEndsTheWait) {
  std::promise<void> arrived;
  const LoopbackServer server([&](LoopbackServer::Peer& peer) {
    arrived.set_value();
    peer.AwaitClose();
  });
  const auto client = BlockingClient::Create(ConfigFor(server), "test").value();
  auto waiting =
      std::async([&] { return client->Do({.resource = "nodes", .name = "a"}).status(); });
  arrived.get_future().wait();
  client->Shutdown();
  EXPECT_TRUE(absl::IsCancelled(waiting.get()));
}

}  // namespace
}  // namespace hawser::kube
