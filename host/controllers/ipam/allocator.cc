#include "host/controllers/ipam/allocator.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/metrics.h"
#include "hawser/base/status.h"
#include "host/controllers/common/pod_cidrs.h"
#include "host/controllers/ipam/plan.h"

namespace hawser::host {
namespace {

std::string HolderName(const kube::Node& node) { return absl::StrCat("Node ", node.name); }

}  // namespace

bool AllocatorRuns(const IpamSettings& settings, const std::vector<Plugin*>& plugins) {
  return !settings.if_predecessor_did ||
         std::any_of(plugins.begin(), plugins.end(), [](const Plugin* plugin) {
           return plugin->description() != nullptr &&
                  plugin->description()->predecessor_allocated_pod_cidrs();
         });
}

absl::StatusOr<std::vector<Cidr>> ReadPodCidrs(const pb::Instance& instance) {
  std::vector<Cidr> cidrs;
  for (const std::string& text : instance.pod_cidrs()) {
    const absl::StatusOr<Cidr> cidr = Cidr::Parse(text);
    HAWSER_RETURN_IF_ERROR(Annotate(cidr.status(), "the plugin's answer is invalid"));
    if (cidr->first().is_unspecified()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the plugin's answer is invalid: Pods cannot have the range ", cidr->ToString()));
    }
    if (cidrs.empty() || (cidrs.size() == 1 && cidrs.front().is_v4() != cidr->is_v4())) {
      cidrs.push_back(*cidr);
    }
  }
  if (cidrs.empty()) return absl::UnavailableError("the cloud gave its instance no range for Pods");
  return cidrs;
}

Allocator::Allocator(const IpamSettings& settings) : flags_(settings.flags) {
  for (const Blocks& range : settings.ranges) pools_.push_back({range});
  holdings_.Set("--service-cluster-ip-range", settings.service_cidrs);
}

void Allocator::Observe(const kube::Node& node) {
  if (!node.pod_cidrs.empty()) reserved_.erase(node.name);
  std::vector<Cidr> held = node.pod_cidrs.empty() ? ClaimOf(node) : PodCidrsOf(node);
  if (const auto reserved = reserved_.find(node.name); reserved != reserved_.end()) {
    held.insert(held.end(), reserved->second.begin(), reserved->second.end());
  }
  holdings_.Set(HolderName(node), std::move(held));
}

void Allocator::Forget(const kube::Node& node) {
  reserved_.erase(node.name);
  holdings_.Set(HolderName(node), {});
}

void Allocator::Unreserve(const kube::Node& node) {
  if (reserved_.erase(node.name) > 0) Observe(node);
}

absl::StatusOr<std::vector<Cidr>> Allocator::Reserve(const kube::Node& node,
                                                     absl::StatusOr<std::vector<Cidr>> cidrs) {
  if (!flags_.ok()) cidrs = flags_;
  reserved_.erase(node.name);
  if (cidrs.ok()) reserved_[node.name] = *cidrs;
  Observe(node);
  return cidrs;
}

absl::StatusOr<std::vector<Cidr>> Allocator::ReserveFromRanges(const kube::Node& node) {
  return Reserve(node, ChooseBlocks(node));
}

absl::StatusOr<std::vector<Cidr>> Allocator::ReserveFromCloud(const kube::Node& node,
                                                              const pb::Instance& instance) {
  absl::StatusOr<std::vector<Cidr>> cidrs = ReadPodCidrs(instance);
  if (cidrs.ok()) {
    if (const absl::Status free = CheckFree(node, *cidrs); !free.ok()) cidrs = free;
  }
  return Reserve(node, std::move(cidrs));
}

absl::StatusOr<std::vector<Cidr>> Allocator::ChooseBlocks(const kube::Node& node) {
  const auto usable = [&](const std::vector<Cidr>& cidrs) {
    return AreBlocks(cidrs) && CheckFree(node, cidrs).ok();
  };
  if (std::vector<Cidr> claim = ClaimOf(node); usable(claim)) return claim;
  const auto reserved = reserved_.find(node.name);
  if (reserved != reserved_.end() && usable(reserved->second)) return reserved->second;

  std::vector<uint64_t> found;
  for (Pool& pool : pools_) {
    HAWSER_ASSIGN_OR_RETURN(const uint64_t index, Search(pool));
    found.push_back(index);
  }
  std::vector<Cidr> cidrs;
  for (size_t i = 0; i < pools_.size(); ++i) {
    cidrs.push_back(pools_[i].blocks.At(found[i]));
    pools_[i].next = found[i] + 1;
  }
  return cidrs;
}

// Goes on from the last block given out, so that one just freed is the last to be used again:
// routes and Pods of its old Node may linger.
absl::StatusOr<uint64_t> Allocator::Search(Pool& pool) {
  static const Histogram tries_metric("node_ipam_controller_cidrset_allocation_tries_per_request",
                                      "Taken ranges that a search for a free block stepped over.",
                                      ExponentialBuckets(1, 5, 5), {"clusterCIDR"});
  const Blocks& blocks = pool.blocks;
  int tries = 0;
  for (uint64_t passed = 0; passed < blocks.count() && pool.full_at != releases(); ++tries) {
    const uint64_t index = (pool.next + passed) % blocks.count();
    const Holdings::Holding* taken = holdings_.Overlapping(blocks.At(index));
    if (taken == nullptr) {
      tries_metric.Observe({blocks.range().ToString()}, tries);
      return index;
    }
    passed += blocks.Under(taken->cidr).value_or(Blocks::Run{index, index + 1}).end - index;
  }
  pool.full_at = releases();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the range ", blocks.range().ToString(), " is full: none of its ", blocks.count(),
      " blocks of /", blocks.mask_size(), " is free; delete a Node, or widen --cluster-cidr"));
}

bool Allocator::AreBlocks(const std::vector<Cidr>& cidrs) const {
  return std::equal(pools_.begin(), pools_.end(), cidrs.begin(), cidrs.end(),
                    [](const Pool& pool, const Cidr& cidr) { return pool.blocks.IsBlock(cidr); });
}

absl::Status Allocator::CheckFree(const kube::Node& node, const std::vector<Cidr>& cidrs) const {
  for (const Cidr& cidr : cidrs) {
    if (const Holdings::Holding* taken = holdings_.Overlapping(cidr, HolderName(node))) {
      return absl::ResourceExhaustedError(absl::StrCat("its range ", cidr.ToString(), " overlaps ",
                                                       taken->cidr.ToString(), " of ",
                                                       taken->holder));
    }
  }
  return absl::OkStatus();
}

double Allocator::Usage(const Blocks& range) const {
  return static_cast<double>(range.CountUnder(holdings_.All())) /
         static_cast<double>(range.count());
}

}  // namespace hawser::host
