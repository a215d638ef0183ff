#include "test/host/controllers/world.h"

namespace hawser::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

struct ServiceTest : World {
  ServiceTest() {
    AddMachine("n1");
    cluster.Put(LoadBalancerService("web"));
  }
  // As after a list that added the object and was then refused.
  template <typename T>
  static void Evict(kube::Store<T>& cache, const std::string& key) {
    cache.SetHealth(absl::OutOfRangeError("the list never ends"));
    cache.Evict(key);
  }
  template <typename T>
  static void List(kube::Store<T>& cache, const std::map<std::string, T>& objects) {
    cache.BeginList();
    for (const auto& [name, object] : objects) cache.Put(object);
    cache.EndList();
  }
  void Name(const std::string& plugin) {
    EditService("web", [&](kube::Service& service) {
      service.annotations = {{kube::kProviderKey, plugin}};
    });
  }
};

TEST_F(ServiceTest, WithManyNodesServicesShareFewerCallsButNeverWaitForASlowOne) {
  for (int i = 0; i < 2000; ++i) AddMachine(absl::StrCat("n", i));
  Lead();
  Run(absl::Seconds(5));
  a.ensure_calls.clear();
  for (int i = 0; i < 20; ++i) {
    const std::string name = absl::StrCat("s", i);
    a.slow[name] = absl::Minutes(1);
    cluster.Put(LoadBalancerService(name));
    Run(absl::Milliseconds(50));
  }
  Run(absl::Milliseconds(400));
  int sent = 0;
  for (const auto& call : a.ensure_calls) sent += call.load_balancers_size();
  EXPECT_EQ(sent, 20);
  EXPECT_LE(a.ensure_calls.size(), 6);
}

TEST_F(ServiceTest, ARestartAndDriftChecksWriteNothingUntilThereIsDrift) {
  Lead();
  cluster.patches.clear();
  Lead();
  Run(absl::Hours(1));
  EXPECT_THAT(cluster.patches, IsEmpty());
  EXPECT_THAT(cluster.Events("web", "EnsuredLoadBalancer"), SizeIs(2));
  EXPECT_THAT(cluster.Events("web", "RepairedDrift"), IsEmpty());
  a.load_balancers.clear();
  Run(absl::Minutes(10));
  EXPECT_THAT(a.load_balancers["web"], ElementsAre("n1"));
  EXPECT_THAT(cluster.Events("web", "RepairedDrift"), SizeIs(1));
}

TEST_F(ServiceTest, FailuresBackOffFromFiveSecondsToFiveMinutes) {
  a.scripted["web"].set_outcome(pb::OUTCOME_FAILED);
  Lead();
  for (const int wait : {5, 10, 20, 40, 80, 160, 300, 300}) {
    const size_t before = a.ensure_calls.size();
    Run(absl::Seconds(wait - 2));
    EXPECT_EQ(a.ensure_calls.size(), before) << wait;
    Run(absl::Seconds(2));
    EXPECT_EQ(a.ensure_calls.size(), before + 1) << wait;
  }
}

TEST_F(ServiceTest, ANewNodeUpdatesEveryLoadBalancerOnceInOneCall) {
  for (int i = 0; i < 199; ++i) cluster.Put(LoadBalancerService(absl::StrCat("s", i)));
  Lead();
  a.ensure_calls.clear();
  cluster.Put(JoiningNode("n2"));
  a.SetInstance("n2", pb::INSTANCE_STATE_RUNNING);
  Run();
  ASSERT_THAT(a.ensure_calls, SizeIs(1));
  EXPECT_EQ(a.ensure_calls[0].load_balancers_size(), 200);
  EXPECT_TRUE(a.ensure_calls[0].load_balancers(0).only_backends_changed());
}

TEST_F(ServiceTest, SlowServicesDelayNoOther) {
  Lead();
  for (int i = 0; i < 20; ++i) {
    a.slow[absl::StrCat("slow", i)] = absl::Minutes(4);
    cluster.Put(LoadBalancerService(absl::StrCat("slow", i)));
    Run(absl::Milliseconds(200));
  }
  cluster.Put(LoadBalancerService("quick"));
  Run(absl::Milliseconds(300));
  EXPECT_THAT(cluster.services["quick"].ingress, SizeIs(1));
}

