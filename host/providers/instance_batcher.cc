#include "host/providers/instance_batcher.h"

#include <map>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "host/kube/model/names.h"
#include "host/providers/convert.h"
#include "host/providers/description.h"
#include "host/providers/result.h"

namespace hawser::host {
namespace {

constexpr size_t kWitnessesPerRegion = 2;
constexpr size_t kRegionsPerCheck = 3;

pb::Instance UnknownInstance(pb::Result why) {
  pb::Instance instance;
  *instance.mutable_result() = std::move(why);
  return instance;
}

// Makes the state and the result agree: the state is known exactly if the result is done.
pb::Instance CheckedInstance(pb::Instance instance) {
  if (!instance.has_result()) instance.mutable_result()->set_outcome(pb::OUTCOME_DONE);
  pb::Result& result = *instance.mutable_result();
  Sanitize(result);
  if (!IsDone(result)) return UnknownInstance(std::move(result));
  if (instance.state() == pb::INSTANCE_STATE_UNSPECIFIED ||
      !pb::InstanceState_IsValid(instance.state())) {
    return UnknownInstance(Nonsense("the instance has no state"));
  }
  return instance;
}

// Clouds spell one providerID in several ways, but each way ends with the instance's own id.
bool MayBeOneInstance(absl::string_view a, absl::string_view b) {
  const auto last_part = [](absl::string_view id) { return id.substr(id.rfind('/') + 1); };
  return absl::EndsWithIgnoreCase(a, last_part(b)) || absl::EndsWithIgnoreCase(b, last_part(a));
}

// One instance for each Node of the request, in its order.
std::vector<pb::Instance> MatchInstances(const std::vector<std::string>& names,
                                         pb::GetInstancesResponse response) {
  absl::flat_hash_map<std::string, pb::Instance*> by_name;
  for (pb::Instance& instance : *response.mutable_instances()) {
    const auto [entry, is_new] = by_name.try_emplace(instance.node_name(), &instance);
    if (!is_new) entry->second = nullptr;
  }
  std::vector<pb::Instance> instances;
  instances.reserve(names.size());
  for (const std::string& name : names) {
    const auto entry = by_name.find(name);
    if (entry == by_name.end()) {
      instances.push_back(UnknownInstance(Nonsense("it has no entry for this Node")));
    } else if (entry->second == nullptr) {
      instances.push_back(UnknownInstance(Nonsense("it has two entries for this Node")));
    } else {
      instances.push_back(CheckedInstance(std::move(*entry->second)));
    }
  }
  return instances;
}

// One line for each distinct error, so that a failed call for a hundred Nodes is one line.
void LogLookupFailures(const std::vector<std::string>& names,
                       const std::vector<pb::Instance>& instances, const std::string& plugin,
                       const std::string& request_id) {
  std::map<std::string, std::pair<size_t, int>> first_and_count;
  for (size_t i = 0; i < instances.size(); ++i) {
    if (!IsFailed(instances[i].result())) continue;
    ++first_and_count.try_emplace(instances[i].result().message(), i, 0).first->second.second;
  }
  for (const auto& [message, nodes] : first_and_count) {
    LogError(absl::StrCat("Failed to get instance info: ", message), {{"node", names[nodes.first]},
                                                                      {"nodes", nodes.second},
                                                                      {"plugin", plugin},
                                                                      {"requestID", request_id}});
  }
}

}  // namespace

InstanceBatcher::InstanceBatcher(Executor& executor, Plugin& plugin, PluginId id,
                                 Ownership& ownership, std::string cluster_name)
    : executor_(executor),
      plugin_(plugin),
      id_(id),
      ownership_(ownership),
      cluster_name_(std::move(cluster_name)),
      slots_(executor, 1) {
  tasks_.Spawn(Pump());
}

Future<InstanceAnswer> InstanceBatcher::LookUp(NodePtr node, pb::Purpose purpose,
                                               const TraceContext& caller) {
  const Promise<InstanceAnswer> promise;
  for (Queue& queue : queues_) {
    if (queue.purpose == purpose) queue.requests.push_back({node, caller, promise});
  }
  queued_.Notify();
  return promise.future();
}

InstanceBatcher::Queue* InstanceBatcher::FirstWithWork() {
  for (Queue& queue : queues_) {
    if (!queue.requests.empty()) return &queue;
  }
  return nullptr;
}

Task<> InstanceBatcher::Pump() {
  while (true) {
    while (FirstWithWork() == nullptr) co_await queued_.Wait();
    co_await Sleep(executor_, absl::ZeroDuration());       // The rest of this turn's look-ups join.
    (co_await AwaitUp(plugin_, executor_)).IgnoreError();  // The call says why it is down.
    slots_.SetLimit(LimitsOf(plugin_).instance_calls);
    Semaphore::Permit permit = co_await slots_.Acquire();
    Queue& queue = *FirstWithWork();
    tasks_.Spawn(Call(queue.purpose, TakeBatch(queue), std::move(permit)));
  }
}

std::vector<InstanceBatcher::Request> InstanceBatcher::TakeBatch(Queue& queue) {
  const bool check = queue.purpose == pb::PURPOSE_CHECK;
  const size_t limit = LimitsOf(plugin_).instances_per_call;
  std::vector<Request> batch;
  std::vector<Request> deferred;
  absl::flat_hash_set<std::string> names;
  std::set<std::string> regions;  // Of the Nodes that an answer might delete.
  while (!queue.requests.empty() && batch.size() + regions.size() * kWitnessesPerRegion < limit) {
    Request request = std::move(queue.requests.front());
    queue.requests.pop_front();
    const std::string region(kube::RegionOf(*request.node));
    const bool new_region = check && !kube::IsReady(*request.node) && !regions.contains(region);
    const bool fits =
        !new_region || (regions.size() < kRegionsPerCheck &&
                        batch.size() + (regions.size() + 1) * kWitnessesPerRegion < limit);
    if (!fits || !names.insert(request.node->name).second) {
      deferred.push_back(std::move(request));
      continue;
    }
    if (new_region) regions.insert(region);
    batch.push_back(std::move(request));
  }
  queue.requests.insert(queue.requests.begin(), deferred.begin(), deferred.end());

  for (const std::string& region : regions) {
    const auto eligible = [&](const kube::Node& node) {
      return kube::RegionOf(node) == region && !names.contains(node.name);
    };
    for (NodePtr& witness : ownership_.ExpectedNodes(id_, kWitnessesPerRegion, eligible)) {
      batch.push_back({.node = std::move(witness)});
    }
  }
  return batch;
}

Task<> InstanceBatcher::Call(pb::Purpose purpose, std::vector<Request> batch,
                             Semaphore::Permit permit) {
  Span span("look up instances", batch.front().caller);
  const absl::Time asked_at = executor_.Now();
  std::vector<std::string> names;
  const auto send = [&] {
    pb::GetInstancesRequest request;
    request.set_cluster_name(cluster_name_);
    request.set_purpose(purpose);
    for (const Request& item : batch) {
      ToProto(*item.node, request.add_nodes());
      names.push_back(item.node->name);
      if (&item != &batch.front() && item.caller.valid()) span.AddLink(item.caller);
    }
    return plugin_.GetInstances(request, span.context());
  };
  absl::StatusOr<pb::GetInstancesResponse> response = co_await send();
  permit.reset();

  std::vector<pb::Instance> instances =
      response.ok() ? MatchInstances(names, *std::move(response))
                    : std::vector(batch.size(), UnknownInstance(FailedResult(response.status())));
  const std::string request_id = RequestId(span.context());
  LogLookupFailures(names, instances, plugin_.name(), request_id);
  Deliver(batch, std::move(instances), asked_at, request_id);
}

void InstanceBatcher::Deliver(const std::vector<Request>& batch,
                              std::vector<pb::Instance> instances, absl::Time asked_at,
                              const std::string& request_id) {
  absl::flat_hash_set<absl::string_view> regions_seen;
  for (size_t i = 0; i < batch.size(); ++i) {
    if (!IsFound(instances[i].state()) &&
        !MayBeOneInstance(instances[i].provider_id(), batch[i].node->provider_id)) {
      instances[i] = UnknownInstance(Nonsense("it is about another providerID"));
      LogLookupFailures({batch[i].node->name}, {instances[i]}, plugin_.name(), request_id);
    }
    ownership_.Record(id_, *batch[i].node, instances[i].state(), asked_at);
    if (IsFound(instances[i].state())) regions_seen.insert(kube::RegionOf(*batch[i].node));
  }
  for (size_t i = 0; i < batch.size(); ++i) {
    batch[i].promise.Set({.plugin = id_,
                          .instance = std::move(instances[i]),
                          .witnessed = regions_seen.contains(kube::RegionOf(*batch[i].node)),
                          .asked_at = asked_at,
                          .request_id = request_id});
  }
}

}  // namespace hawser::host
