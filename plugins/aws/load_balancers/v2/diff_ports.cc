#include "plugins/aws/load_balancers/v2/diff_ports.h"

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/cloud/paging.h"

namespace hawser::aws::lb::v2 {
namespace {

// What the API gives a secure listener that names no policy.
constexpr const char* kDefaultSslPolicy = "ELBSecurityPolicy-2016-08";

std::string TargetsText(const Targets& targets) {
  return absl::StrJoin(targets, ", ", [](std::string* out, const Target& target) {
    absl::StrAppend(out, target.id, ":", target.port);
  });
}

std::vector<Targets> InCalls(const Targets& targets) {
  constexpr size_t kTargetsPerCall = 100;
  std::vector<Targets> calls;
  for (const std::vector<Target>& some : cloud::Chunks(targets, kTargetsPerCall)) {
    calls.emplace_back(some.begin(), some.end());
  }
  return calls;
}

std::string ListenerLane(int port) { return absl::StrCat("listener ", port); }

std::string ProbePortText(int port) { return port == 0 ? "traffic-port" : absl::StrCat(port); }

StringMap HealthFields(const TargetGroupKey& key, const HealthCheck& health) {
  return {{"healthCheckProtocol", key.health_protocol},
          {"healthCheckPort", ProbePortText(health.port)},
          {"healthCheckPath", health.path},
          {"healthCheckInterval", absl::StrCat(key.health_interval)},
          {"healthCheckTimeout", health.timeout == 0 ? "" : absl::StrCat(health.timeout)},
          {"healthyThreshold", absl::StrCat(health.healthy_threshold)},
          {"unhealthyThreshold", absl::StrCat(health.unhealthy_threshold)}};
}

StringMap DefaultGroupAttributes(const TargetGroupKey& key) {
  const bool preserves =
      key.target_type == "instance" || (key.protocol != "TCP" && key.protocol != "TLS");
  return {{kPreserveClientIp, preserves ? "true" : "false"}, {kProxyProtocol, "false"}};
}

class PortDiff {
 public:
  PortDiff(const Spec& spec, const Observed& observed, Plan& plan)
      : spec_(spec), observed_(observed), backends_(observed.around.backends), plan_(plan) {}

  StringSet Run() && {
    for (const auto& entry : observed_.listeners) {
      const int number = entry.first;
      if (absl::c_any_of(spec_.ports, [&](const Port& p) { return p.listener.port == number; })) {
        continue;
      }
      plan_.Delete("Listener", ListenerName(number), DeleteListener{entry.second.arn})
          .Field("protocol", entry.second.settings.protocol, "")
          .InterruptsTraffic()
          .InLane(ListenerLane(number));
    }
    for (const Port& port : spec_.ports) DiffPort(port);
    return std::move(kept_);
  }

 private:
  [[nodiscard]] std::string ListenerName(int port) const {
    return absl::StrCat(spec_.names.balancer, ":", port);
  }

  void DiffPort(const Port& port) {
    const auto found = observed_.listeners.find(port.listener.port);
    const Listener* listener = found == observed_.listeners.end() ? nullptr : &found->second;
    const ObservedGroup* group = observed_.GroupFor(spec_, port);
    const bool attached = listener != nullptr && group != nullptr &&
                          absl::c_linear_search(listener->target_groups, group->arn);
    // A listener that keeps its group keeps any other that shares its traffic.
    if (attached) Keep(*listener);
    if (group != nullptr && !attached && !IsFree(*group)) {
      plan_.problem.Update(absl::FailedPreconditionError(
          absl::StrCat("port ", port.listener.port, " needs target group ", group->name,
                       ", which exists for another load balancer or VPC; delete that one first")));
      if (listener != nullptr) Keep(*listener);
      return;
    }
    const std::string name = group ? group->name : CreateGroup(port);
    kept_.insert(name);
    if (group != nullptr) DiffHealthCheck(port, *group);
    DiffGroupAttributes(port, name, group);
    DiffTargets(name, WantedTargets(port, group, listener), group ? group->targets : Targets());
    if (listener == nullptr) {
      AddListener(port, name);
    } else {
      DiffListener(port, *listener, name, attached);
    }
  }

  [[nodiscard]] bool IsFree(const ObservedGroup& group) const {
    return group.vpc_id == observed_.around.vpc_id &&
           Minus(group.balancers, {spec_.names.balancer}).empty();
  }

  void Keep(const Listener& listener) {
    for (const std::string& arn : listener.target_groups) {
      if (const ObservedGroup* group = observed_.GroupByArn(arn)) kept_.insert(group->name);
    }
  }

  std::string CreateGroup(const Port& port) {
    std::string name = spec_.names.TargetGroup(port.listener.port, port.key);
    HealthCheck health = spec_.health;
    health.timeout = spec_.creation_timeout;
    plan_.Create("TargetGroup", name, CreateTargetGroup{name, port.key, health, spec_.Tags()})
        .Field("targetType", "", port.key.target_type)
        .Field("protocol", "", port.key.protocol)
        .Field("port", "", port.key.port)
        .Fields({}, HealthFields(port.key, health))
        .InLane(name);
    return name;
  }

