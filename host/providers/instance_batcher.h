#pragma once

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "hawser/base/task.h"
#include "host/providers/ownership.h"
#include "host/providers/plugin.h"
#include "host/work/permits.h"
#include "host/work/waiting.h"

namespace hawser::host {

// What one plugin says of one Node.
struct InstanceAnswer {
  PluginId plugin = 0;
  // Its result is sanitized, and done exactly if its state is known.
  pb::Instance instance;
  // The same call found another Node of the same region. A "not found" from a query that saw that
  // one cannot come from the wrong account or region, even if credentials change between calls.
  bool witnessed = false;
  absl::Time asked_at;
  std::string request_id;

  [[nodiscard]] pb::InstanceState state() const { return instance.state(); }
};

// Turns look-ups of single Nodes into GetInstances calls. It never waits for a batch to fill:
// whatever has queued when a slot frees goes in one call, new Nodes first. Each answer is recorded
// in the Ownership before it is returned. For the executor's thread only.
class InstanceBatcher {
 public:
  InstanceBatcher(Executor& executor, Plugin& plugin, PluginId id, Ownership& ownership,
                  std::string cluster_name);

  Future<InstanceAnswer> LookUp(NodePtr node, pb::Purpose purpose, const TraceContext& caller = {});

 private:
  struct Request {
    NodePtr node;
    TraceContext caller;
    Promise<InstanceAnswer> promise;
  };
  struct Queue {
    pb::Purpose purpose;
    std::deque<Request> requests;
  };

  Queue* FirstWithWork();
  Task<> Pump();
  std::vector<Request> TakeBatch(Queue& queue);
  Task<> Call(pb::Purpose purpose, std::vector<Request> batch, Semaphore::Permit permit);
  void Deliver(const std::vector<Request>& batch, std::vector<pb::Instance> instances,
               absl::Time asked_at, const std::string& request_id);

  Executor& executor_;
  Plugin& plugin_;
  const PluginId id_;
  Ownership& ownership_;
  const std::string cluster_name_;
  std::array<Queue, 3> queues_{
      {{pb::PURPOSE_INITIALIZE}, {pb::PURPOSE_CHECK}, {pb::PURPOSE_REFRESH}}};
  Signal queued_;
  Semaphore slots_;
  TaskGroup tasks_;
};

}  // namespace hawser::host
