#include "host/ctl/doctor/rights.h"

#include <zlib.h>

#include <map>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "host/ctl/json.h"

namespace hawser::host::ctl {
namespace {

constexpr const char* kLeaseGroup = "coordination.k8s.io";
constexpr absl::string_view kAccountPrefix = "system:serviceaccount:";

class RightsList {
 public:
  RightsList(const Options& options, std::string user)
      : options_(options), user_(std::move(user)) {}

  void Add(absl::string_view verbs, Right right) {
    if (right.user.empty()) right.user = user_;
    for (const absl::string_view verb : absl::StrSplit(verbs, ' ')) {
      right.verb = std::string(verb);
      const auto same = [&right](const Right& other) {
        return other.Describe() == right.Describe() && other.user == right.user;
      };
      if (absl::c_none_of(rights_, same)) rights_.push_back(right);
    }
  }

  // What one controller writes, and its Events. `account` is its ServiceAccount, if it uses one.
  void AddWrites(const char* account, absl::string_view verbs, Right right) {
    if (options_.client.use_service_account_credentials) {
      right.user = absl::StrCat(kAccountPrefix, "kube-system:", account);
      Add("get", {.resource = "serviceaccounts", .ns = "kube-system", .name = account});
      Add("create", {.resource = "serviceaccounts",
                     .ns = "kube-system",
                     .only_for = "creating the controllers' ServiceAccounts"});
      Add("create", {.resource = "serviceaccounts/token", .ns = "kube-system", .name = account});
    }
    Add(verbs, right);
    Add("create patch", {.resource = "events", .user = right.user});
  }

  void AddLease(const std::string& ns, const std::string& name) {
    Add("get update", {.group = kLeaseGroup, .resource = "leases", .ns = ns, .name = name});
    Add("create", {.group = kLeaseGroup, .resource = "leases", .ns = ns});
  }

  void AddInputs(const pb::Inputs& inputs) {
    if (!inputs.endpoints().empty()) {
      Add("list watch", {.group = "discovery.k8s.io",
                         .resource = "endpointslices",
                         .only_for = "load balancers that send traffic straight to Pods"});
    }
    if (!inputs.readiness_gate_prefixes().empty()) {
      Add("list watch", {.resource = "pods", .only_for = "readiness gates"});
      AddWrites("service-controller", "patch",
                {.resource = "pods/status", .only_for = "readiness gates"});
    }
    for (const pb::ConfigMapInput& input : inputs.config_maps()) {
      const std::string& ns = input.name().namespace_();
      Add("get", {.resource = "configmaps", .ns = ns, .name = input.name().name()});
      if (input.initial_data().empty()) continue;
      Add("create",
          {.resource = "configmaps", .ns = ns, .only_for = "creating a plugin's ConfigMap"});
    }
  }

  std::vector<Right> Take() { return std::move(rights_); }

