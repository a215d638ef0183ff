#pragma once

#include <deque>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"

#include "hawser/base/task.h"
#include "host/providers/backends.h"
#include "host/providers/plugin.h"
#include "host/providers/sight.h"
#include "host/work/permits.h"
#include "host/work/waiting.h"

namespace hawser::host {

struct LoadBalancerAnswer {
  pb::Result result;  // Sanitized.
  // Valid, and not empty if the result of an ensure is done.
  std::vector<kube::Ingress> ingress;
  Backends::Summary backends;  // Those that the call carried.
  std::string request_id;
};

// One plugin's load balancer calls. Ensures that queue together go in one call, which carries the
// Nodes once. Nothing is sent to a plugin that is blind. For the executor's thread only.
class LoadBalancerCalls {
 public:
  LoadBalancerCalls(Executor& executor, Plugin& plugin, Sight& sight, Backends& backends,
                    std::string cluster_name);

  // The caller has at most one call in flight for each Service.
  Future<LoadBalancerAnswer> Ensure(pb::LoadBalancerSpec spec, bool dry_run,
                                    const TraceContext& caller);
  Task<LoadBalancerAnswer> Delete(const kube::Service& service, TraceContext caller);

 private:
  struct Request {
    pb::LoadBalancerSpec spec;
    bool dry_run = false;
    TraceContext caller;
    Promise<LoadBalancerAnswer> promise;
  };
  using Waiters = absl::flat_hash_map<std::string, Promise<LoadBalancerAnswer>>;

  // A place among the calls in flight, for a plugin that may be written through.
  Task<absl::StatusOr<Semaphore::Permit>> Admit();
  Task<> Pump();
  std::shared_ptr<EnsureStream> Send(Span& span, Waiters& waiters);
  Task<> Call(Semaphore::Permit slot, Semaphore::Permit pace);

  Executor& executor_;
  Plugin& plugin_;
  Sight& sight_;
  Backends& backends_;
  const std::string cluster_name_;
  std::deque<Request> queue_;
  Signal queued_;
  Semaphore slots_;
  // Held by a call only while it is young. Services that arrive meanwhile share the next call,
  // yet a slow call keeps nobody waiting for long.
  Semaphore pace_;
  TaskGroup tasks_;
};

}  // namespace hawser::host