TEST_F(ServiceTest, TheAutoscalersTaintWaitsForTheNextUpdate) {
  AddMachine("n2");
  Lead();
  EditNode("n2", [](kube::Node& node) {
    node.taints = {{std::string(kube::kAutoscalerTaint), "", "NoSchedule"}};
  });
  Run(absl::Minutes(1));
  EXPECT_THAT(a.load_balancers["web"], ElementsAre("n1", "n2"));
  AddMachine("n3");
  Run();
  EXPECT_THAT(a.load_balancers["web"], ElementsAre("n1", "n3"));
  EditNode("n2", [](kube::Node& node) { node.taints = {}; });
  Run();
  EXPECT_THAT(a.load_balancers["web"], ElementsAre("n1", "n2", "n3"));
}

TEST_F(ServiceTest, ANodeThatIsNotManagedIsNeverABackend) {
  cluster.Put(ReadyNode("virtual"));
  a.SetInstance("virtual", pb::INSTANCE_STATE_NOT_MANAGED);
  Lead();
  ASSERT_THAT(a.ensure_calls, SizeIs(1));
  EXPECT_EQ(a.ensure_calls[0].nodes_size(), 1);
}

TEST_F(ServiceTest, ASecondPluginWithTheSamePrefixDropsNoBackendWhileItIsSilent) {
  plugins.push_back(&b);
  Lead();
  b.declared.add_provider_id_prefixes("a://");
  b.instances_error = absl::UnavailableError("no route to cloud");
  b.Start();
  Run(absl::Minutes(1));
  EXPECT_TRUE(a.ensure_calls.back().nodes(0).undecided());
  b.instances_error = absl::OkStatus();
  Run(absl::Minutes(1));
  EXPECT_EQ(cluster.nodes["n1"].labels.Get(kube::kProviderKey), "a");
  for (const auto& call : a.ensure_calls) EXPECT_EQ(call.nodes_size(), 1);
}

TEST_F(ServiceTest, AMoveNeedsADryRunAndLeavesNothingBehind) {
  plugins.push_back(&b);
  b.Start();
  Lead();
  b.scripted["web"].set_outcome(pb::OUTCOME_FAILED);
  Name("b");
  Run(absl::Minutes(1));
  EXPECT_EQ(a.delete_calls, 0);
  for (const auto& call : b.ensure_calls) EXPECT_TRUE(call.dry_run());

  b.scripted.clear();
  Run(absl::Minutes(2));
  EXPECT_THAT(a.load_balancers, IsEmpty());
  EXPECT_THAT(cluster.services["web"].ingress, ElementsAre(kube::Ingress{.hostname = "web.b"}));
  EXPECT_EQ(cluster.services["web"].annotations.Get(kube::kOwnerAnnotation), "b");
}

TEST_F(ServiceTest, AServiceThatVanishesIsCleanedUpEvenIfItsPluginWasDown) {
  Lead();
  a.Stop();
  cluster.RemoveService("web");
  Run(absl::Minutes(5));
  a.Start();
  Run();
  EXPECT_THAT(a.load_balancers, IsEmpty());
  Run(absl::Hours(1));
  EXPECT_EQ(a.delete_calls, 1);
}

// What a list has added leaves the cache again if the list is refused.
TEST_F(ServiceTest, AServiceThatLeavesAStaleCacheIsNotTakenForDeleted) {
  cluster.Put(LoadBalancerService("gone"));
  Lead();
  Evict(cluster.service_cache, "default/web");
  cluster.RemoveService("gone");
  Run(absl::Minutes(1));
  EXPECT_EQ(a.delete_calls, 0);

  List(cluster.service_cache, cluster.services);
  Run();
  EXPECT_EQ(a.delete_calls, 1);
  AddMachine("n2");
  Run();
  EXPECT_THAT(a.load_balancers, ElementsAre(testing::Pair("web", ElementsAre("n1", "n2"))));
}

TEST_F(ServiceTest, ACacheThatOnlyLagsHoldsNothingUp) {
  a.declared.mutable_inputs()->set_other_services(true);
  Lead();
  cluster.node_cache.SetHealth(absl::UnavailableError("the watch broke"));
  cluster.service_cache.SetHealth(absl::UnavailableError("the watch broke"));
  AddMachine("n2");
  Run();
  EXPECT_THAT(a.load_balancers["web"], ElementsAre("n1", "n2"));
}

TEST_F(ServiceTest, ANodeThatARefusedListTookAwayStaysABackend) {
  AddMachine("n2");
  Lead();
  a.ensure_calls.clear();
  Evict(cluster.node_cache, "n2");
  Run(absl::Minutes(11));
  EXPECT_THAT(a.ensure_calls, IsEmpty());
  EXPECT_THAT(cluster.Events("web", "SyncLoadBalancerFailed"),
              testing::Contains(HasSubstr("the Nodes cannot be read: the list never ends")));

  List(cluster.node_cache, cluster.nodes);
  Run();
  EXPECT_THAT(a.ensure_calls, SizeIs(1)) << "no backoff is waited out";
  EXPECT_THAT(a.load_balancers["web"], ElementsAre("n1", "n2"));
}

