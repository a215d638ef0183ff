#include "plugins/gcp/api/cluster.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp {
namespace {

absl::StatusOr<std::vector<std::string>> ListZones(const Cluster& cluster,
                                                   const sdk::CallContext& context) {
  HAWSER_ASSIGN_OR_RETURN(
      const std::vector<Json> items,
      cluster.compute.List(context, {.project = cluster.project, .collection = "zones"},
                           {"region eq .*/regions/" + cluster.region, "name,region"}));
  std::vector<std::string> zones;
  for (const Json& item : items) {
    const JsonView zone(item);
    if (NameOf(zone["region"].Text()) == cluster.region) zones.push_back(zone["name"].Text());
  }
  if (zones.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("the region ", cluster.region, " has no zones; check local-zone"));
  }
  std::sort(zones.begin(), zones.end());
  return zones;
}

absl::StatusOr<HomeSubnet> FindHome(const Cluster& cluster, const sdk::CallContext& context) {
  if (const std::string& named = cluster.config.subnetwork; !named.empty()) {
    return HomeSubnet{Link::Parse(named, cluster.network.project).value_or(cluster.Subnet(named))};
  }
  HAWSER_ASSIGN_OR_RETURN(const Json found, cluster.compute.Get(context, cluster.network));
  const JsonView network(found);
  if (!network.exists()) {
    return absl::FailedPreconditionError(
        absl::StrCat("there is no network ", cluster.network.Reference()));
  }
  if (!network["IPv4Range"].Text().empty()) return HomeSubnet{.legacy_network = true};
  if (!network["autoCreateSubnetworks"].Bool().value_or(false)) return HomeSubnet();

  HAWSER_ASSIGN_OR_RETURN(const std::vector<Json> subnets,
                          cluster.compute.List(context, cluster.Subnet("")));
  HAWSER_ASSIGN_OR_RETURN(const Cidr automatic, Cidr::Parse("10.128.0.0/9"));
  for (const Json& item : subnets) {
    const JsonView subnet(item);
    const absl::StatusOr<Cidr> range = Cidr::Parse(subnet["ipCidrRange"].Text());
    if (KeyOf(subnet["network"].Text()) == cluster.network.Key() && range.ok() &&
        automatic.Contains(*range)) {
      return HomeSubnet{cluster.Subnet(subnet["name"].Text())};
    }
  }
  return HomeSubnet();
}

}  // namespace

Link Cluster::Regional(std::string collection, std::string name) const {
  return {project, "regions/" + region, std::move(collection), std::move(name)};
}

Link Cluster::Zonal(absl::string_view place, std::string collection, std::string name) const {
  return {project, absl::StrCat("zones/", place), std::move(collection), std::move(name)};
}

Link Cluster::Subnet(std::string name) const {
  return {network.project, "regions/" + region, "subnetworks", std::move(name)};
}

absl::StatusOr<std::vector<std::string>> Cluster::RegionZones(
    const sdk::CallContext& context) const {
  HAWSER_ASSIGN_OR_RETURN(const auto zones,
                          memory->zones.Get(context, [&] { return ListZones(*this, context); }));
  return *zones;
}

absl::StatusOr<std::vector<std::string>> Cluster::ManagedZones(
    const sdk::CallContext& context) const {
  return config.all_zones ? RegionZones(context) : std::vector{zone};
}

absl::StatusOr<HomeSubnet> Cluster::Home(const sdk::CallContext& context) const {
  HAWSER_ASSIGN_OR_RETURN(const auto home,
                          memory->home.Get(context, [&] { return FindHome(*this, context); }));
  return *home;
}

}  // namespace hawser::gcp
