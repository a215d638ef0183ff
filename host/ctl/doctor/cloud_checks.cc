#include <map>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "host/app/manager_settings.h"
#include "host/ctl/doctor/checks.h"
#include "host/kube/model/names.h"
#include "host/providers/providers.h"

namespace hawser::host::ctl {
namespace {

class NoEvents final : public kube::EventRecorder {
 public:
  void Record(const kube::ObjectRef& /*object*/, kube::EventType /*type*/,
              absl::string_view /*reason*/, absl::string_view /*message*/) override {}
};

bool RoutesAreOn(const ControllerOptions& flags) {
  return flags.enabled(Controller::kRoute) && !flags.cluster_cidrs.empty();
}

Finding CheckPlugin(const Options& options, const Plugin& plugin) {
  if (!plugin.health().ok()) {
    return {
        "plugins", kError, std::string(plugin.health().message()),
        "Read the plugin's log, and check that its --socket and the host's --plugin name the same "
        "file, on a volume that both containers mount"};
  }
  if (const absl::Status usable = CheckClusterCidr(options.controllers, plugin); !usable.ok()) {
    return {"plugins", kError, absl::StrCat("The host does not start with plugin ", plugin.name()),
            std::string(usable.message())};
  }
  return {"plugins", kOk,
          absl::StrCat("Plugin ", plugin.name(), " answers (", plugin.description()->name(), " ",
                       plugin.description()->version(), ")")};
}

// With no Node to find, the cloud must at least accept a query.
Task<absl::Status> QueryForNobody(Provider& provider) {
  const auto nobody =
      std::make_shared<const kube::Node>(kube::Node{.name = "hawserctl-doctor",
                                                    .uid = "hawserctl-doctor",
                                                    .ready = kube::ConditionStatus::kTrue});
  const InstanceAnswer answer = co_await provider.instances.LookUp(nobody, pb::PURPOSE_CHECK);
  const pb::Result& result = answer.instance.result();
  if (result.outcome() != pb::OUTCOME_FAILED ||
      result.failure_kind() == pb::FAILURE_KIND_INVALID_INPUT)
    co_return absl::OkStatus();
  co_return absl::UnavailableError(result.message());
}

Task<Finding> CheckCredentials(Providers& providers, PluginId id, bool routes) {
  Provider& provider = providers[id];
  const std::string name = provider.plugin.name();
  const bool instances = provider.plugin.capabilities().instances();
  routes = routes && provider.plugin.capabilities().routes();
  if (!provider.plugin.health().ok() || (!instances && !routes)) {
    co_return Finding{
        "credentials", kSkipped,
        absl::StrCat(
            "Plugin ", name,
            provider.plugin.health().ok()
                ? " has no instances or routes to ask about; a plan tries its load balancers"
                : " is down")};
  }
  absl::Status status = co_await provider.sight.Confirm();
  const bool found = providers.ownership().last_found(id) != absl::InfinitePast();
  // A Node that is made up has no whole object.
  const bool probe = instances && !found && !provider.plugin.description()->inputs().object_json();
  if (status.ok() && probe) status = co_await QueryForNobody(provider);
  if (status.ok() && !found && !probe && !routes) {
    co_return Finding{"credentials", kSkipped,
                      absl::StrCat("Plugin ", name, " has no Node to find yet")};
  }
  if (status.ok() && routes) {
    pb::ListRoutesRequest request;
    request.set_cluster_name(providers.cluster_name());
    const auto listed = co_await provider.plugin.ListRoutes(request, {});
    status = Annotate(listed.status(), "Routes cannot be listed");
  }
  if (!status.ok()) {
    co_return Finding{
        "credentials", kError, std::string(status.message()),
        absl::StrCat(
            "Give plugin ", name,
            " credentials for the account and region of its Nodes, with the "
            "permissions that its manual lists. Its --check-config shows the settings in effect")};
  }
  co_return Finding{"credentials", kOk,
                    absl::StrCat("Plugin ", name,
                                 found ? " finds the instances of its Nodes"
                                       : " may read from its cloud, and has no Node to find yet")};
}

// The message and the fix for a tainted Node. Both are empty if a plugin will initialise it.
std::pair<std::string, std::string> WhyOwnerless(Providers& providers, const kube::Node& node) {
  constexpr const char* kRelease =
      "If no cloud runs it: kubectl label node NAME hawser/provider=none";
  const NodeOwner owner = providers.ownership().OwnerOf(node);
  if (owner.released || (owner.owner.has_value() &&
                         IsFound(providers.ownership().SightingOf(*owner.owner, node).state)))
    return {};
  if (owner.contested) {
    return {absl::StrCat("more than one of ", providers.NamesOf(owner.candidates),
                         " finds the instance"),
            "Choose one: kubectl label node NAME hawser/provider=PLUGIN"};
  }
  bool unanswered = owner.undescribed_candidate;
  for (const PluginId id : owner.candidates)
    unanswered |= providers.ownership().SightingOf(id, node).failed;
  if (unanswered)
    return {"a plugin that may be the owner gives no answer", "Mend that plugin first"};
  if (owner.candidates.empty()) {
    return {
        "no attached plugin serves the providerID, or the label hawser/provider names none of them",
        absl::StrCat("Attach its cloud's plugin, or correct the label. ", kRelease)};
  }
  return {absl::StrCat("no instance is found by ", providers.NamesOf(owner.candidates)),
          absl::StrCat("Check that the Node's name or providerID is its instance's, in the "
                       "plugin's account and region. ",
                       kRelease)};
}

// It ends inside the last of its `tasks`, so they must outlive it.
Task<Findings> CheckOwners(Providers& providers, const kube::Store<kube::Node>& nodes,
                           TaskGroup& tasks) {
  std::vector<std::pair<NodePtr, Future<std::vector<InstanceAnswer>>>> checks;
  for (const auto& [name, node] : nodes.objects()) {
    if (kube::IsUninitialized(*node))
      checks.emplace_back(node, tasks.Start(providers.Check(node, {})));
  }
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> ownerless;
  for (auto& check : checks) {
    co_await check.second;
    auto why = WhyOwnerless(providers, *check.first);
    if (!why.first.empty()) ownerless[std::move(why)].push_back(check.first->name);
  }
  Findings findings;
  for (const auto& [why, names] : ownerless) {
    findings.push_back(
        {"owners", kError,
         absl::StrCat("Tainted, with no owner: ", SomeOf(names), ", because ", why.first),
         why.second});
  }
  if (findings.empty()) findings.push_back({"owners", kOk, "No tainted Node lacks an owner"});
  co_return findings;
}

template <typename Routed>
Finding CheckPodCidrs(const ControllerOptions& flags, const kube::Store<kube::Node>& nodes,
                      Routed routed) {
  if (!RoutesAreOn(flags)) return {"pod-cidrs", kOk, "Routes are off, so no pod CIDR is needed"};
  std::vector<std::string> names;
  for (const auto& [name, node] : nodes.objects()) {
    if (node->pod_cidrs.empty() && !kube::IsUninitialized(*node) && routed(*node))
      names.push_back(name);
  }
  if (names.empty()) return {"pod-cidrs", kOk, "Every Node that gets a route has a pod CIDR"};
  return {"pod-cidrs", kError,
          absl::StrCat("Routes are on, but nobody has given a pod CIDR to ", SomeOf(names)),
          flags.enabled(Controller::kNodeIpam)
              ? "Hawser's allocator is on: hawserctl plan says whether its range is full"
              : "Set --allocate-node-cidrs and --cluster-cidr on kube-controller-manager, or name "
                "node-ipam-controller in Hawser's --controllers. If the network plugin needs no "
                "routes, set --configure-cloud-routes=false"};
}

}  // namespace

Task<Findings> CheckClouds(Executor& executor, const Options& options, std::vector<Plugin*> plugins,
                           kube::Store<kube::Node>& nodes) {
  Findings findings;
  for (const Plugin* plugin : plugins) findings.push_back(CheckPlugin(options, *plugin));
  NoEvents events;
  Providers providers(executor, plugins, nodes, events,
                      {options.providers.cluster_name, absl::Hours(1)});
  for (PluginId id = 0; id < plugins.size(); ++id) {
    findings.push_back(co_await CheckCredentials(providers, id, RoutesAreOn(options.controllers)));
  }
  TaskGroup tasks;
  const Findings owners = co_await CheckOwners(providers, nodes, tasks);
  findings.insert(findings.end(), owners.begin(), owners.end());
  findings.push_back(CheckPodCidrs(options.controllers, nodes, [&](const kube::Node& node) {
    const std::optional<PluginId> owner = providers.ownership().OwnerOf(node).owner;
    return owner.has_value() && plugins[*owner]->capabilities().routes();
  }));
  co_await Sleep(executor, absl::ZeroDuration());  // Out of `providers` and `tasks`.
  co_return findings;
}

Findings CheckNodesAlone(const Options& options, const kube::Store<kube::Node>& nodes) {
  std::vector<std::string> tainted;
  for (const auto& [name, node] : nodes.objects()) {
    if (kube::IsUninitialized(*node)) tainted.push_back(name);
  }
  Finding owners{"owners", kOk, "No Node is tainted"};
  if (!tainted.empty()) {
    owners = {"owners", kWarning,
              absl::StrCat("Still tainted, and no plugin could be asked why: ", SomeOf(tainted)),
              "Get the host and its plugins running; hawserctl status then gives the reason"};
  }
  if (options.controllers.enabled(Controller::kRoute) && !RoutesAreOn(options.controllers)) {
    return {owners,
            {"pod-cidrs", kSkipped,
             "Whether routes are on is not known; give the host's --cluster-cidr"}};
  }
  Finding cidrs = CheckPodCidrs(options.controllers, nodes,
                                [](const kube::Node& node) { return !node.provider_id.empty(); });
  // Whether their plugins have routes is not known.
  if (cidrs.severity == kError) cidrs.severity = kWarning;
  return {owners, cidrs};
}

}  // namespace hawser::host::ctl
