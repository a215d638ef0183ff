#include "host/ctl/host_pod.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "hawser/base/status.h"
#include "host/ctl/subprocess.h"
#include "host/kube/model/syntax.h"

namespace hawser::host::ctl {
namespace {

// Null if it has none.
const Json* HostContainer(const Json& pod) {
  const Json* found = nullptr;
  for (const Json& container : At(pod, {"spec", "containers"})) {
    if (At(container, {"name"}) == "hawser") return &container;
    if (found == nullptr && absl::StrContains(TextAt(container, {"image"}), "hawser")) {
      found = &container;
    }
  }
  return found;
}

absl::StatusOr<std::vector<HostPod>> ListHostPods(ClusterReader& cluster, const std::string& ns,
                                                  const char* selector, const std::string& value) {
  HAWSER_ASSIGN_OR_RETURN(
      const Json items, cluster.List({.resource = "pods", .ns = ns, .query = {{selector, value}}}));
  std::vector<HostPod> pods;
  for (const Json& item : items) {
    const bool of_job = !At(item, {"metadata", "labels", "job-name"}).is_null();
    if (HostContainer(item) != nullptr && !of_job) pods.push_back(ReadHostPod(item));
  }
  return pods;
}

// Empty if it is not known.
std::string LeaderHostname(ClusterReader& cluster, const ElectionOptions& election) {
  const absl::StatusOr<Json> lease =
      GetLease(cluster, election.lease_namespace, election.lease_name);
  const std::string holder = lease.ok() ? TextAt(*lease, {"spec", "holderIdentity"}) : "";
  return holder.substr(0, holder.find('_'));
}

}  // namespace

HostPod ReadHostPod(const Json& pod) {
  HostPod read{.ns = TextAt(pod, {"metadata", "namespace"}),
               .name = TextAt(pod, {"metadata", "name"})};
  read.hostname =
      FlagAt(pod, {"spec", "hostNetwork"}) ? TextAt(pod, {"spec", "nodeName"}) : read.name;
  const std::string account = TextAt(pod, {"spec", "serviceAccountName"});
  read.user =
      absl::StrCat("system:serviceaccount:", read.ns, ":", account.empty() ? "default" : account);
  const Json* container = HostContainer(pod);
  if (container == nullptr) return read;
  read.container = TextAt(*container, {"name"});
  for (const char* list : {"command", "args"}) {
    for (const Json& word : At(*container, {list})) {
      // What comes before the first flag names the program.
      const std::string text = TextAt(word, {});
      if (!read.args.empty() || absl::StartsWith(text, "-")) read.args.push_back(text);
    }
  }
  for (const Json& status : At(pod, {"status", "containerStatuses"})) {
    if (At(status, {"name"}) == read.container) {
      read.running = !At(status, {"state", "running"}).is_null();
    }
  }
  return read;
}

absl::StatusOr<Json> GetLease(ClusterReader& cluster, const std::string& ns,
                              const std::string& name) {
  return cluster.Do({.group = "coordination.k8s.io", .resource = "leases", .ns = ns, .name = name});
}

absl::StatusOr<HostPod> FindHostPod(ClusterReader& cluster, const Invocation& invocation) {
  ElectionOptions election = invocation.host.election;
  const std::string ns = invocation.ns.empty() ? election.lease_namespace : invocation.ns;
  if (!invocation.pod.empty()) {
    HAWSER_ASSIGN_OR_RETURN(const Json pod,
                            cluster.Do({.resource = "pods", .ns = ns, .name = invocation.pod}));
    return ReadHostPod(pod);
  }
  HAWSER_ASSIGN_OR_RETURN(std::vector<HostPod> pods, ListHostPods(cluster, ns, "labelSelector",
                                                                  "app.kubernetes.io/name=hawser"));
  if (!pods.empty()) {
    const absl::StatusOr<Invocation> theirs = ParseInvocation({"status"}, pods.front().args);
    if (theirs.ok()) election = theirs->host.election;
  }
  const std::string leader = LeaderHostname(cluster, election);
  // A host that runs from its predecessor's manifest has that manifest's labels.
  for (const char* field : {"metadata.name=", "spec.nodeName="}) {
    if (!pods.empty() || !kube::IsDnsSubdomain(leader)) break;
    HAWSER_ASSIGN_OR_RETURN(pods, ListHostPods(cluster, ns, "fieldSelector", field + leader));
  }
  if (pods.empty()) {
    return absl::NotFoundError(absl::StrCat("there is no Pod of Hawser in the namespace ", ns,
                                            " (see --namespace and --pod)"));
  }
  const auto rank = [&leader](const HostPod& pod) {
    return std::pair(!pod.running, pod.hostname != leader);
  };
  return *std::min_element(pods.begin(), pods.end(),
                           [&](const HostPod& a, const HostPod& b) { return rank(a) < rank(b); });
}

absl::StatusOr<Json> RunInPod(const HostPod& pod, const Invocation& invocation,
                              const std::vector<std::string>& args, const std::string& input) {
  std::vector<std::string> argv = {"kubectl", "exec"};
  const std::pair<absl::string_view, absl::string_view> flags[] = {
      {"--kubeconfig=", invocation.host.client.kubeconfig},
      {"--server=", invocation.host.client.master},
      {"--context=", invocation.context},
      {"--namespace=", pod.ns},
      {"--container=", pod.container}};
  for (const auto& [flag, value] : flags) {
    if (!value.empty()) argv.push_back(absl::StrCat(flag, value));
  }
  if (!input.empty()) argv.emplace_back("--stdin");
  argv.insert(argv.end(), {pod.name, "--", "hawserctl", "--host-pid=any", "--output=json"});
  argv.insert(argv.end(), args.begin(), args.end());

  const std::string where = absl::StrCat("in Pod ", pod.key());
  const absl::StatusOr<ProgramOutput> output = RunProgram(argv, input, invocation.timeout);
  if (!output.ok()) return Annotate(output.status(), absl::StrCat("cannot run hawserctl ", where));
  absl::StatusOr<Json> document = kube::wire::ParseObject(output->out);
  if (document.ok()) return document;

  absl::string_view why = absl::StripAsciiWhitespace(output->err);
  why = why.substr(0, why.find("\ncommand terminated with exit code"));
  why.remove_prefix(why.rfind('\n') + 1);
  absl::ConsumePrefix(&why, "hawserctl: ");
  return absl::UnavailableError(absl::StrCat(where, ": ", why.empty() ? "no answer" : why));
}

}  // namespace hawser::host::ctl
