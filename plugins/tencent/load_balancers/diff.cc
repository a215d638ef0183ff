#include "plugins/tencent/load_balancers/diff.h"

#include <set>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/cloud/paging.h"

namespace hawser::tencent::lb {
namespace {

constexpr size_t kTargetsPerWrite = 20;
// The cloud refuses to delete a load balancer that has so many.
constexpr size_t kTargetsThatBlockDeletion = 20;

std::string TextOf(int number) { return number == 0 ? "" : absl::StrCat(number); }

// With no `listener`, these are the instances of a classic load balancer.
void AddTargetWrites(const std::optional<Port>& listener, const std::set<Target>& targets,
                     bool join, Plan& plan) {
  const std::string name = listener.has_value() ? listener->ToString() : "instances";
  for (const std::vector<Target>& chunk : cloud::Chunks(targets, kTargetsPerWrite)) {
    Write write = {.listener = listener};
    std::vector<std::string> ids;
    std::vector<std::string> shown;
    for (const Target& target : chunk) {
      Json entry = target.address.empty() ? Json{{"InstanceId", target.instance_id}}
                                          : Json{{"EniIp", target.address}};
      if (listener.has_value()) entry["Port"] = target.port;
      write.params["Targets"].push_back(std::move(entry));
      ids.push_back(target.instance_id);
      shown.push_back(absl::StrCat(target.instance_id, target.address,
                                   listener.has_value() ? ":" : "", TextOf(target.port)));
    }
    if (join) write.joining = ids;
    if (listener.has_value()) {
      write.action = join ? "RegisterTargets" : "DeregisterTargets";
    } else if (join) {
      write.action = "RegisterTargetsWithClassicalLB";
    } else {
      write = {"DeregisterTargetsFromClassicalLB", {{"InstanceIds", ids}}};
    }
    const std::string list = cloud::Listed(shown);
    plan.Update("Targets", name, std::move(write))
        .Field("targets", join ? "" : list, join ? list : "")
        .InLane(name);
  }
}

// Registers first, so that a listener is never left with nowhere to send.
void DiffTargets(const std::optional<Port>& listener, const PortSpec& port,
                 const std::vector<Backend>& backends, const std::set<Target>& actual, Plan& plan) {
  cloud::StringSet present;
  for (const Target& target : actual) present.insert(target.instance_id);
  std::set<Target> wanted;
  for (const Backend& backend : backends) {
    if (port.nodes.has_value() && !port.nodes->contains(backend.node)) continue;
    if (backend.may_join || present.contains(backend.instance_id)) {
      wanted.insert({.instance_id = backend.instance_id, .port = port.node_port});
    }
  }
  AddTargetWrites(listener, cloud::Minus(wanted, actual), /*join=*/true, plan);
  AddTargetWrites(listener, cloud::Minus(actual, wanted), /*join=*/false, plan);
}

Json HealthCheck(int port) {
  // -1 restores the default, the target's own port.
  if (port == 0) return {{"HealthSwitch", 1}, {"CheckType", "TCP"}, {"CheckPort", -1}};
  return {{"HealthSwitch", 1},           {"CheckType", "HTTP"},
          {"CheckPort", port},           {"HttpCheckMethod", "GET"},
          {"HttpCheckPath", "/healthz"}, {"HttpCheckDomain", kHealthCheckDomain},
          {"HttpVersion", "HTTP/1.1"},   {"HttpCode", 2}};  // A mask: 2xx alone.
}

void CreateListener(const Spec& spec, const Port& port, Plan& plan) {
  Json params = {{"Protocol", port.protocol}, {"Ports", Json::array({port.number})}};
  const int check = port.protocol == "TCP" ? spec.health_check_port : 0;
  if (check != 0) params["HealthCheck"] = HealthCheck(check);
  if (spec.session_seconds != 0) {
    params["SessionExpireTime"] = spec.session_seconds;
    params["ListenerNames"] = Json::array({kAffinityName});
  }
  plan.Create("Listener", port.ToString(), {"CreateListener", std::move(params), port})
      .Field("healthCheckPort", "", TextOf(check))
      .Field("sessionSeconds", "", TextOf(spec.session_seconds))
      .InLane(port.ToString());
}

// A setting that the Service does not ask for is undone only if it is one that we made.
void DiffListener(const Spec& spec, const Port& port, const Listener& listener, bool adopted,
                  Plan& plan) {
  // Upstream's TCP check fails on a Node with no Pod too, so a takeover need not replace it.
  const bool keeps_check = port.protocol != "TCP" || (adopted && listener.health_check_port == 0);
  const int check = keeps_check ? listener.health_check_port : spec.health_check_port;
  const int session = spec.session_seconds != 0 || listener.name == kAffinityName
                          ? spec.session_seconds
                          : listener.session_seconds;
  Json params = Json::object();
  if (check != listener.health_check_port) params["HealthCheck"] = HealthCheck(check);
  if (session != listener.session_seconds) {
    params["SessionExpireTime"] = session;
    params["ListenerName"] = session == 0 ? "k8s" : kAffinityName;
  }
  if (params.empty()) return;
  plan.Update("Listener", port.ToString(), {"ModifyListener", std::move(params), port})
      .Field("healthCheckPort", TextOf(listener.health_check_port), TextOf(check))
      .Field("sessionSeconds", TextOf(listener.session_seconds), TextOf(session));
}

void DeleteListener(const Port& port, Plan& plan) {
  plan.Delete("Listener", port.ToString(), {.action = "DeleteListener", .listener = port})
      .InterruptsTraffic();
}

void CreateBalancer(const Desired& desired, Plan& plan) {
  const Spec& spec = desired.spec;
  Json params = {{"LoadBalancerType", spec.internal ? "INTERNAL" : "OPEN"},
                 {"Forward", 1},
                 {"LoadBalancerName", spec.name},
                 {"VpcId", desired.vpc_id}};
  if (spec.internal) params["SubnetId"] = spec.subnet_id;
  for (const auto& [key, value] : desired.tags) {
    params["Tags"].push_back({{"TagKey", key}, {"TagValue", value}});
  }
  plan.Create("LoadBalancer", spec.name, {"CreateLoadBalancer", std::move(params)})
      .Field("type", "", spec.internal ? "private" : "public")
      .Field("subnet", "", spec.internal ? spec.subnet_id : "")
      .Essential();
}

// Upstream would delete it and make another.
absl::Status CheckUnchangeable(const Desired& desired, const Balancer& balancer) {
  const auto describe = [](bool internal, bool classic, const std::string& vpc_id) {
    return absl::StrCat("type ", internal ? "private" : "public", " and kind ",
                        classic ? "classic" : "application", " in ", vpc_id);
  };
  const std::string actual = describe(balancer.internal, balancer.classic, balancer.vpc_id);
  const std::string wanted = describe(desired.spec.internal, desired.spec.classic, desired.vpc_id);
  if (actual == wanted) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "load balancer ", balancer.id, " has ", actual, ", and cannot change to ", wanted,
      "; restore the annotations, or create the Service again to get a new address"));
}

