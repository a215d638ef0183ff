#include "plugins/azure/load_balancers/public_ips.h"

#include <array>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/text.h"
#include "hawser/cloud/text.h"
#include "plugins/azure/load_balancers/annotations.h"

namespace hawser::azure {
namespace {

// Each with the key that early releases wrote.
using TagKey = std::array<const char*, 2>;
constexpr TagKey kUsersKey = {"k8s-azure-service", "service"};
constexpr TagKey kClusterKey = {kClusterTag, "kubernetes-cluster-name"};
constexpr TagKey kDnsKey = {"k8s-azure-dns-label-service", "kubernetes-dns-label-service"};

std::string TagValue(JsonView ip, const TagKey& key) {
  Tags tags = TagsOf(ip);
  return tags[key[0]].empty() ? tags[key[1]] : tags[key[0]];
}

void ReplaceTag(Json& ip, const TagKey& key, const std::string& value) {
  SetTag(ip, key[0], value);
  SetTag(ip, key[1], "");
}

// The Services that use it. None if it is the user's, or another cluster's.
std::vector<std::string> UsersOf(const Round& round, JsonView ip) {
  const std::string cluster = TagValue(ip, kClusterKey);
  if (!cluster.empty() && !Same(cluster, round.cluster)) return {};
  return cloud::CommaList(TagValue(ip, kUsersKey));
}

bool Lists(const std::vector<std::string>& users, const Job& job) {
  return absl::c_any_of(users, [&](const std::string& user) { return Same(user, job.spec.name); });
}

std::string HolderOf(JsonView ip) {
  const std::string holder = IdOf(Property(ip, "ipConfiguration"));
  return holder.empty() ? IdOf(Property(ip, "natGateway")) : holder;
}

Json IpTagList(const cloud::StringMap& tags) {
  Json list = Json::array();
  for (const auto& [type, tag] : tags) list.push_back({{"ipTagType", type}, {"tag", tag}});
  return list;
}

absl::StatusOr<Json> NewPublicIp(Round& round, const Job& job, const Family& family) {
  const Config& config = round.config;
  Json ip = NewResource(config);
  ip["sku"] = {{"name", config.sku()}};
  ip["tags"] = {{kUsersKey[0], job.spec.name}, {kClusterKey[0], round.cluster}};
  Json& properties = ip["properties"];
  properties["publicIPAddressVersion"] = family.v6 ? "IPv6" : "IPv4";
  properties["publicIPAllocationMethod"] = family.v6 && !config.standard_sku ? "Dynamic" : "Static";
  if (job.spec.ip_tags) properties["ipTags"] = IpTagList(*job.spec.ip_tags);
  if (!config.standard_sku) return ip;
  if (!family.public_ip_prefix.empty())
    properties["publicIPPrefix"] = Reference(family.public_ip_prefix);
  HAWSER_ASSIGN_OR_RETURN(Json zones, round.azure.arm().Zones(round.azure.context()));
  if (!zones.empty()) ip["zones"] = std::move(zones);
  return ip;
}

absl::Status SetIpTags(const Config& config, const Job& job, Json& ip) {
  cloud::StringMap present;
  for (const JsonView tag : Property(JsonView(ip), "ipTags").Items()) {
    present[tag["ipTagType"].Text()] = tag["tag"].Text();
  }
  if (!job.spec.ip_tags || *job.spec.ip_tags == present) return absl::OkStatus();
  if (!config.mutable_ip_tags) {
    return absl::InvalidArgumentError(
        absl::StrCat("annotation ", Annotations().Key("pip-ip-tags"),
                     ": the public IP has the IP tags ", Quoted(cloud::Listed(present)),
                     ", and replacing it would change the address; make the Service again, or set "
                     "enableIPTagMutationForExistingPublicIP in the config"));
  }
  ip["properties"]["ipTags"] = IpTagList(*job.spec.ip_tags);
  return absl::OkStatus();
}

absl::Status SetDnsLabel(const Job& job, bool ours, Json& ip) {
  if (!job.spec.dns_label) return absl::OkStatus();
  const std::string& label = *job.spec.dns_label;
  const std::string holder = TagValue(JsonView(ip), kDnsKey);
  if (!holder.empty() && !Same(holder, job.spec.name)) {
    return absl::InvalidArgumentError(
        absl::StrCat("annotation ", Annotations().Key("dns-label-name"),
                     ": the public IP's DNS label belongs to ", Quoted(holder)));
  }
  if (label.empty()) {
    Assign(ip["properties"], {{"dnsSettings", nullptr}});
    return absl::OkStatus();
  }
  if (!Same(Property(JsonView(ip), "dnsSettings")["domainNameLabel"].Text(), label)) {
    Json& settings = ip["properties"]["dnsSettings"];
    settings["domainNameLabel"] = absl::AsciiStrToLower(label);
    settings.erase("fqdn");
  }
  if (ours && holder.empty()) ReplaceTag(ip, kDnsKey, job.spec.name);
  return absl::OkStatus();
}

absl::Status UsePublicIp(Round& round, const Job& job, const Family& family, const Place& place,
                         Json& ip) {
  if (ip.is_null()) {
    if (!Same(LastSegment(place.public_ip_id), family.own_public_ip_name)) {
      return absl::InvalidArgumentError(absl::StrCat("the resource group ",
                                                     job.spec.public_ip_group, " has no public IP ",
                                                     Quoted(LastSegment(place.public_ip_id))));
    }
    HAWSER_ASSIGN_OR_RETURN(ip, NewPublicIp(round, job, family));
  }
  std::vector<std::string> users = UsersOf(round, JsonView(ip));
  const bool ours = !users.empty();
  if (ours) {
    if (!Lists(users, job)) {
      users.push_back(job.spec.name);
      ReplaceTag(ip, kUsersKey, absl::StrJoin(users, ","));
    }
    HAWSER_RETURN_IF_ERROR(SetIpTags(round.config, job, ip));
    // No annotation or setting may change, or remove, the tags that say whose it is.
    Tags wanted = job.spec.public_ip_tags;
    const Tags present = TagsOf(JsonView(ip));
    for (const TagKey& keys : {kUsersKey, kClusterKey, kDnsKey}) {
      wanted.erase(keys[0]);
      for (const char* key : keys) {
        if (present.contains(key) && present.at(key) == TagValue(JsonView(ip), keys)) {
          wanted[key] = present.at(key);
        }
      }
    }
    ApplyTags(round.config, ip, std::move(wanted));
  }
  RetryIfFailed(ip);
  return SetDnsLabel(job, ours, ip);
}

// What a public IP says of its holder may be from before this round's writes.
absl::StatusOr<bool> IsHeld(Round& round, JsonView ip) {
  const std::string holder = HolderOf(ip);
  HAWSER_ASSIGN_OR_RETURN(const auto balancers, round.Balancers());
  for (const auto& [id, balancer] : balancers) {
    for (const JsonView frontend : Property(JsonView(*balancer), kFrontends).Items()) {
      if (Same(IdOf(Property(frontend, "publicIPAddress")), IdOf(ip))) return true;
    }
  }
  const std::string known = NetworkId(round.config, round.config.balancer_group, "loadBalancers/");
  return !holder.empty() && !absl::StartsWithIgnoreCase(holder, known);
}

absl::Status LeavePublicIp(Round& round, const Job& job, Json& ip) {
  std::vector<std::string> users = UsersOf(round, JsonView(ip));
  if (!Lists(users, job)) return absl::OkStatus();
  std::erase_if(users, [&](const std::string& user) { return Same(user, job.spec.name); });
  if (!users.empty()) {
    ReplaceTag(ip, kUsersKey, absl::StrJoin(users, ","));
    if (Same(TagValue(JsonView(ip), kDnsKey), job.spec.name)) {
      ReplaceTag(ip, kDnsKey, "");
      Assign(ip["properties"], {{"dnsSettings", nullptr}});
    }
    return absl::OkStatus();
  }
  HAWSER_ASSIGN_OR_RETURN(const bool held, IsHeld(round, JsonView(ip)));
  if (held) {
    job.context->AddWarning("PublicIPKept", absl::StrCat("the public IP ", NameOf(JsonView(ip)),
                                                         " stays, since something else uses it"));
  } else {
    ip = nullptr;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<NameMap<Workspace::Resource>> ListPublicIps(Round& round, const std::string& group) {
  return round.azure.List(NetworkId(round.config, group, "publicIPAddresses"));
}

absl::Status NotePublicIp(Round& round, const std::string& id) {
  HAWSER_ASSIGN_OR_RETURN(const auto ip, round.azure.Get(id));
  round.public_addresses[id] = Property(JsonView(*ip), "ipAddress").Text();
  return absl::OkStatus();
}

absl::Status ObservePublicIps(Round& round, Job& job,
                              const NameMap<Workspace::Resource>& balancers) {
  for (const std::string& group : NameSet{job.spec.public_ip_group, round.config.resource_group}) {
    HAWSER_ASSIGN_OR_RETURN(const auto all, ListPublicIps(round, group));
    for (const auto& [id, resource] : all) {
      const JsonView ip(*resource);
      const std::string address = round.public_addresses[id] = Property(ip, "ipAddress").Text();
      if (!Lists(UsersOf(round, ip), job)) continue;
      // Two clusters of one name may share a group, and have Services of one name too.
      const std::string holder = HolderOf(ip);
      if (!holder.empty() && !balancers.contains(WithoutSegments(holder, 2))) continue;
      job.old_public_ips.insert(id);
      job.old_addresses.insert(address);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckSku(const Config& config, absl::string_view kind, JsonView resource) {
  const std::string sku = resource["sku"].exists() ? NameOf(resource["sku"]) : "Basic";
  if (!resource.exists() || absl::StartsWithIgnoreCase(sku, config.sku())) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the ", kind, " ", NameOf(resource), " is ", sku, ", but loadBalancerSku is ",
                   config.sku(), "; migrating Basic to Standard is not supported"));
}

absl::Status ChoosePublicIp(Round& round, const Job& job, const Family& family, Place& place) {
  const std::string& group = job.spec.public_ip_group;
  std::string name = family.public_ip_name;
  if (name.empty() && family.public_ip_prefix.empty() && !family.requested_address.empty()) {
    HAWSER_ASSIGN_OR_RETURN(const auto all, ListPublicIps(round, group));
    for (const auto& [id, ip] : all) {
      if (round.public_addresses[id] == family.requested_address) name = LastSegment(id);
    }
    if (name.empty()) {
      return absl::InvalidArgumentError(absl::StrCat("no public IP in the resource group ", group,
                                                     " has the address ",
                                                     family.requested_address));
    }
  }
  if (name.empty()) name = family.own_public_ip_name;
  place.public_ip_id = NetworkId(round.config, group, "publicIPAddresses/" + name);
  HAWSER_ASSIGN_OR_RETURN(const auto found, round.azure.Get(place.public_ip_id));
  const JsonView ip(*found);
  HAWSER_RETURN_IF_ERROR(CheckSku(round.config, "public IP", ip));
  if (ip.exists() && Same(Property(ip, "publicIPAddressVersion").Text(), "IPv6") != family.v6) {
    return absl::InvalidArgumentError(
        absl::StrCat("the public IP ", name, " is of the other IP family"));
  }
  const std::string holder = HolderOf(ip);
  if (!holder.empty() && !Same(WithoutSegments(holder, 2), job.balancer_id)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the public IP ", name, " is in use by ", holder));
  }
  Json rehearsal = *found;
  return UsePublicIp(round, job, family, place, rehearsal);
}

void EnsurePublicIps(Round& round) {
  NameMap<std::vector<Edit>> edits;
  round.ForEachJob([&](Job& job) {
    for (size_t index = 0; index < job.places.size() && !job.spec.internal; ++index) {
      edits[job.places[index].public_ip_id].push_back(job.MakeEdit([&round, &job, index](Json& ip) {
        return UsePublicIp(round, job, job.spec.families[index], job.places[index], ip);
      }));
    }
    return absl::OkStatus();
  });
  round.azure.Commit(std::move(edits));
}

void ReleasePublicIps(Round& round) {
  NameMap<std::vector<Edit>> edits;
  round.ForEachJob([&](Job& job) {
    NameSet unused = job.old_public_ips;
    for (const Place& place : job.places) unused.erase(place.public_ip_id);
    for (const std::string& id : unused) {
      // It has a new version since it left its frontend.
      round.azure.Forget(id);
      edits[id].push_back(
          job.MakeEdit([&round, &job](Json& ip) { return LeavePublicIp(round, job, ip); }));
    }
    return absl::OkStatus();
  });
  round.azure.Commit(std::move(edits));
}

}  // namespace hawser::azure
