#include "plugins/alibaba/load_balancers/observe.h"

#include <functional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"

#include "hawser/base/status.h"

namespace hawser::alibaba::lb {
namespace {

using Items = std::vector<Fields>;

absl::Status CheckSettled(absl::string_view what, const std::string& status) {
  for (const char* busy : {"Provisioning", "Creating", "Configuring", "Starting", "Deleting"}) {
    if (!absl::EqualsIgnoreCase(status, busy)) continue;
    return sdk::Pending(absl::StrCat(what, " is ", status), absl::Seconds(2));
  }
  return absl::OkStatus();
}

Server ServerOf(const Fields& item) {
  return {.type = absl::AsciiStrToLower(item.Text("Type") + item.Text("ServerType")),
          .id = item.Text("ServerId"),
          .ip = item.Text("ServerIp"),
          .port = item.Number("Port"),
          .weight = item.Number("Weight"),
          .description = item.Text("Description"),
          .leaving = item.Is("Status", "Removing")};
}

Listener ListenerOf(const Fields& item) {
  Listener listener = {item.Text("ListenerPort"), item.Text("ListenerProtocol"), item};
  if (item.Number("ListenerPort") == 0) {
    listener.port = absl::StrCat(item.Text("StartPort"), "_", item.Text("EndPort"));
  }
  // A CLB keeps most settings in an object named for the protocol.
  Fields& fields = listener.fields;
  fields = fields.With(item.Under(absl::AsciiStrToUpper(listener.protocol) + "ListenerConfig"));
  if (!fields.Text("AclIds[]").empty()) fields["AclId"] = fields.Text("AclIds[]");
  if ((listener.protocol == "tcp" || listener.protocol == "udp") &&
      fields.Text("HealthCheckSwitch").empty()) {
    fields["HealthCheckSwitch"] = fields.Text("HealthCheck");
  }
  return listener;
}

class Observer {
 public:
  Observer(const Cluster& cluster, const sdk::CallContext& context, const Identity& identity)
      : cluster_(cluster), context_(context), identity_(identity) {}

  Observed observed;

  absl::StatusOr<Items> List(const std::string& action, const Fields& filter,
                             absl::string_view path) const {
    return cluster_.client.List(context_, identity_.dialect().product, action, filter, path);
  }

  absl::Status Balancer() {
    HAWSER_ASSIGN_OR_RETURN(observed.balancer, FindBalancer(cluster_, context_, identity_));
    if (!observed.balancer.has_value()) return absl::OkStatus();
    id_ = observed.balancer->id;
    return CheckSettled(id_, observed.balancer->fields.Text("LoadBalancerStatus"));
  }

  absl::Status Listeners() {
    HAWSER_ASSIGN_OR_RETURN(const Items items, ListListeners());
    for (const Fields& item : items) {
      const Listener& listener = observed.listeners.emplace_back(ListenerOf(item));
      HAWSER_RETURN_IF_ERROR(
          CheckSettled("listener " + listener.port, item.Text("ListenerStatus")));
    }
    return absl::OkStatus();
  }

  // With `everywhere`, it also reads the users' groups that the Service may once have shared.
  absl::Status Groups(bool everywhere) {
    StringSet shared = identity_.shared_groups;
    if (everywhere) {
      for (const Listener& listener : observed.listeners) {
        for (const std::string& id : listener.fields.List("ServerGroupId")) shared.insert(id);
      }
    }
    HAWSER_RETURN_IF_ERROR(identity_.classic() ? ClassicGroups() : RegionalGroups(shared));
    for (Group& group : observed.groups) {
      if (group.ours || everywhere || shared.contains(group.id)) {
        HAWSER_RETURN_IF_ERROR(Servers(group));
      }
    }
    return absl::OkStatus();
  }

  // Of an NLB or ALB. The listeners lead to those that the search by tag does not find yet.
  absl::Status OwnGroups() {
    HAWSER_ASSIGN_OR_RETURN(const Items listeners, ListListeners());
    StringSet used;
    for (const Fields& item : listeners) used.insert(item.Text(identity_.dialect().listener_group));
    used.erase("");
    HAWSER_RETURN_IF_ERROR(RegionalGroups(std::move(used)));
    std::erase_if(observed.groups, [](const Group& group) { return !group.ours; });
    for (Group& group : observed.groups) HAWSER_RETURN_IF_ERROR(Servers(group));
    return absl::OkStatus();
  }

