#include "plugins/alibaba/api/cluster.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "hawser/base/status.h"
#include "hawser/cloud/paging.h"

namespace hawser::alibaba {
namespace {

constexpr size_t kValuesPerFilter = 100;

absl::StatusOr<std::vector<Fields>> ListInChunks(const Client& client,
                                                 const sdk::CallContext& context,
                                                 const std::string& action, absl::string_view path,
                                                 const std::string& filter, const StringSet& values,
                                                 Fields parameters) {
  parameters["MaxResults"] = "100";
  std::vector<Fields> all;
  for (const std::vector<std::string>& chunk : cloud::Chunks(values, kValuesPerFilter)) {
    parameters[filter] = filter.ends_with("[]") ? absl::StrJoin(chunk, ",") : JsonList(chunk);
    HAWSER_ASSIGN_OR_RETURN(std::vector<Fields> found,
                            client.List(context, Product::kEcs, action, parameters, path));
    for (Fields& item : found) all.push_back(std::move(item));
  }
  return all;
}

}  // namespace

absl::StatusOr<std::vector<Fields>> Cluster::FindInstances(const sdk::CallContext& context,
                                                           const std::string& filter,
                                                           const StringSet& values,
                                                           const Fields& scope) const {
  return ListInChunks(client, context, "DescribeInstances", "Instances.Instance", filter, values,
                      scope.With({{"AdditionalAttributes[]", "NETWORK_PRIMARY_ENI_IP"}}));
}

absl::StatusOr<std::vector<Fields>> Cluster::FindInterfaces(const sdk::CallContext& context,
                                                            const std::string& filter,
                                                            const StringSet& values,
                                                            const Fields& scope) const {
  return ListInChunks(client, context, "DescribeNetworkInterfaces",
                      "NetworkInterfaceSets.NetworkInterfaceSet", filter + "[]", values, scope);
}

ProviderId ProviderId::Parse(absl::string_view text) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(absl::StripPrefix(text, "alicloud://"), absl::MaxSplits('.', 1));
  if (!IsIdentifier(parts.first) || !IsIdentifier(parts.second) ||
      !parts.second.starts_with("i-")) {
    return {};
  }
  return {parts.first, parts.second};
}

bool IsExcluded(const pb::Node& node) {
  return node.labels().contains("service.alibabacloud.com/exclude-node") ||
         node.labels().contains("service.beta.kubernetes.io/exclude-node");
}

bool IsVirtual(const pb::Node& node) { return ValueOf(node.labels(), "type") == "virtual-kubelet"; }

}  // namespace hawser::alibaba
