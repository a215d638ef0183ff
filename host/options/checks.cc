#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

#include "hawser/base/suggest.h"
#include "hawser/base/text.h"
#include "host/kube/model/syntax.h"
#include "host/options/command_line.h"

namespace hawser::host {
namespace {

constexpr size_t kMaxSocketPath = 107;

struct KnownController {
  absl::string_view name;
  absl::string_view alias;
  Controller controller;
  bool in_star = true;
};
constexpr std::array<KnownController, 7> kControllerNames = {{
    {"cloud-node-controller", "cloud-node", Controller::kNode},
    {"cloud-node-lifecycle-controller", "cloud-node-lifecycle", Controller::kNodeLifecycle},
    {"service-lb-controller", "service", Controller::kService},
    {"node-route-controller", "route", Controller::kRoute},
    {"node-ipam-controller", "node-ipam", Controller::kNodeIpam, false},
    {"node-ipam-controller", "nodeipam", Controller::kNodeIpam, false},
    {"volume-label-controller", "volume", Controller::kVolume, false},
}};

class Checker {
 public:
  explicit Checker(CommandLine& line) : line_(line), options_(line.options) {}

  absl::Status Run() {
    CheckPlugins();
    CheckDefaultPlugin();
    SelectControllers();
    CheckControllerLimits();
    CheckClasses();
    ReadRanges();
    CheckClient();
    CheckElection();
    CheckServing();
    CheckAccess();
    if (!line_.feature_gates.empty()) {
      Warn("--feature-gates has no effect: the host has no gate named ",
           absl::StrJoin(line_.feature_gates, " or "));
    }
    if (errors_.empty()) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrJoin(errors_, "; "));
  }

 private:
  template <typename... Parts>
  void Fail(const Parts&... parts) {
    errors_.push_back(absl::StrCat(parts...));
  }
  template <typename... Parts>
  void Warn(const Parts&... parts) {
    options_.warnings.push_back(absl::StrCat(parts...));
  }

  void RequirePositive(absl::string_view flag, std::optional<absl::Duration> value) {
    if (value.has_value() && *value <= absl::ZeroDuration()) Fail(flag, " must be more than 0");
  }
  void RequirePositive(absl::string_view flag, std::optional<int> value) {
    if (value.has_value() && *value <= 0) Fail(flag, " must be more than 0");
  }
  void RequireNotNegative(absl::string_view flag, absl::Duration value) {
    if (value < absl::ZeroDuration()) Fail(flag, " must not be negative");
  }

  void CheckPluginName(absl::string_view flag, absl::string_view name) {
    if (absl::EqualsIgnoreCase(name, "none")) {
      Fail(flag, ": the name \"none\" is kept for objects that no plugin serves");
    }
    if (!kube::IsLabelValue(name)) {
      Fail(flag, ": the name ", QuotedExcerpt(name),
           " must be a label value: at most 63 letters, digits, '-', '_' or '.', with a letter or "
           "digit at each end");
    }
  }

  void CheckPlugins() {
    std::set<std::string> names;
    std::set<std::string> sockets;
    for (const auto& [name, socket] : options_.providers.plugins) {
      CheckPluginName("--plugin", name);
      // The hawser/provider mark is read in any letter case.
      const std::string& main = options_.providers.cloud_provider;
      if (name != main && absl::EqualsIgnoreCase(name, main)) {
        Fail("--plugin: the name ", QuotedExcerpt(name),
             " differs from --cloud-provider only in letter case");
      } else if (!names.insert(absl::AsciiStrToLower(name)).second) {
        Fail("--plugin: the name ", QuotedExcerpt(name), " is given twice");
      } else if (!sockets.insert(socket).second) {
        Fail("--plugin: the socket ", QuotedExcerpt(socket), " is given twice");
      }
      if (socket.size() > kMaxSocketPath) {
        Fail("--plugin: the socket path of ", QuotedExcerpt(name), " has ", socket.size(),
             " bytes, and Linux allows ", kMaxSocketPath);
      }
    }
    RequireNotNegative("--plugin-call-timeout", options_.providers.call_timeout);
  }

  void CheckDefaultPlugin() {
    const ProviderOptions& o = options_.providers;
    if (o.cloud_provider.empty() && o.plugins.empty()) {
      Fail("--cloud-provider is required, unless a --plugin is attached");
      return;
    }
    if (!o.cloud_provider.empty()) CheckPluginName("--cloud-provider", o.cloud_provider);
    if (o.starts_child()) {
      if (o.cloud_provider == "external") {
        Fail("--cloud-provider=external is the kubelet's setting: name the cloud's plugin here");
      }
      return;
    }
    constexpr absl::string_view kReason =
        " has no effect: the host starts no plugin, and an attached one has its own command line";
    if (!o.cloud_config.empty()) Warn("--cloud-config", kReason);
    if (!o.plugin_args.empty()) Warn("--plugin-arg", kReason);
  }

