#include "plugins/alibaba/load_balancers/load_balancers.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/cloud/crypto.h"
#include "hawser/cloud/load_balancer.h"
#include "hawser/server/service.h"
#include "plugins/alibaba/load_balancers/apply.h"
#include "plugins/alibaba/load_balancers/diff.h"

namespace hawser::alibaba::lb {
namespace {

constexpr char kBalancerLabel[] = "service.k8s.alibaba/loadbalancer-id";
constexpr char kSecurityGroupLabel[] = "service.k8s.alibaba/security-group-id";
constexpr char kHashLabel[] = "service.beta.kubernetes.io/hash";

using Ingresses = google::protobuf::RepeatedPtrField<pb::Ingress>;

// An empty value removes the label.
void SetLabels(sdk::CallContext& context, const pb::Service& service, const StringMap& labels) {
  pb::ObjectUpdate update;
  for (const auto& [key, value] : labels) {
    if (ValueOf(service.labels(), key) == value) continue;
    if (value.empty()) {
      update.add_remove_labels(key);
    } else {
      (*update.mutable_set_labels())[key] = value;
    }
  }
  if (update.ByteSizeLong() > 0) context.UpdateObject(update);
}

absl::Status FillIngress(const Cluster& cluster, const sdk::CallContext& context, const Spec& spec,
                         const Balancer& balancer, Ingresses& ingress) {
  if (!spec.classic() || !spec.hostname.empty()) {
    ingress.Add()->set_hostname(
        spec.classic() ? spec.hostname : absl::AsciiStrToLower(balancer.fields.Text("DNSName")));
    return absl::OkStatus();
  }
  StringSet addresses;
  if (spec.show_eips) {
    const Fields filter = {{"AssociatedInstanceType", "SlbInstance"},
                           {"AssociatedInstanceId", balancer.id},
                           {"PageSize", "50"}};
    HAWSER_ASSIGN_OR_RETURN(const std::vector<Fields> eips,
                            cluster.client.List(context, Product::kVpc, "DescribeEipAddresses",
                                                filter, "EipAddresses.EipAddress"));
    for (const Fields& eip : eips) addresses.insert(eip.Text("IpAddress"));
  }
  if (addresses.empty()) addresses.insert(balancer.fields.Text("Address"));
  for (const std::string& address : addresses) ingress.Add()->set_ip(address);
  return absl::OkStatus();
}

absl::Status RemoveFrom(const Cluster& cluster, sdk::CallContext& context, const Identity& identity,
                        const Observed& observed) {
  const Plan plan = DiffRemoval(identity, observed, cluster.flags.servers_per_call);
  return Apply(cluster, context, identity, plan).status;
}

// The annotation that names a reused load balancer may have come or gone since the Service got
// one, so this looks for both that and one of its own.
absl::Status Remove(const Cluster& cluster, sdk::CallContext& context, const pb::Service& service,
                    Kind kind) {
  Identity reused = Identify(kind, cluster.config, service);
  Identity own = reused;
  own.reused_id.clear();
  own.shared_groups.clear();
  if (cloud::HasFinalizer(service, own.dialect().finalizer)) {
    const std::string id = ValueOf(service.labels(), kBalancerLabel);
    if (id.starts_with(own.dialect().id_prefix)) own.recorded_id = id;
    const std::string group = ValueOf(service.labels(), kSecurityGroupLabel);
    if (group.starts_with("sg-")) own.recorded_security_group = group;
  }
  const bool had_ranges = !service.load_balancer_source_ranges().empty() ||
                          service.labels().contains(kSecurityGroupLabel);
  HAWSER_ASSIGN_OR_RETURN(Observed observed, ObserveForRemoval(cluster, context, own, had_ranges));
  const std::string own_id = observed.balancer.has_value() ? observed.balancer->id : "";
  if (reused.reused() && reused.reused_id == own_id) own.preserve = true;
  if (!reused.reused() && kind != Kind::kApplication && own_id.empty() && !own.preserve) {
    // With that annotation gone, the listeners that name this Service are still its own.
    reused.reused_id = own.recorded_id;
  }
  if (reused.reused() && reused.reused_id != own_id) {
    HAWSER_ASSIGN_OR_RETURN(Observed guest, ObserveForRemoval(cluster, context, reused, false));
    // Both have listed the region's tagged groups. Those of its own load balancer go after that.
    const auto on_own = [&](const Group& group) {
      return absl::c_linear_search(group.fields.List("RelatedLoadBalancerIds[]"), own_id);
    };
    std::erase_if(guest.groups, on_own);
    std::erase_if(observed.groups, std::not_fn(on_own));
    HAWSER_RETURN_IF_ERROR(RemoveFrom(cluster, context, reused, guest));
  }
  return RemoveFrom(cluster, context, own, observed);
}

// Pending until the Service carries this kind's finalizer, and no other kind's.
absl::Status TakeFinalizer(const Cluster& cluster, sdk::CallContext& context,
                           const pb::Service& service, const Dialect& wanted) {
  pb::ObjectUpdate update;
  for (const Dialect& other : kDialects) {
    if (other.kind == wanted.kind || !cloud::HasFinalizer(service, other.finalizer)) continue;
    if (!service.ingress().empty()) {
      if (cloud::HasFinalizer(service, wanted.finalizer)) continue;
      return absl::InvalidArgumentError(absl::StrCat("the Service's ", other.name,
                                                     " cannot become ", wanted.name,
                                                     "; create the Service again"));
    }
    HAWSER_RETURN_IF_ERROR(Remove(cluster, context, service, other.kind));
    update.add_remove_finalizers(other.finalizer);
  }
  if (!cloud::HasFinalizer(service, wanted.finalizer)) update.add_add_finalizers(wanted.finalizer);
  if (update.ByteSizeLong() == 0) return absl::OkStatus();
  context.UpdateObject(update);
  if (context.dry_run()) return absl::OkStatus();
  return sdk::Pending("adding the finalizer", absl::Milliseconds(10));
}

}  // namespace

// What the Services of one call share.
struct LoadBalancers::Call {
  const Cluster& cluster;
  const pb::EnsureLoadBalancersRequest& request;
  StringSet live_services;
  cloud::SharedCache<StringSet> instances;
};

void LoadBalancers::Describe(pb::DescribeResponse& response) {
  response.mutable_capabilities()->set_load_balancers(true);
  response.add_load_balancer_classes(kNlbClass);
  response.add_load_balancer_classes(kAlbClass);
  for (const Dialect& dialect : kDialects) response.add_finalizers(dialect.finalizer);
  response.set_replaces_generic_finalizer(true);
  pb::Inputs& inputs = *response.mutable_inputs();
  // Of every Service: even under the policy Cluster, Pods on virtual Nodes are backends.
  inputs.add_endpoints();
  inputs.add_readiness_gate_prefixes(kReadinessGatePrefix);
  inputs.set_other_services(true);
  inputs.set_node_labels(true);
  inputs.set_node_readiness(true);
  AnnotationsTable().Describe(response);
}

void LoadBalancers::Ensure(const Cluster& cluster, const pb::EnsureLoadBalancersRequest& request,
                           sdk::ServiceBatch& batch) {
  Call call = {cluster, request, {}, cloud::SharedCache<StringSet>()};
  for (const pb::Service& service : request.other_services()) {
    call.live_services.insert(sdk::ServiceName(service));
  }
  for (const pb::LoadBalancerSpec& spec : request.load_balancers()) {
    call.live_services.insert(sdk::ServiceName(spec.service()));
  }
  batch.ForEach([&](sdk::ClaimedService& claimed) { return EnsureOne(call, claimed); });
}

absl::Status LoadBalancers::EnsureOne(Call& call, sdk::ClaimedService& claimed) {
  const Cluster& cluster = call.cluster;
  sdk::CallContext& context = claimed.context();
  const pb::Service& service = claimed.spec().service();
  const std::optional<Kind> kind = KindOf(cluster.config, service);
  if (!kind.has_value())
    return sdk::ImplementedElsewhere("its annotations name another controller");
  HAWSER_ASSIGN_OR_RETURN(const Spec spec, Parse(*kind, cluster.config, service, context));
  if (!service.has_endpoints() && spec.backends.mode != BackendRules::Mode::kCluster) {
    return absl::FailedPreconditionError("the Service came without its endpoints");
  }
  HAWSER_RETURN_IF_ERROR(TakeFinalizer(cluster, context, service, spec.dialect()));

  HAWSER_ASSIGN_OR_RETURN(const Observed observed, Observe(cluster, context, spec));
  Backends backends = SelectBackends(spec, observed, service, call.request.nodes());
  HAWSER_RETURN_IF_ERROR(
      ResolveBackends(cluster, context, spec, observed, call.instances, backends));
  std::optional<Balancer> balancer = observed.balancer;
  if (balancer.has_value()) ForgetClientToken(service);
  HAWSER_ASSIGN_OR_RETURN(
      const Plan plan,
      Diff({cluster.config, service, spec, observed, backends, call.live_services,
            static_cast<size_t>(cluster.flags.servers_per_call),
            balancer.has_value() || context.dry_run() ? "" : ClientToken(service)}));
  const Outcome outcome = Apply(cluster, context, spec, plan);

  const std::string id = ValueOf(outcome.ids, kBalancerSymbol);
  if (id.empty()) return outcome.status;
  SetLabels(
      context, service,
      {{kBalancerLabel, id}, {kSecurityGroupLabel, ValueOf(outcome.ids, kSecurityGroupSymbol)}});
  SetReadinessGates(spec, service, backends, outcome.registered, claimed.response());
  HAWSER_RETURN_IF_ERROR(outcome.status);
  if (!balancer.has_value()) {
    HAWSER_ASSIGN_OR_RETURN(balancer, ReadBalancer(cluster, context, spec, id));
    if (!balancer.has_value()) return sdk::Pending(id + " is not listed yet", absl::Seconds(1));
    ForgetClientToken(service);
  }
  return FillIngress(cluster, context, spec, *balancer, *claimed.response().mutable_ingress());
}

absl::Status LoadBalancers::Get(const Cluster& cluster, const sdk::CallContext& context,
                                const pb::Service& service, pb::GetLoadBalancerResponse& response) {
  const std::optional<Kind> kind = KindOf(cluster.config, service);
  if (!kind.has_value()) return absl::OkStatus();
  // Mistakes and Warnings are for the ensure to report.
  sdk::CallContext quiet;
  const Spec spec = Parse(*kind, cluster.config, service, quiet)
                        .value_or(Spec{Identify(*kind, cluster.config, service)});
  HAWSER_ASSIGN_OR_RETURN(const auto balancer, FindBalancer(cluster, context, spec));
  if (!balancer.has_value()) return absl::OkStatus();
  response.set_exists(true);
  return FillIngress(cluster, context, spec, *balancer, *response.mutable_ingress());
}

absl::Status LoadBalancers::Delete(const Cluster& cluster, sdk::CallContext& context,
                                   const pb::Service& service) {
  if (!context.dry_run()) ForgetClientToken(service);
  // The Service may have lost its class, but its finalizer tells what it had.
  const bool marked = absl::c_any_of(
      kDialects, [&](const Dialect& each) { return cloud::HasFinalizer(service, each.finalizer); });
  const std::optional<Kind> kind = KindOf(cluster.config, service);
  if (!marked && !kind.has_value()) return absl::OkStatus();
  for (const Dialect& dialect : kDialects) {
    if (marked && !cloud::HasFinalizer(service, dialect.finalizer)) continue;
    const absl::Status status = Remove(cluster, context, service, dialect.kind);
    // A policy need not allow the products that the cluster does not use.
    if (!marked && dialect.kind != kind && absl::IsPermissionDenied(status)) continue;
    HAWSER_RETURN_IF_ERROR(status);
  }
  SetLabels(context, service, {{kBalancerLabel, ""}, {kSecurityGroupLabel, ""}, {kHashLabel, ""}});
  return absl::OkStatus();
}

std::string LoadBalancers::ClientToken(const pb::Service& service) {
  // The cloud refuses a token that comes again with other parameters.
  const StringMap annotations(service.annotations().begin(), service.annotations().end());
  const std::string digest = cloud::Hex(cloud::Sha256(cloud::Listed(annotations))).substr(0, 8);
  const absl::MutexLock lock(&mutex_);
  return absl::StrCat(tokens_.emplace(service.uid(), cloud::RandomUuid()).first->second, "-",
                      digest);
}

void LoadBalancers::ForgetClientToken(const pb::Service& service) {
  const absl::MutexLock lock(&mutex_);
  tokens_.erase(service.uid());
}

}  // namespace hawser::alibaba::lb
