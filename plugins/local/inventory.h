// The file that says which machines there are.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/base/ip.h"
#include "hawser/cloudprovider/v1/instances.pb.h"
#include "hawser/cloudprovider/v1/volumes.pb.h"
#include "hawser/server/result.h"

namespace hawser::local {

inline constexpr absl::string_view kDefaultStateFile = "state.json";

struct Machine {
  std::string name;  // In lower case, as every Node's is.
  std::string id;
  pb::InstanceState state = pb::INSTANCE_STATE_RUNNING;
  std::string type;
  std::string region;
  std::string zone;
  std::vector<std::pair<std::string, std::string>> labels;
  std::vector<std::pair<pb::NodeAddressType, std::string>> addresses;
  std::vector<Cidr> pod_cidrs;
};

struct Disk {
  std::string region;
  std::vector<std::string> zones;
};

struct Inventory {
  std::string provider_id_prefix = "local://";
  absl::Duration latency;
  std::string state_file = std::string(kDefaultStateFile);  // As written.
  std::optional<Cidr> address_pool;                         // Empty without load balancers.
  bool routes = false;
  std::string csi_driver;             // Empty without volumes.
  std::map<std::string, Disk> disks;  // By volume handle.
  std::vector<Machine> machines;
  absl::flat_hash_map<std::string, size_t> index_by_name;
  absl::flat_hash_map<std::string, size_t> index_by_id;

  // Whether a providerID is empty or has this inventory's prefix.
  [[nodiscard]] bool Manages(absl::string_view provider_id) const;
  // By providerID, and by name only if that is empty. Null if it is not listed.
  [[nodiscard]] const Machine* Find(absl::string_view node_name,
                                    absl::string_view provider_id) const;
  // The answer for a Node.
  void Describe(const pb::Node& node, pb::Instance& instance) const;
  // The answer for a volume.
  absl::Status Locate(const pb::Volume& volume, pb::GetVolumeLabelsResponse& response) const;
};

// The error is one line with every mistake, each as "line N: ...".
absl::StatusOr<Inventory> ParseInventory(absl::string_view text);

// The inventory with its defaults filled in, as YAML that reads back the same.
std::string FormatInventory(const Inventory& inventory);

}  // namespace hawser::local
