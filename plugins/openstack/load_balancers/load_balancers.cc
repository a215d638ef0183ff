#include "plugins/openstack/load_balancers/load_balancers.h"

#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/compare.h"
#include "plugins/openstack/load_balancers/annotations.h"
#include "plugins/openstack/load_balancers/apply.h"
#include "plugins/openstack/load_balancers/diff.h"

namespace hawser::openstack::lb {
namespace {

// A Service with bad annotations must still be found and deleted.
Spec ParseLeniently(const Client& client, const sdk::CallContext& context,
                    const pb::Service& service) {
  cloud::AnnotationReader reader(Annotations(), service);
  return ParseService(client.config().balancers, context.cluster_name(), service, reader);
}

// An empty value removes the annotation.
void Record(sdk::CallContext& context, const pb::Service& service, const char* name,
            const std::string& value) {
  const std::string key = Annotations().Key(name);
  if (cloud::ValueOf(service.annotations(), key) == value) return;
  pb::ObjectUpdate update;
  if (value.empty()) {
    update.add_remove_annotations(key);
  } else {
    (*update.mutable_set_annotations())[key] = value;
  }
  context.UpdateObject(update);
}

pb::Ingress IngressOf(const BalancerConfig& config, const Spec& spec, const std::string& address) {
  pb::Ingress ingress;
  if (!spec.hostname.empty()) {
    ingress.set_hostname(spec.hostname);
  } else if (spec.proxy_protocol && spec.ipv4 && !config.hostname_suffix.empty()) {
    ingress.set_hostname(absl::StrCat(address, ".", config.hostname_suffix));
  } else {
    ingress.set_ip(address);
    ingress.set_ip_mode(spec.proxy_protocol ? "Proxy" : "VIP");
  }
  return ingress;
}

// The id of the one that serves the Service. Empty if there is none.
absl::StatusOr<std::string> OnlyLiveId(const std::vector<Balancer>& named) {
  cloud::StringSet ids;
  for (const Balancer& each : named) {
    if (each.status() != "PENDING_DELETE") ids.insert(each.id());
  }
  if (ids.size() <= 1) return ids.empty() ? "" : *ids.begin();
  return absl::FailedPreconditionError(absl::StrCat(
      "several load balancers have this Service's name: ", cloud::FirstFew(ids),
      "; delete the others, or name one in the annotation ", Annotations().Key(kBalancerId)));
}

// A load balancer that ended in ERROR before anyone could use it is deleted, so that the next sync
// starts afresh. Any other is only reported.
absl::Status DiscardIfStillborn(Client& client, sdk::CallContext& context, const Spec& spec,
                                const Balancer& balancer) {
  // The id is recorded once it has been ACTIVE.
  const bool used = spec.has_ingress || spec.balancer_id == balancer.id() ||
                    !balancer.others().empty() ||
                    (!spec.recorded_address.empty() &&
                     spec.recorded_address == balancer.item["vip_address"].Text());
  if (balancer.status() != "ERROR" || !balancer.created_here || used) return absl::OkStatus();
  HAWSER_ASSIGN_OR_RETURN(const auto floating_ip,
                          Observer(client, context, spec).AttachedFloatingIp(balancer));
  // A port of the user's may have come with one.
  if (floating_ip.has_value() && spec.port_id.empty()) return absl::OkStatus();
  cloud::ChangePlan plan;
  plan.Delete("LoadBalancer", balancer.item.name(), [&] {
    return client.Delete(context, Balancers(), balancer.id(), {{"cascade", "true"}});
  });
  HAWSER_RETURN_IF_ERROR(plan.Apply(context));
  return absl::UnavailableError(absl::StrCat(
      "the new load balancer ", balancer.id(),
      " ended in the state ERROR, for a reason that only Octavia's log has. It is deleted, "
      "and will be made again"));
}

}  // namespace

absl::StatusOr<LoadBalancers::Held> LoadBalancers::Hold(Observer& observer,
                                                        const sdk::CallContext& context,
                                                        const std::string& id) {
  if (id.empty()) return Held();
  HAWSER_ASSIGN_OR_RETURN(cloud::KeyedMutex::Guard turn, locks_.Lock(context, id));
  HAWSER_ASSIGN_OR_RETURN(std::optional<Balancer> balancer, observer.WithId(id));
  return Held{std::move(turn), std::move(balancer)};
}

absl::StatusOr<LoadBalancers::Held> LoadBalancers::HoldForEnsure(Observer& observer,
                                                                 sdk::CallContext& context,
                                                                 const Spec& spec) {
  if (!spec.balancer_id.empty()) {
    absl::StatusOr<Held> held = Hold(observer, context, spec.balancer_id);
    if (!held.ok() || held->balancer.has_value()) return held;
    // Only an id that a controller left on a Service which has since been of another type is
    // dropped.
    if (spec.has_ingress || spec.recorded_address.empty()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "annotation ", Annotations().Key(kBalancerId), ": there is no load balancer ",
          QuotedExcerpt(spec.balancer_id), "; remove the annotation to get a new one"));
    }
  }
  HAWSER_ASSIGN_OR_RETURN(const std::vector<Balancer> named, observer.Named());
  HAWSER_ASSIGN_OR_RETURN(const std::string id, OnlyLiveId(named));
  return Hold(observer, context, id);
}

