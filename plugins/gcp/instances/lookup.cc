#include "plugins/gcp/instances/lookup.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/listing_budget.h"
#include "hawser/server/parallel.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp {
namespace {

constexpr size_t kListingsAtOnce = 8;
// An instance's metadata alone may be hundreds of kilobytes.
constexpr char kInstanceFields[] = "name,status,machineType,networkInterfaces,tags,canIpForward";

struct ZoneSearch {
  Link collection;
  std::set<std::string> names;
  absl::Status status;
  std::map<std::string, Json> found;
};

// The places where the Node's instance may be, in the order in which they count.
absl::StatusOr<std::vector<Link>> Candidates(
    const Cluster& cluster, const pb::Node& node,
    const absl::StatusOr<std::vector<std::string>>& zones) {
  if (!node.provider_id().empty()) {
    HAWSER_ASSIGN_OR_RETURN(const Link link, ParseProviderId(node.provider_id()));
    if (link.project == cluster.project || cluster.flags.multi_project) return std::vector{link};
    return absl::InvalidArgumentError(
        absl::StrCat("the providerID names the project ", link.project, ", not ", cluster.project,
                     "; check project-id, or pass --enable-multi-project"));
  }
  HAWSER_RETURN_IF_ERROR(zones.status());
  std::vector<Link> links;
  if (const std::string name = InstanceName(node); IsName(name)) {
    for (const std::string& zone : *zones) links.push_back(cluster.Zonal(zone, "instances", name));
  }
  return links;
}

void Search(const Compute& compute, const sdk::CallContext& context, ZoneSearch& search) {
  // What the first and the last of sorted names share, all do.
  const std::string& first = *search.names.begin();
  const std::string& last = *search.names.rbegin();
  const std::string prefix(
      first.begin(), std::mismatch(first.begin(), first.end(), last.begin(), last.end()).first);
  const std::string pattern = first == last ? first : prefix + ".*";
  absl::StatusOr<std::vector<Json>> items = compute.List(
      context, search.collection, {prefix.empty() ? "" : "name eq " + pattern, kInstanceFields});
  search.status = items.status();
  if (!items.ok()) return;
  for (Json& item : *items) {
    const std::string name = JsonView(item)["name"].Text();
    if (search.names.contains(name)) search.found[name] = std::move(item);
  }
}

}  // namespace

absl::StatusOr<Link> ParseProviderId(absl::string_view id) {
  absl::string_view rest = id;
  const bool prefixed = absl::ConsumePrefix(&rest, kProviderIdPrefix);
  const std::vector<std::string> parts = absl::StrSplit(rest, '/');
  if (!prefixed || parts.size() != 3 || !IsProject(parts[0]) || !IsZone(parts[1]) ||
      !IsName(parts[2])) {
    return absl::InvalidArgumentError(
        absl::StrCat("providerID ", QuotedExcerpt(id), " is not gce://PROJECT/ZONE/NAME"));
  }
  return Link{parts[0], "zones/" + parts[1], "instances", parts[2]};
}

std::string InstanceName(const pb::Node& node) {
  return node.provider_id().empty() ? node.name().substr(0, node.name().find('.'))
                                    : NameOf(node.provider_id());
}

JsonView Instance::first_interface() const {
  const std::vector<JsonView> interfaces = view()["networkInterfaces"].Items();
  return interfaces.empty() ? JsonView() : interfaces.front();
}

std::string Instance::subnet() const { return NameOf(first_interface()["subnetwork"].Text()); }

Instances FindInstances(const Cluster& cluster, const sdk::CallContext& context,
                        const google::protobuf::RepeatedPtrField<pb::Node>& nodes) {
  const bool by_name = std::any_of(nodes.begin(), nodes.end(),
                                   [](const pb::Node& node) { return node.provider_id().empty(); });
  const absl::StatusOr<std::vector<std::string>> zones =
      by_name ? cluster.ManagedZones(context) : std::vector<std::string>();

  std::map<std::string, absl::StatusOr<std::vector<Link>>> candidates;
  std::map<std::string, ZoneSearch> searches;
  std::vector<ZoneSearch*> queue;
  for (const pb::Node& node : nodes) {
    const auto& links = candidates[node.name()] = Candidates(cluster, node, zones);
    for (const Link& link : links.value_or(std::vector<Link>())) {
      const auto [entry, added] = searches.try_emplace(link.project + link.scope, ZoneSearch{link});
      if (added) queue.push_back(&entry->second);
      entry->second.names.insert(link.name);
    }
  }
  {
    cloud::ListingBudget budget;
    sdk::ParallelFor(queue.size(), kListingsAtOnce, [&](size_t index) {
      const cloud::ListingBudget share(&budget);
      Search(cluster.compute, context, *queue[index]);
    });
  }

  const auto first_hit = [&](const absl::StatusOr<std::vector<Link>>& links)
      -> absl::StatusOr<std::optional<Instance>> {
    HAWSER_RETURN_IF_ERROR(links.status());
    absl::Status failure;
    for (const Link& link : *links) {
      const ZoneSearch& search = searches.at(link.project + link.scope);
      failure.Update(search.status);
      if (search.found.contains(link.name)) return Instance{link, search.found.at(link.name)};
    }
    HAWSER_RETURN_IF_ERROR(failure);
    return std::nullopt;
  };
  Instances instances;
  for (const auto& [name, links] : candidates) instances.emplace(name, first_hit(links));
  return instances;
}

}  // namespace hawser::gcp
