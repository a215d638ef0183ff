#include "plugins/azure/load_balancers/private_links.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/text.h"
#include "plugins/azure/load_balancers/annotations.h"

namespace hawser::azure {
namespace {

constexpr const char* kOwnerTag = "k8s-azure-owner-service";
constexpr const char* kLinkedFrontends = "loadBalancerFrontendIpConfigurations";
constexpr size_t kMaxChildName = 80;

std::string LinksIn(const Round& round, const std::string& group) {
  return NetworkId(round.config, group, "privateLinkServices");
}

// Null if there is none.
absl::StatusOr<Workspace::Resource> LinkOn(Round& round, const Job& job,
                                           const std::string& frontend_id) {
  for (const std::string& group :
       NameSet{job.spec.private_link.group, round.config.private_link_group}) {
    HAWSER_ASSIGN_OR_RETURN(const auto links, round.azure.List(LinksIn(round, group)));
    for (const auto& [id, link] : links) {
      for (const JsonView frontend : Property(JsonView(*link), kLinkedFrontends).Items()) {
        if (Same(IdOf(frontend), frontend_id)) return link;
      }
    }
  }
  return nullptr;
}

absl::Status CheckMadeByCluster(const Round& round, JsonView link) {
  if (Same(TagsOf(link)[kClusterTag], round.cluster)) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("the frontend has the private link service ",
                                                    NameOf(link),
                                                    ", which this cluster did not make"));
}

absl::Status EditOne(Round& round, const Job& job, const std::string& id,
                     std::function<absl::Status(Json&)> apply) {
  absl::Status status;
  round.azure.Commit(std::vector<Write>{{id, {{job.context, &status, std::move(apply)}}}});
  return status;
}

Json IpConfigurations(const PrivateLink& wanted, const std::string& name,
                      const std::string& subnet_id) {
  Json all = Json::array();
  const int statics = static_cast<int>(wanted.static_addresses.size());
  for (int index = 0; index < wanted.address_count; ++index) {
    Json properties = {{"subnet", Reference(subnet_id)},
                       {"primary", index == 0},
                       {"privateIPAddressVersion", "IPv4"},
                       {"privateIPAllocationMethod", index < statics ? "Static" : "Dynamic"}};
    std::string suffix = absl::StrCat("-dynamic-", index - statics);
    if (index < statics) {
      properties["privateIPAddress"] = wanted.static_addresses[index];
      suffix = "-static-" + wanted.static_addresses[index];
    }
    const std::string stem = (wanted.subnet + "-" + name).substr(0, kMaxChildName - suffix.size());
    all.push_back({{"name", stem + suffix}, {"properties", std::move(properties)}});
  }
  return all;
}

// What counts in IP configurations, whatever their names and order.
std::multiset<std::string> Essence(JsonView configurations) {
  std::multiset<std::string> essence;
  for (const JsonView each : configurations.Items()) {
    const bool fixed = Same(Property(each, "privateIPAllocationMethod").Text(), "Static");
    essence.insert(absl::StrCat(absl::AsciiStrToLower(IdOf(Property(each, "subnet"))), " ",
                                fixed ? Property(each, "privateIPAddress").Text() : "",
                                Property(each, "primary").Bool() == true ? " primary" : ""));
  }
  return essence;
}

bool HasExactly(JsonView list, const StringSet& wanted) {
  const std::vector<std::string> present = list.Texts();
  return StringSet(present.begin(), present.end()) == wanted;
}

void Configure(const Round& round, const Job& job, const std::string& name,
               const std::string& subnet_id, Json& link) {
  const PrivateLink& wanted = job.spec.private_link;
  Json& properties = link["properties"];
  const JsonView present(properties);
  const Json configurations = IpConfigurations(wanted, name, subnet_id);
  if (Essence(present["ipConfigurations"]) != Essence(JsonView(configurations))) {
    properties["ipConfigurations"] = configurations;
  }
  Assign(properties, {{"enableProxyProtocol", wanted.proxy_protocol}});
  if (!HasExactly(present["fqdns"], wanted.fqdns)) properties["fqdns"] = wanted.fqdns;
  for (const auto& [key, subscriptions] : {std::pair("visibility", wanted.visibility),
                                           std::pair("autoApproval", wanted.auto_approval)}) {
    if (!HasExactly(present[key]["subscriptions"], subscriptions)) {
      properties[key]["subscriptions"] = subscriptions;
    }
  }
  ApplyTags(round.config, link, {{kClusterTag, round.cluster}, {kOwnerTag, job.spec.name}});
  RetryIfFailed(link);
}

}  // namespace

