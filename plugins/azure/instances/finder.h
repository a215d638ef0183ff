// Finds the VMs behind Nodes, with few requests for many Nodes.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "hawser/cloud/keyed_mutex.h"
#include "plugins/azure/arm/client.h"
#include "plugins/azure/instances/machine.h"

namespace hawser::azure {

// Lists that calls share. They can show that a thing exists, and never that it is gone.
// Thread-safe.
class Listings {
 public:
  struct Listing {
    absl::Time began;
    absl::Status status;
    // By id and by host name, in lower case.
    std::map<std::string, std::shared_ptr<const Json>> items;
    std::vector<std::shared_ptr<const Json>> in_order;
  };

  explicit Listings(Arm& arm) : arm_(arm) {}
  [[nodiscard]] Arm& arm() const { return arm_; }

  // One that was begun no earlier than `not_before`. A failure since `call_began` is not tried
  // again.
  absl::StatusOr<std::shared_ptr<const Listing>> Get(const sdk::CallContext& context,
                                                     const std::string& collection,
                                                     const http::Query& query,
                                                     absl::Time not_before, absl::Time call_began);

 private:
  Arm& arm_;
  cloud::KeyedMutex loading_;
  absl::Mutex mutex_;
  std::map<std::string, std::shared_ptr<const Listing>> kept_ ABSL_GUARDED_BY(mutex_);
};

// For one call. Thread-safe.
class Finder {
 public:
  // With `current`, nothing that was read before the call counts.
  Finder(Listings& listings, const sdk::CallContext& context, int node_count, bool current);

  // The VM with its instance view. Null only if Azure says so during this call, or if it is in
  // another subscription.
  absl::StatusOr<Json> Machine(const pb::Node& node);
  // Its primary interface. One that cannot be found is an error.
  absl::StatusOr<Json> Interface(JsonView machine);
  // Empty if the IP configuration has none, or none yet.
  absl::StatusOr<std::string> PublicAddress(JsonView ip_configuration);

 private:
  absl::StatusOr<std::shared_ptr<const Listings::Listing>> List(const std::string& collection,
                                                                const http::Query& query,
                                                                bool fresh);
  absl::StatusOr<Json> InList(const std::string& collection, const http::Query& query,
                              const std::string& key, bool fresh);
  absl::StatusOr<Json> InScaleSets(const std::string& subscription, const std::string& group,
                                   const std::string& key, bool fresh);
  absl::StatusOr<Json> ById(const MachineId& id);
  absl::StatusOr<Json> ByName(const pb::Node& node);
  absl::StatusOr<Json> Attached(const std::string& id);

  Listings& listings_;
  Arm& arm_;
  const sdk::CallContext& context_;
  const absl::Time began_;
  // Reading each thing by itself takes fewer requests than listing them all.
  const bool few_;
  const bool current_;
};

}  // namespace hawser::azure
