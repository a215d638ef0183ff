#include "plugins/aws/instances/node_instances.h"

#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "plugins/aws/instances/addresses.h"
#include "plugins/aws/instances/lookup.h"

namespace hawser::aws {
namespace {

constexpr const char* kZoneIdLabel = "topology.k8s.aws/zone-id";

std::string LayerLabel(size_t layer) {
  return absl::StrCat("topology.k8s.aws/network-node-layer-", layer);
}

// What the labels of a batch are made from.
struct LabelFacts {
  absl::StatusOr<std::shared_ptr<const NodeInstances::ZoneIds>> zone_ids;
  std::map<std::string, absl::StatusOr<Topology::Layers>> layers;
};

absl::StatusOr<pb::InstanceState> StateOf(const Match& match) {
  HAWSER_RETURN_IF_ERROR(match.status);
  if (match.foreign) return pb::INSTANCE_STATE_NOT_MANAGED;
  if (match.fargate.has_value()) return pb::INSTANCE_STATE_RUNNING;
  if (!match.instance.has_value()) return pb::INSTANCE_STATE_NOT_FOUND;
  const std::string& state = match.instance->state;
  if (state.empty()) return absl::UnavailableError("EC2 lists the instance with no state");
  if (state == "terminated") return pb::INSTANCE_STATE_TERMINATED;
  return state == "stopped" ? pb::INSTANCE_STATE_STOPPED : pb::INSTANCE_STATE_RUNNING;
}

bool Exists(const Match& match) {
  const pb::InstanceState state = StateOf(match).value_or(pb::INSTANCE_STATE_UNSPECIFIED);
  return state == pb::INSTANCE_STATE_RUNNING || state == pb::INSTANCE_STATE_STOPPED;
}

// The rest are for a match that exists.

const std::string& ZoneOf(const Match& match) {
  return match.instance.has_value() ? match.instance->zone : match.fargate->zone;
}

absl::Status FillMachine(const Cluster& cluster, const pb::Node& node, const Match& match,
                         pb::Instance& answer) {
  const std::vector<IpFamily>& families = cluster.config.node_ip_families;
  const bool ec2 = match.instance.has_value();
  HAWSER_ASSIGN_OR_RETURN(const NodeAddresses addresses,
                          ec2 ? InstanceAddresses(*match.instance, families)
                              : FargateAddresses(*match.fargate, families));
  answer.mutable_addresses()->Add(addresses.begin(), addresses.end());
  if (ZoneOf(match).empty()) return absl::UnavailableError("EC2 lists the instance with no zone");
  answer.set_provider_id(
      node.provider_id().empty()
          ? absl::StrCat("aws:///", ZoneOf(match), "/", ec2 ? match.instance->id : node.name())
          : node.provider_id());
  if (ec2) answer.set_instance_type(match.instance->type);
  answer.set_zone(ZoneOf(match));
  answer.set_region(cluster.region);
  return absl::OkStatus();
}

absl::Status FillLabels(const LabelFacts& facts, const pb::Node& node, const Match& match,
                        pb::Instance& answer) {
  auto& labels = *answer.mutable_labels();
  if (!node.labels().contains(kZoneIdLabel)) {
    HAWSER_ASSIGN_OR_RETURN(const auto zone_ids, facts.zone_ids);
    if (!zone_ids->contains(ZoneOf(match))) {
      return absl::UnavailableError("EC2 gives no id for the zone " + Quoted(ZoneOf(match)));
    }
    labels[kZoneIdLabel] = zone_ids->at(ZoneOf(match));
  }
  if (match.instance.has_value() && facts.layers.contains(match.instance->id)) {
    HAWSER_ASSIGN_OR_RETURN(const Topology::Layers layers, facts.layers.at(match.instance->id));
    for (size_t i = 0; i < layers.size(); ++i) labels[LayerLabel(i + 1)] = layers[i];
  }
  return absl::OkStatus();
}

absl::Status Answer(const Cluster& cluster, pb::Purpose purpose, const LabelFacts& facts,
                    const pb::Node& node, const Match& match, pb::Instance& answer) {
  HAWSER_ASSIGN_OR_RETURN(const pb::InstanceState state, StateOf(match));
  if (state == pb::INSTANCE_STATE_NOT_FOUND && !match.untagged_instance.empty()) {
    return absl::FailedPreconditionError(absl::StrCat("the instance ", match.untagged_instance,
                                                      " has this Node's name, but not the tag ",
                                                      cluster.tags.key()));
  }
  answer.set_state(state);
  if (purpose == pb::PURPOSE_CHECK || !Exists(match)) return absl::OkStatus();
  HAWSER_RETURN_IF_ERROR(FillMachine(cluster, node, match, answer));
  // A Node gets its labels once, so it waits for them; its addresses must not go stale for them.
  const absl::Status labelled = FillLabels(facts, node, match, answer);
  return purpose == pb::PURPOSE_INITIALIZE ? labelled : absl::OkStatus();
}

}  // namespace

void NodeInstances::Get(const Cluster& cluster, const sdk::CallContext& context,
                        const pb::GetInstancesRequest& request,
                        pb::GetInstancesResponse& response) {
  const std::vector<Match> matches = MatchNodes(cluster, context, request.nodes());

  std::set<std::string> zones;
  std::vector<const Instance*> unplaced;
  for (int i = 0; i < request.nodes_size(); ++i) {
    const Match& match = matches[i];
    if (request.purpose() == pb::PURPOSE_CHECK || !Exists(match)) continue;
    const auto& labels = request.nodes(i).labels();
    if (!labels.contains(kZoneIdLabel)) zones.insert(ZoneOf(match));
    if (!labels.contains(LayerLabel(1)) && match.instance.has_value()) {
      unplaced.push_back(&*match.instance);
    }
  }
  LabelFacts facts;
  facts.layers = topology_.Describe(cluster, context, unplaced);
  if (!zones.empty()) facts.zone_ids = GetZoneIds(cluster, context, zones);

  for (int i = 0; i < request.nodes_size(); ++i) {
    const pb::Node& node = request.nodes(i);
    pb::Instance& answer = *response.add_instances();
    pb::Result result = context.RunItem({"node", node.name()}, [&](sdk::CallContext& /*item*/) {
      return Answer(cluster, request.purpose(), facts, node, matches[i], answer);
    });
    if (result.outcome() != pb::OUTCOME_DONE) answer.Clear();
    answer.set_node_name(node.name());
    *answer.mutable_result() = std::move(result);
  }
}

absl::StatusOr<std::shared_ptr<const NodeInstances::ZoneIds>> NodeInstances::GetZoneIds(
    const Cluster& cluster, const sdk::CallContext& context, const std::set<std::string>& zones) {
  bool fresh = false;
  const auto load = [&]() -> absl::StatusOr<ZoneIds> {
    fresh = true;
    ZoneIds ids;
    HAWSER_RETURN_IF_ERROR(cluster.ec2.List(context, "DescribeAvailabilityZones", {},
                                            "availabilityZoneInfo", [&](const Xml& zone) {
                                              if (!zone.Text("zoneId").empty())
                                                ids[zone.Text("zoneName")] = zone.Text("zoneId");
                                            }));
    return ids;
  };
  HAWSER_ASSIGN_OR_RETURN(auto known, zone_ids_.Get(context, load));
  if (fresh || absl::c_all_of(zones, [&](const auto& zone) { return known->contains(zone); })) {
    return known;
  }
  zone_ids_.Invalidate();
  return zone_ids_.Get(context, load);
}

}  // namespace hawser::aws