  absl::Status SecurityGroup(bool required) {
    if (identity_.kind != Kind::kNetwork || identity_.reused()) return absl::OkStatus();
    absl::Status status = OwnSecurityGroupAmong(Fields().WithTags({{kOwnerTag, identity_.key}}));
    const std::string& recorded = identity_.recorded_security_group;
    if (status.ok() && observed.security_group.empty() && !recorded.empty()) {
      status = OwnSecurityGroupAmong(
          Fields{{"SecurityGroupIds", cloud::DumpJson(cloud::Json::array({recorded}))}});
    }
    return !required && absl::IsPermissionDenied(status) ? absl::OkStatus() : status;
  }

  absl::Status Certificates(const ListenerSpec& wanted, Listener& listener) {
    if (wanted.domains.has_value()) {
      HAWSER_ASSIGN_OR_RETURN(const Items items,
                              List("DescribeDomainExtensions",
                                   {{"LoadBalancerId", id_}, {"ListenerPort", listener.port}},
                                   "DomainExtensions.DomainExtension"));
      for (const Fields& item : items) listener.domains[item.Text("Domain")] = item;
    }
    if (wanted.extra_certificates.has_value() || (wanted.targets & kAlbTls) != 0) {
      HAWSER_ASSIGN_OR_RETURN(
          const Items items,
          List("ListListenerCertificates",
               {{"ListenerId", listener.fields.Text("ListenerId")}, {"MaxResults", "50"}},
               "Certificates"));
      for (const Fields& item : items) {
        if (item.Is("CertificateType", "Ca")) continue;
        if (!item.Is("IsDefault", "true")) {
          listener.extra_certificates.insert(item.Text("CertificateId"));
        } else {
          listener.fields["Certificates.1.CertificateId"] = item.Text("CertificateId");
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status AccountCertificates(const ListenerSpec& wanted, const Listener& listener) {
    const std::string certificate = wanted.settings.Text("ServerCertificateId");
    if (certificate.empty() || listener.fields.Is("ServerCertificateId", certificate)) {
      return absl::OkStatus();
    }
    HAWSER_ASSIGN_OR_RETURN(const Items items, List("DescribeServerCertificates", {},
                                                    "ServerCertificates.ServerCertificate"));
    for (const Fields& item : items) {
      int64_t expires = 0;
      observed.certificates[item.Text("ServerCertificateId")] =
          !absl::SimpleAtoi(item.Text("ExpireTimeStamp"), &expires) ||
          absl::FromUnixMillis(expires) > absl::Now();
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Items> ListListeners() const {
    if (id_.empty()) return Items();
    return identity_.classic()
               ? List("DescribeLoadBalancerListeners",
                      {{"LoadBalancerId.1", id_}, {"MaxResults", "50"}}, "Listeners")
               : List("ListListeners", {{"LoadBalancerIds.1", id_}, {"MaxResults", "100"}},
                      "Listeners");
  }

  absl::Status OwnSecurityGroupAmong(const Fields& filter) {
    HAWSER_ASSIGN_OR_RETURN(
        const Items groups,
        cluster_.client.List(context_, Product::kEcs, "DescribeSecurityGroups",
                             filter.With({{"MaxResults", "100"}}), "SecurityGroups.SecurityGroup"));
    for (const Fields& group : groups) {
      if (ValueOf(TagsOf(group.Items("Tags.Tag")), kOwnerTag) != identity_.key) continue;
      if (observed.security_group.empty()) observed.security_group = group.Text("SecurityGroupId");
    }
    return absl::OkStatus();
  }

  absl::Status ClassicGroups() {
    if (id_.empty()) return absl::OkStatus();
    HAWSER_ASSIGN_OR_RETURN(
        const Items items,
        List("DescribeVServerGroups", {{"LoadBalancerId", id_}, {"IncludeRule", "true"}},
             "VServerGroups.VServerGroup"));
    for (const Fields& item : items) {
      const std::string name = item.Text("VServerGroupName");
      observed.groups.push_back({item.Text("VServerGroupId"), name, item, identity_.Owns(name),
                                 !item.Under("AssociatedObjects.Rules").empty()});
    }
    return absl::OkStatus();
  }

  absl::Status RegionalGroups(StringSet shared) {
    const Fields page = {{"MaxResults", "100"}};
    const StringMap tags = identity_.OwnershipTags();
    HAWSER_ASSIGN_OR_RETURN(Items items,
                            List("ListServerGroups", page.WithTags(tags), "ServerGroups"));
    const auto is_ours = [&](const Fields& item) {
      return cloud::Differing(tags, TagsOf(item.Items("Tags"))).empty();
    };
    // Should the filter's tags combine with "or", the listing has the whole cluster's groups.
    std::erase_if(items, std::not_fn(is_ours));
    for (const Fields& item : items) shared.erase(item.Text("ServerGroupId"));
    for (const std::string& id : shared) {
      HAWSER_ASSIGN_OR_RETURN(
          const Items found,
          List("ListServerGroups", page.With({{"ServerGroupIds.1", id}}), "ServerGroups"));
      items.insert(items.end(), found.begin(), found.end());
    }
    for (const Fields& item : items) {
      Group group = {item.Text("ServerGroupId"), item.Text("ServerGroupName"), item, is_ours(item)};
      HAWSER_RETURN_IF_ERROR(CheckSettled(group.name, item.Text("ServerGroupStatus")));
      for (const auto& [key, value] : item.Under("HealthCheck")) {
        group.fields["HealthCheckConfig." + key] = value;
      }
      group.used_elsewhere = absl::c_any_of(item.List("RelatedLoadBalancerIds[]"),
                                            [&](const std::string& id) { return id != id_; });
      observed.groups.push_back(std::move(group));
    }
    return absl::OkStatus();
  }

  absl::Status Servers(Group& group) const {
    HAWSER_ASSIGN_OR_RETURN(
        const Items items,
        identity_.classic()
            ? List("DescribeVServerGroupAttribute", {{"VServerGroupId", group.id}},
                   "BackendServers.BackendServer")
            : List("ListServerGroupServers", {{"ServerGroupId", group.id}, {"MaxResults", "100"}},
                   "Servers"));
    for (const Fields& item : items) group.servers.push_back(ServerOf(item));
    return absl::OkStatus();
  }

  const Cluster& cluster_;
  const sdk::CallContext& context_;
  const Identity& identity_;
  std::string id_;
};

// Unset unless it was made for this Service.
absl::StatusOr<std::optional<Balancer>> ReadOwnBalancer(const Cluster& cluster,
                                                        const sdk::CallContext& context,
                                                        const Identity& identity,
                                                        const std::string& id) {
  HAWSER_ASSIGN_OR_RETURN(std::optional<Balancer> found,
                          ReadBalancer(cluster, context, identity, id));
  if (!found.has_value()) return std::nullopt;
  // The name of one Service's load balancer may have been set to another's default.
  const std::string tag = ValueOf(found->tags, kOwnerTag);
  const bool by_name = tag.empty() && identity.kind != Kind::kApplication &&
                       !found->tags.contains(kReusedTag) &&
                       found->fields.Text("LoadBalancerName") == identity.key;
  if (tag == identity.key || by_name) return found;
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::optional<Balancer>> ReadBalancer(const Cluster& cluster,
                                                     const sdk::CallContext& context,
                                                     const Identity& identity,
                                                     const std::string& id) {
  const Product product = identity.dialect().product;
  const absl::StatusOr<Fields> fields = cluster.client.Read(
      context, product,
      identity.classic() ? "DescribeLoadBalancerAttribute" : "GetLoadBalancerAttribute",
      {{"LoadBalancerId", id}});
  const std::string code = cloud::ErrorCode(fields.status());
  if (code == "InvalidLoadBalancerId.NotFound" ||
      absl::EqualsIgnoreCase(code, "ResourceNotFound.LoadBalancer") ||
      (!code.empty() &&
       absl::StrContains(fields.status().message(), "LoadBalancerId does not exist"))) {
    return std::nullopt;
  }
  HAWSER_RETURN_IF_ERROR(fields.status());
  if (fields->Is("LoadBalancerStatus", "Deleted")) return std::nullopt;
  if (!identity.classic()) return Balancer{id, *fields, TagsOf(fields->Items("Tags"))};
  HAWSER_ASSIGN_OR_RETURN(const Items tags,
                          cluster.client.List(context, product, "ListTagResources",
                                              {{"ResourceType", "instance"}, {"ResourceId.1", id}},
                                              "TagResources.TagResource"));
  return Balancer{id, *fields, TagsOf(tags)};
}

absl::StatusOr<std::optional<Balancer>> FindBalancer(const Cluster& cluster,
                                                     const sdk::CallContext& context,
                                                     const Identity& identity) {
  if (identity.reused()) return ReadBalancer(cluster, context, identity, identity.reused_id);
  std::vector<Fields> filters;
  if (identity.classic()) {
    const cloud::Json tag = {{"TagKey", kOwnerTag}, {"TagValue", identity.key}};
    filters = {Fields{{"PageSize", "50"}, {"Tags", absl::StrCat("[", cloud::DumpJson(tag), "]")}},
               Fields{{"PageSize", "50"}, {"LoadBalancerName", identity.key}}};
  } else {
    filters.push_back(Fields().WithTags({{kOwnerTag, identity.key}}));
    // No ALB was ever made without its tag.
    if (identity.kind == Kind::kNetwork) filters.push_back({{"LoadBalancerNames.1", identity.key}});
  }
  for (const Fields& filter : filters) {
    HAWSER_ASSIGN_OR_RETURN(
        const Items items,
        cluster.client.List(context, identity.dialect().product,
                            identity.classic() ? "DescribeLoadBalancers" : "ListLoadBalancers",
                            filter,
                            identity.classic() ? "LoadBalancers.LoadBalancer" : "LoadBalancers"));
    if (items.empty()) continue;
    if (items.size() > 1) {
      StringSet ids;
      for (const Fields& item : items) ids.insert(item.Text("LoadBalancerId"));
      return absl::FailedPreconditionError(
          absl::StrCat("several load balancers have the tag or name ", identity.key, ": ",
                       cloud::FirstFew(ids)));
    }
    HAWSER_ASSIGN_OR_RETURN(
        std::optional<Balancer> found,
        ReadOwnBalancer(cluster, context, identity, items[0].Text("LoadBalancerId")));
    if (found.has_value()) return found;
  }
  // A search can lag, but a read by id says for certain whether it exists.
  if (identity.recorded_id.empty()) return std::nullopt;
  return ReadOwnBalancer(cluster, context, identity, identity.recorded_id);
}

absl::StatusOr<Observed> Observe(const Cluster& cluster, const sdk::CallContext& context,
                                 const Spec& spec) {
  Observer observer(cluster, context, spec);
  Observed& observed = observer.observed;
  HAWSER_RETURN_IF_ERROR(observer.Balancer());
  HAWSER_RETURN_IF_ERROR(observer.Listeners());
  HAWSER_RETURN_IF_ERROR(observer.Groups(/*everywhere=*/false));
  HAWSER_RETURN_IF_ERROR(observer.SecurityGroup(/*required=*/!spec.source_ranges.empty()));
  if (!observed.security_group.empty() && !spec.source_ranges.empty()) {
    HAWSER_ASSIGN_OR_RETURN(
        observed.rules,
        cluster.client.List(
            context, Product::kEcs, "DescribeSecurityGroupAttribute",
            {{"SecurityGroupId", observed.security_group}, {"Direction", "ingress"}},
            "Permissions.Permission"));
  }
  for (Listener& listener : observed.listeners) {
    for (const ListenerSpec& wanted : spec.listeners) {
      if (wanted.port != listener.port) continue;
      HAWSER_RETURN_IF_ERROR(observer.AccountCertificates(wanted, listener));
      if (wanted.protocol != listener.protocol) continue;
      HAWSER_RETURN_IF_ERROR(observer.Certificates(wanted, listener));
    }
  }
  if (spec.classic() && !spec.reused() && !observed.balancer.has_value() &&
      spec.settings.Is("AddressType", "intranet") && !spec.settings.contains("VSwitchId") &&
      !spec.settings.Is("NetworkType", "classic")) {
    const std::vector<std::string>& ids = cluster.config.vswitch_ids;
    if (ids.empty()) {
      HAWSER_ASSIGN_OR_RETURN(observed.default_vswitch,
                              cluster.metadata->FirstLine(context, "vswitch-id"));
    } else {
      // Spread over them, but the same in a plan and in the real run.
      observed.default_vswitch = ids[static_cast<unsigned char>(spec.key.back()) % ids.size()];
    }
  }
  return std::move(observed);
}

absl::StatusOr<Observed> ObserveForRemoval(const Cluster& cluster, const sdk::CallContext& context,
                                           const Identity& identity, bool had_ranges) {
  Observer observer(cluster, context, identity);
  HAWSER_RETURN_IF_ERROR(observer.Balancer());
  if (identity.reused()) {
    HAWSER_RETURN_IF_ERROR(observer.Listeners());
    HAWSER_RETURN_IF_ERROR(observer.Groups(/*everywhere=*/true));
  } else if (!identity.classic()) {  // A CLB's groups go with it.
    HAWSER_RETURN_IF_ERROR(observer.OwnGroups());
  }
  HAWSER_RETURN_IF_ERROR(observer.SecurityGroup(had_ranges));
  return std::move(observer.observed);
}

const Group* FindGroup(const Spec& spec, const Observed& observed, const GroupSpec& wanted) {
  const auto fits = [&](const Group& group) {
    if (!wanted.shared_id.empty()) return group.id == wanted.shared_id;
    return group.ours && group.name == wanted.name &&
           absl::c_all_of(wanted.fixed, [&](const auto& entry) {
             return group.fields.Is(entry.first, entry.second);
           });
  };
  const Group* found = nullptr;
  for (const Group& group : observed.groups) {
    if (!fits(group)) continue;
    // Of two with one name, the one that carries the traffic stays.
    const bool serving = absl::c_any_of(observed.listeners, [&](const Listener& listener) {
      return listener.fields.Text(spec.dialect().listener_group) == group.id;
    });
    if (found == nullptr || serving) found = &group;
  }
  return found;
}

}  // namespace hawser::alibaba::lb
