#include "plugins/alibaba/instances.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/cloud/change_plan.h"
#include "hawser/cloud/node.h"
#include "hawser/cloud/text.h"
#include "hawser/server/parallel.h"

namespace hawser::alibaba {
namespace {

constexpr char kPrivateAddresses[] = "VpcAttributes.PrivateIpAddress.IpAddress[]";

// One Node's question, and its answer. At most one of the three clues is set.
struct Query {
  const pb::Node* node = nullptr;
  ProviderId id;
  std::string address;
  std::string name;

  absl::Status status;
  std::optional<Fields> instance;
};

// Virtual Nodes and Lingjun machines are this cloud's, but ECS does not know them.
bool HasNoInstance(const pb::Node& node) {
  if (IsVirtual(node)) return true;
  return ValueOf(node.labels(), "alibabacloud.com/lingjun-worker") == "true" && !IsExcluded(node) &&
         !node.provider_id().empty() && node.provider_id().find('.') == std::string::npos;
}

bool IsIpv4(absl::string_view text) { return !cloud::AsIpv4(text).empty(); }

std::string KnownAddress(const pb::Node& node) {
  if (std::string address = cloud::ProvidedIpv4(node); !address.empty()) return address;
  StringSet internal;
  for (const pb::NodeAddress& entry : node.addresses()) {
    if (entry.type() == pb::NODE_ADDRESS_TYPE_INTERNAL_IP && IsIpv4(entry.address())) {
      internal.insert(entry.address());
    }
  }
  return internal.size() == 1 ? *internal.begin() : "";
}

Query Ask(const pb::Node& node, const std::string& region) {
  Query query = {.node = &node};
  if (IsExcluded(node) || HasNoInstance(node)) return query;
  if (!node.provider_id().empty()) {
    query.id = ProviderId::Parse(node.provider_id());
    return query;
  }
  // Nodes are commonly named ID, ADDRESS, or either of those after "REGION.".
  const std::string name =
      node.name().substr(node.name().starts_with(region + ".") ? region.size() + 1 : 0);
  query.id = ProviderId::Parse(absl::StrCat(region, ".", name));
  if (!query.id.instance.empty()) return query;
  query.address = KnownAddress(node);
  if (query.address.empty()) (IsIpv4(name) ? query.address : query.name) = name;
  return query;
}

// Hands each query the one instance that `clues_of` gives its clue for.
void Match(const std::multimap<std::string, Query*>& queries,
           const absl::StatusOr<std::vector<Fields>>& found, const std::string& clues_of) {
  if (!found.ok()) {
    for (const auto& [clue, query] : queries) query->status = found.status();
    return;
  }
  for (const Fields& instance : *found) {
    for (const std::string& clue : instance.List(clues_of)) {
      for (auto [at, end] = queries.equal_range(clue); at != end; ++at) {
        Query& query = *at->second;
        if (query.instance.has_value() &&
            query.instance->Text("InstanceId") != instance.Text("InstanceId")) {
          query.status = absl::FailedPreconditionError(
              absl::StrCat("several instances match ", clue, "; set the Node's providerID"));
        }
        query.instance = instance;
      }
    }
  }
}

StringSet CluesIn(const std::multimap<std::string, Query*>& queries) {
  StringSet clues;
  for (const auto& entry : queries) clues.insert(entry.first);
  return clues;
}

void Resolve(const Cluster& cluster, const sdk::CallContext& context, std::vector<Query>& queries) {
  std::map<std::string, std::multimap<std::string, Query*>> by_region;
  std::multimap<std::string, Query*> by_address;
  std::vector<Query*> by_name;
  for (Query& query : queries) {
    if (!query.id.instance.empty()) by_region[query.id.region].emplace(query.id.instance, &query);
    if (!query.address.empty()) by_address.emplace(query.address, &query);
    if (!query.name.empty()) by_name.push_back(&query);
  }
  for (const auto& [region, by_id] : by_region) {
    const auto found =
        cluster.FindInstances(context, "InstanceIds", CluesIn(by_id), {{"RegionId", region}});
    // That this endpoint does not serve another region is for good: such a Node is not found, so
    // that a second plugin can own it. The host deletes none without a witness from its region.
    const std::string code = cloud::ErrorCode(found.status());
    if (region != cluster.config.region &&
        (code.starts_with("InvalidRegionId") || code.ends_with("NotSupportedEndpoint"))) {
      continue;
    }
    Match(by_id, found, "InstanceId");
  }
  Fields scope = {{"VpcId", cluster.config.vpc_id}, {"InstanceNetworkType", "vpc"}};
  if (!cluster.config.node_tag.empty()) scope["Tag.1.Key"] = cluster.config.node_tag;
  Match(by_address,
        cluster.FindInstances(context, "PrivateIpAddresses", CluesIn(by_address), scope),
        kPrivateAddresses);
  if (by_name.empty()) return;
  // ECS has no filter for a list of names, so one listing of the VPC serves them all.
  scope = scope.With({{"MaxResults", "100"}, {"AdditionalAttributes[]", "NETWORK_PRIMARY_ENI_IP"}});
  auto all =
      cluster.client.List(context, Product::kEcs, "DescribeInstances", scope, "Instances.Instance");
  if (all.ok()) {
    for (Fields& each : *all) each["HostName"] = absl::AsciiStrToLower(each.Text("HostName"));
  }
  std::multimap<std::string, Query*> names;
  for (Query* query : by_name) names.emplace(query->name, query);
  Match(names, all, "HostName");
}

Fields PrimaryInterface(const Fields& instance) {
  for (const Fields& each : instance.Items("NetworkInterfaces.NetworkInterface")) {
    if (each.Is("Type", "Primary")) return each;
  }
  return {};
}

void FillIn(const Fields& instance, const pb::Node& node, bool dual_stack, pb::Instance& answer) {
  answer.set_state(instance.Is("Status", "Stopped") ? pb::INSTANCE_STATE_STOPPED
                                                    : pb::INSTANCE_STATE_RUNNING);
  answer.set_provider_id(node.provider_id().empty() ? absl::StrCat(instance.Text("RegionId"), ".",
                                                                   instance.Text("InstanceId"))
                                                    : node.provider_id());
  answer.set_instance_type(instance.Text("InstanceType"));
  answer.set_zone(instance.Text("ZoneId"));
  answer.set_region(instance.Text("RegionId"));

  const auto add = [&](pb::NodeAddressType type, const std::vector<std::string>& addresses) {
    for (const std::string& address : addresses) cloud::AddAddress(answer, type, address);
  };
  add(pb::NODE_ADDRESS_TYPE_EXTERNAL_IP, instance.List("PublicIpAddress.IpAddress[]"));
  add(pb::NODE_ADDRESS_TYPE_EXTERNAL_IP, instance.List("EipAddress.IpAddress"));
  add(pb::NODE_ADDRESS_TYPE_INTERNAL_IP, instance.List("InnerIpAddress.IpAddress[]"));
  add(pb::NODE_ADDRESS_TYPE_INTERNAL_IP, instance.List(kPrivateAddresses));
  if (dual_stack) {
    for (const Fields& entry : PrimaryInterface(instance).Items("Ipv6Sets.Ipv6Set")) {
      add(pb::NODE_ADDRESS_TYPE_INTERNAL_IP, entry.List("Ipv6Address"));
    }
  }
  for (const pb::NodeAddress& entry : node.addresses()) {
    if (entry.type() == pb::NODE_ADDRESS_TYPE_HOSTNAME) add(entry.type(), {entry.address()});
  }

  const StringMap tags = TagsOf(instance.Items("Tags.Tag"));
  const StringMap labels = {{"instance-charge-type", instance.Text("InstanceChargeType")},
                            {"spot-strategy", instance.Text("SpotStrategy")},
                            {"nodepool-id", ValueOf(tags, "ack.alibabacloud.com/nodepool-id")}};
  for (const auto& [name, value] : labels) {
    if (!value.empty()) (*answer.mutable_labels())["node.alibabacloud.com/" + name] = value;
  }
}

void DisableSourceDestChecks(const Cluster& cluster, const sdk::CallContext& context,
                             const std::vector<Query>& queries,
                             pb::GetInstancesResponse& response) {
  std::vector<std::pair<std::string, pb::Instance*>> interfaces;
  StringSet ids;
  for (size_t index = 0; index < queries.size(); ++index) {
    if (!queries[index].status.ok() || !queries[index].instance.has_value()) continue;
    const std::string id = PrimaryInterface(*queries[index].instance).Text("NetworkInterfaceId");
    if (id.empty()) continue;
    ids.insert(id);
    interfaces.emplace_back(id, response.mutable_instances(static_cast<int>(index)));
  }
  const auto found = cluster.FindInterfaces(context, "NetworkInterfaceId", ids);
  StringSet checking;
  for (const Fields& each : found.value_or(std::vector<Fields>())) {
    if (each.Is("SourceDestCheck", "true")) checking.insert(each.Text("NetworkInterfaceId"));
  }
  sdk::ParallelFor(interfaces.size(), 8, [&](size_t index) {
    const std::string& id = interfaces[index].first;
    pb::Instance& answer = *interfaces[index].second;
    if (found.ok() && !checking.contains(id)) return;
    *answer.mutable_result() =
        context.RunItem({"node", answer.node_name()}, [&](sdk::CallContext& item) {
          HAWSER_RETURN_IF_ERROR(found.status());
          cloud::ChangePlan plan;
          plan.Update("NetworkInterface", id,
                      [&] {
                        const Fields change = {{"NetworkInterfaceId", id},
                                               {"SourceDestCheck", "false"}};
                        return cluster.client
                            .Write(item, Product::kEcs, "ModifyNetworkInterfaceAttribute", change)
                            .status();
                      })
              .Field("SourceDestCheck", "true", "false");
          return plan.Apply(item);
        });
  });
}

}  // namespace

void GetInstances(const Cluster& cluster, const sdk::CallContext& context,
                  const pb::GetInstancesRequest& request, pb::GetInstancesResponse& response) {
  std::vector<Query> queries;
  for (const pb::Node& node : request.nodes()) queries.push_back(Ask(node, cluster.config.region));
  Resolve(cluster, context, queries);

  const auto asked = [](const Query& query) {
    return !(query.id.instance + query.address + query.name).empty();
  };
  // The host takes any Node that is found as proof that the account is the right one.
  const bool in_doubt = std::any_of(queries.begin(), queries.end(), asked) &&
                        std::none_of(queries.begin(), queries.end(),
                                     [](const Query& query) { return query.instance.has_value(); });
  for (Query& query : queries) {
    pb::Instance& answer = *response.add_instances();
    answer.set_node_name(query.node->name());
    if (HasNoInstance(*query.node) && in_doubt) {
      query.status = absl::UnavailableError("none of the instances asked for with it was found");
    }
    if (!query.status.ok()) {
      *answer.mutable_result() = sdk::ResultFromStatus(query.status);
    } else if (query.instance.has_value()) {
      FillIn(*query.instance, *query.node, cluster.config.dual_stack, answer);
    } else if (HasNoInstance(*query.node)) {
      answer.set_state(pb::INSTANCE_STATE_RUNNING);
      answer.set_provider_id(query.node->provider_id());
    } else {
      answer.set_state(asked(query) ? pb::INSTANCE_STATE_NOT_FOUND
                                    : pb::INSTANCE_STATE_NOT_MANAGED);
    }
  }
  if (request.purpose() == pb::PURPOSE_INITIALIZE && !cluster.flags.keep_source_dest_check) {
    DisableSourceDestChecks(cluster, context, queries, response);
  }
}

}  // namespace hawser::alibaba