 private:
  const Options& options_;
  const std::string user_;
  std::vector<Right> rights_;
};

// A JSON string is a YAML string, whatever it holds.
std::string YamlText(absl::string_view text) { return kube::wire::Dump(std::string(text)); }

std::string RulesYaml(const std::vector<const Right*>& rights) {
  std::map<std::tuple<std::string, std::string, std::string>, std::vector<std::string>> verbs;
  for (const Right* right : rights)
    verbs[{right->group, right->resource, right->name}].push_back(right->verb);
  std::string yaml;
  for (const auto& [key, list] : verbs) {
    const auto& [group, resource, name] = key;
    if (absl::StartsWith(resource, "/")) {
      absl::StrAppend(&yaml, "  - nonResourceURLs: [", resource, "]\n");
    } else {
      absl::StrAppend(&yaml, "  - apiGroups: [", YamlText(group), "]\n    resources: [", resource,
                      "]\n");
    }
    if (!name.empty()) absl::StrAppend(&yaml, "    resourceNames: [", YamlText(name), "]\n");
    absl::StrAppend(&yaml, "    verbs: [", absl::StrJoin(list, ", "), "]\n");
  }
  return yaml;
}

std::string SubjectYaml(absl::string_view user) {
  if (!absl::ConsumePrefix(&user, kAccountPrefix)) {
    return absl::StrCat("{apiGroup: rbac.authorization.k8s.io, kind: User, name: ", YamlText(user),
                        "}");
  }
  const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(user, ':');
  return absl::StrCat("{kind: ServiceAccount, namespace: ", YamlText(parts.first),
                      ", name: ", YamlText(parts.second), "}");
}

}  // namespace

std::string Right::Describe() const {
  return absl::StrCat(verb, " ", resource, name.empty() ? "" : " ", name, ns.empty() ? "" : " in ",
                      ns);
}

std::vector<Right> RightsNeeded(const Options& options, const std::vector<Plugin*>& plugins,
                                const std::string& user) {
  const ControllerOptions& flags = options.controllers;
  RightsList list(options, user);
  list.Add("list watch", {.resource = "nodes"});
  if (flags.enabled(Controller::kNode)) {
    list.AddWrites("node-controller", "patch", {.resource = "nodes"});
    list.AddWrites("node-controller", "patch", {.resource = "nodes/status"});
  }
  if (flags.enabled(Controller::kNodeLifecycle))
    list.AddWrites("node-controller", "patch delete", {.resource = "nodes"});
  if (flags.enabled(Controller::kNodeIpam))
    list.AddWrites("node-controller", "patch", {.resource = "nodes"});
  if (flags.enabled(Controller::kRoute) && !flags.cluster_cidrs.empty()) {
    list.AddWrites("route-controller", "patch", {.resource = "nodes/status"});
  }
  if (flags.enabled(Controller::kService)) {
    list.Add("list watch", {.resource = "services"});
    list.AddWrites("service-controller", "patch", {.resource = "services/status"});
  }
  if (flags.enabled(Controller::kVolume)) {
    list.Add("list watch", {.resource = "persistentvolumes"});
    list.AddWrites("pvl-controller", "patch", {.resource = "persistentvolumes"});
  }
  if (options.election.enabled)
    list.AddLease(options.election.lease_namespace, options.election.lease_name);
  for (const Plugin* plugin : plugins) {
    const pb::DescribeResponse* description = plugin->description();
    if (description == nullptr) continue;
    if (description->inputs().object_json()) list.Add("list watch", {.resource = "services"});
    if (flags.enabled(Controller::kService)) list.AddInputs(description->inputs());
    if (options.election.enabled && description->has_predecessor_lease()) {
      list.AddLease(description->predecessor_lease().namespace_(),
                    description->predecessor_lease().name());
    }
  }
  if (options.serving.port == 0) return list.Take();
  constexpr const char* kCallers = "checking who asks for metrics and status";
  list.Add("create",
           {.group = "authentication.k8s.io", .resource = "tokenreviews", .only_for = kCallers});
  list.Add(
      "create",
      {.group = "authorization.k8s.io", .resource = "subjectaccessreviews", .only_for = kCallers});
  if (!options.authentication.skip_lookup) {
    list.Add("get", {.resource = "configmaps",
                     .ns = "kube-system",
                     .name = "extension-apiserver-authentication",
                     .only_for = kCallers});
  }
  for (const char* path : {"/status", "/metrics", "/configz"}) {
    list.Add("get",
             {.resource = path, .only_for = "the host's part of hawserctl status and bundle"});
  }
  return list.Take();
}

std::string RolesYaml(const std::vector<Right>& rights) {
  std::map<std::pair<std::string, std::string>, std::vector<const Right*>> roles;
  for (const Right& right : rights) roles[{right.user, right.ns}].push_back(&right);
  std::string yaml;
  for (const auto& [key, granted] : roles) {
    const auto& [user, ns] = key;
    const std::string rules = RulesYaml(granted);
    const std::string content = user + rules;
    const std::string name = absl::StrFormat(
        "hawser-%08x", crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size()));
    const std::string kind = ns.empty() ? "ClusterRole" : "Role";
    const auto head = [&, &in = ns](absl::string_view suffix) {
      return absl::StrCat("---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ", kind, suffix,
                          "\nmetadata: {name: ", name,
                          in.empty() ? "" : ", namespace: " + YamlText(in), "}\n");
    };
    absl::StrAppend(&yaml, head(""), "rules:\n", rules, head("Binding"),
                    "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ", kind, ", name: ", name,
                    "}\nsubjects:\n  - ", SubjectYaml(user), "\n");
  }
  return yaml;
}

}  // namespace hawser::host::ctl
