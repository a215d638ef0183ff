#include "plugins/openstack/load_balancers/diff.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

#include "hawser/base/status.h"
#include "plugins/openstack/load_balancers/annotations.h"
#include "plugins/openstack/load_balancers/diff_frontends.h"
#include "plugins/openstack/load_balancers/diff_network.h"

namespace hawser::openstack::lb {
namespace {

absl::Status CheckSharing(const BalancerConfig& config, const Spec& spec, const State& state) {
  const Balancer& balancer = *state.balancer;
  if (balancer.owner) return absl::OkStatus();
  const auto refuse = [&](absl::string_view cause) {
    return absl::InvalidArgumentError(absl::StrCat("annotation ", Annotations().Key(kBalancerId),
                                                   ": ", balancer.id(),
                                                   " cannot be shared: ", cause));
  };
  if (!state.features.tags) return refuse("this Octavia has no tags");
  if (spec.internal) return refuse("the Service is internal");
  const int users = static_cast<int>(balancer.others().size());
  if (!balancer.Tagged(balancer.item) && users >= config.max_shared) {
    return refuse(
        absl::StrCat("it has ", users, " Services, and max-shared-lb is ", config.max_shared));
  }
  if (!absl::StrContains(balancer.item["vip_address"].Text(), ':') &&
      !state.floating.attached.has_value()) {
    return refuse("it has no floating IP, and only its owner may attach one");
  }
  return absl::OkStatus();
}

// Octavia would refuse these too, but only after the pool that they replace is gone.
absl::Status CheckNewPools(const BalancerConfig& config, const Spec& spec, const State& state,
                           const Plan& plan) {
  const auto makes_pool = [](const Plan::Step& step) {
    const Write& write = step.operation;
    return write.verb == Write::Verb::kCreate &&
           (write.resource.path == Pools().path || write.resource.path == Balancers().path);
  };
  if (absl::c_none_of(plan.steps, makes_pool)) return absl::OkStatus();
  const bool amphora = absl::StartsWith(config.provider, "amphora") || config.provider == "octavia";
  if (spec.method == "SOURCE_IP_PORT" ? amphora : config.ovn()) {
    return absl::InvalidArgumentError(absl::StrCat("lb-method: the provider ", config.provider,
                                                   " does not have ", spec.method,
                                                   amphora ? "" : ", only SOURCE_IP_PORT"));
  }
  if (spec.ports.front().pool_protocol == "PROXYV2" && !state.features.proxy_v2) {
    return absl::InvalidArgumentError("proxy-protocol: v2 needs Octavia 2.22");
  }
  return absl::OkStatus();
}

void NoteWhatIsIgnored(const BalancerConfig& config, const Spec& spec, const State& state,
                       Plan& plan) {
  const auto note = [&](bool applies, const char* reason, const char* message) {
    if (applies) plan.notices.push_back({reason, message});
  };
  const Features& features = state.features;
  note(
      spec.restricted && !features.source_ranges &&
          !(config.ovn() && config.manage_security_groups),
      "LoadBalancerSourceRangesIgnored",
      "The source ranges have no effect, and everyone may connect: they need Octavia 2.12, or with "
      "the provider ovn, manage-security-groups");
  note(!spec.availability_zone.empty() && !features.zones, "LoadBalancerAvailabilityZonesIgnored",
       "availability-zone has no effect: it needs Octavia 2.14, and a provider other than ovn");
  note(!spec.flavor_id.empty() && !features.flavors, "LoadBalancerFlavorIgnored",
       "flavor-id has no effect: it needs Octavia 2.6, and a provider other than ovn");
  note(state.backends.empty(), "LoadBalancerHasNoMembers",
       "No Node is a backend, matches node-selector and has an address of the Service's family");
  note(absl::c_any_of(spec.ports, [](const PortSpec& port) { return port.node_port == 0; }),
       "LoadBalancerHasNoMembers", "A port without a node port gets no members");
  const auto loses_protocol = [](const PortSpec& port) {
    return port.protocol != "TCP" && port.protocol != port.listener_protocol;
  };
  note(absl::c_any_of(spec.ports, loses_protocol), "LoadBalancerProtocolIgnored",
       "With TLS or x-forwarded-for every listener is TCP, so the UDP and SCTP ports get no "
       "traffic");
}

// Under the traffic policy Local, only a monitor keeps traffic from the Nodes that drop it.
bool DecideMonitor(const BalancerConfig& config, const Spec& spec, const State& state, Plan& plan) {
  if (spec.enable_monitor.has_value()) return *spec.enable_monitor;
  if (config.create_monitor || spec.health_port == 0) return config.create_monitor;
  plan.implies_monitor = !state.balancer.has_value() || state.balancer->created_here;
  if (!plan.implies_monitor) {
    plan.notices.push_back(
        {"LoadBalancerHasNoMonitor",
         absl::StrCat("Nodes without a Pod of this Service get traffic and drop it. Set ",
                      Annotations().Key(kEnableMonitor), " to true")});
  }
  return plan.implies_monitor;
}

void PlanCreation(const BalancerConfig& config, const Spec& spec, const State& state,
                  const FrontendDiff& frontends, Plan& plan) {
  Json fields = {{"name", spec.names.balancer},
                 {"description", spec.names.description},
                 {"provider", config.provider}};
  const auto set = [&](const char* field, const std::string& value) {
    if (!value.empty()) fields[field] = value;
  };
  if (state.features.tags) fields["tags"] = Json::array({spec.names.balancer, spec.names.uid_tag});
  if (state.features.flavors) set("flavor_id", spec.flavor_id);
  if (state.features.zones) set("availability_zone", spec.availability_zone);
  set("vip_port_id", spec.port_id);
  if (spec.port_id.empty()) {
    set("vip_subnet_id", state.vip_subnet_id);
    set("vip_network_id", spec.placement.network_id);
  }
  if (spec.internal || !spec.ipv4) set("vip_address", spec.requested_address);

  Plan::Step& step =
      plan.Create("LoadBalancer", spec.names.balancer, {Write::Verb::kCreate, Balancers()});
  ShowFields(step, Item(), fields).Essential();
  if (!config.serial) {
    fields["listeners"] = frontends.Whole();
    std::vector<std::string> ports;
    for (const PortSpec& port : spec.ports)
      ports.push_back(absl::StrCat(port.listener_protocol, ":", port.port));
    step.Field("listeners", "", cloud::Listed(ports));
  }
  step.operation.fields = std::move(fields);
}

// After a change of --cluster-name. The load balancer goes last, since its name shows that the work
// is unfinished. `state` is left as it will then be.
void PlanRenaming(const Spec& spec, State& state, Plan& plan) {
  Balancer& balancer = *state.balancer;
  const std::string old_name = balancer.item.name();
  if (old_name == spec.names.balancer || !balancer.own_tags.contains(old_name)) return;
  const std::string from = absl::StrCat(absl::StripSuffix(old_name, spec.names.suffix), "_");
  const std::string to =
      absl::StrCat(absl::StripSuffix(spec.names.balancer, spec.names.suffix), "_");
  // One of the two may start with the other.
  const auto renamed = [&](const std::string& text) {
    const bool done = to.size() > from.size() && absl::StrContains(text, to);
    return done ? text : Cut(absl::StrReplaceAll(text, {{from, to}}));
  };
  const auto rename = [&](const char* kind, const Resource& resource, Item& item) {
    Json fields = {{"name", renamed(item.name())}};
    for (const std::string& tag : item["tags"].Texts()) fields["tags"].push_back(renamed(tag));
    if (Plan::Step* step = PlanUpdate(kind, resource, item, fields, plan)) step->Essential();
    item.json.update(fields);
  };
  plan.notices.push_back(
      {"LoadBalancerRename", absl::StrCat("The cluster's name has changed, so ", old_name,
                                          " is renamed to ", spec.names.balancer)});
  for (Frontend& frontend : state.frontends) {
    if (frontend.monitor.has_value()) rename("HealthMonitor", Monitors(), *frontend.monitor);
    if (frontend.pool.has_value()) rename("Pool", Pools(), *frontend.pool);
    rename("Listener", Listeners(), frontend.listener);
  }
  rename("LoadBalancer", Balancers(), balancer.item);
}

// Before any listener: without the tag, another Service's deletion would take the load balancer.
void PlanJoining(const Spec& spec, const State& state, Plan& plan) {
  const Item& item = state.balancer->item;
  if (!state.features.tags || state.balancer->Tagged(item)) return;
  std::vector<std::string> tags = item["tags"].Texts();
  std::erase(tags, "");
  tags.push_back(spec.names.balancer);
  PlanUpdate("LoadBalancer", Balancers(), item, {{"tags", tags}}, plan)->Essential();
}

// Its last user deletes a load balancer that was made for a Service. Naming one is not using it.
bool IsLastUser(const State& state) {
  const Balancer& balancer = *state.balancer;
  if (!balancer.others().empty()) return false;
  const auto is_untagged = [](const Frontend& each) {
    return each.listener["tags"].Texts().empty();
  };
  // An owner from before there were tags shows only in its listeners.
  return balancer.owner ||
         (absl::StartsWith(balancer.item.name(), kServicePrefix) &&
          balancer.Tagged(balancer.item) && absl::c_none_of(state.frontends, is_untagged));
}

absl::Status PlanLeaving(const Spec& spec, const State& state, Plan& plan) {
  const Balancer& balancer = *state.balancer;
  const size_t earlier_steps = plan.steps.size();
  for (const Frontend& frontend : state.frontends) {
    if (balancer.Owns(frontend.listener)) PlanFrontendRemoval(frontend, plan);
  }
  std::vector<std::string> tags = balancer.item["tags"].Texts();
  std::erase_if(tags, [&](const std::string& tag) {
    return balancer.own_tags.contains(tag) || tag == spec.names.uid_tag;
  });
  PlanUpdate("LoadBalancer", Balancers(), balancer.item, {{"tags", tags}}, plan);
  if (plan.steps.size() == earlier_steps || balancer.status() == "ACTIVE") return absl::OkStatus();
  return CheckActive(balancer, absl::InfinitePast());
}

}  // namespace

absl::StatusOr<Plan> PlanEnsure(const BalancerConfig& config, const Spec& spec, State state) {
  Plan plan;
  const bool exists = state.balancer.has_value();
  if (exists) {
    HAWSER_RETURN_IF_ERROR(CheckSharing(config, spec, state));
    PlanRenaming(spec, state, plan);
  } else {
    HAWSER_RETURN_IF_ERROR(state.floating.problem);
  }
  NoteWhatIsIgnored(config, spec, state, plan);
  const FrontendDiff frontends(config, spec, state, DecideMonitor(config, spec, state, plan));
  if (exists) {
    HAWSER_RETURN_IF_ERROR(frontends.CheckPortsAreFree());
    PlanJoining(spec, state, plan);
  } else {
    PlanCreation(config, spec, state, frontends, plan);
  }

  // A node port opens before traffic is sent to it, and closes only when none is.
  const GroupDiff group(config, spec, state);
  group.Open(plan);
  std::vector<std::string> lanes;
  if (exists || config.serial) lanes = frontends.AddSteps(plan);
  PlanFloatingIp(spec, state, plan);
  group.Close(lanes, plan);
  HAWSER_RETURN_IF_ERROR(CheckNewPools(config, spec, state, plan));
  return plan;
}

absl::StatusOr<Plan> PlanDelete(const BalancerConfig& config, const Spec& spec,
                                const State& state) {
  Plan plan;
  plan.default_lane = "deletion";
  if (state.floating.spare.has_value()) PlanRelease(spec, *state.floating.spare, plan);
  if (state.balancer.has_value() && IsLastUser(state)) {
    const Balancer& balancer = *state.balancer;
    // First, since afterwards nothing ties it to the Service.
    if (state.floating.attached.has_value()) PlanRelease(spec, *state.floating.attached, plan);
    // In ERROR, the parts cannot be deleted one by one.
    const bool cascade = config.cascade_delete || balancer.status() != "ACTIVE";
    if (!cascade) {
      for (const Frontend& frontend : state.frontends) PlanFrontendRemoval(frontend, plan);
    }
    plan.Delete("LoadBalancer", balancer.item.name(),
                {cascade ? Write::Verb::kDeleteWithParts : Write::Verb::kDelete, Balancers(),
                 balancer.id()})
        .InterruptsTraffic();
  } else if (state.balancer.has_value()) {
    HAWSER_RETURN_IF_ERROR(PlanLeaving(spec, state, plan));
  }
  for (const GroupState& group : state.groups) PlanGroupRemoval(group, plan);
  return plan;
}

}  // namespace hawser::openstack::lb
