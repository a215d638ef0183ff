#include "host/app/fitness.h"

#include <algorithm>
#include <utility>

namespace hawser::host {

FitnessMonitor::FitnessMonitor(Executor& executor, std::vector<SocketPlugin*> plugins,
                               absl::Duration grace, std::function<bool()> caches_current,
                               std::function<void(const election::Fitness&)> changed)
    : executor_(executor),
      plugins_(std::move(plugins)),
      grace_(grace),
      caches_current_(std::move(caches_current)),
      changed_(std::move(changed)),
      timer_(executor) {
  Judge();
}

void FitnessMonitor::Judge() {
  election::Fitness fitness;
  for (const SocketPlugin* plugin : plugins_) {
    const bool up = plugin->link().ok();
    const bool lasting = executor_.Now() - plugin->link_since() >= grace_;
    (!up && lasting ? fitness.failing : fitness.working).insert(plugin->name());
    if (up && lasting && caches_current_()) fitness.steady.insert(plugin->name());
  }
  if (std::exchange(last_, fitness) != fitness) changed_(fitness);
  timer_.Start(std::clamp(grace_ / 10, absl::Milliseconds(50), absl::Seconds(1)),
               [this] { Judge(); });
}

}  // namespace hawser::host
