#include "plugins/aws/load_balancers/classic/diff_listeners.h"

#include <map>
#include <set>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace hawser::aws::lb::classic {
namespace {

constexpr const char* kProxyPolicy = "k8s-proxyprotocol-enabled";
constexpr const char* kSslPolicyPrefix = "k8s-SSLNegotiationPolicy-";
// What AWS gives a secure listener that names no policy.
constexpr const char* kDefaultSslPolicy = "ELBSecurityPolicy-2016-08";

class ListenerDiff {
 public:
  ListenerDiff(const Spec& spec, const Balancer& balancer, Plan& plan)
      : spec_(spec), balancer_(balancer), plan_(plan), defined_(balancer.policies) {}

  void Run() {
    for (const auto& [port, actual] : balancer_.listeners) {
      if (absl::c_none_of(spec_.listeners,
                          [&](const Listener& wanted) { return SameRoute(wanted, actual); })) {
        Remove(actual, plan_);
      }
    }
    for (const Listener& wanted : spec_.listeners) DiffOne(wanted);
    DiffProxyProtocol();
  }

 private:
  static bool SameRoute(Listener a, const Listener& b) {
    a.certificate = b.certificate;
    return a == b;
  }
  static std::string Lane(int port) { return absl::StrCat("listener ", port); }
  static StringSet At(const std::map<int, StringSet>& policies, int port) {
    const auto found = policies.find(port);
    return found == policies.end() ? StringSet() : found->second;
  }
  [[nodiscard]] std::string Name(int port) const {
    return absl::StrCat(spec_.names.balancer, ":", port);
  }

  void DiffOne(const Listener& wanted) {
    const auto actual = balancer_.listeners.find(wanted.port);
    StringSet policies;
    if (actual == balancer_.listeners.end() || !SameRoute(wanted, actual->second)) {
      Add(wanted, plan_);
    } else {
      policies = At(balancer_.listener_policies, wanted.port);
      if (!absl::EqualsIgnoreCase(actual->second.certificate, wanted.certificate)) {
        ReplaceCertificate(actual->second, wanted, policies);
      }
    }
    if (!wanted.certificate.empty()) DiffSslPolicy(wanted.port, policies);
  }

  void Add(const Listener& listener, Plan& plan) const {
    plan.Create("Listener", Name(listener.port), CreateListener{listener})
        .Field("route", "", ListenerText(listener))
        .Field("certificate", "", listener.certificate)
        .InLane(Lane(listener.port));
  }

  void Remove(const Listener& listener, Plan& plan) const {
    plan.Delete("Listener", Name(listener.port), DeleteListener{listener.port})
        .Field("route", ListenerText(listener), "")
        .InterruptsTraffic()
        .InLane(Lane(listener.port));
  }

  void ReplaceCertificate(const Listener& from, const Listener& to, const StringSet& policies) {
    Plan remake;
    Remove(from, remake);
    Add(to, remake);
    if (!policies.empty() && policies != StringSet{kDefaultSslPolicy}) {
      remake.Update("Listener", Name(to.port), SetListenerPolicies{to.port, policies})
          .Field("policies", "", Listed(policies))
          .InLane(Lane(to.port));
    }
    plan_.Update("Listener", Name(to.port), SetCertificate{to.port, to.certificate})
        .Field("certificate", from.certificate, to.certificate)
        .NeedsOptional("elasticloadbalancing:SetLoadBalancerListenerSSLCertificate")
        .fallback.assign(remake.steps.begin(), remake.steps.end());
  }

  void DiffSslPolicy(int port, const StringSet& policies) {
    const std::string reference = spec_.ssl_policy.empty() ? kDefaultSslPolicy : spec_.ssl_policy;
    const std::string name = kSslPolicyPrefix + reference;
    if (policies == StringSet{name}) return;
    if (spec_.ssl_policy.empty()) {
      const bool was_annotated = absl::c_any_of(policies, [](const std::string& policy) {
        return absl::StartsWith(policy, kSslPolicyPrefix);
      });
      if (!was_annotated) return;
      if (!spec_.reconcile_drift) {
        plan_.drift.push_back(absl::StrCat("the SSL policy of port ", port));
        return;
      }
    }
    Define({name, "SSLNegotiationPolicyType", "Reference-Security-Policy", reference});
    plan_.Update("Listener", Name(port), SetListenerPolicies{port, {name}})
        .Field("policies", Listed(policies), name)
        .After(Lane(port))
        .After(name);
  }

  void DiffProxyProtocol() {
    std::set<int> used;
    for (const Listener& listener : spec_.listeners) used.insert(listener.instance_port);
    for (const int port : used) {
      const bool enabled = At(balancer_.backend_policies, port).contains(kProxyPolicy);
      if (enabled == spec_.proxy_protocol) continue;
      if (enabled) {
        SetBackend(port, {});
      } else {
        Define({kProxyPolicy, "ProxyProtocolPolicyType", "ProxyProtocol", "true"});
        SetBackend(port, {kProxyPolicy}).After(kProxyPolicy);
      }
    }
    // A backend's policies outlive its listener, and would meet the port's next user.
    for (const auto& [port, policies] : balancer_.backend_policies) {
      if (!used.contains(port) && !policies.empty()) SetBackend(port, {});
    }
  }

  Step& SetBackend(int port, const StringSet& policies) {
    return plan_.Update("BackendServer", Name(port), SetBackendPolicies{port, policies})
        .Field("policies", Listed(At(balancer_.backend_policies, port)), Listed(policies));
  }

  void Define(const CreatePolicy& policy) {
    if (!defined_.insert(policy.name).second) return;
    plan_.Create("LoadBalancerPolicy", policy.name, policy)
        .Field(policy.attribute, "", policy.value)
        .InLane(policy.name);
  }

  const Spec& spec_;
  const Balancer& balancer_;
  Plan& plan_;
  StringSet defined_;
};

}  // namespace

void DiffListeners(const Spec& spec, const Balancer& balancer, Plan& plan) {
  ListenerDiff(spec, balancer, plan).Run();
}

std::string ListenerText(const Listener& listener) {
  return absl::StrCat(listener.protocol, ":", listener.port, " to ", listener.instance_protocol,
                      ":", listener.instance_port);
}

}  // namespace hawser::aws::lb::classic
