#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

#include "hawser/base/status.h"
#include "host/options/command_line.h"

namespace hawser::host {
namespace {

absl::Status ReadPlugin(absl::string_view text, std::vector<AttachedPlugin>* plugins) {
  std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('=', 1));
  if (parts.first.empty() || parts.second.empty()) {
    return absl::InvalidArgumentError("must be NAME=SOCKET");
  }
  plugins->push_back({std::move(parts.first), std::move(parts.second)});
  return absl::OkStatus();
}

absl::Status ReadFeatureGates(absl::string_view text, std::vector<std::string>* names) {
  for (const absl::string_view gate : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(gate, absl::MaxSplits('=', 1));
    bool on = false;
    if (!ParseFlagValue(absl::StripAsciiWhitespace(parts.second), &on).ok()) {
      return absl::InvalidArgumentError("each gate must be NAME=true or NAME=false");
    }
    names->emplace_back(absl::StripAsciiWhitespace(parts.first));
  }
  return absl::OkStatus();
}

std::vector<std::string> TrimmedEntries(absl::string_view text) {
  std::vector<std::string> entries = absl::StrSplit(text, ',', absl::SkipWhitespace());
  for (std::string& entry : entries) absl::StripAsciiWhitespace(&entry);
  return entries;
}

absl::Status ReadSniCertificate(absl::string_view text, std::vector<SniCertificate>* out) {
  const std::vector<absl::string_view> parts = absl::StrSplit(text, absl::MaxSplits(':', 1));
  const std::vector<std::string> files = TrimmedEntries(parts.front());
  std::vector<std::string> names = TrimmedEntries(parts.size() > 1 ? parts[1] : "");
  if (files.size() != 2 || (parts.size() > 1 && names.empty())) {
    return absl::InvalidArgumentError("must be CERT,KEY or CERT,KEY:NAME,...");
  }
  out->push_back({files[0], files[1], std::move(names)});
  return absl::OkStatus();
}

absl::Status ReadCurves(absl::string_view text, std::vector<int>* curves) {
  for (const absl::string_view entry : absl::StrSplit(text, ',')) {
    HAWSER_RETURN_IF_ERROR(ParseFlagValue(entry, &curves->emplace_back()));
  }
  return absl::OkStatus();
}

absl::Status ReadAddress(absl::string_view text, IpAddress* address) {
  text = absl::StripAsciiWhitespace(text);
  if (text.empty()) return absl::OkStatus();
  const absl::StatusOr<IpAddress> parsed = IpAddress::Parse(text);
  if (!parsed.ok()) return absl::InvalidArgumentError("must be an IP address");
  *address = *parsed;
  return absl::OkStatus();
}

absl::Status ReadVersion(absl::string_view text, CommandLine::Version* version) {
  using enum CommandLine::Version;
  bool on = false;
  if (text != "raw" && !ParseFlagValue(text, &on).ok()) {
    return absl::InvalidArgumentError("must be true, false or raw");
  }
  *version = on ? kShort : kNo;
  if (text == "raw") *version = kRaw;
  return absl::OkStatus();
}

template <typename T>
Flag::Setter Reader(absl::Status (*read)(absl::string_view, T*), T* target) {
  return [read, target](absl::string_view text) { return read(text, target); };
}

void DefineProviderFlags(FlagSet& flags, ProviderOptions& o) {
  flags.Group("Providers");
  flags
      .Add("cloud-provider", &o.cloud_provider,
           "The default plugin. Unless a `--plugin` has this name, the host starts `hawser-NAME` "
           "(beside itself, else on `PATH`) and keeps it running. Required if there is no "
           "`--plugin`.")
      .Placeholder("NAME");
  flags
      .Add("cloud-config", &o.cloud_config,
           "The configuration of the plugin that the host starts. A directory means its only "
           "visible file.")
      .Placeholder("FILE");
  flags
      .AddCustom("plugin", Reader(ReadPlugin, &o.plugins),
                 "Attaches the running plugin at this Unix socket. The name must be a valid label "
                 "value other than `none`. Repeatable.")
      .Placeholder("NAME=SOCKET");
  flags
      .AddArray("plugin-arg", &o.plugin_args,
                "One argument for the plugin that the host starts. Repeatable.")
      .Placeholder("ARG");
  flags.Add("plugin-call-timeout", &o.call_timeout,
            "The deadline of every plugin call. 0 leaves each plugin's own limits.");
  flags
      .Add("cluster-name", &o.cluster_name,
           "The cluster's name, which plugins use to name and find its cloud resources.")
      .Placeholder("NAME");
  flags
      .Add("allow-untagged-cloud", &o.allow_untagged_cloud,
           "The host checks for no cluster id, and does not pass this flag on.")
      .Deprecated("set a cluster id, or give the flag to a plugin that has it, with --plugin-arg");
}

void DefineControllerFlags(FlagSet& flags, CommandLine& line) {
  ControllerOptions& o = line.options.controllers;
  flags.Group("Controllers");
  flags.AddList("controllers", &line.controllers,
                "Which to run: `NAME` turns one on, `-NAME` turns it off, and `*` turns on those "
                "not named. The names are `cloud-node-controller` (or `cloud-node`), "
                "`cloud-node-lifecycle-controller` (`cloud-node-lifecycle`), "
                "`service-lb-controller` (`service`) and `node-route-controller` (`route`). "
                "`*` leaves out `node-ipam-controller` (`node-ipam`, `nodeipam`) and "
                "`volume-label-controller` (`volume`).");
  flags.Add("drift-check-period", &o.drift_check_period,
            "How often load balancers and routes are compared with the cloud and repaired. 0 is "
            "never.");
  flags.Add("drift-report-only", &o.drift_report_only,
            "Those periodic checks report what differs in an Event, and change nothing.");

  flags.Group("Nodes");
  flags.Add("concurrent-node-syncs", &o.concurrent_node_syncs,
            "The most joining Nodes that are written at once. Unset, the host chooses. Look-ups "
            "are batched, within the limits that each plugin declares.");
  flags.Add("concurrent-node-status-updates", &o.concurrent_node_status_updates,
            "The same for Nodes that are refreshed. 0 follows `--concurrent-node-syncs`.");
  flags.Add("concurrent-node-lifecycle-syncs", &o.concurrent_node_lifecycle_syncs,
            "The same for Nodes that are tainted as shut down, or deleted.");
  flags.Add("node-status-update-frequency", &o.node_status_update_frequency,
            "How often each Node's addresses are refreshed.");
  flags.Add("node-monitor-period", &o.node_monitor_period,
            "How often the instances of Nodes that are not Ready are checked. One that stays "
            "as it is gets checked less often, down to about once in 12 periods.");
  flags.Add("node-not-found-grace", &o.node_not_found_grace,
            "How old a Node must be before it is deleted because the cloud cannot find its "
            "instance.");
  flags.Add("adopt-untainted-nodes", &o.adopt_untainted_nodes,
            "Also initialises Nodes that have neither the uninitialised taint nor a provider id.");
  flags.Add("omit-beta-node-labels", &o.omit_beta_node_labels,
            "Leaves out the `beta.kubernetes.io` labels for type, zone and region.");
  flags.Add("refresh-node-labels", &o.refresh_node_labels,
            "Refreshes a Node's cloud labels along with its addresses. It overwrites "
            "their values, and removes none.");
  flags.Add("taint-out-of-service", &o.taint_out_of_service,
            "A Node that is not Ready and whose instance is stopped also gets the taint "
            "`node.kubernetes.io/out-of-service:NoExecute`, so that Kubernetes deletes its Pods "
            "and detaches their volumes. That taint is lifted from a plugin's Ready Nodes, "
            "whoever set it.");

  flags.Group("Services");
  flags.Add("concurrent-service-syncs", &o.concurrent_service_syncs,
            "The most Services of one plugin that are worked on at once. Unset, the host chooses.");
  flags
      .AddArray("extra-load-balancer-class", &o.extra_load_balancer_classes,
                "One more `loadBalancerClass` for the default plugin to serve. Repeatable.")
      .Placeholder("CLASS");
  flags.Add("ignore-unclassed-services", &o.ignore_unclassed_services,
            "Leaves Services that have no `loadBalancerClass` to another controller.");

  flags.Group("Routes");
  flags.Add("configure-cloud-routes", &o.configure_cloud_routes,
            "Keeps a cloud route to each Node's pod CIDRs, if its plugin has routes.");
  flags
      .Add("cluster-cidr", &line.cluster_cidr,
           "The Pods' range: one CIDR, or one of each family. Routes and `RangeAllocator` need it. "
           "Only routes "
           "inside it are ever deleted.")
      .Placeholder("CIDR[,CIDR]");
  flags.Add("route-reconciliation-period", &o.route_reconciliation_period,
            "How often all routes are checked. Unset, `--drift-check-period` applies. Changes to "
            "Nodes are acted on at once either way.");
}

void DefineAllocatorFlags(FlagSet& flags, AllocatorFlags& o) {
  flags.Group("Pod CIDRs");
  flags.Add("allocate-node-cidrs", &o.allocate,
            "True starts `node-ipam-controller` under `*`, but only with a plugin that replaces a "
            "controller manager which had an allocator. False keeps it off, even if it is named.");
  flags
      .Add("cidr-allocator-type", &o.type,
           "`RangeAllocator` cuts blocks from `--cluster-cidr`. `CloudAllocator` takes the ranges "
           "that the cloud gave each instance.")
      .Placeholder("TYPE");
  flags.Add("node-cidr-mask-size", &o.mask_size,
            "The prefix length of a Node's block, in a single-stack cluster. Not together with the "
            "next two.");
  flags.Add("node-cidr-mask-size-ipv4", &o.mask_size_ipv4, "The same for IPv4.").DefaultText("24");
  flags
      .Add("node-cidr-mask-size-ipv6", &o.mask_size_ipv6,
           "The same for IPv6. At most 16 more than the cluster's.")
      .DefaultText("64");
  flags
      .Add("service-cluster-ip-range", &o.service_range,
           "The Services' range. No Node is given a CIDR that overlaps it.")
      .Placeholder("CIDR[,CIDR]");
}

void DefineClientFlags(FlagSet& flags, CommandLine& line) {
  ClientOptions& client = line.options.client;
  flags.Group("Kubernetes API");
  flags
      .Add("kubeconfig", &client.kubeconfig,
           "How to reach the API server. With neither this nor `--master`, the Pod's service "
           "account is used. A directory means its only visible file.")
      .Placeholder("FILE");
  flags.Add("master", &client.master, "The API server's address, in place of the kubeconfig's.")
      .Placeholder("URL");
  flags.Add("use-service-account-credentials", &client.use_service_account_credentials,
            "Each controller writes as its own service account in `kube-system`.");
  flags.Add("kube-api-qps", &client.qps,
            "The most requests a second from each controller. Negative is no limit. Unset, the "
            "host chooses.");
  flags.Add("kube-api-burst", &client.burst, "The burst that `--kube-api-qps` allows.");

  ElectionOptions& election = line.options.election;
  flags.Group("Leader election");
  flags.Add("leader-elect", &election.enabled,
            "Acts only while it holds the Lease. Needed with more than one replica.");
  flags.Add("leader-elect-lease-duration", &election.lease_duration,
            "How long others wait for a silent leader. Must exceed the renew deadline.");
  flags.Add("leader-elect-renew-deadline", &election.renew_deadline,
            "How long a leader acts without a renewal. Must exceed 1.2 retry periods.");
  flags.Add("leader-elect-retry-period", &election.retry_period,
            "The time between tries to take or renew the Lease.");
  flags.Add("leader-elect-resource-lock", &line.resource_lock, "Must be `leases`.")
      .Placeholder("KIND");
  flags.Add("leader-elect-resource-name", &election.lease_name, "The Lease's name.")
      .Placeholder("NAME");
  flags.Add("leader-elect-resource-namespace", &election.lease_namespace, "The Lease's namespace.")
      .Placeholder("NAME");
  flags.Add("plugin-down-grace", &election.plugin_down_grace,
            "How long a leader's plugin may be down before the leader gives way to a replica whose "
            "plugins are healthier. 0 is never.");
  flags.Add("enable-leader-migration", &line.leader_migration,
            "Refused when true: the host takes no migration Lease.");
}

void DefineServingFlags(FlagSet& flags, CommandLine& line) {
  ServingOptions& o = line.options.serving;
  flags.Group("Serving");
  flags
      .AddCustom("bind-address", Reader(ReadAddress, &o.bind_address),
                 "Where HTTPS listens. `0.0.0.0` and `::` both mean every address of both "
                 "families.")
      .Placeholder("IP")
      .DefaultText("0.0.0.0");
  flags.Add("secure-port", &o.port, "The HTTPS port. 0 turns serving off.");
  flags.Add("permit-port-sharing", &o.permit_port_sharing,
            "Lets other processes listen on the same port (`SO_REUSEPORT`).");
  flags.Add("profiling", &o.profiling, "Serves `/debug/flags/v`, which changes the log level.");
  flags
      .Add("tls-cert-file", &o.tls.cert_file,
           "The server's certificate, followed by any intermediates. Without it a self-signed one "
           "is made.")
      .Placeholder("FILE");
  flags.Add("tls-private-key-file", &o.tls.key_file, "The key of `--tls-cert-file`.")
      .Placeholder("FILE");
  flags
      .Add("cert-dir", &o.tls.cert_dir,
           "Where the self-signed certificate is kept across restarts. Unset, it stays in memory.")
      .Placeholder("DIR");
  flags
      .AddCustom("tls-sni-cert-key", Reader(ReadSniCertificate, &o.tls.sni),
                 "A certificate for clients that ask for these names, or else for its own. A name "
                 "may start with `*.`. Repeatable.")
      .Placeholder("CERT,KEY[:NAME,...]");
  flags.Add("tls-min-version", &line.tls_min_version, "`VersionTLS12` or `VersionTLS13`.")
      .Placeholder("VERSION")
      .DefaultText("VersionTLS12");
  flags.AddList("tls-cipher-suites", &o.tls.cipher_suites,
                "The TLS 1.2 cipher suites, by their IANA names.");
  flags
      .AddCustom("tls-curve-preferences", Reader(ReadCurves, &o.tls.curves),
                 "The key exchange groups, by their IANA numbers.")
      .Placeholder("LIST");
}

void DefineAccessFlags(FlagSet& flags, Options& options) {
  AuthenticationOptions& o = options.authentication;
  flags.Group("Authentication");
  flags
      .Add("authentication-kubeconfig", &o.kubeconfig,
           "How to reach the API server that reviews tokens. Unset, the Pod's service account is "
           "used; `--kubeconfig` never is.")
      .Placeholder("FILE");
  flags.Add("authentication-skip-lookup", &o.skip_lookup,
            "Does not read the cluster's client CAs from its "
            "`extension-apiserver-authentication` ConfigMap.");
  flags.Add("authentication-token-webhook-cache-ttl", &o.token_cache_ttl,
            "How long a token's review is remembered.");
  flags.Add("client-ca-file", &o.client_ca_file, "The CAs of client certificates.")
      .Placeholder("FILE");
  FrontProxyOptions& proxy = o.front_proxy;
  flags
      .Add("requestheader-client-ca-file", &proxy.client_ca_file,
           "The CAs of front proxies, which may name the user in headers. The other "
           "`--requestheader` flags count only with this one.")
      .Placeholder("FILE");
  flags.AddList("requestheader-allowed-names", &proxy.allowed_names,
                "The common names that a front proxy may have. Empty allows any.");
  flags.AddList("requestheader-username-headers", &proxy.username_headers,
                "The headers that name the user.");
  flags.AddList("requestheader-uid-headers", &proxy.uid_headers,
                "The headers that give the user's UID.");
  flags.AddList("requestheader-group-headers", &proxy.group_headers,
                "The headers that give the user's groups.");
  flags.AddList("requestheader-extra-headers-prefix", &proxy.extra_header_prefixes,
                "The prefixes of headers that give more about the user.");

  AuthorizationOptions& authorization = options.authorization;
  flags.Group("Authorisation");
  flags
      .Add("authorization-kubeconfig", &authorization.kubeconfig,
           "How to reach the API server that reviews access. Unset, the Pod's service account is "
           "used; `--kubeconfig` never is.")
      .Placeholder("FILE");
  flags.AddList("authorization-always-allow-paths", &authorization.always_allow_paths,
                "Paths that anyone may use. A final `*` makes one a prefix.");
  flags.Add("authorization-webhook-cache-authorized-ttl", &authorization.allowed_cache_ttl,
            "How long a permission is remembered.");
  flags.Add("authorization-webhook-cache-unauthorized-ttl", &authorization.denied_cache_ttl,
            "How long a refusal is remembered.");
}

void DefineIgnoredFlags(FlagSet& flags, CommandLine& line) {
  using Text = std::string;
  flags.Group("Accepted, with a warning");
  flags
      .AddCustom("feature-gates", Reader(ReadFeatureGates, &line.feature_gates),
                 "It has no effect: the host has no feature gates.")
      .Placeholder("NAME=BOOL,...");
  flags.AddIgnored<absl::Duration>("controller-start-interval", "controllers start together");
  flags.AddIgnored<absl::Duration>("min-resync-period", "see --drift-check-period");
  flags.AddIgnored<absl::Duration>("node-sync-period", "see --node-status-update-frequency");
  flags.AddIgnored<Text>("external-cloud-volume-plugin", "there are no in-tree volume plugins");
  flags.AddIgnored<Text>("kube-api-content-type", "the host chooses the encoding");
  flags.AddIgnored<Text>("leader-migration-config", "the host takes no migration Lease");

  flags.AddIgnored<bool>("permit-address-sharing", "SO_REUSEADDR is always set");
  flags.AddIgnored<bool>("disable-http2-serving", "only HTTP/1.1 is served");
  flags.AddIgnored<int>("http2-max-streams-per-connection", "only HTTP/1.1 is served");
  flags.AddIgnored<bool>("contention-profiling", "there is no Go profiler");
  flags.AddIgnored<bool>("authentication-tolerate-lookup-failure",
                         "a failed look-up is always retried, and never fatal");

  constexpr absl::string_view kNoWebhooks = "no webhooks are served";
  flags.AddIgnored<int>("webhook-secure-port", kNoWebhooks);
  flags.AddIgnored<bool>("webhook-disable-http2-serving", kNoWebhooks);
  for (const char* name :
       {"webhooks", "webhook-bind-address", "webhook-cert-dir", "webhook-tls-cert-file",
        "webhook-tls-private-key-file", "webhook-tls-sni-cert-key", "webhook-tls-min-version",
        "webhook-tls-cipher-suites", "webhook-tls-curve-preferences"}) {
    flags.AddIgnored<Text>(name, kNoWebhooks);
  }

  constexpr absl::string_view kUnbuffered = "every line goes to standard error at once";
  flags.AddIgnored<Text>("vmodule", "-v sets the level for all files");
  flags.AddIgnored<absl::Duration>("log-flush-frequency", kUnbuffered);
  for (const char* format : {"text", "json"}) {
    flags.AddIgnored<bool>(absl::StrCat("log-", format, "-split-stream"), kUnbuffered);
    flags.AddIgnored<Text>(absl::StrCat("log-", format, "-info-buffer-size"), kUnbuffered);
  }
}

}  // namespace

void DefineFlags(FlagSet& flags, CommandLine* line) {
  DefineProviderFlags(flags, line->options.providers);
  DefineControllerFlags(flags, *line);
  DefineAllocatorFlags(flags, line->allocator);
  DefineClientFlags(flags, *line);
  DefineServingFlags(flags, *line);
  DefineAccessFlags(flags, line->options);

  flags.Group("General");
  AddLogFlags(flags, &line->options.logging);
  flags.Add("help", &line->help, "Prints the flags and exits.").Short('h');
  flags
      .AddCustom("version", Reader(ReadVersion, &line->version),
                 "Prints the version and exits. `raw` gives JSON.")
      .Implicit("true")
      .Placeholder("raw");

  DefineIgnoredFlags(flags, *line);
}

}  // namespace hawser::host
