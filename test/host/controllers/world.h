#pragma once

#include <memory>
#include <string>

#include "gmock/gmock.h"

#include "hawser/base/log.h"
#include "host/controllers/manager/manager.h"
#include "host/kube/model/names.h"
#include "test/host/fakes/fake_cluster.h"
#include "test/host/fakes/fake_config_maps.h"
#include "test/host/fakes/fake_plugin.h"
#include "test/support/fake_executor.h"

namespace hawser::host {

// Every controller, with default settings, on a fake clock. Plugin "a" is the default, and "b" is
// attached only if a test adds it.
struct World : testing::Test {
  World() {
    SetLogSinkForTest([](absl::string_view /*line*/) {});
    a.Start();
  }
  ~World() override { SetLogSinkForTest(nullptr); }

  // As after a restart, if it led already.
  void Lead() {
    manager.reset();
    Run(absl::Milliseconds(100));
    const ManagedCluster managed{
        .nodes = cluster.node_cache,
        .service_inputs = {cluster.service_cache, cluster.slice_cache, [this] { ++slice_watches; },
                           pods, [] {}, config_maps},
        .api = [this](auto) -> kube::Api& { return cluster; },
        .events = [this](auto, auto) -> kube::EventRecorder& { return cluster; }};
    manager = std::make_unique<Manager>(executor, managed, plugins, settings);
    Run();
  }
  void Run(absl::Duration duration = absl::Seconds(1)) { executor.RunFor(duration); }

  // A Node of plugin "a", with a running instance.
  void AddMachine(const std::string& name, const std::string& pod_cidr = "") {
    kube::Node node = ReadyNode(name);
    if (!pod_cidr.empty()) node.pod_cidrs = {pod_cidr};
    cluster.Put(node);
    a.SetInstance(name, pb::INSTANCE_STATE_RUNNING);
  }
  void EditNode(const std::string& name, const std::function<void(kube::Node&)>& edit) {
    kube::Node node = cluster.nodes.at(name);
    edit(node);
    cluster.Put(node);
  }
  void EditService(const std::string& name, const std::function<void(kube::Service&)>& edit) {
    kube::Service service = cluster.services.at(name);
    edit(service);
    cluster.Put(service);
  }
  void Silence(const std::string& name) {
    EditNode(name, [](kube::Node& node) { node.ready = kube::ConditionStatus::kUnknown; });
  }

  FakeExecutor executor;
  FakeCluster cluster{executor};
  FakePlugin a{executor, "a"};
  FakePlugin b{executor, "b"};
  std::vector<Plugin*> plugins = {&a};
  ManagerSettings settings{.node = NodeControllerSettings(),
                           .lifecycle = LifecycleControllerSettings(),
                           .service = ServiceControllerSettings{.policy = {.default_plugin = 0}},
                           .route = RouteControllerSettings{{*Cidr::Parse("10.0.0.0/16")}}};
  int slice_watches = 0;
  kube::Store<kube::Pod> pods;
  FakeConfigMaps config_maps;
  std::unique_ptr<Manager> manager;
};

}  // namespace hawser::host
