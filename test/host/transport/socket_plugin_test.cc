#include "host/transport/socket_plugin.h"

#include <memory>

#include "gmock/gmock.h"

#include "hawser/base/event_loop.h"
#include "hawser/server/server.h"
#include "test/support/plugin/helpers.h"
#include "test/support/scoped.h"
#include "test/support/status_matchers.h"

namespace hawser::host {
namespace {

class BarePlugin final : public sdk::Plugin {
 public:
  absl::Status Describe(const pb::DescribeRequest& /*request*/,
                        pb::DescribeResponse& response) override {
    response.set_name("bare");
    return absl::OkStatus();
  }
};

// The loop runs only within RunUntil(), so a call stays under way until then.
class SocketPluginTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_THAT(server.status(), IsOk());
    ASSERT_TRUE(RunUntil([this] { return plugin.health().ok(); })) << plugin.health();
    plugin.Grant(loop.Now() + absl::Hours(1));
  }
  bool RunUntil(absl::FunctionRef<bool()> condition) {
    return sdk::Eventually([&] {
      loop.Post([this] { loop.Stop(); });
      loop.Run();
      return condition();
    });
  }

  ScopedLog log;
  ScopedFolder folder;
  BarePlugin served;
  absl::StatusOr<std::unique_ptr<sdk::Server>> server = sdk::Server::Start(folder / "s", served);
  EventLoop loop;
  SocketPlugin plugin{loop, {.name = "bare", .socket = folder / "s"}};
};

// A shutdown waits for the writes.
TEST_F(SocketPluginTest, AnEnsureCountsAsAWriteUnlessItIsADryRun) {
  for (const bool dry_run : {true, false}) {
    SCOPED_TRACE(dry_run);
    pb::EnsureLoadBalancersRequest request;
    request.set_dry_run(dry_run);
    const std::shared_ptr<EnsureStream> stream = plugin.EnsureLoadBalancers(request, {});
    EXPECT_EQ(plugin.writing(), !dry_run);

    // With no Service, the first item is the call's end.
    bool ended = false;
    TaskGroup tasks;
    tasks.Start(stream->Pop()).Then([&ended](const auto& /*item*/) { ended = true; });
    ASSERT_TRUE(RunUntil([&ended] { return ended; }));
    EXPECT_FALSE(plugin.writing());
  }
}

}  // namespace
}  // namespace hawser::host
