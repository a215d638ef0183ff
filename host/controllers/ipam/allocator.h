// Chooses pod CIDRs. It makes no call and reads no clock.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

#include "hawser/base/ip.h"
#include "host/controllers/ipam/blocks.h"
#include "host/controllers/ipam/holdings.h"
#include "host/kube/model/objects.h"
#include "host/providers/plugin.h"

namespace hawser::host {

struct IpamSettings {
  std::vector<Blocks> ranges;  // A Node gets a block of each, in this order.
  bool from_cloud = false;     // Or it gets its instance's ranges, and `ranges` is empty.
  std::vector<Cidr> service_cidrs;
  // Run only if a plugin says that its predecessor allocated.
  bool if_predecessor_did = false;
  // If not OK, every Node is refused with this.
  absl::Status flags;
  // The route controller runs, and keeps NetworkUnavailable for plugins that have routes.
  bool routes = false;
};

// Whether the allocator is to run, as far as the plugins have been described.
bool AllocatorRuns(const IpamSettings& settings, const std::vector<Plugin*>& plugins);

// An instance's pod CIDRs: the first of each family, in the plugin's order. None is an error.
absl::StatusOr<std::vector<Cidr>> ReadPodCidrs(const pb::Instance& instance);

class Allocator {
 public:
  explicit Allocator(const IpamSettings& settings);

  // Tell it of every version of every Node, whoever owns it.
  void Observe(const kube::Node& node);
  void Forget(const kube::Node& node);

  // These two return CIDRs that overlap nothing else that it knows of, and set them aside: asking
  // again gives the same while that still holds. An error says why there are none, and leaves
  // nothing set aside. It is ResourceExhausted if a release might cure it.
  // REQUIRES: `node` is the version last observed, and has no pod CIDRs.
  absl::StatusOr<std::vector<Cidr>> ReserveFromRanges(const kube::Node& node);
  absl::StatusOr<std::vector<Cidr>> ReserveFromCloud(const kube::Node& node,
                                                     const pb::Instance& instance);
  void Unreserve(const kube::Node& node);

  // Grows whenever addresses may have come free.
  [[nodiscard]] uint64_t releases() const { return holdings_.releases(); }
  // The share of the range's blocks that cannot be given out, from 0 to 1.
  [[nodiscard]] double Usage(const Blocks& range) const;

 private:
  struct Pool {
    Blocks blocks;
    uint64_t next = 0;                // Where the next search starts.
    std::optional<uint64_t> full_at;  // releases(), when a search last found nothing.
  };

  absl::StatusOr<std::vector<Cidr>> ChooseBlocks(const kube::Node& node);
  absl::StatusOr<uint64_t> Search(Pool& pool);
  [[nodiscard]] bool AreBlocks(const std::vector<Cidr>& cidrs) const;
  [[nodiscard]] absl::Status CheckFree(const kube::Node& node,
                                       const std::vector<Cidr>& cidrs) const;
  absl::StatusOr<std::vector<Cidr>> Reserve(const kube::Node& node,
                                            absl::StatusOr<std::vector<Cidr>> cidrs);

  const absl::Status flags_;
  std::vector<Pool> pools_;
  Holdings holdings_;
  absl::flat_hash_map<std::string, std::vector<Cidr>> reserved_;  // By Node name.
};

}  // namespace hawser::host
