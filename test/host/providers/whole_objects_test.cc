#include "host/providers/whole_objects.h"

#include <memory>
#include <string>
#include <utility>
#include <variant>

#include "gmock/gmock.h"

#include "test/host/fakes/fake_plugin.h"
#include "test/support/fake_executor.h"

namespace hawser::host {
namespace {

// The host has seen version 2 of the Service; the cache of whole objects is at version 1.
struct WholeObjectsTest : testing::Test {
  WholeObjectsTest() {
    plugin.declared.mutable_inputs()->set_object_json(true);
    plugin.Start();
    objects.service_source = &services;
    objects.nodes.EndList();
    objects.services.EndList();
    services.Put({.ns = "default", .name = "web", .uid = "u", .version = {2}});
    PutWhole(1, "old");
  }
  void PutWhole(uint64_t version, const std::string& json) {
    kube::WholeObject whole{.ns = "default", .name = "web", .uid = "u"};
    whole.version = {version};
    whole.json = json;
    objects.services.Put(std::move(whole));
  }
  void Ensure() {
    pb::EnsureLoadBalancersRequest request;
    pb::Service& service = *request.add_load_balancers()->mutable_service();
    service.set_namespace_("default");
    service.set_name("web");
    service.set_uid("u");
    stream = supplied.EnsureLoadBalancers(request, {});
    tasks.Start(stream->Pop()).Then([this](const auto& item) {
      if (const auto* status = std::get_if<absl::Status>(&item)) failure = *status;
    });
    executor.RunFor(absl::Seconds(2));
  }
  void ExpectSent(const std::string& json) {
    executor.RunFor(absl::Seconds(1));
    ASSERT_EQ(plugin.ensure_calls.size(), 1);
    EXPECT_EQ(plugin.ensure_calls[0].load_balancers(0).service().json(), json);
  }
  void ExpectRefused(const std::string& why) {
    executor.RunFor(absl::Seconds(10));
    EXPECT_TRUE(plugin.ensure_calls.empty());
    EXPECT_THAT(std::string(failure.message()), testing::HasSubstr(why));
  }

  FakeExecutor executor;
  FakePlugin plugin{executor, "a"};
  kube::Store<kube::Service> services;
  WholeObjects objects;
  WholeObjectsPlugin supplied{executor, plugin, objects};
  std::shared_ptr<EnsureStream> stream;
  absl::Status failure;
  TaskGroup tasks;
};

TEST_F(WholeObjectsTest, ACallWaitsForTheVersionThatItWasMadeFrom) {
  Ensure();
  PutWhole(2, "new");
  ExpectSent("new");
}

TEST_F(WholeObjectsTest, AnOldVersionIsNeverSent) {
  Ensure();
  ExpectRefused("fallen behind");
}

TEST_F(WholeObjectsTest, ALivingObjectNeverGoesWithout) {
  objects.services.Erase("default/web");
  objects.services.SetHealth(absl::PermissionDeniedError("forbidden"));
  Ensure();
  ExpectRefused("forbidden");
}

TEST_F(WholeObjectsTest, ADeletedObjectGoesWithout) {
  objects.services.Erase("default/web");
  services.Erase("default/web");
  Ensure();
  ExpectSent("");
}

TEST_F(WholeObjectsTest, ACallThatWaitedDoesNotCrossToANewProcess) {
  Ensure();
  plugin.Stop();
  plugin.Start();
  PutWhole(2, "new");
  ExpectRefused("restarted");
}

}  // namespace
}  // namespace hawser::host
