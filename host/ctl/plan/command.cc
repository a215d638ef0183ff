#include <unistd.h>

#include <list>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/files.h"
#include "hawser/base/status.h"
#include "host/app/manager_settings.h"
#include "host/ctl/commands.h"
#include "host/ctl/plan/manifest.h"
#include "host/ctl/plan/planner.h"
#include "host/ctl/plan/report.h"
#include "host/ctl/subprocess.h"
#include "host/kube/model/names.h"

namespace hawser::host::ctl {
namespace {

absl::StatusOr<std::vector<Json>> ReadManifestFiles(const std::vector<std::string>& files) {
  std::vector<Json> manifests;
  for (const std::string& file : files) {
    HAWSER_ASSIGN_OR_RETURN(const std::string text,
                            file == "-" ? ReadAll(STDIN_FILENO, kMaxConfigBytes) : ReadFile(file));
    const absl::StatusOr<std::vector<Json>> read = ReadServiceManifests(text);
    if (!read.ok()) return Annotate(read.status(), file == "-" ? "standard input" : file);
    manifests.insert(manifests.end(), read->begin(), read->end());
  }
  return manifests;
}

absl::Status ApplyManifests(const std::vector<Json>& manifests, ClusterReader& cluster,
                            kube::Store<kube::Service>& services, Ledger& ledger) {
  for (const Json& manifest : manifests) {
    // A list, since the host's role may not get one Service.
    HAWSER_ASSIGN_OR_RETURN(
        const Json live,
        cluster.List({.resource = "services",
                      .ns = TextAt(manifest, {"metadata", "namespace"}),
                      .query = {{"fieldSelector",
                                 "metadata.name=" + TextAt(manifest, {"metadata", "name"})}}}));
    HAWSER_ASSIGN_OR_RETURN(
        const bool made_up_port,
        ApplyManifest(manifest, live.empty() ? Json() : live.front(), services));
    Ledger::Entry& entry = ledger[{"Service", KeyOfManifest(manifest)}];
    entry.created = live.empty();
    if (made_up_port) {
      entry.warnings["ports"] = "Its new node ports are made up: the API server will choose others";
    }
  }
  return absl::OkStatus();
}

absl::Status CopyCluster(const ControllerOptions& flags, ClusterReader& cluster,
                         ClusterCopy& copy) {
  HAWSER_RETURN_IF_ERROR(cluster.Fill(kube::kNodes, copy.nodes));
  if (flags.enabled(Controller::kService)) {
    HAWSER_RETURN_IF_ERROR(cluster.Fill(kube::kServices, copy.services));
  }
  if (!flags.enabled(Controller::kVolume)) return absl::OkStatus();
  return cluster.Fill(kube::kVolumes, copy.volumes);
}

absl::StatusOr<Json> PlanHere(Workbench& bench, const std::vector<Json>& manifests) {
  const ControllerOptions& flags = bench.options().controllers;
  if (!manifests.empty() && !flags.enabled(Controller::kService)) {
    return absl::InvalidArgumentError(
        "-f needs the service controller, which --controllers leaves out");
  }
  Executor& executor = bench.loop().executor();
  const absl::Time deadline = executor.Now() + bench.invocation().timeout;
  HAWSER_ASSIGN_OR_RETURN(ClusterReader* const cluster, bench.Cluster());
  // With one plugin missing, no Node's owner is certain.
  HAWSER_ASSIGN_OR_RETURN(const std::vector<Plugin*> plugins, bench.PluginsAllUp());
  for (const Plugin* plugin : plugins) {
    HAWSER_RETURN_IF_ERROR(CheckClusterCidr(flags, *plugin));
    if (!manifests.empty() && plugin->capabilities().load_balancers() &&
        plugin->description()->inputs().object_json()) {
      return absl::FailedPreconditionError(
          absl::StrCat("-f cannot be planned: plugin ", plugin->name(),
                       " reads Services as the API server stores them"));
    }
  }

  bench.console().Progress("Reading the cluster");
  ClusterCopy copy;
  HAWSER_RETURN_IF_ERROR(CopyCluster(flags, *cluster, copy));
  std::list<Listing> listings;
  const auto list_later = [&](kube::Collection collection, auto& store) {
    return [&listings, &store, cluster, collection] {
      const Promise<absl::Status> listed;
      listings.emplace_back(cluster->client(), collection, store,
                            [listed](const absl::Status& status) { listed.Set(status); });
      return listed.future();
    };
  };
  copy.list_slices = list_later(kube::kEndpointSlices, copy.slices);
  copy.list_pods = list_later(kube::kPods, copy.pods);
  copy.read_config_map = [&bench](std::string ns, std::string name) {
    return bench.config_maps().Get(std::move(ns), std::move(name));
  };

  Planner planner(executor, copy, plugins, [&bench](std::string activity) {
    bench.console().Progress(std::move(activity));
  });
  HAWSER_RETURN_IF_ERROR(ApplyManifests(manifests, *cluster, copy.services, planner.ledger()));
  const auto is_balanced = [](const auto& entry) { return kube::IsLoadBalancer(*entry.second); };
  Json examined = {{"nodes", copy.nodes.objects().size()},
                   {"services", absl::c_count_if(copy.services.objects(), is_balanced)}};
  HAWSER_RETURN_IF_ERROR(
      bench.loop().Await(planner.Run(ManagerSettingsFrom(bench.options(), plugins), deadline)));
  Json plan = planner.ledger().Document();
  plan["examined"] = std::move(examined);
  return plan;
}

absl::StatusOr<Json> PlanInPod(Workbench& bench, const std::vector<Json>& manifests) {
  if (manifests.empty()) return bench.Forward();
  return bench.Forward({"--filename=-"},
                       kube::wire::Dump({{"kind", "List"}, {"items", manifests}}));
}

}  // namespace

absl::StatusOr<int> RunPlan(Workbench& bench) {
  HAWSER_ASSIGN_OR_RETURN(const std::vector<Json> manifests,
                          ReadManifestFiles(bench.invocation().files));
  HAWSER_ASSIGN_OR_RETURN(const Json plan, bench.has_plugins() ? PlanHere(bench, manifests)
                                                               : PlanInPod(bench, manifests));
  HAWSER_RETURN_IF_ERROR(Show(bench, plan, RenderPlan));
  const int code = PlanExitCode(plan);
  return code == 2 && bench.invocation().exit_zero ? 0 : code;
}

}  // namespace hawser::host::ctl
