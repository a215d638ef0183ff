#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "host/election/elector.h"
#include "host/transport/socket_plugin.h"

namespace hawser::host {

// Passes a leader's right to write on to its plugins. A plugin whose predecessor elected through a
// Lease of its own gets no call until the host holds that one too. For the executor's thread only.
class Grants {
 public:
  // `main` is the election that has been won. `lost` runs if a predecessor's Lease is lost or
  // cannot be competed for.
  Grants(Executor& executor, std::vector<SocketPlugin*> plugins, kube::Config config,
         election::Settings main, std::function<void(absl::Status)> lost);

  // The main Lease is good until then.
  void Renewed(absl::Time until);
  // Frees the predecessors' Leases. Call it after all work has stopped.
  void Release();

 private:
  void Pass(SocketPlugin& plugin);
  absl::Time HeldUntil(const pb::ObjectName& lease);

  Executor& executor_;
  const std::vector<SocketPlugin*> plugins_;
  const kube::Config config_;
  const election::Settings main_;
  const std::function<void(absl::Status)> lost_;
  absl::Time until_ = absl::InfinitePast();
  // By namespace and name. One is kept even if its plugin stops asking for it.
  std::map<std::string, std::unique_ptr<election::Elector>> electors_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace hawser::host