  void RefuseController(absl::string_view name) {
    std::vector<std::string> known;
    for (const KnownController& entry : kControllerNames) {
      known.insert(known.end(), {std::string(entry.name), std::string(entry.alias)});
    }
    Fail("--controllers: unknown controller ", QuotedExcerpt(name), DidYouMean(name, known));
  }

  void SelectControllers() {
    std::map<Controller, bool> named;  // The first mention decides.
    bool others = false;
    for (const std::string& entry : line_.controllers) {
      absl::string_view name = absl::StripAsciiWhitespace(entry);
      others |= name == "*";
      if (name == "*") continue;
      const bool on = !absl::ConsumePrefix(&name, "-");
      const auto* found = std::find_if(
          kControllerNames.begin(), kControllerNames.end(),
          [&](const KnownController& known) { return known.name == name || known.alias == name; });
      if (found == kControllerNames.end()) {
        RefuseController(name);
      } else {
        named.emplace(found->controller, on);
      }
    }
    ControllerOptions& o = options_.controllers;
    o.allocator.if_predecessor_did =
        others && !named.contains(Controller::kNodeIpam) && line_.allocator.allocate == true;
    for (const KnownController& entry : kControllerNames) {
      if (named.emplace(entry.controller, others && entry.in_star).first->second) {
        o.running.insert(entry.controller);
      }
    }
    if (line_.allocator.allocate == false && o.running.erase(Controller::kNodeIpam) > 0) {
      Warn("node-ipam-controller does not run, since --allocate-node-cidrs is false");
    }
    if (!o.configure_cloud_routes) o.running.erase(Controller::kRoute);
    if (o.running.empty()) Warn("--controllers selects no controller; a list needs * or a name");
  }

  void CheckControllerLimits() {
    ControllerOptions& o = options_.controllers;
    if (o.concurrent_node_status_updates == 0) o.concurrent_node_status_updates.reset();
    RequirePositive("--concurrent-node-syncs", o.concurrent_node_syncs);
    RequirePositive("--concurrent-node-status-updates", o.concurrent_node_status_updates);
    RequirePositive("--concurrent-node-lifecycle-syncs", o.concurrent_node_lifecycle_syncs);
    RequirePositive("--concurrent-service-syncs", o.concurrent_service_syncs);
    RequirePositive("--node-status-update-frequency", o.node_status_update_frequency);
    RequirePositive("--node-monitor-period", o.node_monitor_period);
    RequirePositive("--route-reconciliation-period", o.route_reconciliation_period);
    RequireNotNegative("--node-not-found-grace", o.node_not_found_grace);
    RequireNotNegative("--drift-check-period", o.drift_check_period);
  }

  void CheckClasses() {
    const ProviderOptions& providers = options_.providers;
    const std::vector<std::string>& classes = options_.controllers.extra_load_balancer_classes;
    if (!classes.empty() && providers.cloud_provider.empty()) {
      Fail("--extra-load-balancer-class needs --cloud-provider, the plugin that will serve it");
    }
    for (const std::string& name : classes) {
      if (!kube::IsQualifiedName(name)) {
        Fail("--extra-load-balancer-class: ", QuotedExcerpt(name),
             " is not a class name, such as example.com/internal");
      }
      for (const AttachedPlugin& plugin : providers.plugins) {
        if (plugin.name != providers.cloud_provider && name == "hawser/" + plugin.name) {
          Fail("--extra-load-balancer-class: ", QuotedExcerpt(name), " belongs to another plugin");
        }
      }
    }
  }

  void ReadRanges() {
    ControllerOptions& o = options_.controllers;
    const auto cidrs = ReadCidrPair("--cluster-cidr", line_.cluster_cidr);
    if (!cidrs.ok()) {
      Fail(cidrs.status().message());
      return;
    }
    o.cluster_cidrs = *cidrs;
    ReadAllocatorFlags(line_.allocator, o);
    if (!o.enabled(Controller::kNodeIpam)) {
      WarnOfIdleAllocatorFlags();
    } else if (!o.allocator.mistakes.empty()) {
      Fail(o.allocator.mistakes);
    }
  }

