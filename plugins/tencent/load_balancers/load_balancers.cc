#include "plugins/tencent/load_balancers/load_balancers.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/cloud/load_balancer.h"
#include "plugins/tencent/load_balancers/apply.h"
#include "plugins/tencent/load_balancers/diff.h"
#include "plugins/tencent/load_balancers/ownership.h"

namespace hawser::tencent::lb {
namespace {

void FillIngress(const Balancer& balancer, google::protobuf::RepeatedPtrField<pb::Ingress>& list) {
  for (const std::string& address : balancer.addresses) list.Add()->set_ip(address);
  if (list.empty() && !balancer.domain.empty()) {
    list.Add()->set_hostname(absl::AsciiStrToLower(balancer.domain));
  }
}

// The Nodes of one call, and what its Services have learnt of their instances. Thread-safe.
class Fleet {
 public:
  Fleet(const Cluster& cluster, const pb::EnsureLoadBalancersRequest& request)
      : cluster_(cluster), request_(request) {
    for (const pb::Node& node : request.nodes()) {
      if (const auto id = InstanceIdOf(node.provider_id())) instance_ids_.insert(*id);
      if (node.backend() && node.provider_id().empty()) addresses_.insert(LookupAddressOf(node));
    }
    addresses_.erase("");
  }

  [[nodiscard]] const cloud::StringSet& instance_ids() const { return instance_ids_; }

  // A Node whose instance cannot be told is added to `skipped`.
  absl::StatusOr<std::vector<Backend>> Backends(const sdk::CallContext& context,
                                                cloud::StringSet& skipped) {
    HAWSER_ASSIGN_OR_RETURN(const auto by_address, by_address_.Get(context, [&] {
      return cluster_.InstancesByAddress(context, addresses_);
    }));
    std::vector<Backend> backends;
    for (const pb::Node& node : request_.nodes()) {
      if (!node.backend()) continue;
      std::optional<std::string> id = InstanceIdOf(node.provider_id());
      if (node.provider_id().empty() && by_address->contains(LookupAddressOf(node))) {
        id = by_address->at(LookupAddressOf(node)).id;
      }
      if (id.has_value()) {
        backends.push_back({node.name(), *id, !node.undecided()});
      } else if (!node.undecided()) {
        skipped.insert(node.name());
      }
    }
    return backends;
  }

  // The instances that `plan` would register, and that would fail the write for the others too.
  absl::StatusOr<cloud::StringSet> Unfit(const sdk::CallContext& context, const Plan& plan) {
    cloud::StringSet ids;
    for (const Plan::Step& step : plan.steps) {
      ids.insert(step.operation.joining.begin(), step.operation.joining.end());
    }
    HAWSER_ASSIGN_OR_RETURN(const auto found, by_ids_.Get(context, cloud::Listed(ids), [&] {
      return cluster_.InstancesById(context, ids);
    }));
    for (const auto& [id, instance] : *found) {
      if (!instance.destroyed() && instance.state != "SHUTDOWN" &&
          instance.vpc_id == cluster_.config.vpc_id) {
        ids.erase(id);
      }
    }
    return ids;
  }

