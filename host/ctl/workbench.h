#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "host/ctl/cluster_reader.h"
#include "host/ctl/console.h"
#include "host/ctl/host_pod.h"
#include "host/ctl/host_process.h"
#include "host/ctl/invocation.h"
#include "host/ctl/main_loop.h"
#include "host/kube/cluster/cluster.h"
#include "host/providers/whole_objects.h"
#include "host/transport/socket_plugin.h"
#include "host/transport/supervisor.h"

namespace hawser::host::ctl {

// What a command can reach from where it runs: the API server, the plugins, the host's endpoint and
// the host's Pod. Each is opened on first use. For the main thread; its methods block.
class Workbench {
 public:
  // `invocation` is what `args` parse to.
  static absl::StatusOr<std::unique_ptr<Workbench>> Create(std::vector<std::string> args,
                                                           Invocation invocation, Console& console);
  Workbench(std::vector<std::string> args, Invocation invocation,
            std::optional<HostProcess> process, Console& console);
  ~Workbench();

  [[nodiscard]] const Invocation& invocation() const { return invocation_; }
  // The host's settings, as far as they are known: from the command line, its process or its Pod.
  [[nodiscard]] const Options& options() const { return invocation_.host; }
  Console& console() { return console_; }
  MainLoop& loop() { return loop_; }

  absl::StatusOr<ClusterReader*> Cluster();
  // REQUIRES: Cluster() has succeeded.
  kube::ConfigMaps& config_maps() { return inputs_->config_maps(); }

  // Whether the plugins are on this machine. If not, they are in the host's Pod.
  [[nodiscard]] bool has_plugins() const { return has_plugins_; }
  // In the host's order, once all are up or `wait` has passed. They are never given leadership, so
  // no call that writes can be sent. REQUIRES: has_plugins().
  absl::StatusOr<std::vector<Plugin*>> Plugins(absl::Duration wait);
  // The same, but one that stays down is an error.
  absl::StatusOr<std::vector<Plugin*>> PluginsAllUp();
  // Whether Plugins() would have to start a program.
  [[nodiscard]] bool starts_plugin() const;

  // Looks for it again if `refresh`. Once it is found, options() include its flags.
  absl::StatusOr<HostPod> Pod(bool refresh = false);
  // Runs this very command there, with `more` arguments, and returns its document.
  absl::StatusOr<Json> Forward(const std::vector<std::string>& more = {},
                               const std::string& input = "");
  // Runs another command there.
  absl::StatusOr<Json> AskPod(const std::vector<std::string>& args);

  // The body of a path of the host's HTTPS endpoint.
  absl::StatusOr<std::string> AskHost(const std::string& path);

 private:
  absl::Status AttachPlugins();
  // Empty if this machine has no known way to the host.
  [[nodiscard]] std::string HostUrl() const;

  const std::vector<std::string> args_;
  Invocation invocation_;
  const std::optional<HostProcess> process_;
  const bool has_plugins_;
  Console& console_;
  MainLoop loop_;
  std::unique_ptr<ClusterReader> cluster_;
  WholeObjects whole_objects_;
  std::unique_ptr<kube::Cluster> inputs_;  // For what plugins declare that they need.
  std::optional<absl::StatusOr<HostPod>> pod_;
  std::unique_ptr<Supervisor> supervisor_;
  std::vector<std::unique_ptr<SocketPlugin>> plugins_;
  std::list<WholeObjectsPlugin> supplied_plugins_;
  std::optional<absl::Status> attached_;
};

}  // namespace hawser::host::ctl
