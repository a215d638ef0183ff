#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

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
  std::vector<pb::PodCondition> pod_conditions;  // Not validated.
  Backends::Summary backends;                    // Those that the call carried.
  std::string request_id;
};

// The declared inputs that all Services of a call share.
class SharedInputs {
 public:
  virtual ~SharedInputs() = default;
  virtual Task<absl::StatusOr<std::vector<pb::ConfigMap>>> ConfigMapsFor(const Plugin& plugin,
                                                                         bool dry_run) = 0;
  // Fails while AddOtherServices() may leave out a Service that has a load balancer.
  [[nodiscard]] virtual absl::Status CheckOtherServices() const = 0;
  virtual void AddOtherServices(const Plugin& plugin,
                                const std::set<absl::string_view>& except_uids,
                                google::protobuf::RepeatedPtrField<pb::Service>& others) const = 0;
};

// One plugin's load balancer calls. Ensures that queue together go in one call, which carries the
// Nodes once. Nothing is sent to a plugin that is blind, or from a cache that has gaps: a plugin
// removes what it is not shown. For the executor's thread only.
class LoadBalancerCalls {
 public:
  LoadBalancerCalls(Executor& executor, Plugin& plugin, Sight& sight, Backends& backends,
                    std::string cluster_name);

  // Without them, calls to a plugin that declares such inputs fail. Null takes them away.
  void SetInputs(SharedInputs* inputs) { inputs_ = inputs; }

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
  struct Waiter {
    Promise<LoadBalancerAnswer> promise;
    bool needs_address = false;
  };
  using Waiters = std::map<std::string, Waiter>;

  // All that a call needs before it can be sent to a plugin that may be written through.
  struct Admission {
    Semaphore::Permit slot;
    std::vector<pb::ConfigMap> config_maps;
  };

  Task<absl::StatusOr<Admission>> Admit(bool dry_run);
  template <typename Message>
  void AddShared(Admission& admission, const std::set<absl::string_view>& uids,
                 Message& request) const;
  Task<> Pump();
  std::shared_ptr<EnsureStream> Send(Admission& admission, Span& span, Waiters& waiters);
  Task<> Call(Admission admission, Semaphore::Permit pace);

  Executor& executor_;
  Plugin& plugin_;
  Sight& sight_;
  Backends& backends_;
  const std::string cluster_name_;
  SharedInputs* inputs_ = nullptr;
  std::deque<Request> queue_;
  Signal queued_;
  Semaphore slots_;
  // Held by a call only while it is young. Services that arrive meanwhile share the next call,
  // yet a slow call keeps nobody waiting for long.
  Semaphore pace_;
  size_t last_nodes_ = 0;  // How many the last call carried.
  TaskGroup tasks_;
};

}  // namespace hawser::host