  void DiffHealthCheck(const Port& port, const ObservedGroup& group) {
    const HealthCheck& wanted = spec_.health;
    HealthCheck next = wanted;
    if (wanted.timeout == 0) next.timeout = group.health.timeout;
    // cloud-provider-aws never applied these two on their own, so the group may have been running
    // on other values all along.
    if (!spec_.native && !spec_.reconcile_drift) {
      if (next.timeout != group.health.timeout) {
        plan_.drift.push_back(absl::StrCat("the health check timeout of ", group.name));
        next.timeout = group.health.timeout;
      }
      if (wanted.healthy_threshold == group.health.healthy_threshold &&
          wanted.unhealthy_threshold != group.health.unhealthy_threshold) {
        plan_.drift.push_back(absl::StrCat("the unhealthy threshold of ", group.name));
        next.unhealthy_threshold = group.health.unhealthy_threshold;
      }
    }
    // The keys differ only if a group with the right name was edited by hand.
    const StringMap from = HealthFields(group.key, group.health);
    const StringMap to = HealthFields(port.key, next);
    if (from == to) return;
    if (next.timeout == group.health.timeout) next.timeout = 0;
    plan_.Update("TargetGroup", group.name, SetHealthCheck{group.name, port.key, next})
        .Fields(from, to);
  }

  void DiffGroupAttributes(const Port& port, const std::string& name, const ObservedGroup* group) {
    StringMap wanted = spec_.target_group_attributes;
    StringMap actual;
    if (group != nullptr) {
      if (!group->attributes.has_value()) return;
      actual = *group->attributes;
      actual.merge(DefaultGroupAttributes(port.key));
      if (spec_.reconcile_drift) wanted.merge(DefaultGroupAttributes(port.key));
    }
    const StringMap changed = Differing(wanted, actual);
    if (changed.empty()) return;
    Step& step =
        plan_.Update("TargetGroupAttributes", name, SetTargetGroupAttributes{name, changed})
            .Fields(actual, changed)
            .InLane("attributes " + name)
            .After(name);
    if (spec_.target_group_attributes.empty()) {
      step.NeedsOptional("elasticloadbalancing:ModifyTargetGroupAttributes");
    }
  }

  Targets WantedTargets(const Port& port, const ObservedGroup* group,
                        const Listener* listener) const {
    Targets wanted;
    for (const PodBackend& pod : backends_.pods) {
      if (pod.ready && port.port_names.contains(pod.port_name))
        wanted.insert({pod.address, pod.port});
    }
    StringSet present;
    for (const Target& target : group ? group->targets : Targets()) {
      if (target.port == port.key.port) present.insert(target.id);
    }
    // An undecided Node follows its listener to the group that replaces the old one.
    for (const std::string& arn : listener ? listener->target_groups : std::vector<std::string>()) {
      const ObservedGroup* old = observed_.GroupByArn(arn);
      if (old == nullptr || old == group) continue;
      for (const Target& target : old->targets) {
        if (backends_.undecided.contains(target.id)) present.insert(target.id);
      }
    }
    for (const std::string& id : backends_.InstancesGiven(present))
      wanted.insert({id, port.key.port});
    return wanted;
  }

  // Deregistering comes first, so that a replacement fits in a full quota.
  void DiffTargets(const std::string& name, const Targets& wanted, const Targets& actual) {
    for (const Targets& surplus : InCalls(Minus(actual, wanted))) {
      plan_.Delete("Targets", name, Deregister{name, surplus})
          .Field("targets", TargetsText(surplus), "");
    }
    for (const Targets& missing : InCalls(Minus(wanted, actual))) {
      plan_.Create("Targets", name, Register{name, missing})
          .Field("targets", "", TargetsText(missing))
          .InLane("targets " + name)
          .After(name);
    }
  }

  void AddListener(const Port& port, const std::string& group) {
    const ListenerSettings& to = port.listener;
    plan_.Create("Listener", ListenerName(to.port), CreateListener{to, group, spec_.Tags()})
        .Field("protocol", "", to.protocol)
        .Field("certificate", "", to.certificate)
        .Field("sslPolicy", "", to.ssl_policy)
        .Field("targetGroup", "", group)
        .After(group);
  }

  void DiffListener(const Port& port, const Listener& listener, const std::string& group,
                    bool attached) {
    const ListenerSettings& from = listener.settings;
    ListenerSettings to = port.listener;
    if (!to.certificate.empty() && to.ssl_policy.empty() && from.protocol == to.protocol) {
      to.ssl_policy = spec_.reconcile_drift ? kDefaultSslPolicy : from.ssl_policy;
    }
    if (attached && from == to) return;
    const ObservedGroup* old =
        listener.target_groups.empty() ? nullptr : observed_.GroupByArn(listener.target_groups[0]);
    Step& step =
        plan_.Update("Listener", ListenerName(to.port), ModifyListener{listener.arn, to, group})
            .Field("protocol", from.protocol, to.protocol)
            .Field("certificate", from.certificate, to.certificate)
            .Field("sslPolicy", from.ssl_policy, to.ssl_policy)
            .Field("targetGroup", old ? old->name : "", group)
            .InLane(ListenerLane(to.port));
    // Traffic moves only to a group that is ready for it.
    if (!attached) step.After(group).After("attributes " + group).After("targets " + group);
    if (!attached || from.protocol != to.protocol) step.InterruptsTraffic();
  }

  const Spec& spec_;
  const Observed& observed_;
  const Backends& backends_;
  Plan& plan_;
  // The names of the target groups that stay.
  StringSet kept_;
};

}  // namespace

StringSet DiffPorts(const Spec& spec, const Observed& observed, Plan& plan) {
  return PortDiff(spec, observed, plan).Run();
}

void DeleteUnusedGroups(const Observed& observed, const StringSet& kept, Plan& plan) {
  for (const auto& [name, group] : observed.target_groups) {
    if (kept.contains(name) || !group.ours) continue;
    Step& step = plan.Delete("TargetGroup", name, DeleteTargetGroup{name});
    for (const auto& [port, listener] : observed.listeners) {
      if (absl::c_linear_search(listener.target_groups, group.arn)) step.After(ListenerLane(port));
    }
  }
}

}  // namespace hawser::aws::lb::v2
