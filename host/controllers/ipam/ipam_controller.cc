#include "host/controllers/ipam/ipam_controller.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "hawser/base/status.h"
#include "host/controllers/common/pod_cidrs.h"
#include "host/controllers/common/write.h"
#include "host/controllers/ipam/plan.h"
#include "host/providers/result.h"

namespace hawser::host {
namespace {

constexpr size_t kAllocationsInFlight = 400;
constexpr size_t kAllocationsPerWave = 100;
constexpr size_t kAllocationWrites = 16;

struct IpamMetrics {
  Counter allocations{"node_ipam_controller_cidrset_cidrs_allocations_total",
                      "Pod CIDRs seen on Nodes.",
                      {"clusterCIDR"}};
  Counter releases{"node_ipam_controller_cidrset_cidrs_releases_total",
                   "Pod CIDRs freed by the deletion of their Nodes.",
                   {"clusterCIDR"}};
  Gauge usage{"node_ipam_controller_cidrset_usage_cidrs",
              "The share of the range's blocks that is in use, from 0 to 1.",
              {"clusterCIDR"}};
};

const IpamMetrics& Metrics() {
  static const IpamMetrics metrics;
  return metrics;
}

int CountWithin(const Blocks& blocks, const NodePtr& node) {
  if (node == nullptr) return 0;
  const auto within = [&](const Cidr& cidr) { return blocks.range().Overlaps(cidr); };
  return static_cast<int>(absl::c_count_if(PodCidrsOf(*node), within));
}

bool WantsCidrs(const kube::Node& node) { return node.pod_cidrs.empty() && !node.deleting; }

Next AfterWrite(const absl::Status& status) {
  return status.ok() || absl::IsNotFound(status) ? Next::Rest() : Next::Retry();
}

}  // namespace

IpamController::IpamController(const ControllerContext& context, const IpamSettings& settings)
    : context_(context),
      settings_(settings),
      allocator_(settings),
      problems_(context.executor, context.events),
      writing_(context.executor, kAllocationWrites),
      usage_timer_(context.executor),
      queue_(context.executor,
             {.name = "node-ipam",
              .backoff = {absl::Milliseconds(250), absl::Minutes(1)},
              .wave = kAllocationsPerWave,
              .lane_of =
                  [this](const std::string& name) {
                    const NodePtr node = context_.nodes.Find(name);
                    const auto owner = node == nullptr ? std::nullopt : OwnerOf(*node);
                    return WorkQueue::Lane{owner.has_value() ? absl::StrCat(*owner) : "",
                                           kAllocationsInFlight};
                  },
              .reconcile = [this](std::string name) { return Reconcile(std::move(name)); }}),
      subscriptions_(context.providers.OnUsable([this](PluginId /*plugin*/) {
        for (const auto& [name, node] : context_.nodes.objects()) Consider(*node);
      })) {
  if (!settings_.flags.ok()) {
    LogError(absl::StrCat("No pod CIDR can be allocated: ", settings_.flags.message()));
  }
  subscriptions_.push_back(context_.nodes.OnChange(
      [this](const NodePtr& before, const NodePtr& after) { NodeChanged(before, after); }));
  subscriptions_.push_back(context_.nodes.OnSync([this] { queue_.RetryFailed(); }));
  subscriptions_.push_back(
      context_.providers.ownership().OnAnswer([this](const kube::Node& node) { Consider(node); }));
  CountChange(nullptr, nullptr);  // Both counters are served from zero.
  for (const auto& [name, node] : context_.nodes.objects()) NodeChanged(nullptr, node);
  PublishUsage();
}

void IpamController::NodeChanged(const NodePtr& before, const NodePtr& after) {
  if (after == nullptr || !WantsCidrs(*after)) {
    const std::string& name = (after == nullptr ? before : after)->name;
    problems_.Clear(name);
    starved_.erase(name);
  }
  if (after == nullptr) {
    allocator_.Forget(*before);
  } else {
    allocator_.Observe(*after);
    if (after->deleting) allocator_.Unreserve(*after);
    Consider(*after);
  }
  if (before == nullptr || after == nullptr || before->pod_cidrs != after->pod_cidrs) {
    CountChange(before, after);
  }
  WakeStarved();
}

void IpamController::Consider(const kube::Node& node) {
  if (WantsCidrs(node) || !node.pod_cidr_claim.empty() ||
      (settings_.from_cloud && AwaitsNetwork(node))) {
    queue_.Add(node.name);
  }
}

void IpamController::WakeStarved() {
  if (std::exchange(releases_seen_, allocator_.releases()) == allocator_.releases()) return;
  for (const std::string& name : std::exchange(starved_, {})) queue_.Add(name);
}

void IpamController::CountChange(const NodePtr& before, const NodePtr& after) {
  for (const Blocks& blocks : settings_.ranges) {
    const std::string range = blocks.range().ToString();
    const int gained = CountWithin(blocks, after) - CountWithin(blocks, before);
    Metrics().allocations.Add({range}, std::max(gained, 0));
    Metrics().releases.Add({range}, std::max(-gained, 0));
  }
  // It reads every Node's CIDRs, so a burst of changes shares one.
  if (!usage_timer_.waiting()) {
    usage_timer_.Start(absl::Milliseconds(250), [this] { PublishUsage(); });
  }
}

void IpamController::PublishUsage() {
  for (const Blocks& blocks : settings_.ranges) {
    Metrics().usage.Set({blocks.range().ToString()}, allocator_.Usage(blocks));
  }
}

std::optional<PluginId> IpamController::OwnerOf(const kube::Node& node) const {
  return context_.providers.ownership().OwnerOf(node).owner;
}

bool IpamController::KeepsNetworkCondition(PluginId plugin) const {
  const pb::Capabilities& has = context_.providers[plugin].plugin.capabilities();
  return settings_.from_cloud && has.pod_cidrs() && !(settings_.routes && has.routes());
}

Task<Next> IpamController::Reconcile(std::string name) {
  const NodePtr node = context_.nodes.Find(name);
  if (node == nullptr) co_return Next::Rest();
  const std::optional<PluginId> owner = OwnerOf(*node);
  if (!owner.has_value()) {
    problems_.Clear(name);
    allocator_.Unreserve(*node);
    WakeStarved();
    co_return Next::Rest();
  }
  if (!WantsCidrs(*node)) {
    const absl::Status status = co_await WriteIfOwned(node, *owner, PlanWithdrawal);
    if (!status.ok() || node->deleting || !AwaitsNetwork(*node) || !KeepsNetworkCondition(*owner)) {
      co_return AfterWrite(status);
    }
  }
  if (settings_.from_cloud) co_return co_await AskCloud(node, *owner);
  Chooser choose = [this](const kube::Node& now) { return allocator_.ReserveFromRanges(now); };
  co_return co_await Allocate(node, *owner, std::move(choose));
}

Task<Next> IpamController::AskCloud(NodePtr node, PluginId plugin) {
  Provider& provider = context_.providers[plugin];
  const std::string& name = provider.plugin.name();
  if (!provider.plugin.capabilities().instances() || !provider.plugin.capabilities().pod_cidrs()) {
    Report(*node, "CIDRNotAvailable",
           absl::FailedPreconditionError(absl::StrCat(
               "plugin ", name, " gives no pod CIDRs; use --cidr-allocator-type=RangeAllocator")));
    co_return Next::After(Problems::kRemindAfter);
  }
  const InstanceAnswer answer = co_await provider.instances.LookUp(node, pb::PURPOSE_REFRESH);
  const pb::Result& result = answer.instance.result();
  if (IsPending(result)) co_return Next::After(RetryAfter(result));
  if (!IsFound(answer.state())) {
    Report(*node, "CIDRNotAvailable",
           absl::UnavailableError(IsDone(result)
                                      ? absl::StrCat("plugin ", name, " does not find its instance")
                                      : result.message()));
    co_return Next::Retry(RetryAfter(result));
  }
  if (!node->pod_cidrs.empty()) {
    co_return co_await MarkNetworkAvailable(node, plugin, answer.instance);
  }
  Chooser choose = [&](const kube::Node& now) -> absl::StatusOr<std::vector<Cidr>> {
    if (now.provider_id != node->provider_id && now.provider_id != answer.instance.provider_id()) {
      return absl::AbortedError("its providerID changed meanwhile");
    }
    return allocator_.ReserveFromCloud(now, answer.instance);
  };
  const Next next = co_await Allocate(node, plugin, std::move(choose));
  if (next.failed || !KeepsNetworkCondition(plugin)) co_return next;
  const Next marked = co_await MarkNetworkAvailable(node, plugin, answer.instance);
  co_return marked.failed ? marked : next;
}

Task<Next> IpamController::Allocate(NodePtr node, PluginId plugin, Chooser choose) {
  absl::StatusOr<std::vector<Cidr>> cidrs = std::vector<Cidr>();
  const auto plan = [&](const kube::Node& current) -> absl::StatusOr<Patch> {
    if (!WantsCidrs(current)) return PlanWithdrawal(current);
    // In the middle of a list, the cache may show this Node's claim and not an earlier one.
    if (!context_.nodes.health().ok()) return absl::AbortedError("the Nodes are not current");
    cidrs = choose(current);
    if (absl::IsResourceExhausted(cidrs.status())) starved_.insert(current.name);
    WakeStarved();
    return cidrs.ok() ? PlanAllocation(current, *cidrs) : PlanWithdrawal(current);
  };
  absl::Status status = co_await WriteIfOwned(node, plugin, plan);
  if (status.ok() && cidrs.ok()) status = co_await WriteIfOwned(node, plugin, plan);

  if (!status.ok()) {
    if (!absl::IsAborted(status)) Report(*node, "CIDRAssignmentFailed", status);
    co_return AfterWrite(status);
  }
  if (!cidrs.ok()) {
    Report(*node, "CIDRNotAvailable", cidrs.status());
    // Only the cloud's answer can change without the cache showing it.
    co_return settings_.from_cloud ? Next::Retry() : Next::After(Problems::kRemindAfter);
  }
  const NodePtr current = context_.nodes.Find(node->name, node->uid);
  if (current != nullptr && !cidrs->empty() && PodCidrsOf(*current) == *cidrs) {
    LogInfo("Set node PodCIDR", {{"node", node->name}, {"podCIDRs", JoinCidrs(*cidrs)}});
  }
  co_return Next::Rest();
}

Task<Next> IpamController::MarkNetworkAvailable(NodePtr node, PluginId plugin,
                                                const pb::Instance& instance) {
  const std::vector<Cidr> delivered = ReadPodCidrs(instance).value_or(std::vector<Cidr>());
  const auto plan = [&](const kube::Node& current) {
    const std::vector<Cidr> cidrs = PodCidrsOf(current);
    const auto is_delivered = [&](const Cidr& cidr) {
      return absl::c_linear_search(delivered, cidr);
    };
    return !cidrs.empty() && absl::c_all_of(cidrs, is_delivered)
               ? PlanNetworkAvailable(current, context_.executor.WallNow())
               : Patch(kube::Subresource::kStatus);
  };
  const absl::Status status = co_await WriteIfOwned(node, plugin, plan);
  if (!status.ok() && !absl::IsNotFound(status)) {
    LogError(absl::StrCat("Error clearing NetworkUnavailable: ", status.message()),
             {{"node", node->name}});
  }
  co_return AfterWrite(status);
}

Task<absl::Status> IpamController::WriteIfOwned(
    NodePtr node, PluginId plugin, std::function<absl::StatusOr<Patch>(const kube::Node&)> plan) {
  const auto guarded = [&](const kube::Node& current) -> absl::StatusOr<Patch> {
    if (OwnerOf(current) != plugin) return absl::AbortedError("its owner changed meanwhile");
    return plan(current);
  };
  const Semaphore::Permit permit = co_await writing_.Acquire();
  co_return co_await Write(context_, context_.nodes, *node, guarded);
}

// Upstream's Event gives no cause and is no Warning, so ours goes with it.
void IpamController::Report(const kube::Node& node, absl::string_view upstream_reason,
                            const absl::Status& why) {
  const NodePtr current = context_.nodes.Find(node.name, node.uid);
  if (current == nullptr || !WantsCidrs(*current) || !OwnerOf(*current).has_value()) return;
  const std::string message = absl::StrCat("Node has no pod CIDR: ", why.message());
  if (!problems_.Warn(node.name, node.ref(), "FailedToAllocatePodCIDR", message)) return;
  LogWarning(message, {{"node", node.name}});
  context_.events.Record(node.ref(), kube::EventType::kNormal, upstream_reason,
                         absl::StrCat("Node ", node.name, " status is now: ", upstream_reason));
}

}  // namespace hawser::host