absl::Status LoadBalancers::Ensure(Client& client, sdk::CallContext& context,
                                   const pb::Service& service, const Nodes& nodes,
                                   pb::EnsureLoadBalancersResponse& response) {
  const BalancerConfig& config = client.config().balancers;
  cloud::AnnotationReader reader(Annotations(), service);
  const Spec spec = ParseService(config, context.cluster_name(), service, reader);
  HAWSER_RETURN_IF_ERROR(reader.Report(context));

  Observer observer(client, context, spec);
  HAWSER_ASSIGN_OR_RETURN(const Held held, HoldForEnsure(observer, context, spec));
  const std::string id = held.balancer.has_value() ? held.balancer->id() : "";
  if (held.balancer.has_value()) {
    HAWSER_RETURN_IF_ERROR(DiscardIfStillborn(client, context, spec, *held.balancer));
    HAWSER_RETURN_IF_ERROR(CheckActive(*held.balancer, absl::Now()));
  }
  Record(context, service, kBalancerId, id);
  HAWSER_ASSIGN_OR_RETURN(State state, observer.ForEnsure(held.balancer, nodes));
  HAWSER_ASSIGN_OR_RETURN(Plan plan, PlanEnsure(config, spec, std::move(state)));
  // So that cloud-provider-openstack keeps the monitor after a rollback.
  if (plan.implies_monitor) Record(context, service, kEnableMonitor, "true");
  HAWSER_RETURN_IF_ERROR(Apply(client, context, id, plan));
  if (!plan.address.empty()) {
    Record(context, service, kAddress, plan.address);
    *response.add_ingress() = IngressOf(config, spec, plan.address);
  }
  return absl::OkStatus();
}

absl::Status LoadBalancers::Get(Client& client, sdk::CallContext& context,
                                const pb::Service& service, pb::GetLoadBalancerResponse& response) {
  const Spec spec = ParseLeniently(client, context, service);
  Observer observer(client, context, spec);
  std::string id = spec.balancer_id;
  if (id.empty()) {
    HAWSER_ASSIGN_OR_RETURN(const std::vector<Balancer> named, observer.Named());
    HAWSER_ASSIGN_OR_RETURN(id, OnlyLiveId(named));
    if (id.empty()) return absl::OkStatus();
  }
  HAWSER_ASSIGN_OR_RETURN(const std::optional<Balancer> balancer, observer.WithId(id));
  if (!balancer.has_value()) return absl::OkStatus();
  // It may live on for the Services that share it.
  if (!balancer->Tagged(balancer->item) && !(balancer->owner && balancer->others().empty())) {
    return absl::OkStatus();
  }
  HAWSER_ASSIGN_OR_RETURN(const std::optional<Item> floating_ip,
                          observer.AttachedFloatingIp(*balancer));
  const JsonView address = floating_ip.has_value() ? (*floating_ip)["floating_ip_address"]
                                                   : balancer->item["vip_address"];
  response.set_exists(true);
  if (!address.Text().empty())
    *response.add_ingress() = IngressOf(client.config().balancers, spec, address.Text());
  return absl::OkStatus();
}

absl::Status LoadBalancers::Delete(Client& client, sdk::CallContext& context,
                                   const pb::Service& service) {
  const Spec spec = ParseLeniently(client, context, service);
  Observer observer(client, context, spec);
  // Also by name: a Service may have had one of its own before it was pointed at another.
  HAWSER_ASSIGN_OR_RETURN(std::vector<Balancer> named, observer.Named());
  const auto is_annotated = [&](const Balancer& each) { return each.id() == spec.balancer_id; };
  cloud::StringSet ids = {spec.balancer_id};
  for (const Balancer& each : named) {
    if (each.created_here) ids.insert(each.id());
  }
  if (spec.balancer_id.empty()) {
    std::erase_if(named, [](const Balancer& each) { return each.created_here; });
    HAWSER_RETURN_IF_ERROR(OnlyLiveId(named).status());
    for (const Balancer& each : named) ids.insert(each.id());
  }
  if (ids.size() > 1) ids.erase("");

  bool shares = false;
  for (const std::string& id : ids) {
    HAWSER_ASSIGN_OR_RETURN(const Held held, Hold(observer, context, id));
    if (held.balancer.has_value()) {
      if (held.balancer->status() != "ERROR")
        HAWSER_RETURN_IF_ERROR(CheckActive(*held.balancer, absl::Now()));
      shares |= is_annotated(*held.balancer) && !held.balancer->owner;
    }
    HAWSER_ASSIGN_OR_RETURN(State state, observer.ForDelete(held.balancer));
    // The group and a detached floating IP go once, with the last load balancer.
    if (id != *ids.rbegin()) {
      state.groups.clear();
      state.floating.spare.reset();
    }
    HAWSER_ASSIGN_OR_RETURN(Plan plan, PlanDelete(client.config().balancers, spec, state));
    HAWSER_RETURN_IF_ERROR(Apply(client, context, id, plan));
  }
  // The id stays if the user wrote it and it still names something.
  if (!shares && !spec.recorded_address.empty()) Record(context, service, kBalancerId, "");
  Record(context, service, kAddress, "");
  return absl::OkStatus();
}

}  // namespace hawser::openstack::lb
