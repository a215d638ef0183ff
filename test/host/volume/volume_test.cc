#include <memory>

#include "gmock/gmock.h"

#include "hawser/base/log.h"
#include "host/controllers/volume/volume_controller.h"
#include "host/kube/model/names.h"
#include "host/providers/result.h"
#include "test/host/fakes/fake_cluster.h"
#include "test/host/fakes/fake_plugin.h"
#include "test/support/fake_executor.h"
#include "test/support/status_matchers.h"

namespace hawser::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

kube::PersistentVolume Volume(const kube::StringMap& labels = {}) {
  return {.name = "pv", .uid = "u", .labels = labels, .source = "csi", .disk_id = "d"};
}

pb::GetVolumeLabelsResponse In(const std::vector<std::string>& zones,
                               const std::string& region = "lab") {
  pb::GetVolumeLabelsResponse response;
  for (const std::string& zone : zones) response.add_zones(zone);
  response.set_region(region);
  return response;
}

pb::GetVolumeLabelsResponse Failing(const absl::Status& status) {
  pb::GetVolumeLabelsResponse response;
  *response.mutable_result() = FailedResult(status);
  return response;
}

TEST(ReadLocationTest, SplitsSortsAndChecksZones) {
  EXPECT_THAT(ReadLocation(In({"c__ a", "b", "a"}))->zones, ElementsAre("a", "b", "c"));
  EXPECT_THAT(ReadLocation(In({"a__"})), FailsWith("the zone \"a__\""));
  EXPECT_THAT(ReadLocation(In({"a/b"})), FailsWith("the zone \"a/b\""));
  EXPECT_THAT(ReadLocation(In({}, "no good")), FailsWith("the region"));
}

TEST(PlanVolumeTest, ZonesThatOverflowALabelStillMakeAffinity) {
  const Location location{{std::string(40, 'a'), std::string(40, 'b')}};
  const nlohmann::json body = PlanVolume(Volume(), location).body();
  EXPECT_FALSE(body.contains("metadata"));
  EXPECT_EQ(body["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"][0]["matchExpressions"][0]
                ["values"],
            nlohmann::json(location.zones));
  EXPECT_TRUE(PlanVolume(Volume(), {}).empty());
}

struct VolumeTest : testing::Test {
  VolumeTest() {
    SetLogSinkForTest([](absl::string_view /*line*/) {});
    for (FakePlugin* plugin : {&a, &b}) {
      plugin->declared.mutable_capabilities()->set_volumes(true);
      plugin->Start();
    }
  }
  ~VolumeTest() override { SetLogSinkForTest(nullptr); }

  void Put(const kube::PersistentVolume& volume) {
    cluster.Put(volume);
    Wait();
  }
  void Wait() { executor.RunFor(absl::Minutes(6)); }
  std::string Zone() { return std::string(cluster.volumes["pv"].labels.Get(kube::kZoneLabel)); }
  std::vector<std::string> Warnings() const { return cluster.Events("pv", "FailedToLabelVolume"); }

  FakeExecutor executor;
  FakeCluster cluster{executor};
  FakePlugin a{executor, "a"};
  FakePlugin b{executor, "b"};
  Providers providers{executor, {&a, &b}, cluster.node_cache, cluster, {}};
  VolumeController controller{{executor, cluster.node_cache, providers, cluster, cluster},
                              &cluster.volume_cache};
};

TEST_F(VolumeTest, ADiskWithNoZoneTakesOneCallAndOneWrite) {
  a.volumes["d"] = In({});
  Put(Volume());
  EXPECT_EQ(cluster.volumes["pv"].labels, kube::StringMap({{kube::kRegionLabel, "lab"}}));
  EXPECT_EQ(a.volume_calls, 1);
  EXPECT_EQ(cluster.patches.size(), 1U);
}

TEST_F(VolumeTest, SomeVolumesAreNotAskedAbout) {
  kube::PersistentVolume whole = Volume({{kube::kZoneLabel, "z"}, {kube::kRegionLabel, "r"}});
  whole.has_node_affinity = true;
  Put(whole);
  Put(Volume({{kube::kProviderKey, "none"}}));
  Put({.name = "host-path"});
  Put({.name = "unmade", .source = "csi", .disk_id = "placeholder-for-provisioning"});
  Put({.name = "going", .source = "csi", .disk_id = "d", .deleting = true});
  EXPECT_EQ(a.volume_calls, 0);
}

TEST_F(VolumeTest, ThePluginThatFindsTheDiskWinsOverOneThatDoesNot) {
  a.volumes["d"] = Failing(absl::NotFoundError("no such disk"));
  b.volumes["d"] = In({"b-1"});
  Put(Volume());
  EXPECT_EQ(Zone(), "b-1");
  EXPECT_THAT(Warnings(), IsEmpty());
}

TEST_F(VolumeTest, PluginsThatDisagreeWaitForALabel) {
  a.volumes["d"] = In({"a-1"});
  b.volumes["d"] = In({"b-1"});
  Put(Volume());
  Put(Volume({{kube::kProviderKey, "c"}}));
  EXPECT_THAT(Warnings(), ElementsAre(HasSubstr("different places"), HasSubstr("no attached")));
  EXPECT_THAT(cluster.patches, IsEmpty());
  Put(Volume({{kube::kProviderKey, "b"}}));
  EXPECT_EQ(Zone(), "b-1");
  EXPECT_THAT(controller.problems().all(), IsEmpty());
}

TEST_F(VolumeTest, ACandidateThatIsDownHoldsTheVolumeUntilItIsBack) {
  a.volumes["d"] = In({"a-1"});
  b.Stop();
  Put(Volume());
  EXPECT_THAT(Warnings(), ElementsAre(HasSubstr("plugin b is down")));
  b.Start();
  executor.RunFor(absl::Seconds(1));
  EXPECT_EQ(Zone(), "a-1");
}

TEST_F(VolumeTest, OnlyAMalformedIdIsNotRetried) {
  a.volumes["d"] = Failing(absl::InvalidArgumentError("malformed"));
  Put(Volume());
  EXPECT_EQ(a.volume_calls, 1);

  a.volumes["d"] = In({"not a zone"});
  Put(Volume({{"touched", "yes"}}));
  EXPECT_THAT(Warnings(), ElementsAre(HasSubstr("malformed"), HasSubstr("not a zone")));
  EXPECT_THAT(cluster.patches, IsEmpty());
  a.volumes["d"] = In({"a-1"});
  Wait();
  EXPECT_EQ(Zone(), "a-1");
}

}  // namespace
}  // namespace hawser::host
