// Reading the cloud for one Service.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "plugins/openstack/api/client.h"
#include "plugins/openstack/load_balancers/state.h"

namespace hawser::openstack::lb {

using Nodes = google::protobuf::RepeatedPtrField<pb::Node>;

// The arguments must outlive it.
class Observer {
 public:
  Observer(Client& client, sdk::CallContext& context, const Spec& spec)
      : client_(client), context_(context), spec_(spec) {}

  // Nullopt if Octavia confirms that it is gone.
  absl::StatusOr<std::optional<Balancer>> WithId(const std::string& id);
  // Those under the Service's name, or else its legacy name, but for any that this plugin made for
  // another Service. Those that are being deleted are among them.
  absl::StatusOr<std::vector<Balancer>> Named();
  absl::StatusOr<std::optional<Item>> AttachedFloatingIp(const Balancer& balancer);

  absl::StatusOr<State> ForEnsure(std::optional<Balancer> balancer, const Nodes& nodes);
  absl::StatusOr<State> ForDelete(std::optional<Balancer> balancer);

 private:
  absl::Status ReadFrontends(State& state, bool with_members);
  absl::Status ReadGroups(State& state);
  absl::Status ReadBackendPorts(State& state);
  absl::Status CheckMemberSubnet(const State& state);
  absl::Status ChooseSubnets(State& state, const Nodes& nodes);
  absl::StatusOr<std::string> FirstBackendSubnet(const Nodes& nodes);
  absl::Status CheckTlsReference(const State& state);
  absl::StatusOr<std::optional<Item>> FormerFloatingIp();
  absl::Status ChooseFloatingIp(FloatingState& floating);
  absl::Status ChooseFloatingSubnets(FloatingState& floating);
  absl::StatusOr<std::string> FirstExternalNetwork();

  Client& client_;
  sdk::CallContext& context_;
  const Spec& spec_;
};

}  // namespace hawser::openstack::lb
