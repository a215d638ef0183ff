#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/task.h"
#include "host/app/fenced_api.h"
#include "host/app/window.h"
#include "host/controllers/manager/manager.h"
#include "host/election/elector.h"
#include "host/kube/cluster/cluster.h"
#include "host/options/options.h"
#include "host/serving/server.h"
#include "host/transport/socket_plugin.h"
#include "host/transport/supervisor.h"

namespace hawser::host {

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
  absl::Status CreateElector(const kube::Config& config);
  [[nodiscard]] std::vector<Plugin*> Plugins() const;
  [[nodiscard]] absl::Status CachesHealth() const;
  void CheckCapabilities(const Plugin& plugin, bool first);

  Task<> Begin();
  Task<> LeadAlone();
  void Grant(absl::Time until);
  void Lead();
  void End(absl::Status outcome);
  Task<> ShutDown();

  const Options options_;
  // In the order of need: each may use those above it.
  EventLoop loop_;
  kube::Store<kube::Node> nodes_;
  kube::Store<kube::Service> services_;
  kube::Store<kube::EndpointSlice> slices_;
  bool watching_slices_ = false;
  std::unique_ptr<kube::Cluster> cluster_;
  std::map<std::string, FencedApi> apis_;
  std::unique_ptr<Supervisor> supervisor_;
  std::vector<std::unique_ptr<SocketPlugin>> plugins_;
  std::unique_ptr<election::Elector> elector_;
  std::unique_ptr<Manager> manager_;
  std::unique_ptr<Window> window_;
  std::unique_ptr<serving::Server> server_;
  std::optional<absl::Status> outcome_;  // Set once it is shutting down.
  std::vector<Subscription> subscriptions_;
  TaskGroup tasks_;
};

}  // namespace hawser::host
