#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/task.h"
#include "host/app/fenced_api.h"
#include "host/app/fitness.h"
#include "host/app/grants.h"
#include "host/app/window.h"
#include "host/controllers/manager/manager.h"
#include "host/election/elector.h"
#include "host/kube/cluster/cluster.h"
#include "host/options/options.h"
#include "host/providers/whole_objects.h"
#include "host/serving/server.h"
#include "host/transport/socket_plugin.h"
#include "host/transport/supervisor.h"

namespace hawser::host {

// The command line of the plugin that the host starts, but for its socket.
std::vector<std::string> ChildArguments(const Options& options);

// One replica: it connects the parts, and takes them through standby, leading and shutdown.
class Host {
 public:
  explicit Host(Options options) : options_(std::move(options)) {}

  // Runs on the main thread until Stop(), the loss of the Lease or a mistake in the settings. Call
  // it once.
  absl::Status Run();
  // Safe on any thread.
  void Stop();

 private:
  absl::Status Assemble();
  absl::Status AttachPlugins();
  [[nodiscard]] election::Settings ElectionSettings() const;
  absl::Status CreateElector();
  template <typename T>
  [[nodiscard]] std::vector<T*> PluginsAs() const {
    std::vector<T*> plugins;
    plugins.reserve(plugins_.size());
    for (const auto& plugin : plugins_) plugins.push_back(plugin.get());
    return plugins;
  }
  [[nodiscard]] absl::Status CachesHealth() const;
  void CheckCapabilities(const Plugin& plugin, bool first);

  Task<> Begin();
  Task<> LeadAlone();
  void Grant(absl::Time until);
  void Lead();
  void GiveWay(const std::string& successor);
  void End(absl::Status outcome);
  Task<> ShutDown();

  const Options options_;
  // In the order of need: each may use those above it.
  EventLoop loop_;
  kube::Store<kube::Node> nodes_;
  kube::Store<kube::Service> services_;
  kube::Store<kube::EndpointSlice> slices_;
  kube::Store<kube::Pod> pods_;
  kube::Store<kube::PersistentVolume> volumes_;
  WholeObjects whole_objects_;
  std::set<const void*> watched_;  // Of the stores that are filled only on demand.
  kube::Config config_;
  std::unique_ptr<kube::Cluster> cluster_;
  std::map<std::string, FencedApi> apis_;
  std::unique_ptr<Supervisor> supervisor_;
  std::vector<std::unique_ptr<SocketPlugin>> plugins_;
  std::unique_ptr<election::Elector> elector_;
  std::optional<FitnessMonitor> fitness_;
  std::optional<Grants> grants_;
  std::list<WholeObjectsPlugin> supplied_plugins_;
  std::unique_ptr<Manager> manager_;
  std::unique_ptr<Window> window_;
  std::unique_ptr<serving::Server> server_;
  std::optional<absl::Status> outcome_;  // Set once it is shutting down.
  bool graceful_ = false;                // The Lease is still ours, so work may finish.
  std::vector<Subscription> subscriptions_;
  TaskGroup tasks_;
};

}  // namespace hawser::host
