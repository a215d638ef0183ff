#include "host/serving/configz.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace hawser::serving {
namespace {

using nlohmann::json;

// Go writes the zero units that follow a larger one: "5m0s".
std::string GoDurationText(absl::Duration duration) {
  if (duration == absl::ZeroDuration()) return "0s";
  if (duration < absl::Minutes(1)) return absl::FormatDuration(duration);
  const int64_t minutes = absl::ToInt64Minutes(duration);
  return absl::StrCat(minutes >= 60 ? absl::StrCat(minutes / 60, "h") : "", minutes % 60, "m",
                      absl::ToDoubleSeconds(duration - absl::Minutes(minutes)), "s");
}

json ControllerNames(const host::ControllerOptions& options) {
  json names = json::array();
  for (const host::Controller controller : options.running) {
    names.push_back(std::string(host::ControllerName(controller)));
  }
  return names;
}

json GenericConfig(const host::Options& options) {
  const host::ElectionOptions& election = options.election;
  return {{"Address", options.serving.bind_address.ToString()},
          {"Port", options.serving.port},
          {"ClientConnection",
           {{"Kubeconfig", options.client.kubeconfig},
            {"QPS", options.client.qps.value_or(0)},
            {"Burst", options.client.burst.value_or(0)}}},
          {"LeaderElection",
           {{"LeaderElect", election.enabled},
            {"LeaseDuration", GoDurationText(election.lease_duration)},
            {"RenewDeadline", GoDurationText(election.renew_deadline)},
            {"RetryPeriod", GoDurationText(election.retry_period)},
            {"ResourceLock", "leases"},
            {"ResourceName", election.lease_name},
            {"ResourceNamespace", election.lease_namespace}}},
          {"Controllers", ControllerNames(options.controllers)},
          {"Debugging", {{"EnableProfiling", options.serving.profiling}}}};
}

json SharedConfig(const host::Options& options) {
  const host::ControllerOptions& controllers = options.controllers;
  const auto format = [](std::string* out, const Cidr& cidr) { *out += cidr.ToString(); };
  return {
      {"CloudProvider",
       {{"Name", options.providers.cloud_provider},
        {"CloudConfigFile", options.providers.cloud_config}}},
      {"UseServiceAccountCredentials", options.client.use_service_account_credentials},
      {"AllowUntaggedCloud", options.providers.allow_untagged_cloud},
      {"RouteReconciliationPeriod", GoDurationText(controllers.route_reconciliation_period.value_or(
                                        controllers.drift_check_period))},
      {"NodeMonitorPeriod", GoDurationText(controllers.node_monitor_period)},
      {"ClusterName", options.providers.cluster_name},
      {"ClusterCIDR", absl::StrJoin(controllers.cluster_cidrs, ",", format)},
      {"AllocateNodeCIDRs", controllers.enabled(host::Controller::kNodeIpam)},
      {"ConfigureCloudRoutes", controllers.configure_cloud_routes}};
}

// --plugin-arg is left out: it may hold a secret.
json OwnConfig(const host::Options& options) {
  const host::ControllerOptions& controllers = options.controllers;
  json plugins = json::object();
  for (const auto& [name, socket] : options.providers.plugins) plugins[name] = socket;
  return {{"Plugins", plugins},
          {"PluginCallTimeout", GoDurationText(options.providers.call_timeout)},
          {"NodeNotFoundGrace", GoDurationText(controllers.node_not_found_grace)},
          {"DriftCheckPeriod", GoDurationText(controllers.drift_check_period)},
          {"DriftReportOnly", controllers.drift_report_only},
          {"PluginDownGrace", GoDurationText(options.election.plugin_down_grace)},
          {"TaintOutOfService", controllers.taint_out_of_service},
          {"AdoptUntaintedNodes", controllers.adopt_untainted_nodes},
          {"OmitBetaNodeLabels", controllers.omit_beta_node_labels},
          {"RefreshNodeLabels", controllers.refresh_node_labels},
          {"ExtraLoadBalancerClasses", controllers.extra_load_balancer_classes},
          {"IgnoreUnclassedServices", controllers.ignore_unclassed_services}};
}

}  // namespace

json Configz(const host::Options& options) {
  const host::ControllerOptions& controllers = options.controllers;
  return {{"cloudcontrollermanager.config.k8s.io",
           {{"Generic", GenericConfig(options)},
            {"KubeCloudShared", SharedConfig(options)},
            {"NodeController",
             {{"ConcurrentNodeSyncs", controllers.concurrent_node_syncs.value_or(0)}}},
            {"ServiceController",
             {{"ConcurrentServiceSyncs", controllers.concurrent_service_syncs.value_or(0)}}},
            {"NodeStatusUpdateFrequency", GoDurationText(controllers.node_status_update_frequency)},
            {"Webhook", {{"Webhooks", nullptr}}},
            {"Hawser", OwnConfig(options)}}}};
}

}  // namespace hawser::serving
