// The account as one version of the config shows it, and the instances in it.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/cloud/latest.h"
#include "hawser/cloud/shared_cache.h"
#include "hawser/cloudprovider/v1/instances.pb.h"
#include "plugins/tencent/api/client.h"
#include "plugins/tencent/api/config.h"

namespace hawser::tencent {

// Upstream's, and that of TKE's Nodes.
inline constexpr const char* kProviderIdPrefixes[] = {"tencentcloud://", "qcloud://"};

// Unset unless the providerID is a well-formed one of Tencent's.
std::optional<std::string> InstanceIdOf(const std::string& provider_id);

// The first of IPv4, or empty.
std::string InternalIpOf(const pb::Node& node);
// What finds a Node that has no providerID: its name if that is an address, else the address that
// its kubelet gave. Empty if there is none.
std::string LookupAddressOf(const pb::Node& node);

struct Instance {
  std::string id;
  std::string state;
  std::string type;
  std::string zone;
  std::string vpc_id;
  std::vector<std::string> private_ips;
  std::vector<std::string> public_ips;

  [[nodiscard]] bool destroyed() const {
    return state == "TERMINATING" || state == "LAUNCH_FAILED";
  }
};

using Instances = std::map<std::string, Instance>;

// Thread-safe.
class Cluster {
 public:
  Cluster(Config settings, Client client) : config(std::move(settings)), api(std::move(client)) {}

  // In any VPC, by id. One that is missing does not exist.
  absl::StatusOr<Instances> InstancesById(const sdk::CallContext& context,
                                          const std::set<std::string>& ids) const;
  // In the cluster's VPC, by private address. One that is missing does not exist.
  absl::StatusOr<Instances> InstancesByAddress(const sdk::CallContext& context,
                                               const std::set<std::string>& addresses) const;

  // The value of the ownership tag.
  [[nodiscard]] const std::string& id(const sdk::CallContext& context) const {
    return config.cluster_id.empty() ? context.cluster_name() : config.cluster_id;
  }

  const Config config;
  const Client api;

 private:
  struct Census {
    Instances by_address;
    bool complete = false;
  };

  // Those instances that the last listing showed at these addresses, and that are still there.
  absl::StatusOr<Instances> Recall(const sdk::CallContext& context,
                                   const std::set<std::string>& addresses) const;
  absl::StatusOr<Census> ListVpc(const sdk::CallContext& context, size_t max_pages) const;
  absl::StatusOr<std::vector<Instance>> Query(const sdk::CallContext& context, Json params) const;

  // Shared only by calls that overlap: an address can pass to another instance.
  mutable cloud::SharedValue<Census> census_{absl::ZeroDuration()};
  // Says which ids to ask for, and is never an answer itself.
  mutable cloud::Latest<const Census> last_census_;
};

}  // namespace hawser::tencent