void DiffClassic(const Desired& desired, const Observed& observed, Plan& plan) {
  DiffTargets(std::nullopt, {}, desired.backends, observed.classic_targets, plan);
  std::map<Port, int> actual;
  std::map<Port, int> wanted;
  for (const auto& [port, listener] : observed.listeners) actual[port] = listener.instance_port;
  for (const auto& [port, spec] : desired.spec.ports) wanted[port] = spec.node_port;
  if (actual != wanted || desired.spec.session_seconds != 0) {
    plan.problem.Update(absl::InvalidArgumentError(
        "API 3.0 cannot change the ports or the session affinity of a classic load balancer; "
        "restore them, or migrate to a new Service of the kind application"));
  }
}

}  // namespace

Plan Diff(const Desired& desired, const std::optional<Balancer>& balancer,
          const Observed& observed) {
  Plan plan;
  if (balancer.has_value()) {
    plan.problem = CheckUnchangeable(desired, *balancer);
    if (balancer->vpc_id != desired.vpc_id) return plan;
    if (balancer->classic) {
      DiffClassic(desired, observed, plan);
      return plan;
    }
  } else {
    CreateBalancer(desired, plan);
  }
  // While a change is refused the targets still follow the Nodes. But no port is opened: it may be
  // meant for a private address.
  const bool only_targets = !plan.problem.ok();
  for (const auto& [port, listener] : observed.listeners) {
    if (!only_targets && !desired.spec.ports.contains(port)) DeleteListener(port, plan);
  }
  for (const auto& [port, spec] : desired.spec.ports) {
    const auto found = observed.listeners.find(port);
    if (found == observed.listeners.end()) {
      if (only_targets) continue;
      CreateListener(desired.spec, port, plan);
      DiffTargets(port, spec, desired.backends, {}, plan);
      continue;
    }
    const Listener& listener = found->second;
    if (listener.protocol == "HTTP" || listener.protocol == "HTTPS") {
      plan.notices.push_back(
          {"ListenerNotManaged",
           absl::StrCat("The listener on port ", port.number, " is ", listener.protocol,
                        ", so its rules and their targets are left as they are")});
      continue;
    }
    if (!only_targets && listener.protocol == port.protocol) {
      DiffListener(desired.spec, port, listener, balancer->adopted(), plan);
    }
    DiffTargets(port, spec, desired.backends, listener.targets, plan);
  }
  return plan;
}

Plan DiffRemoval(const Balancer& balancer, const Observed& observed) {
  Plan plan;
  if (balancer.delete_protected) {
    plan.problem = absl::FailedPreconditionError(
        absl::StrCat("load balancer ", balancer.id, " has deletion protection; turn that off"));
    return plan;
  }
  size_t targets = observed.classic_targets.size();
  for (const auto& [port, listener] : observed.listeners) targets += listener.targets.size();
  if (targets >= kTargetsThatBlockDeletion) {
    AddTargetWrites(std::nullopt, observed.classic_targets, /*join=*/false, plan);
    for (const auto& [port, listener] : observed.listeners) {
      if (!listener.targets.empty()) DeleteListener(port, plan);
    }
  }
  plan.Delete("LoadBalancer", balancer.id, {"DeleteLoadBalancer"}).InterruptsTraffic();
  for (Plan::Step& step : plan.steps) step.Essential();
  return plan;
}

}  // namespace hawser::tencent::lb
