#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

#include "hawser/base/event_loop.h"
#include "hawser/cloud/clock.h"
#include "hawser/server/call_context.h"
#include "plugins/aws/api/cluster.h"
#include "plugins/aws/api/instances.h"

namespace hawser::aws {

// Where instances sit in EC2's network. Few types have a topology and not every policy allows the
// call, so what gave no answer is not asked about again for a day. Thread-safe.
class Topology {
 public:
  // The network nodes above an instance, the top one first.
  using Layers = std::vector<std::string>;

  explicit Topology(cloud::Clock clock = MonotonicNow) : clock_(std::move(clock)) {}

  // By instance id. One that has no topology is left out. An error is given only for an instance
  // whose type must have its topology.
  std::map<std::string, absl::StatusOr<Layers>> Describe(
      const Cluster& cluster, const sdk::CallContext& context,
      const std::vector<const Instance*>& instances);

 private:
  void DescribeBatch(const Cluster& cluster, const sdk::CallContext& context,
                     const std::vector<const Instance*>& batch,
                     std::map<std::string, absl::StatusOr<Layers>>& results);
  bool WorthAsking(const Instance& instance);
  void Rest(const std::string& key);

  const cloud::Clock clock_;
  absl::Mutex mutex_;
  // By instance id or type; "" stands for all.
  std::map<std::string, absl::Time> resting_until_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser::aws
