#pragma once

#include <functional>
#include <vector>

#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "host/election/handover.h"
#include "host/transport/socket_plugin.h"

namespace hawser::host {

// Judges how well this replica could lead. For the executor's thread only.
class FitnessMonitor {
 public:
  // A plugin fails after it has been down for `grace`, and is steady after it has been up as long.
  // None is steady unless `caches_current`. `changed` is given each new judgement.
  FitnessMonitor(Executor& executor, std::vector<SocketPlugin*> plugins, absl::Duration grace,
                 std::function<bool()> caches_current,
                 std::function<void(const election::Fitness&)> changed);

 private:
  void Judge();

  Executor& executor_;
  const std::vector<SocketPlugin*> plugins_;
  const absl::Duration grace_;
  const std::function<bool()> caches_current_;
  const std::function<void(const election::Fitness&)> changed_;
  election::Fitness last_;
  Timer timer_;
};

}  // namespace hawser::host