absl::Status EnsurePrivateLink(Round& round, Job& job) {
  const PrivateLink& wanted = job.spec.private_link;
  if (job.deleting || !wanted.create) return absl::OkStatus();
  const std::string& frontend = job.places.front().frontend;
  const std::string frontend_id = absl::StrCat(job.balancer_id, "/", kFrontends, "/", frontend);
  std::string id = absl::StrCat(LinksIn(round, wanted.group), "/",
                                wanted.name.empty() ? "pls-" + frontend : wanted.name);
  HAWSER_ASSIGN_OR_RETURN(const Workspace::Resource found, LinkOn(round, job, frontend_id));
  if (found != nullptr) {
    const JsonView link(*found);
    HAWSER_RETURN_IF_ERROR(CheckMadeByCluster(round, link));
    if (const std::string owner = TagsOf(link)[kOwnerTag]; !Same(owner, job.spec.name)) {
      job.context->AddEvent("PrivateLinkServiceShared",
                            absl::StrCat("only ", Quoted(owner), " configures ", NameOf(link)));
      return absl::OkStatus();
    }
    if (!wanted.name.empty() && !Same(wanted.name, NameOf(link))) {
      return absl::InvalidArgumentError(absl::StrCat("annotation ", Annotations().Key("pls-name"),
                                                     ": ", NameOf(link), " cannot be renamed"));
    }
    id = IdOf(link);
  }
  HAWSER_ASSIGN_OR_RETURN(const auto subnet, GetSubnet(round, wanted.subnet));
  HAWSER_RETURN_IF_ERROR(EditOne(round, job, subnet.first, [](Json& edited) {
    if (edited.is_null()) return absl::AbortedError("the subnet is gone");
    Assign(edited["properties"], {{"privateLinkServiceNetworkPolicies", "Disabled"}});
    return absl::OkStatus();
  }));
  return EditOne(round, job, id, [&](Json& link) {
    if (link.is_null()) {
      link = NewResource(round.config);
      link["properties"][kLinkedFrontends] = Json::array({Reference(frontend_id)});
    }
    const auto is_ours = [&](JsonView each) { return Same(IdOf(each), frontend_id); };
    if (absl::c_none_of(Property(JsonView(link), kLinkedFrontends).Items(), is_ours)) {
      return absl::InvalidArgumentError(absl::StrCat("the private link service ", LastSegment(id),
                                                     " exists, and serves another frontend"));
    }
    Configure(round, job, LastSegment(id), subnet.first, link);
    return absl::OkStatus();
  });
}

absl::Status RemovePrivateLinks(Round& round, Job& job) {
  const auto remove = [](Json& resource) {
    resource = nullptr;
    return absl::OkStatus();
  };
  for (const auto& [frontend_id, address] : job.doomed_frontends) {
    const absl::StatusOr<Workspace::Resource> found = LinkOn(round, job, frontend_id);
    // A cluster that uses none need not have the right. Azure keeps a frontend that has one.
    if (absl::IsPermissionDenied(found.status()) && !job.spec.private_link.create) break;
    HAWSER_RETURN_IF_ERROR(found.status());
    if (*found == nullptr) continue;
    const JsonView link(**found);
    HAWSER_RETURN_IF_ERROR(CheckMadeByCluster(round, link));
    for (const JsonView connection : Property(link, "privateEndpointConnections").Items()) {
      round.azure.Forget(IdOf(link));
      HAWSER_RETURN_IF_ERROR(EditOne(round, job, IdOf(connection), remove));
    }
    HAWSER_RETURN_IF_ERROR(EditOne(round, job, IdOf(link), remove));
  }
  return absl::OkStatus();
}

}  // namespace hawser::azure