TEST_F(ServiceTest, OtherServicesAreNotSentWithoutOneThatARefusedListTookAway) {
  a.declared.mutable_inputs()->set_other_services(true);
  cluster.Put(LoadBalancerService("hidden"));
  cluster.Put(LoadBalancerService("retyped"));
  Lead();
  a.ensure_calls.clear();
  Evict(cluster.service_cache, "default/hidden");
  AddMachine("n2");
  EditService("retyped", [](kube::Service& service) { service.spec.type = "ClusterIP"; });
  Run(absl::Minutes(11));
  EXPECT_THAT(a.ensure_calls, IsEmpty());
  EXPECT_EQ(a.delete_calls, 0);

  List(cluster.service_cache, cluster.services);
  Run();
  EXPECT_EQ(a.delete_calls, 1);
  EXPECT_THAT(a.load_balancers, ElementsAre(testing::Pair("hidden", ElementsAre("n1", "n2")),
                                            testing::Pair("web", ElementsAre("n1", "n2"))));
}

TEST_F(ServiceTest, EndpointsAreNotSentWithoutASliceThatARefusedListTookAway) {
  a.declared.mutable_inputs()->add_endpoints();
  const kube::EndpointSlice slice{.ns = "default",
                                  .name = "x",
                                  .service_name = "web",
                                  .ports = {{"http", 8080}},
                                  .endpoints = {{.address = "10.0.1.5", .ready = true}}};
  List(cluster.slice_cache, {{"x", slice}});
  Lead();
  a.ensure_calls.clear();
  Evict(cluster.slice_cache, slice.key());
  Run(absl::Minutes(1));
  EXPECT_THAT(a.ensure_calls, IsEmpty());

  List(cluster.slice_cache, {{"x", slice}});
  Run(absl::Seconds(2));
  ASSERT_THAT(a.ensure_calls, SizeIs(1));
  EXPECT_EQ(a.ensure_calls[0].load_balancers(0).service().endpoints().items_size(), 1);
}

TEST_F(ServiceTest, AnEnsureThatWaitedOutAnUpgradeCarriesWhatTheNewPluginAsksFor) {
  Lead();
  a.ensure_calls.clear();
  a.Stop();
  EditService("web", [](kube::Service& service) { service.annotations = {{"pods", ""}}; });
  Run();
  a.declared.mutable_inputs()->add_endpoints()->set_annotation("pods");
  a.Start();
  Run();
  EXPECT_THAT(a.ensure_calls, IsEmpty());

  cluster.slice_cache.BeginList();
  cluster.slice_cache.EndList();
  Run();
  ASSERT_THAT(a.ensure_calls, SizeIs(1));
  EXPECT_TRUE(a.ensure_calls[0].load_balancers(0).service().has_endpoints());
}

TEST_F(ServiceTest, EndpointsThatCannotBeReadAreNeverSentAsEmpty) {
  a.declared.mutable_inputs()->add_endpoints()->set_annotation("pods");
  Lead();
  EXPECT_EQ(slice_watches, 0);
  a.ensure_calls.clear();
  EditService("web", [](kube::Service& service) { service.annotations = {{"pods", ""}}; });
  Run();
  cluster.slice_cache.SetHealth(absl::PermissionDeniedError("forbidden"));
  Run();
  EXPECT_GT(slice_watches, 0);
  EXPECT_THAT(a.ensure_calls, IsEmpty());
  EXPECT_THAT(cluster.Events("web", "SyncLoadBalancerFailed"), ElementsAre(HasSubstr("forbidden")));

  cluster.slice_cache.BeginList();
  for (const bool ready : {false, true}) {
    cluster.slice_cache.Put({.ns = "default",
                             .name = ready ? "y" : "x",
                             .service_name = "web",
                             .ports = {{"http", 8080}},
                             .endpoints = {{.address = "10.0.1.5", .ready = ready}}});
  }
  cluster.slice_cache.EndList();
  Run();
  ASSERT_THAT(a.ensure_calls, SizeIs(1));
  const pb::Endpoints& sent = a.ensure_calls[0].load_balancers(0).service().endpoints();
  ASSERT_EQ(sent.items_size(), 1);
  EXPECT_TRUE(sent.items(0).ready());
}

}  // namespace
}  // namespace hawser::host
