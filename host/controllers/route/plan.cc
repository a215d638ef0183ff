#include "host/controllers/route/plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "host/controllers/common/pod_cidrs.h"

namespace hawser::host {
namespace {

bool HasAddress(const kube::Node& node, const std::string& text) {
  const absl::StatusOr<IpAddress> wanted = IpAddress::Parse(text);
  return std::any_of(node.addresses.begin(), node.addresses.end(), [&](const auto& address) {
    const absl::StatusOr<IpAddress> ip = IpAddress::Parse(address.address);
    return address.address == text || (wanted.ok() && ip.ok() && *ip == *wanted);
  });
}

bool Reaches(const pb::Route& route, const kube::Node& node) {
  const auto& hops = route.next_hop_addresses();
  // A Node that has no addresses at the moment shows nothing about its route.
  return !route.blackhole() && route.node_name() == node.name &&
         (node.addresses.empty() ||
          std::all_of(hops.begin(), hops.end(),
                      [&node](const std::string& hop) { return HasAddress(node, hop); }));
}

// Tells the routes that this plugin may delete from those that it must leave.
class Fence {
 public:
  explicit Fence(const RouteFacts& facts) : facts_(facts) {
    for (const NodePtr& node : facts.others) {
      other_names_.insert(node->name);
      for (const Cidr& cidr : PodCidrsOf(*node)) other_cidrs_.push_back(cidr);
    }
  }

  [[nodiscard]] bool MayBeAnothers(const Cidr& destination) const {
    return facts_.unsure ||
           std::any_of(other_cidrs_.begin(), other_cidrs_.end(),
                       [&](const Cidr& cidr) { return cidr.Overlaps(destination); });
  }

  // `ours` says that the destination is a pod CIDR of one of the plugin's Nodes.
  [[nodiscard]] bool MayDelete(const pb::Route& route, const Cidr& destination, bool ours) const {
    const auto contains = [&](const Cidr& cidr) { return cidr.Contains(destination); };
    return std::any_of(facts_.cluster_cidrs.begin(), facts_.cluster_cidrs.end(), contains) &&
           !MayBeAnothers(destination) && (ours || !other_names_.contains(route.node_name()));
  }

 private:
  const RouteFacts& facts_;
  std::set<std::string> other_names_;
  std::vector<Cidr> other_cidrs_;
};

}  // namespace

std::vector<RouteChange> PlanRoutes(const RouteFacts& facts,
                                    const google::protobuf::RepeatedPtrField<pb::Route>& listed) {
  struct Destination {
    std::vector<NodePtr> wanted_by;
    std::vector<const pb::Route*> routes;
  };
  std::map<Cidr, Destination> destinations;
  for (const NodePtr& node : facts.owned) {
    for (const Cidr& cidr : PodCidrsOf(*node)) destinations[cidr].wanted_by.push_back(node);
  }
  for (const pb::Route& route : listed) {
    const absl::StatusOr<Cidr> cidr = Cidr::Parse(route.destination_cidr());
    if (cidr.ok()) destinations[*cidr].routes.push_back(&route);
  }

  const Fence fence(facts);
  std::vector<RouteChange> changes;
  for (const auto& [cidr, destination] : destinations) {
    const std::vector<NodePtr>& nodes = destination.wanted_by;
    RouteChange change{.destination = cidr, .create_for = nodes.empty() ? nullptr : nodes.front()};
    for (const pb::Route* route : destination.routes) {
      // Two Nodes with one CIDR is someone's mistake. The route stays where it is, and does not
      // flap.
      if (std::any_of(nodes.begin(), nodes.end(),
                      [route](const NodePtr& node) { return Reaches(*route, *node); })) {
        change.create_for = nullptr;
      } else if (fence.MayDelete(*route, cidr, !nodes.empty())) {
        change.deletes.push_back(*route);
      } else if (!nodes.empty()) {
        change.blocked = fence.MayBeAnothers(cidr);
      }
    }
    if (change.create_for != nullptr || !change.deletes.empty())
      changes.push_back(std::move(change));
  }
  return changes;
}

Patch PlanNetworkCondition(const kube::Node& node, bool routed, absl::Time now) {
  const kube::Condition condition{
      .type = "NetworkUnavailable",
      .status = routed ? kube::ConditionStatus::kFalse : kube::ConditionStatus::kTrue,
      .reason = routed ? "RouteCreated" : "NoRouteCreated",
      .message =
          routed ? "RouteController created a route" : "RouteController failed to create a route"};
  Patch patch(kube::Subresource::kStatus);
  if (node.network_unavailable != condition.status ||
      node.network_unavailable_reason != condition.reason) {
    patch.SetNodeCondition(condition, now);
  }
  return patch;
}

}  // namespace hawser::host
