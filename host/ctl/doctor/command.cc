#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "host/ctl/commands.h"
#include "host/ctl/doctor/checks.h"

namespace hawser::host::ctl {
namespace {

void AddFindings(Findings& all, const Findings& more) {
  all.insert(all.end(), more.begin(), more.end());
}

// `unreachable` says why there are no plugins to ask.
Findings CheckWithoutPlugins(Workbench& bench, ClusterReader& cluster, const Finding& unreachable) {
  Findings findings = {unreachable, {"credentials", kSkipped, "No plugin can be asked"}};
  kube::Store<kube::Node> nodes;
  if (const absl::Status listed = cluster.Fill(kube::kNodes, nodes); !listed.ok()) {
    for (const char* check : {"owners", "pod-cidrs"})
      findings.push_back({check, kSkipped, std::string(listed.message())});
  } else {
    AddFindings(findings, CheckNodesAlone(bench.options(), nodes));
  }
  return findings;
}

Findings ExamineHere(Workbench& bench, ClusterReader& cluster) {
  const absl::StatusOr<std::vector<Plugin*>> attached =
      bench.Plugins(bench.invocation().plugin_wait);
  const std::vector<Plugin*> plugins = attached.value_or(std::vector<Plugin*>());
  bench.console().Progress("Checking the cluster");
  Findings findings = CheckRights(cluster, bench.options(), plugins, bench.invocation().host_user);
  AddFindings(findings, CheckLeader(cluster, bench.options()));
  AddFindings(findings, CheckRivals(cluster, bench.options(), plugins));
  if (!attached.ok()) {
    AddFindings(findings,
                CheckWithoutPlugins(bench, cluster,
                                    {"plugins", kError, std::string(attached.status().message()),
                                     "Correct --cloud-provider, --cloud-config or --plugin-arg"}));
    return findings;
  }
  kube::Store<kube::Node> nodes;
  const absl::Status listed = cluster.Fill(kube::kNodes, nodes);
  bench.console().Progress("Checking the clouds");
  for (Finding& finding :
       bench.loop().Await(CheckClouds(bench.loop().executor(), bench.options(), plugins, nodes))) {
    if (!listed.ok() && (finding.check == "owners" || finding.check == "pod-cidrs")) {
      finding = {finding.check, kSkipped, std::string(listed.message())};
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

// The Pod has the plugins and the host's identity. Only its user may be able to list Leases.
Findings ExamineFromAfar(Workbench& bench, ClusterReader& cluster) {
  const absl::StatusOr<HostPod> pod = bench.Pod();
  std::string user = bench.invocation().host_user;
  const absl::StatusOr<Json> theirs =
      bench.invocation().command == "doctor" ? bench.Forward() : bench.AskPod({"doctor"});
  Findings findings;
  if (theirs.ok()) {
    for (const Finding& finding : FindingsFromJson(*theirs)) {
      const bool ours = finding.check == "rivals" && finding.severity == kSkipped;
      AddFindings(findings, ours ? CheckRivals(cluster, bench.options(), {}) : Findings{finding});
    }
    return findings;
  }
  if (user.empty() && pod.ok()) user = pod->user;
  findings =
      user.empty()
          ? Findings{{"rbac", kSkipped, "The host's user is not known; name it with --host-user"}}
          : CheckRights(cluster, bench.options(), {}, user);
  AddFindings(findings, CheckLeader(cluster, bench.options()));
  AddFindings(findings, CheckRivals(cluster, bench.options(), {}));
  Finding unreachable{"plugins", kSkipped, std::string(theirs.status().message())};
  if (pod.ok() && !pod->running) {
    unreachable = {"plugins", kError,
                   absl::StrCat("The host's container is not running in Pod ", pod->key()),
                   absl::StrCat("See why: kubectl -n ", pod->ns, " describe pod ", pod->name)};
  }
  AddFindings(findings, CheckWithoutPlugins(bench, cluster, unreachable));
  return findings;
}

}  // namespace

absl::StatusOr<Json> DoctorDocument(Workbench& bench) {
  HAWSER_ASSIGN_OR_RETURN(ClusterReader* const cluster, bench.Cluster());
  // Any answer will do, even a refusal. With none, every check would only say the same.
  const absl::Status reached = cluster->Do({.resource = "namespaces", .name = "default"}).status();
  if (!absl::IsPermissionDenied(reached) && !absl::IsNotFound(reached)) {
    HAWSER_RETURN_IF_ERROR(
        Annotate(reached, absl::StrCat("the API server ", cluster->client().config().server)));
  }
  return FindingsJson(bench.has_plugins() ? ExamineHere(bench, *cluster)
                                          : ExamineFromAfar(bench, *cluster));
}

absl::StatusOr<int> RunDoctor(Workbench& bench) {
  HAWSER_ASSIGN_OR_RETURN(const Json document, DoctorDocument(bench));
  HAWSER_RETURN_IF_ERROR(Show(bench, document, RenderFindings));
  const auto is_error = [](const Finding& finding) { return finding.severity == kError; };
  return absl::c_any_of(FindingsFromJson(document), is_error) ? 1 : 0;
}

}  // namespace hawser::host::ctl
