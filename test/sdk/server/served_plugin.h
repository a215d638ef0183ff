#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gmock/gmock.h"

#include "hawser/server/plugin.h"
#include "hawser/server/server.h"
#include "test/support/plugin/client.h"
#include "test/support/plugin/helpers.h"
#include "test/support/scoped.h"
#include "test/support/status_matchers.h"

namespace hawser::sdk {

// Runs `work` for each Node, Service, route and volume, with its name.
class ScriptedPlugin final : public Plugin {
 public:
  std::function<absl::Status(CallContext&, const std::string& name)> work =
      [](CallContext&, const std::string&) { return absl::OkStatus(); };
  std::function<absl::Status(ServiceBatch&)> whole_batch;

  absl::Status Describe(const pb::DescribeRequest& /*request*/,
                        pb::DescribeResponse& response) override {
    response.set_name("scripted");
    return absl::OkStatus();
  }
  absl::Status GetInstance(CallContext& context, const pb::GetInstancesRequest& /*request*/,
                           const pb::Node& node, pb::Instance& instance) override {
    instance.set_state(pb::INSTANCE_STATE_NOT_FOUND);
    (*instance.mutable_labels())["odd"] = "a\xff";
    return work(context, node.name());
  }
  absl::Status EnsureLoadBalancers(CallContext& context,
                                   const pb::EnsureLoadBalancersRequest& request,
                                   ServiceBatch& batch) override {
    return whole_batch ? whole_batch(batch) : Plugin::EnsureLoadBalancers(context, request, batch);
  }
  absl::Status EnsureLoadBalancer(CallContext& context,
                                  const pb::EnsureLoadBalancersRequest& /*request*/,
                                  const pb::LoadBalancerSpec& spec,
                                  pb::EnsureLoadBalancersResponse& response) override {
    response.add_ingress()->set_hostname(spec.service().name());
    return work(context, spec.service().name());
  }
  absl::Status DeleteLoadBalancer(CallContext& context,
                                  const pb::DeleteLoadBalancerRequest& request) override {
    return work(context, "delete " + request.service().name());
  }
  absl::Status CreateRoute(CallContext& context, const pb::ChangeRoutesRequest& /*request*/,
                           const pb::Route& route) override {
    return work(context, "create " + route.destination_cidr());
  }
  absl::Status DeleteRoute(CallContext& context, const pb::ChangeRoutesRequest& /*request*/,
                           const pb::Route& route) override {
    return work(context, "delete " + route.destination_cidr());
  }
  absl::Status GetVolumeLabels(CallContext& context, const pb::GetVolumeLabelsRequest& request,
                               pb::GetVolumeLabelsResponse& /*response*/) override {
    return work(context, request.volume().name());
  }
};

// Each Service's UID is its name.
inline pb::EnsureLoadBalancersRequest EnsureRequest(const std::vector<std::string>& names) {
  pb::EnsureLoadBalancersRequest request;
  request.set_cluster_name("lab");
  for (const std::string& name : names) {
    pb::Service& service = *request.add_load_balancers()->mutable_service();
    service.set_namespace_("ns");
    service.set_name(name);
    service.set_uid(name);
  }
  return request;
}

// A ScriptedPlugin behind a real socket.
class ServedPlugin : public testing::Test {
 protected:
  void SetUp() override {
    auto started = Server::Start(socket, plugin);
    ASSERT_THAT(started, IsOk());
    server = *std::move(started);
  }

  ScopedFolder folder;
  ScopedLog log;
  const std::string socket = folder / "new/plugin.sock";
  ScriptedPlugin plugin;
  std::unique_ptr<Server> server;
  PluginClient client{socket};
};

}  // namespace hawser::sdk
