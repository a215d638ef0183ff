#include "host/app/manager_settings.h"

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"

namespace hawser::host {
namespace {

void Override(size_t& setting, std::optional<int> flag) {
  if (flag.has_value()) setting = *flag;
}

IpamSettings IpamSettingsFrom(const ControllerOptions& flags) {
  const AllocatorOptions& allocator = flags.allocator;
  IpamSettings settings{.service_cidrs = allocator.service_cidrs,
                        .if_predecessor_did = allocator.if_predecessor_did,
                        .routes = flags.enabled(Controller::kRoute)};
  if (!allocator.mistakes.empty()) {
    settings.flags = absl::InvalidArgumentError(allocator.mistakes);
    return settings;
  }
  settings.from_cloud = allocator.from_cloud;
  for (size_t i = 0; i < allocator.mask_sizes.size(); ++i) {
    settings.ranges.emplace_back(flags.cluster_cidrs[i], allocator.mask_sizes[i]);
  }
  return settings;
}

}  // namespace

ManagerSettings ManagerSettingsFrom(const Options& options, const std::vector<Plugin*>& plugins) {
  const ControllerOptions& flags = options.controllers;
  ManagerSettings settings{.providers = {.cluster_name = options.providers.cluster_name,
                                         .sight_period = flags.node_monitor_period},
                           .seed = absl::BitGen()()};
  if (flags.enabled(Controller::kNode)) {
    NodeControllerSettings& node = settings.node.emplace();
    Override(node.concurrent_syncs, flags.concurrent_node_syncs);
    Override(node.concurrent_refreshes, flags.concurrent_node_syncs);
    Override(node.concurrent_refreshes, flags.concurrent_node_status_updates);
    node.refresh_period = flags.node_status_update_frequency;
    node.adopt_untainted = flags.adopt_untainted_nodes;
    node.omit_beta_labels = flags.omit_beta_node_labels;
    node.refresh_labels = flags.refresh_node_labels;
  }
  if (flags.enabled(Controller::kNodeLifecycle)) {
    LifecycleControllerSettings& lifecycle = settings.lifecycle.emplace();
    Override(lifecycle.concurrent_writes, flags.concurrent_node_lifecycle_syncs);
    lifecycle.period = flags.node_monitor_period;
    lifecycle.not_found_grace = flags.node_not_found_grace;
    lifecycle.out_of_service = flags.taint_out_of_service;
  }
  if (flags.enabled(Controller::kService)) {
    ServiceControllerSettings& service = settings.service.emplace();
    Override(service.concurrent_syncs, flags.concurrent_service_syncs);
    service.drift = {flags.drift_check_period, flags.drift_report_only};
    service.policy.extra_classes = flags.extra_load_balancer_classes;
    service.policy.ignore_unclassed = flags.ignore_unclassed_services;
    for (PluginId id = 0; id < plugins.size(); ++id) {
      if (plugins[id]->name() == options.providers.cloud_provider)
        service.policy.default_plugin = id;
    }
  }
  if (flags.enabled(Controller::kRoute) && !flags.cluster_cidrs.empty()) {
    settings.route = {
        .cluster_cidrs = flags.cluster_cidrs,
        .drift = {flags.route_reconciliation_period.value_or(flags.drift_check_period),
                  flags.drift_report_only}};
  }
  if (flags.enabled(Controller::kNodeIpam) || flags.allocator.if_predecessor_did) {
    settings.ipam = IpamSettingsFrom(flags);
  }
  settings.volume = flags.enabled(Controller::kVolume);
  return settings;
}

absl::Status CheckClusterCidr(const ControllerOptions& flags, const Plugin& plugin) {
  if (!plugin.capabilities().routes() || !flags.enabled(Controller::kRoute) ||
      !flags.cluster_cidrs.empty()) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("plugin ", plugin.name(),
                   " serves routes: set --cluster-cidr, or --configure-cloud-routes=false"));
}

}  // namespace hawser::host