 private:
  const Cluster& cluster_;
  const pb::EnsureLoadBalancersRequest& request_;
  cloud::StringSet instance_ids_;
  cloud::StringSet addresses_;
  cloud::SharedValue<Instances> by_address_;
  cloud::SharedCache<Instances> by_ids_;
};

absl::StatusOr<Plan> PlanWithFitBackends(sdk::CallContext& context, Fleet& fleet, Desired desired,
                                         const std::optional<Balancer>& balancer,
                                         const Observed& observed) {
  cloud::StringSet skipped;
  HAWSER_ASSIGN_OR_RETURN(desired.backends, fleet.Backends(context, skipped));
  Plan plan = Diff(desired, balancer, observed);
  HAWSER_ASSIGN_OR_RETURN(const cloud::StringSet unfit, fleet.Unfit(context, plan));
  if (!unfit.empty()) {
    std::erase_if(desired.backends, [&](const Backend& backend) {
      if (unfit.contains(backend.instance_id)) skipped.insert(backend.node);
      return unfit.contains(backend.instance_id);
    });
    plan = Diff(desired, balancer, observed);
  }
  if (skipped.empty()) return plan;
  const std::string problem = "These Nodes have no usable instance in " + desired.vpc_id;
  HAWSER_RETURN_IF_ERROR(cloud::CheckBackendsRemain(desired.backends.size(), skipped, problem));
  plan.notices.push_back(
      {"BackendsSkipped", absl::StrCat(problem, ": ", cloud::FirstFew(skipped))});
  return plan;
}

// The host watches the endpoints only of Services that have the annotation.
absl::Status AskForEndpoints(sdk::CallContext& context) {
  pb::ObjectUpdate update;
  (*update.mutable_set_annotations())[Annotations().Key(kFollowEndpoints)] = "true";
  context.UpdateObject(update);
  if (context.dry_run()) return absl::OkStatus();
  return sdk::Pending("the Service's endpoints", absl::Milliseconds(100));
}

absl::Status EnsureOne(const Cluster& cluster, Fleet& fleet, sdk::CallContext& context,
                       const pb::Service& service, pb::EnsureLoadBalancersResponse& response) {
  if (!AnnotationOf(service, kTkeOwned).empty()) {
    return sdk::ImplementedElsewhere(
        absl::StrCat("the annotation ", kTkeOwned, " marks the Service as TKE's"));
  }
  HAWSER_ASSIGN_OR_RETURN(Search search,
                          FindBalancer(cluster, context, service, fleet.instance_ids()));
  HAWSER_RETURN_IF_ERROR(search.obstacle);
  std::optional<Balancer>& balancer = search.balancer;
  Origin origin = Origin::kNone;
  if (balancer.has_value()) {
    origin = balancer->adopted() ? Origin::kAdopted : Origin::kCreated;
    RecordBalancer(context, service, balancer->id, balancer->adopted());
  }
  Desired desired = {.vpc_id = cluster.config.vpc_id,
                     .tags = {{kServiceTag, service.uid()}, {kClusterTag, cluster.id(context)}}};
  HAWSER_ASSIGN_OR_RETURN(desired.spec, ParseSpec(context, service, origin));
  if (desired.spec.needs_endpoints) HAWSER_RETURN_IF_ERROR(AskForEndpoints(context));

  Observed observed;
  if (balancer.has_value()) {
    if (balancer->isolated) {
      return absl::FailedPreconditionError(absl::StrCat("Tencent Cloud has isolated load balancer ",
                                                        balancer->id,
                                                        "; check the account's balance"));
    }
    HAWSER_RETURN_IF_ERROR(CheckCreated(context, *balancer));
    HAWSER_ASSIGN_OR_RETURN(observed, Observe(cluster, context, *balancer));
  } else if (!service.ingress().empty()) {
    context.AddWarning("LoadBalancerLost",
                       "The load balancer no longer exists. A new one gets another address");
  }
  HAWSER_ASSIGN_OR_RETURN(
      Plan plan, PlanWithFitBackends(context, fleet, std::move(desired), balancer, observed));
  if (!balancer.has_value() && !service.ingress().empty()) plan.steps.front().ChangesAddress();
  HAWSER_RETURN_IF_ERROR(Apply(cluster, context, service, plan, observed, balancer));
  if (!balancer.has_value()) return absl::OkStatus();  // A dry run.
  FillIngress(*balancer, *response.mutable_ingress());
  if (!response.ingress().empty()) return absl::OkStatus();
  return sdk::Pending("the address of load balancer " + balancer->id, absl::Seconds(5));
}

}  // namespace

void Describe(pb::DescribeResponse& response) {
  response.mutable_capabilities()->set_load_balancers(true);
  Annotations().Describe(response);
  pb::ServiceSelector& selector = *response.mutable_inputs()->add_endpoints();
  selector.set_annotation(Annotations().Key(kFollowEndpoints));
  for (const char* value : {"true", "t", "1"}) selector.add_annotation_values(value);
}

void Ensure(const Cluster& cluster, const pb::EnsureLoadBalancersRequest& request,
            sdk::ServiceBatch& batch) {
  Fleet fleet(cluster, request);
  batch.ForEach([&](sdk::ClaimedService& claimed) {
    return EnsureOne(cluster, fleet, claimed.context(), claimed.spec().service(),
                     claimed.response());
  });
}

absl::Status Get(const Cluster& cluster, const sdk::CallContext& context,
                 const pb::Service& service, pb::GetLoadBalancerResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const Search search, FindBalancer(cluster, context, service, {}));
  response.set_exists(search.balancer.has_value());
  if (search.balancer.has_value()) FillIngress(*search.balancer, *response.mutable_ingress());
  return absl::OkStatus();
}

absl::Status Delete(const Cluster& cluster, sdk::CallContext& context, const pb::Service& service) {
  HAWSER_ASSIGN_OR_RETURN(Search search, FindBalancer(cluster, context, service, {}));
  if (search.balancer.has_value()) {
    HAWSER_RETURN_IF_ERROR(CheckCreated(context, *search.balancer));
    HAWSER_ASSIGN_OR_RETURN(const Observed observed, Observe(cluster, context, *search.balancer));
    HAWSER_RETURN_IF_ERROR(Apply(cluster, context, service, DiffRemoval(*search.balancer, observed),
                                 observed, search.balancer));
  } else if (!search.obstacle.ok()) {
    context.AddEvent("NothingDeleted",
                     absl::StrCat("No load balancer was deleted: ", search.obstacle.message()));
  }
  EraseRecord(context, service);
  return absl::OkStatus();
}

}  // namespace hawser::tencent::lb
