#include "plugins/tencent/api/cluster.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"

#include "hawser/base/status.h"
#include "hawser/cloud/node.h"
#include "hawser/cloud/paging.h"
#include "hawser/cloud/text.h"

namespace hawser::tencent {
namespace {

constexpr size_t kValuesPerFilter = 5;

absl::StatusOr<Instance> ReadInstance(JsonView item) {
  Instance instance = {.type = item["InstanceType"].Text(),
                       .zone = item["Placement"]["Zone"].Text(),
                       .vpc_id = item["VirtualPrivateCloud"]["VpcId"].Text(),
                       .private_ips = item["PrivateIpAddresses"].Texts(),
                       .public_ips = item["PublicIpAddresses"].Texts()};
  HAWSER_ASSIGN_OR_RETURN(instance.id, item.RequiredText("InstanceId"));
  HAWSER_ASSIGN_OR_RETURN(instance.state, item.RequiredText("InstanceState"));
  return instance;
}

// An instance on its way out can share an address with its successor.
void IndexByAddress(const Instance& instance, const std::string& vpc_id, Instances& index) {
  if (instance.vpc_id != vpc_id) return;
  for (const std::string& address : instance.private_ips) {
    if (!instance.destroyed() || !index.contains(address)) index[address] = instance;
  }
}

}  // namespace

std::optional<std::string> InstanceIdOf(const std::string& provider_id) {
  const auto matches = [&](const char* prefix) { return absl::StartsWith(provider_id, prefix); };
  std::string id = provider_id.substr(provider_id.rfind('/') + 1);
  // One malformed id would fail the query for a hundred others.
  if (absl::c_none_of(kProviderIdPrefixes, matches) || !IsResourceId(id, "ins-")) {
    return std::nullopt;
  }
  return id;
}

std::string InternalIpOf(const pb::Node& node) {
  return cloud::FirstAddress(node, pb::NODE_ADDRESS_TYPE_INTERNAL_IP, /*ipv4=*/true);
}

std::string LookupAddressOf(const pb::Node& node) {
  if (std::string address = cloud::AsIpv4(node.name()); !address.empty()) return address;
  if (std::string address = cloud::ProvidedIpv4(node); !address.empty()) return address;
  return InternalIpOf(node);
}

absl::StatusOr<std::vector<Instance>> Cluster::Query(const sdk::CallContext& context,
                                                     Json params) const {
  params["Limit"] = kPageSize;
  HAWSER_ASSIGN_OR_RETURN(const Page page,
                          api.ReadPage(context, kCvm, "DescribeInstances", params, "InstanceSet"));
  std::vector<Instance> instances;
  for (const Json& item : page.items) {
    HAWSER_ASSIGN_OR_RETURN(instances.emplace_back(), ReadInstance(JsonView(item)));
  }
  return instances;
}

absl::StatusOr<Instances> Cluster::InstancesById(const sdk::CallContext& context,
                                                 const std::set<std::string>& ids) const {
  Instances found;
  for (const std::vector<std::string>& chunk : cloud::Chunks(ids, kPageSize)) {
    HAWSER_ASSIGN_OR_RETURN(const auto instances, Query(context, {{"InstanceIds", chunk}}));
    for (const Instance& instance : instances) found[instance.id] = instance;
  }
  return found;
}

absl::StatusOr<Cluster::Census> Cluster::ListVpc(const sdk::CallContext& context,
                                                 size_t max_pages) const {
  const Json params = {{"Filters", Json::array({Filter("vpc-id", {config.vpc_id})})}};
  Census census;
  std::set<std::string> seen;
  std::set<int64_t> totals;
  int64_t total = 1;
  for (int64_t offset = 0; offset < total; offset += kPageSize) {
    if (std::cmp_greater(total, max_pages * kPageSize)) return census;
    HAWSER_ASSIGN_OR_RETURN(const Page page, api.ReadPageAt(context, kCvm, "DescribeInstances",
                                                            params, "InstanceSet", offset));
    for (const Json& item : page.items) {
      HAWSER_ASSIGN_OR_RETURN(const Instance instance, ReadInstance(JsonView(item)));
      IndexByAddress(instance, config.vpc_id, census.by_address);
      seen.insert(instance.id);
    }
    total = page.total;
    totals.insert(total);
  }
  // Pages are cut by offset, so a list that changed meanwhile may have hidden an instance.
  census.complete = totals.size() == 1 && std::ssize(seen) == total;
  return census;
}

absl::StatusOr<Instances> Cluster::Recall(const sdk::CallContext& context,
                                          const std::set<std::string>& addresses) const {
  const auto census = last_census_.Get();
  if (census == nullptr || addresses.size() <= kValuesPerFilter) return Instances();
  std::set<std::string> ids;
  for (const std::string& address : addresses) {
    if (census->by_address.contains(address)) ids.insert(census->by_address.at(address).id);
  }
  HAWSER_ASSIGN_OR_RETURN(const Instances current, InstancesById(context, ids));
  Instances found;
  for (const auto& [id, instance] : current) {
    if (!instance.destroyed()) IndexByAddress(instance, config.vpc_id, found);
  }
  return found;
}

absl::StatusOr<Instances> Cluster::InstancesByAddress(
    const sdk::CallContext& context, const std::set<std::string>& addresses) const {
  HAWSER_ASSIGN_OR_RETURN(Instances found, Recall(context, addresses));
  std::set<std::string> left = addresses;
  for (const auto& [address, instance] : found) left.erase(address);
  // A filter takes so few addresses that listing the whole VPC is soon cheaper.
  if (const size_t queries = left.size() / kValuesPerFilter; queries > 2) {
    HAWSER_ASSIGN_OR_RETURN(const auto census,
                            census_.Get(context, [&] { return ListVpc(context, queries); }));
    last_census_.Set(census);
    for (const std::string& address : addresses) {
      const auto entry = census->by_address.find(address);
      if (entry != census->by_address.end()) found.insert(*entry);
      if (census->complete || found.contains(address)) left.erase(address);
    }
  }
  for (const std::vector<std::string>& chunk : cloud::Chunks(left, kValuesPerFilter)) {
    const Json filters =
        Json::array({Filter("vpc-id", {config.vpc_id}), Filter("private-ip-address", chunk)});
    HAWSER_ASSIGN_OR_RETURN(const auto instances, Query(context, {{"Filters", filters}}));
    for (const Instance& instance : instances) IndexByAddress(instance, config.vpc_id, found);
  }
  return found;
}

}  // namespace hawser::tencent
