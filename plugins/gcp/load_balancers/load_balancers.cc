#include "plugins/gcp/load_balancers/load_balancers.h"

#include <utility>

#include "absl/algorithm/container.h"

#include "hawser/base/status.h"
#include "hawser/cloud/load_balancer.h"
#include "plugins/gcp/load_balancers/apply.h"

namespace hawser::gcp {
namespace {

using lb::Goal;
using lb::Kind;

constexpr char kPortsError[] = "LoadBalancerPortsError";
constexpr char kMixedProtocols[] = "LoadBalancerMixedProtocolNotSupported";

// Takes the marks of these kinds off the Service.
void Unmark(const std::set<Kind>& kinds, const pb::Service& service, sdk::CallContext& context) {
  pb::ObjectUpdate update;
  for (const Kind kind : kinds) {
    const lb::KindNames& names = lb::NamesOf(kind);
    if (cloud::HasFinalizer(service, names.finalizer)) {
      update.add_remove_finalizers(names.finalizer);
    }
    if (service.annotations().contains(names.annotation)) {
      update.add_remove_annotations(names.annotation);
    }
  }
  if (update.ByteSizeLong() > 0) context.UpdateObject(update);
}

// The finalizers tell the next run, and other controllers, what may have been built.
absl::Status Mark(const std::set<Kind>& kinds, const pb::Service& service,
                  sdk::CallContext& context) {
  pb::ObjectUpdate update;
  for (const Kind kind : kinds) {
    const char* finalizer = lb::NamesOf(kind).finalizer;
    if (!cloud::HasFinalizer(service, finalizer)) update.add_add_finalizers(finalizer);
  }
  if (update.add_finalizers().empty()) return absl::OkStatus();
  context.UpdateObject(update);
  if (context.dry_run()) return absl::OkStatus();
  return sdk::Pending("the Service's finalizer", absl::Milliseconds(10));
}

void ReportProtocols(const pb::Service& service, sdk::CallContext& context) {
  pb::ObjectUpdate update;
  if (lb::HasMixedProtocols(service)) {
    constexpr char kMessage[] = "LoadBalancer with multiple protocols are not supported";
    pb::Condition& condition = *update.add_set_conditions();
    condition.set_type(kPortsError);
    condition.set_status(pb::CONDITION_STATUS_TRUE);
    condition.set_reason(kMixedProtocols);
    condition.set_message(kMessage);
    context.AddWarning(kMixedProtocols, kMessage);
  } else if (absl::c_any_of(service.conditions(),
                            [](const pb::Condition& each) { return each.type() == kPortsError; })) {
    update.add_remove_conditions(kPortsError);
  } else {
    return;
  }
  context.UpdateObject(update);
}

absl::Status Remove(sdk::CallContext& context, const pb::Service& service, Goal goal,
                    cloud::KeyedMutex& locks) {
  // The slow part comes first and needs no lock. Of Services that go together, the last then finds
  // that nothing uses what they shared.
  if (!context.dry_run()) {
    goal.own_only = true;
    HAWSER_RETURN_IF_ERROR(lb::Converge(context, goal, locks).status());
    goal.own_only = false;
  }
  HAWSER_RETURN_IF_ERROR(lb::Converge(context, goal, locks).status());
  Unmark(goal.kinds, service, context);
  return absl::OkStatus();
}

absl::Status FindHome(sdk::CallContext& context, Goal& goal) {
  lb::Spec& spec = *goal.spec;
  if (spec.kind != Kind::kInternal) return absl::OkStatus();
  HAWSER_ASSIGN_OR_RETURN(goal.home, goal.cluster.Home(context));
  if (goal.home.legacy_network && (spec.global_access || !spec.subnet.empty())) {
    context.AddWarning("ILBOptionsIgnored",
                       "A legacy network has neither subnets nor global access");
    spec.global_access = false;
    spec.subnet.clear();
  }
  return absl::OkStatus();
}

}  // namespace

void LoadBalancers::Describe(pb::DescribeResponse& response) {
  response.mutable_capabilities()->set_load_balancers(true);
  for (const Kind kind : lb::kKinds) {
    response.add_load_balancer_classes(lb::NamesOf(kind).load_balancer_class);
    response.add_finalizers(lb::NamesOf(kind).finalizer);
  }
  lb::Annotations().Describe(response);
}

absl::Status LoadBalancers::Ensure(const Cluster& cluster, const std::string& cluster_id,
                                   sdk::CallContext& context, const pb::Service& service,
                                   BackendSource backends,
                                   pb::EnsureLoadBalancersResponse& response) {
  Goal goal = {cluster, lb::Names(cluster, service, cluster_id), lb::BuiltKinds(service, {})};
  if (service.type() != "LoadBalancer") {
    return goal.kinds.empty() ? absl::OkStatus() : Remove(context, service, goal, locks_);
  }
  HAWSER_ASSIGN_OR_RETURN(const Json found, cluster.compute.Get(context, goal.names.Rule()));
  const JsonView rule(found);
  const Kind kind = lb::WantedKind(service);
  goal.kinds = lb::BuiltKinds(service, rule);
  const bool established = goal.kinds.erase(kind) > 0;
  if (const std::optional<std::string> why = lb::WhyElsewhere(cluster, service, rule)) {
    if (!goal.kinds.empty() && !established) {
      HAWSER_RETURN_IF_ERROR(Mark(goal.kinds, service, context));
      HAWSER_RETURN_IF_ERROR(Remove(context, service, goal, locks_));
    }
    return sdk::ImplementedElsewhere(*why);
  }
  const std::set<Kind> outgoing = goal.kinds;
  goal.kinds.insert(kind);

  ReportProtocols(service, context);
  const absl::StatusOr<lb::Spec> spec = lb::ParseService(service, established, context);
  if (spec.ok()) {
    HAWSER_RETURN_IF_ERROR(Mark(goal.kinds, service, context));
    goal.spec = *spec;
  } else if (lb::HasMixedProtocols(service) && rule.exists()) {
    // What was built before the ports were mixed still serves, so it follows the Nodes.
    goal.spec = lb::Spec{.kind = lb::KindOf(rule)};
    goal.kinds = {lb::KindOf(rule)};
    goal.members_only = true;
  } else {
    return spec.status();
  }
  HAWSER_ASSIGN_OR_RETURN(const std::shared_ptr<const lb::Backends> members, backends());
  goal.backends = members.get();
  HAWSER_RETURN_IF_ERROR(FindHome(context, goal));
  HAWSER_ASSIGN_OR_RETURN(const std::string ip, lb::Converge(context, goal, locks_));
  HAWSER_RETURN_IF_ERROR(spec.status());

  Unmark(outgoing, service, context);
  if (cluster.flags.resource_annotations) {
    pb::ObjectUpdate update;
    (*update.mutable_set_annotations())[lb::NamesOf(kind).annotation] =
        goal.names.BackendFor(*spec).name;
    context.UpdateObject(update);
  }
  if (!ip.empty()) response.add_ingress()->set_ip(ip);
  return absl::OkStatus();
}

absl::Status LoadBalancers::Get(const Cluster& cluster, const sdk::CallContext& context,
                                const pb::Service& service, pb::GetLoadBalancerResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const Json found,
                          cluster.compute.Get(context, lb::Names(cluster, service, "").Rule()));
  const JsonView rule(found);
  response.set_exists(rule.exists());
  if (rule.exists()) response.add_ingress()->set_ip(rule["IPAddress"].Text());
  return absl::OkStatus();
}

absl::Status LoadBalancers::Delete(const Cluster& cluster, const std::string& cluster_id,
                                   sdk::CallContext& context, const pb::Service& service) {
  Goal goal = {cluster, lb::Names(cluster, service, cluster_id), lb::BuiltKinds(service, {})};
  if (goal.kinds.empty()) {
    // Early releases of the predecessor marked nothing, so anything may be there.
    HAWSER_ASSIGN_OR_RETURN(const Json found, cluster.compute.Get(context, goal.names.Rule()));
    if (lb::BuiltKinds(service, JsonView(found)).empty() &&
        lb::WhyElsewhere(cluster, service, JsonView(found)).has_value()) {
      return absl::OkStatus();
    }
    goal.kinds = {Kind::kExternal, Kind::kInternal};
  }
  return Remove(context, service, goal, locks_);
}

}  // namespace hawser::gcp
