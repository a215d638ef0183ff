#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "host/kube/model/objects.h"
#include "host/kube/model/store.h"
#include "host/kube/model/whole_object.h"
#include "host/providers/plugin.h"

namespace hawser::host {

// Second caches, of whole objects, which stay empty until a plugin asks for Inputs.object_json.
struct WholeObjects {
  kube::Store<kube::WholeObject> nodes;
  kube::Store<kube::WholeObject> services;
  // Starts both watches. It is called at most once.
  std::function<void()> watch;
  // The caches that requests are made from, which these may lag behind. Null if requests come from
  // a copy that is older than both watches.
  const kube::Store<kube::Node>* node_source = nullptr;
  const kube::Store<kube::Service>* service_source = nullptr;
};

// Adds `json` to the Nodes and Services in the calls of a plugin that asks for it. The calls of any
// other pass through.
class WholeObjectsPlugin final : public Plugin {
 public:
  WholeObjectsPlugin(Executor& executor, Plugin& plugin, WholeObjects& objects)
      : executor_(executor), plugin_(plugin), objects_(objects) {}

  [[nodiscard]] const std::string& name() const override { return plugin_.name(); }
  [[nodiscard]] const pb::DescribeResponse* description() const override {
    return plugin_.description();
  }
  [[nodiscard]] const absl::Status& health() const override { return plugin_.health(); }
  [[nodiscard]] absl::Time down_since() const override { return plugin_.down_since(); }
  Subscription OnChange(std::function<void()> handler) override {
    return plugin_.OnChange(std::move(handler));
  }

  Future<absl::StatusOr<pb::GetInstancesResponse>> GetInstances(
      const pb::GetInstancesRequest& request, const TraceContext& caller) override {
    return Call(&Plugin::GetInstances, request, caller);
  }
  std::shared_ptr<EnsureStream> EnsureLoadBalancers(const pb::EnsureLoadBalancersRequest& request,
                                                    const TraceContext& caller) override;
  Future<absl::StatusOr<pb::DeleteLoadBalancerResponse>> DeleteLoadBalancer(
      const pb::DeleteLoadBalancerRequest& request, const TraceContext& caller) override {
    return Call(&Plugin::DeleteLoadBalancer, request, caller);
  }
  Future<absl::StatusOr<pb::ListRoutesResponse>> ListRoutes(const pb::ListRoutesRequest& request,
                                                            const TraceContext& caller) override {
    return Call(&Plugin::ListRoutes, request, caller);
  }
  Future<absl::StatusOr<pb::ChangeRoutesResponse>> ChangeRoutes(
      const pb::ChangeRoutesRequest& request, const TraceContext& caller) override {
    return Call(&Plugin::ChangeRoutes, request, caller);
  }
  Future<absl::StatusOr<pb::GetVolumeLabelsResponse>> GetVolumeLabels(
      const pb::GetVolumeLabelsRequest& request, const TraceContext& caller) override {
    return plugin_.GetVolumeLabels(request, caller);
  }

 private:
  template <typename Request, typename Result>
  using Method = Future<Result> (Plugin::*)(const Request&, const TraceContext&);

  template <typename Request, typename Result>
  Future<Result> Call(Method<Request, Result> method, const Request& request,
                      const TraceContext& caller) {
    return asks() ? tasks_.Start(FillAndCall(method, request, caller))
                  : (plugin_.*method)(request, caller);
  }
  template <typename Request, typename Result>
  Task<Result> FillAndCall(Method<Request, Result> method, Request request, TraceContext caller) {
    if (absl::Status filled = co_await Fill(request); !filled.ok()) co_return filled;
    co_return co_await (plugin_.*method)(request, caller);
  }
  Task<> FillAndEnsure(pb::EnsureLoadBalancersRequest request, TraceContext caller,
                       std::shared_ptr<EnsureStream> stream);

  [[nodiscard]] bool asks() const {
    return description() != nullptr && description()->inputs().object_json();
  }
  Task<absl::Status> Fill(google::protobuf::Message& request);

  Executor& executor_;
  Plugin& plugin_;
  WholeObjects& objects_;
  TaskGroup tasks_;
};

}  // namespace hawser::host
