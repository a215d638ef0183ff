// The host's command line, parsed and checked. Nothing here opens a file or a socket.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/base/ip.h"
#include "hawser/base/log_flags.h"

namespace hawser::host {

// A plugin that is already running.
struct AttachedPlugin {
  std::string name;
  std::string socket;
  bool operator==(const AttachedPlugin&) const = default;
};

struct ProviderOptions {
  // The default plugin's name. Empty only if there are `plugins`. If none of them has this name,
  // the host starts it.
  std::string cloud_provider;
  std::string cloud_config;
  std::string cluster_name = "kubernetes";
  bool allow_untagged_cloud = false;
  std::vector<AttachedPlugin> plugins;
  std::vector<std::string> plugin_args;
  absl::Duration call_timeout;  // Zero leaves each plugin's own limits.

  // Whether the default plugin is a supervised child.
  [[nodiscard]] bool starts_child() const;
};

enum class Controller : uint8_t { kNode, kNodeLifecycle, kService, kRoute, kNodeIpam, kVolume };

// Its full name, such as "cloud-node-controller".
absl::string_view ControllerName(Controller controller);

// The pod CIDR allocator.
struct AllocatorOptions {
  // It is not named in --controllers, but --allocate-node-cidrs and `*` would have started the
  // allocator of a controller manager that had one. It runs if a plugin replaces such a one.
  bool if_predecessor_did = false;
  // What is wrong with its flags. When it is named, that fails ParseOptions() instead.
  std::string mistakes;

  bool from_cloud = false;
  std::vector<int> mask_sizes;  // One for each cluster CIDR, unless `from_cloud`.
  std::vector<Cidr> service_cidrs;
};

// An optional is set only if its flag was given; a count is then at least 1.
struct ControllerOptions {
  // What --controllers selects, less the route controller if --configure-cloud-routes is false.
  [[nodiscard]] bool enabled(Controller controller) const { return running.contains(controller); }
  std::set<Controller> running;

  std::optional<int> concurrent_node_syncs;
  std::optional<int> concurrent_node_status_updates;  // Also empty when the flag is 0.
  std::optional<int> concurrent_node_lifecycle_syncs;
  absl::Duration node_status_update_frequency = absl::Minutes(5);
  absl::Duration node_monitor_period = absl::Seconds(5);
  absl::Duration node_not_found_grace = absl::Minutes(5);
  bool adopt_untainted_nodes = false;
  bool omit_beta_node_labels = false;
  bool refresh_node_labels = false;
  bool taint_out_of_service = false;

  std::optional<int> concurrent_service_syncs;
  std::vector<std::string> extra_load_balancer_classes;
  bool ignore_unclassed_services = false;

  bool configure_cloud_routes = true;
  std::vector<Cidr> cluster_cidrs;  // None, one, or one of each family.
  std::optional<absl::Duration> route_reconciliation_period;

  absl::Duration drift_check_period = absl::Minutes(10);  // Zero is off.
  bool drift_report_only = false;

  AllocatorOptions allocator;
};

struct ClientOptions {
  std::string kubeconfig;
  std::string master;
  bool use_service_account_credentials = false;
  std::optional<double> qps;  // Positive. As in client-go, 0 reads as 5 and less as no limit.
  std::optional<int> burst;   // Positive. As in client-go, 0 reads as 10.
};

struct ElectionOptions {
  bool enabled = true;
  absl::Duration lease_duration = absl::Seconds(15);
  absl::Duration renew_deadline = absl::Seconds(10);
  absl::Duration retry_period = absl::Seconds(2);
  std::string lease_name = "cloud-controller-manager";
  std::string lease_namespace = "kube-system";
  absl::Duration plugin_down_grace = absl::Seconds(30);  // Zero is off.
};

struct SniCertificate {
  std::string cert_file;
  std::string key_file;
  std::vector<std::string> names;  // If empty, those in the certificate.
  bool operator==(const SniCertificate&) const = default;
};

struct TlsOptions {
  std::string cert_dir;
  std::string cert_file;  // Given together with `key_file`.
  std::string key_file;
  std::vector<SniCertificate> sni;
  bool require_tls13 = false;              // Otherwise 1.2 or later.
  std::vector<std::string> cipher_suites;  // IANA names.
  std::vector<int> curves;                 // IANA numbers.
};

struct ServingOptions {
  IpAddress bind_address;
  int port = 10258;  // Zero turns serving off.
  bool permit_port_sharing = false;
  bool profiling = true;  // Whether the log level can be changed.
  TlsOptions tls;
};

// With no `client_ca_file`, the cluster's ConfigMap gives all of these instead.
struct FrontProxyOptions {
  std::string client_ca_file;
  std::vector<std::string> allowed_names;
  std::vector<std::string> username_headers = {"x-remote-user"};
  std::vector<std::string> uid_headers;
  std::vector<std::string> group_headers = {"x-remote-group"};
  std::vector<std::string> extra_header_prefixes = {"x-remote-extra-"};
};

struct AuthenticationOptions {
  std::string kubeconfig;
  bool skip_lookup = false;
  absl::Duration token_cache_ttl = absl::Seconds(10);
  std::string client_ca_file;
  FrontProxyOptions front_proxy;
};

struct AuthorizationOptions {
  std::string kubeconfig;
  std::vector<std::string> always_allow_paths = {"/healthz", "/readyz", "/livez"};
  absl::Duration allowed_cache_ttl = absl::Seconds(10);
  absl::Duration denied_cache_ttl = absl::Seconds(10);
};

struct Options {
  // Set by --help and --version: print it to standard output and exit. The rest is then unchecked.
  std::optional<std::string> print_and_exit;
  // For the caller to log, once it has applied `logging`.
  std::vector<std::string> warnings;

  ProviderOptions providers;
  ControllerOptions controllers;
  ClientOptions client;
  ElectionOptions election;
  ServingOptions serving;
  AuthenticationOptions authentication;
  AuthorizationOptions authorization;
  LogOptions logging;
};

// `args` leaves out the program's name. The error is one line, and names each flag at fault.
absl::StatusOr<Options> ParseOptions(const std::vector<std::string>& args);

// The text of docs/flags.md.
std::string FlagsMarkdown();

}  // namespace hawser::host
