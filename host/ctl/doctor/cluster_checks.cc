#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"

#include "hawser/base/status.h"
#include "host/ctl/doctor/checks.h"
#include "host/ctl/doctor/rights.h"
#include "host/ctl/host_pod.h"
#include "host/ctl/status/summary.h"
#include "host/providers/description.h"

namespace hawser::host::ctl {
namespace {

// A review stores nothing, and anyone may ask for one about themselves.
std::string WhoAmI(ClusterReader& cluster) {
  const absl::StatusOr<Json> review = cluster.Do({.verb = kube::Verb::kCreate,
                                                  .group = "authentication.k8s.io",
                                                  .resource = "selfsubjectreviews",
                                                  .body = "{}"});
  const std::string user = review.ok() ? TextAt(*review, {"status", "userInfo", "username"}) : "";
  return user.empty() ? "THE-HOST" : user;
}

absl::StatusOr<bool> IsGranted(ClusterReader& cluster, const Right& right, bool about_self) {
  Json spec;
  if (absl::StartsWith(right.resource, "/")) {
    spec["nonResourceAttributes"] = {{"verb", right.verb}, {"path", right.resource}};
  } else {
    const std::pair<std::string, std::string> resource = absl::StrSplit(right.resource, '/');
    spec["resourceAttributes"] = {{"verb", right.verb},         {"group", right.group},
                                  {"resource", resource.first}, {"subresource", resource.second},
                                  {"namespace", right.ns},      {"name", right.name}};
  }
  if (!about_self) {
    spec["user"] = right.user;
    spec["groups"].push_back("system:authenticated");
    const std::vector<std::string> parts = absl::StrSplit(right.user, ':');
    if (parts.size() == 4 && parts[1] == "serviceaccount") {
      spec["groups"].push_back("system:serviceaccounts");
      spec["groups"].push_back("system:serviceaccounts:" + parts[2]);
    }
  }
  HAWSER_ASSIGN_OR_RETURN(
      const Json review,
      cluster.Do({.verb = kube::Verb::kCreate,
                  .group = "authorization.k8s.io",
                  .resource = about_self ? "selfsubjectaccessreviews" : "subjectaccessreviews",
                  .body = kube::wire::Dump({{"spec", spec}})}));
  return FlagAt(review, {"status", "allowed"});
}

std::string KeyOfLease(const Json& lease) {
  return absl::StrCat(TextAt(lease, {"metadata", "namespace"}), "/",
                      TextAt(lease, {"metadata", "name"}));
}

std::vector<pb::ObjectName> PredecessorLeases(const std::vector<Plugin*>& plugins) {
  std::vector<pb::ObjectName> names;
  for (const Plugin* plugin : plugins) {
    const pb::DescribeResponse* description = plugin->description();
    if (description != nullptr && description->has_predecessor_lease())
      names.push_back(description->predecessor_lease());
  }
  return names;
}

bool SoundsLikeRival(const std::string& name) {
  const std::vector<absl::string_view> words = absl::StrSplit(name, absl::ByAnyChar("-."));
  return absl::StrContains(name, "cloud-controller") || absl::StrContains(name, "cloud-provider") ||
         absl::c_linear_search(words, "ccm") || absl::c_linear_search(words, "hawser");
}

}  // namespace

Findings CheckRights(ClusterReader& cluster, const Options& options,
                     const std::vector<Plugin*>& plugins, const std::string& user) {
  const std::string host = user.empty() ? WhoAmI(cluster) : user;
  const std::vector<Right> needed = RightsNeeded(options, plugins, host);
  // By user, and by what is lost: what is vital comes first.
  std::map<std::pair<std::string, std::string>, std::vector<Right>> missing;
  for (const Right& right : needed) {
    const absl::StatusOr<bool> granted =
        IsGranted(cluster, right, user.empty() && right.user == host);
    if (!granted.ok()) {
      return {{"rbac", kSkipped,
               absl::StrCat("The rights of ", right.user,
                            " cannot be read: ", granted.status().message())}};
    }
    if (!*granted) missing[{right.only_for, right.user}].push_back(right);
  }
  if (missing.empty())
    return {{"rbac", kOk,
             absl::StrCat(host, " has all ", needed.size(), " rights that the host needs")}};
  Findings findings;
  for (const auto& [key, rights] : missing) {
    const auto& [only_for, who] = key;
    const auto format = [](std::string* out, const Right& right) { *out += right.Describe(); };
    findings.push_back({"rbac", only_for.empty() ? kError : kWarning,
                        absl::StrCat(who, " may not ", absl::StrJoin(rights, ", ", format),
                                     only_for.empty() ? "" : ". That is needed for ", only_for),
                        "Apply the YAML below", RolesYaml(rights)});
  }
  return findings;
}

Findings CheckLeader(ClusterReader& cluster, const Options& options) {
  const ElectionOptions& election = options.election;
  if (!election.enabled)
    return {{"leader", kOk, "There is no election, so only one replica may run"}};
  const std::string key = absl::StrCat(election.lease_namespace, "/", election.lease_name);
  const absl::StatusOr<Json> lease =
      GetLease(cluster, election.lease_namespace, election.lease_name);
  if (!lease.ok() && !absl::IsNotFound(lease.status())) {
    return {{"leader", kSkipped, std::string(lease.status().message())}};
  }
  if (lease.ok() && IsHeld(*lease, absl::Now())) {
    return {{"leader", kOk,
             absl::StrCat(TextAt(*lease, {"spec", "holderIdentity"}), " holds the Lease ", key)}};
  }
  return {{"leader", kWarning,
           absl::StrCat("Nobody holds the Lease ", key, ", so no controller is at work"),
           "Start the host. If it runs, its log says why it does not lead"}};
}

Findings FindRivals(const Json& leases, const ElectionOptions& ours,
                    const std::vector<Plugin*>& plugins, absl::Time now) {
  const std::string our_key =
      ours.enabled ? absl::StrCat(ours.lease_namespace, "/", ours.lease_name) : "";
  std::string our_holder;
  for (const Json& lease : leases) {
    if (KeyOfLease(lease) == our_key) our_holder = TextAt(lease, {"spec", "holderIdentity"});
  }
  Findings findings;
  for (const Json& lease : leases) {
    const std::string key = KeyOfLease(lease);
    const std::string holder = TextAt(lease, {"spec", "holderIdentity"});
    const bool declared = absl::c_any_of(PredecessorLeases(plugins),
                                         [&key](const auto& name) { return KeyOf(name) == key; });
    // The leader holds a predecessor's Lease too, under the same identity.
    if (holder == our_holder || !IsHeld(lease, now) ||
        !(declared || SoundsLikeRival(TextAt(lease, {"metadata", "name"})))) {
      continue;
    }
    const std::string share = absl::StrCat(
        "give Hawser --leader-elect-resource-namespace=", TextAt(lease, {"metadata", "namespace"}),
        " --leader-elect-resource-name=", TextAt(lease, {"metadata", "name"}));
    findings.push_back(
        {"rivals", kError,
         absl::StrCat(
             holder, " holds the Lease ", key, ". It looks like a second controller manager, ",
             declared ? "and a plugin waits for that Lease"
                      : "which acts at the same time, and may delete the Nodes of other clouds"),
         declared ? "Stop it"
                  : absl::StrCat("Stop it, or ", share, " so that only one of them leads")});
  }
  return findings;
}

Findings CheckRivals(ClusterReader& cluster, const Options& options,
                     const std::vector<Plugin*>& plugins) {
  const absl::StatusOr<Json> all =
      cluster.List({.group = "coordination.k8s.io",
                    .resource = "leases",
                    .query = {{"fieldSelector", "metadata.namespace!=kube-node-lease"}}});
  Json leases = all.ok() ? *all : Json::array();
  if (!all.ok()) {
    // The host's role may get a Lease, but not list them.
    const ElectionOptions usual;
    std::map<std::string, std::pair<std::string, std::string>> known;
    for (const ElectionOptions* each : {&usual, &options.election}) {
      known[each->lease_namespace + "/" + each->lease_name] = {each->lease_namespace,
                                                               each->lease_name};
    }
    for (const pb::ObjectName& name : PredecessorLeases(plugins))
      known[KeyOf(name)] = {name.namespace_(), name.name()};
    for (const auto& [key, name] : known) {
      if (absl::StatusOr<Json> lease = GetLease(cluster, name.first, name.second); lease.ok())
        leases.push_back(*std::move(lease));
    }
  }
  Findings findings = FindRivals(leases, options.election, plugins, absl::Now());
  if (!findings.empty()) return findings;
  if (all.ok()) return {{"rivals", kOk, "No second controller manager holds another Lease"}};
  return {{"rivals", kSkipped,
           "This user may not list Leases. Run kubectl hawser doctor as one who may"}};
}

}  // namespace hawser::host::ctl
