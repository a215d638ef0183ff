#include "host/ctl/workbench.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "hawser/base/ip.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/base/variable.h"
#include "hawser/http/client.h"
#include "hawser/http/url.h"
#include "host/app/host.h"
#include "host/ctl/interrupt.h"
#include "host/ctl/kubeconfig_search.h"

namespace hawser::host::ctl {
namespace {

bool IsLoopbackHost(const std::string& host) {
  return host == "localhost" || host == "::1" ||
         (absl::StartsWith(host, "127.") && IpAddress::Parse(host).ok());
}

Task<Done> StopSupervisor(Supervisor& supervisor) {
  co_await supervisor.Stop();
  co_return Done();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Workbench>> Workbench::Create(std::vector<std::string> args,
                                                             Invocation invocation,
                                                             Console& console) {
  std::optional<HostProcess> process;
  if (!invocation.host_pid.empty() || (!invocation.names_plugins() && invocation.pod.empty())) {
    HAWSER_ASSIGN_OR_RETURN(process, FindHostProcess(invocation.host_pid));
  }
  if (process.has_value()) {
    HAWSER_ASSIGN_OR_RETURN(Invocation merged, ParseInvocation(args, process->args));
    // The running plugin knows nothing of another config.
    const ProviderOptions& given = invocation.host.providers;
    if (!given.cloud_provider.empty() || !given.cloud_config.empty() ||
        !given.plugin_args.empty()) {
      process->child_socket.clear();
    }
    invocation = std::move(merged);
  }
  return std::make_unique<Workbench>(std::move(args), std::move(invocation), std::move(process),
                                     console);
}

Workbench::Workbench(std::vector<std::string> args, Invocation invocation,
                     std::optional<HostProcess> process, Console& console)
    : args_(std::move(args)),
      invocation_(std::move(invocation)),
      process_(std::move(process)),
      has_plugins_(invocation_.names_plugins() && invocation_.pod.empty()),
      console_(console) {}

Workbench::~Workbench() {
  for (const auto& plugin : plugins_) plugin->Disconnect();
  if (supervisor_ != nullptr) loop_.Await(StopSupervisor(*supervisor_));
}

absl::StatusOr<ClusterReader*> Workbench::Cluster() {
  if (cluster_ != nullptr) return cluster_.get();
  KubeconfigSearch search{options().client.kubeconfig, options().client.master,
                          invocation_.context};
  // Beside a host, only what that host would use.
  if (!process_.has_value()) {
    search.variable = EnvironmentVariable("KUBECONFIG");
    search.home = EnvironmentVariable("HOME");
  }
  HAWSER_ASSIGN_OR_RETURN(const kube::Config config, FindKubeconfig(search));
  HAWSER_ASSIGN_OR_RETURN(inputs_, kube::Cluster::Create({.config = config}, loop_.executor()));
  whole_objects_.watch = [this] {
    inputs_->WatchWhole(whole_objects_.nodes, whole_objects_.services);
  };
  HAWSER_ASSIGN_OR_RETURN(cluster_, ClusterReader::Open(config, loop_));
  // Not before now: a credential plugin may have had a login page to name.
  if (LogVerbosity() == 0) console_.MuteLogs();
  return cluster_.get();
}

bool Workbench::starts_plugin() const {
  return options().providers.starts_child() &&
         (!process_.has_value() || process_->child_socket.empty());
}

absl::Status Workbench::AttachPlugins() {
  if (LogVerbosity() == 0) console_.MuteLogs();
  const ProviderOptions& providers = options().providers;
  std::vector<AttachedPlugin> attached = providers.plugins;
  if (starts_plugin()) {
    HAWSER_ASSIGN_OR_RETURN(
        supervisor_,
        Supervisor::Create(loop_.executor(), providers.cloud_provider, ChildArguments(options())));
    RemoveIfInterrupted(supervisor_->folder());
    attached.insert(attached.begin(), {providers.cloud_provider, supervisor_->socket()});
  } else if (providers.starts_child()) {
    attached.insert(attached.begin(), {providers.cloud_provider, process_->child_socket});
  }
  for (const auto& [name, socket] : attached) {
    plugins_.push_back(std::make_unique<SocketPlugin>(
        loop_.executor(),
        SocketPlugin::Settings{name, socket, providers.cluster_name, providers.call_timeout}));
    supplied_plugins_.emplace_back(loop_.executor(), *plugins_.back(), whole_objects_);
  }
  if (supervisor_ == nullptr) return absl::OkStatus();
  return loop_.Await(supervisor_->Start(*plugins_.front()));
}

absl::StatusOr<std::vector<Plugin*>> Workbench::Plugins(absl::Duration wait) {
  std::vector<Plugin*> plugins;
  const bool first = !attached_.has_value();
  if (first) {
    console_.Progress("Waiting for the plugins");
    attached_ = AttachPlugins();
  }
  HAWSER_RETURN_IF_ERROR(*attached_);
  for (Plugin& plugin : supplied_plugins_) plugins.push_back(&plugin);
  const auto is_up = [](const Plugin* plugin) { return plugin->health().ok(); };
  if (first) loop_.RunUntil([&] { return absl::c_all_of(plugins, is_up); }, wait);
  return plugins;
}

absl::StatusOr<std::vector<Plugin*>> Workbench::PluginsAllUp() {
  HAWSER_ASSIGN_OR_RETURN(std::vector<Plugin*> plugins, Plugins(invocation_.plugin_wait));
  for (const Plugin* plugin : plugins) HAWSER_RETURN_IF_ERROR(plugin->health());
  return plugins;
}

absl::StatusOr<HostPod> Workbench::Pod(bool refresh) {
  if (pod_.has_value() && !refresh) return *pod_;
  HAWSER_ASSIGN_OR_RETURN(ClusterReader* const cluster, Cluster());
  const absl::StatusOr<HostPod>& pod = pod_.emplace(FindHostPod(*cluster, invocation_));
  if (!pod.ok()) return pod;
  // Flags that only the kubelet can expand leave us with the defaults.
  if (absl::StatusOr<Invocation> merged = ParseInvocation(args_, pod->args); merged.ok()) {
    merged->host.client.kubeconfig = options().client.kubeconfig;
    merged->host.client.master = options().client.master;
    invocation_.ns = pod->ns;
    invocation_.host = std::move(merged->host);
  }
  return pod;
}

absl::StatusOr<Json> Workbench::Forward(const std::vector<std::string>& more,
                                        const std::string& input) {
  const absl::StatusOr<HostPod> pod = Pod();
  if (!pod.ok()) {
    return absl::Status(
        pod.status().code(),
        absl::StrCat(pod.status().message(), "; ", invocation_.command,
                     " needs the plugins, so run it where they are, with the host's flags "
                     "(--cloud-provider and --cloud-config, or --plugin)"));
  }
  console_.Progress(absl::StrCat("Running ", invocation_.command, " in Pod ", pod->key()));
  std::vector<std::string> args = PortableArguments(args_);
  args.insert(args.begin(), more.begin(), more.end());
  return RunInPod(*pod, invocation_, args, input);
}

absl::StatusOr<Json> Workbench::AskPod(const std::vector<std::string>& args) {
  HAWSER_ASSIGN_OR_RETURN(const HostPod pod, Pod());
  return RunInPod(pod, invocation_, args, "");
}

std::string Workbench::HostUrl() const {
  if (!invocation_.host_url.empty())
    return std::string(absl::StripSuffix(invocation_.host_url, "/"));
  // Without a process that is known to be the host, the port might be anyone's.
  if (!process_.has_value() || options().serving.port == 0) return "";
  const std::string bound = options().serving.bind_address.ToString();
  const bool everywhere = bound == "0.0.0.0" || bound == "::";
  return http::Url{
      .scheme = "https", .host = everywhere ? "127.0.0.1" : bound, .port = options().serving.port}
      .ToString();
}

absl::StatusOr<std::string> Workbench::AskHost(const std::string& path) {
  const std::string base = HostUrl();
  if (base.empty() && !has_plugins_) {
    HAWSER_ASSIGN_OR_RETURN(const Json reply, AskPod({std::string(kFetchCommand), path}));
    return TextAt(reply, {"body"});
  }
  if (base.empty()) {
    return absl::FailedPreconditionError(process_.has_value()
                                             ? "it runs with --secure-port=0"
                                             : "give --host-url or --host-pid to reach it");
  }
  const absl::StatusOr<http::Url> url = http::Url::Parse(base);
  if (!url.ok() || url->scheme != "https") {
    return absl::InvalidArgumentError("--host-url must have the form https://HOST[:PORT]");
  }
  HAWSER_ASSIGN_OR_RETURN(ClusterReader* const cluster, Cluster());
  HAWSER_ASSIGN_OR_RETURN(const std::string authorization, cluster->Authorization());
  const http::TlsOptions& ours = cluster->client().config().tls;
  // The host's certificate is self-signed by default, and these connections leave no machine.
  const bool on_this_machine = invocation_.host_url.empty() || IsLoopbackHost(url->host);
  http::ClientOptions settings{
      .tls = {.ca_file = invocation_.host_ca_file,
              .certificate_pem = ours.certificate_pem,
              .key_pem = ours.key_pem,
              .insecure = on_this_machine && invocation_.host_ca_file.empty()}};
  if (on_this_machine) settings.proxy.mode = http::ProxyOptions::Mode::kNone;
  HAWSER_ASSIGN_OR_RETURN(const auto client, http::Client::Create(std::move(settings)));
  http::Request request{.url = base + path, .timeout = absl::Seconds(15)};
  if (!authorization.empty()) request.headers.emplace_back("Authorization", authorization);
  HAWSER_ASSIGN_OR_RETURN(http::Response response, http::Send(*client, std::move(request)));
  if (response.ok()) return std::move(response.body);
  return absl::UnavailableError(absl::StrCat(
      base, path, " answered ", response.status,
      response.status == 403 ? absl::StrCat("; the caller needs the rule {nonResourceURLs: [", path,
                                            "], verbs: [get]}")
                             : ""));
}

}  // namespace hawser::host::ctl