  // Manifests pass these to controller managers that have no allocator, so they are never fatal.
  void WarnOfIdleAllocatorFlags() {
    if (options_.controllers.allocator.if_predecessor_did) {
      Warn(
          "--allocate-node-cidrs has no effect unless --controllers names node-ipam-controller, or "
          "a plugin replaces a controller manager that allocated pod CIDRs");
      return;
    }
    const AllocatorFlags& flags = line_.allocator;
    const std::pair<bool, absl::string_view> given[] = {
        {flags.allocate == true, "--allocate-node-cidrs"},
        {flags.type != AllocatorFlags().type, "--cidr-allocator-type"},
        {flags.mask_size != 0, "--node-cidr-mask-size"},
        {flags.mask_size_ipv4 != 0, "--node-cidr-mask-size-ipv4"},
        {flags.mask_size_ipv6 != 0, "--node-cidr-mask-size-ipv6"},
        {!flags.service_range.empty(), "--service-cluster-ip-range"}};
    for (const auto& [is_given, flag] : given) {
      if (is_given) Warn(flag, " has no effect: node-ipam-controller does not run");
    }
  }

  void CheckClient() {
    constexpr double kUnlimited = 1e9;
    ClientOptions& o = options_.client;
    if (o.qps.has_value()) {
      if (std::isnan(*o.qps)) Fail("--kube-api-qps must be a number");
      if (*o.qps < 0 || *o.qps > kUnlimited) o.qps = kUnlimited;
      if (o.qps == 0) o.qps = 5;
    }
    if (o.burst == 0) o.burst = 10;
    RequirePositive("--kube-api-burst", o.burst);
  }

  void CheckElection() {
    if (line_.leader_migration) {
      Fail(
          "--enable-leader-migration is not supported: without the migration Lease two managers "
          "could act at once, so finish the migration before switching");
    }
    const ElectionOptions& o = options_.election;
    if (!o.enabled) return;
    if (line_.resource_lock != "leases") {
      Fail("--leader-elect-resource-lock must be leases, not ", QuotedExcerpt(line_.resource_lock));
    }
    if (o.lease_name.empty()) Fail("--leader-elect-resource-name must not be empty");
    if (o.lease_namespace.empty()) Fail("--leader-elect-resource-namespace must not be empty");
    RequirePositive("--leader-elect-retry-period", o.retry_period);
    RequireNotNegative("--plugin-down-grace", o.plugin_down_grace);
    if (o.renew_deadline * 5 <= o.retry_period * 6) {
      Fail("--leader-elect-renew-deadline must be more than 1.2 times --leader-elect-retry-period");
    }
    // The Lease records whole seconds, and that is what other candidates wait for.
    const absl::Duration recorded = absl::Trunc(o.lease_duration, absl::Seconds(1));
    if (o.lease_duration <= o.renew_deadline) {
      Fail("--leader-elect-lease-duration must be more than --leader-elect-renew-deadline");
    } else if (recorded < o.renew_deadline) {
      Fail("--leader-elect-lease-duration is recorded in whole seconds, and ",
           absl::FormatDuration(recorded), " is less than --leader-elect-renew-deadline");
    }
  }

  void CheckServing() {
    ServingOptions& o = options_.serving;
    if (o.port < 0 || o.port > 65535) Fail("--secure-port must be from 0 to 65535");
    if (o.tls.cert_file.empty() != o.tls.key_file.empty()) {
      Fail("--tls-cert-file and --tls-private-key-file must be given together");
    }
    const std::string& version = line_.tls_min_version;
    o.tls.require_tls13 = version == "VersionTLS13";
    if (version == "VersionTLS10" || version == "VersionTLS11") {
      Warn("--tls-min-version=", version, " has no effect: the oldest version served is 1.2");
    } else if (!version.empty() && version != "VersionTLS12" && !o.tls.require_tls13) {
      Fail("--tls-min-version must be VersionTLS12 or VersionTLS13, not ", QuotedExcerpt(version));
    }
  }

  void CheckAccess() {
    const AuthorizationOptions& o = options_.authorization;
    for (const std::string& path : o.always_allow_paths) {
      if (absl::StrContains(absl::StripSuffix(path, "*"), '*')) {
        Fail("--authorization-always-allow-paths: ", QuotedExcerpt(path),
             " may have * only at its end");
      }
    }
    RequireNotNegative("--authorization-webhook-cache-authorized-ttl", o.allowed_cache_ttl);
    RequireNotNegative("--authorization-webhook-cache-unauthorized-ttl", o.denied_cache_ttl);
    RequireNotNegative("--authentication-token-webhook-cache-ttl",
                       options_.authentication.token_cache_ttl);
  }

  CommandLine& line_;
  Options& options_;
  std::vector<std::string> errors_;
};

}  // namespace

absl::string_view ControllerName(Controller controller) {
  for (const KnownController& known : kControllerNames) {
    if (known.controller == controller) return known.name;
  }
  return "";
}

absl::Status CheckCommandLine(CommandLine& line) { return Checker(line).Run(); }

}  // namespace hawser::host
