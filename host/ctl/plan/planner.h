#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "host/controllers/manager/manager.h"
#include "host/ctl/plan/dry_run_plugin.h"
#include "host/ctl/plan/sandbox.h"

namespace hawser::host::ctl {

// Makes a plan by running the host's own controllers on a copy of the cluster, with plugins that
// only pretend. So a plan has no rules of its own that could disagree with the host's.
class Planner {
 public:
  // REQUIRES: every plugin is up.
  Planner(Executor& real, ClusterCopy& copy, const std::vector<Plugin*>& plugins,
          std::function<void(std::string activity)> progress);

  // Call it once. `settings` are the host's, and `deadline` is on the real executor's clock.
  Task<absl::Status> Run(ManagerSettings settings, absl::Time deadline);

  Ledger& ledger() { return ledger_; }

 private:
  Task<absl::Status> RunControllers(ManagerSettings settings, absl::Time deadline);
  // Wraps one of the copy's functions, so that it runs once and the clock waits for it.
  std::function<void()> ListOnce(std::function<Future<absl::Status>()>& list);
  void ShowProgress() const;

  ClusterCopy& copy_;
  const std::function<void(std::string)> progress_;
  std::string stage_;
  int64_t answers_ = 0;
  Ledger ledger_;
  StillClock clock_;
  Sandbox sandbox_{clock_, copy_, ledger_};
  std::vector<std::unique_ptr<DryRunPlugin>> plugins_;
};

}  // namespace hawser::host::ctl
