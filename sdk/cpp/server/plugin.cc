#include "hawser/server/plugin.h"

#include <set>

#include "absl/strings/str_cat.h"

#include "hawser/server/parallel.h"

namespace hawser::sdk {
namespace {

// Enough to hide a cloud's latency, and few enough not to be throttled at once.
constexpr size_t kConcurrentLookups = 16;

absl::Status NotImplemented(absl::string_view method) {
  return absl::UnimplementedError(absl::StrCat("the plugin does not implement ", method));
}

}  // namespace

absl::Status Plugin::GetInstance(CallContext& /*context*/,
                                 const pb::GetInstancesRequest& /*request*/,
                                 const pb::Node& /*node*/, pb::Instance& /*instance*/) {
  return NotImplemented("GetInstances");
}

absl::Status Plugin::GetInstances(CallContext& context, const pb::GetInstancesRequest& request,
                                  pb::GetInstancesResponse& response) {
  std::vector<pb::Instance*> instances;
  for (const pb::Node& node : request.nodes()) {
    instances.push_back(response.add_instances());
    instances.back()->set_node_name(node.name());
  }
  ParallelFor(instances.size(), kConcurrentLookups, [&](size_t index) {
    const pb::Node& node = request.nodes(static_cast<int>(index));
    pb::Instance& instance = *instances[index];
    pb::Result result = context.RunItem({"node", node.name()}, [&](CallContext& item) {
      return GetInstance(item, request, node, instance);
    });
    // What a failed lookup had filled in must not be taken for an answer.
    if (result.outcome() != pb::OUTCOME_DONE) instance.Clear();
    instance.set_node_name(node.name());
    *instance.mutable_result() = std::move(result);
  });
  return absl::OkStatus();
}

absl::Status Plugin::EnsureLoadBalancer(CallContext& /*context*/,
                                        const pb::EnsureLoadBalancersRequest& /*request*/,
                                        const pb::LoadBalancerSpec& /*spec*/,
                                        pb::EnsureLoadBalancersResponse& /*response*/) {
  return NotImplemented("EnsureLoadBalancers");
}

absl::Status Plugin::EnsureLoadBalancers(CallContext& /*context*/,
                                         const pb::EnsureLoadBalancersRequest& request,
                                         ServiceBatch& batch) {
  batch.ForEach([&](ClaimedService& service) {
    return EnsureLoadBalancer(service.context(), request, service.spec(), service.response());
  });
  return absl::OkStatus();
}

absl::Status Plugin::GetLoadBalancer(CallContext& /*context*/,
                                     const pb::GetLoadBalancerRequest& /*request*/,
                                     pb::GetLoadBalancerResponse& /*response*/) {
  return NotImplemented("GetLoadBalancer");
}

absl::Status Plugin::DeleteLoadBalancer(CallContext& /*context*/,
                                        const pb::DeleteLoadBalancerRequest& /*request*/) {
  return NotImplemented("DeleteLoadBalancer");
}

absl::Status Plugin::ListRoutes(CallContext& /*context*/, const pb::ListRoutesRequest& /*request*/,
                                pb::ListRoutesResponse& /*response*/) {
  return NotImplemented("ListRoutes");
}

absl::Status Plugin::CreateRoute(CallContext& /*context*/,
                                 const pb::ChangeRoutesRequest& /*request*/,
                                 const pb::Route& /*route*/) {
  return NotImplemented("ChangeRoutes");
}

absl::Status Plugin::DeleteRoute(CallContext& /*context*/,
                                 const pb::ChangeRoutesRequest& /*request*/,
                                 const pb::Route& /*route*/) {
  return NotImplemented("ChangeRoutes");
}

absl::Status Plugin::ChangeRoutes(CallContext& context, const pb::ChangeRoutesRequest& request,
                                  pb::ChangeRoutesResponse& response) {
  std::set<std::string> still_there;
  for (const pb::Route& route : request.deletes()) {
    pb::Result& result = *response.add_delete_results();
    result = context.RunItem({"route", route.destination_cidr()},
                             [&](CallContext& item) { return DeleteRoute(item, request, route); });
    if (result.outcome() != pb::OUTCOME_DONE) still_there.insert(route.destination_cidr());
  }
  for (const pb::Route& route : request.creates()) {
    *response.add_create_results() =
        context.RunItem({"route", route.destination_cidr()}, [&](CallContext& item) {
          if (still_there.contains(route.destination_cidr())) {
            return absl::FailedPreconditionError(
                absl::StrCat("the old route to ", route.destination_cidr(), " was not deleted"));
          }
          return CreateRoute(item, request, route);
        });
  }
  return absl::OkStatus();
}

absl::Status Plugin::GetVolumeLabels(CallContext& /*context*/,
                                     const pb::GetVolumeLabelsRequest& /*request*/,
                                     pb::GetVolumeLabelsResponse& /*response*/) {
  return NotImplemented("GetVolumeLabels");
}

}  // namespace hawser::sdk
