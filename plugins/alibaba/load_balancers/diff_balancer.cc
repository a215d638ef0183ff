// The load balancer itself, and its tags.
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "plugins/alibaba/load_balancers/diff.h"

namespace hawser::alibaba::lb {
namespace {

constexpr char kProtectionReason[] = "managed.by.ack";
constexpr char kDefaultClbSpec[] = "slb.s1.small";
constexpr size_t kMaxClbTags = 10;

Fields Only(const Fields& fields, std::initializer_list<const char*> names) {
  Fields some;
  for (const char* name : names) {
    if (fields.contains(name)) some[name] = fields.at(name);
  }
  return some;
}

std::string ZonesText(const std::vector<Fields>& zones) {
  StringSet entries;
  for (const Fields& zone : zones)
    entries.insert(zone.Text("ZoneId") + ":" + zone.Text("VSwitchId"));
  return cloud::Listed(entries);
}

class BalancerDiff {
 public:
  BalancerDiff(const Facts& facts, Plan& plan)
      : facts_(facts), spec_(facts.spec), wanted_(spec_.settings), plan_(plan) {}

  absl::Status Run() {
    if (facts_.observed.balancer.has_value()) {
      const Balancer& balancer = *facts_.observed.balancer;
      if (balancer.fields.Is("LoadBalancerStatus", "CreateFailed")) {
        return absl::FailedPreconditionError("the cloud failed to create " + balancer.id);
      }
      name_ = plan_.ids[kBalancerSymbol] = balancer.id;
      actual_ = balancer.fields;
      CheckFixed();
      Tags(balancer);
      if (spec_.classic()) UpdateClassic();
    } else {
      HAWSER_RETURN_IF_ERROR(Create());
    }
    if (!spec_.classic()) UpdateRegional();
    if (wanted_.contains("LoadBalancerSpec") && !PaysBySpec()) {
      plan_.notices.push_back(
          {"AnnotationIgnored",
           absl::StrCat("annotation ", AnnotationsTable().Key("spec"),
                        " has no effect: instance-charge-type is not PayBySpec")});
    }
    return absl::OkStatus();
  }

 private:
  // Load balancers from before there was a choice have no charge type.
  [[nodiscard]] bool PaysBySpec() const {
    return !actual_.With(wanted_).Is("InstanceChargeType", "PayByCLCU");
  }

  absl::Status Create() {
    if (!facts_.service.ingress().empty()) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the Service has an address, but its ", spec_.dialect().name,
          " cannot be found. A new one would have another address: to get one, clear the Service's "
          "status or create the Service again"));
    }
    if (!spec_.classic() && spec_.zones.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("annotation ", AnnotationsTable().Key("zone-maps"),
                       " is needed to create an ", spec_.dialect().name));
    }
    Fields fields = {{"LoadBalancerName", spec_.key}};
    if (!facts_.config.resource_group_id.empty()) {
      fields["ResourceGroupId"] = facts_.config.resource_group_id;
    }
    fields = fields.With(spec_.classic() ? NewClassic() : NewRegional());
    name_ = fields.Text("LoadBalancerName");
    actual_ = fields.WithItems("ZoneMappings", spec_.zones);
    Write write = {
        .product = spec_.dialect().product,
        .action = "CreateLoadBalancer",
        .parameters = actual_.WithTags(Fields(spec_.extra_tags).With(spec_.OwnershipTags())),
        .yields = kBalancerSymbol};
    write.parameters["ClientToken"] = facts_.client_token;
    if (!facts_.observed.default_vswitch.empty()) write.role = Write::Role::kAnyVSwitch;
    plan_.Create("LoadBalancer", name_, std::move(write)).Fields({}, fields).Essential();
    // What a new NLB has of the settings that only an update can give.
    actual_ = actual_.With({{"CrossZoneEnabled", "true"}, {"Ipv6AddressType", "Intranet"}});
    return absl::OkStatus();
  }

  [[nodiscard]] Fields NewClassic() const {
    Fields fields = Fields{{"AddressType", "internet"},
                           {"DeleteProtection", "on"},
                           {"ModificationProtectionStatus", "ConsoleProtection"},
                           {"InstanceChargeType", "PayByCLCU"}}
                        .With(wanted_);
    if (fields.Is("InstanceChargeType", "PayBySpec"))
      fields.emplace("LoadBalancerSpec", kDefaultClbSpec);
    if (fields.Is("ModificationProtectionStatus", "ConsoleProtection")) {
      fields["ModificationProtectionReason"] = kProtectionReason;
    }
    if (fields.Is("AddressType", "intranet") && !fields.Is("NetworkType", "classic")) {
      fields["VpcId"] = facts_.config.vpc_id;
      fields.emplace("VSwitchId", facts_.observed.default_vswitch);
    } else {
      fields.erase("VSwitchId");
    }
    fields.erase("NetworkType");
    return fields;
  }

  [[nodiscard]] Fields NewRegional() const {
    Fields fields = {{"AddressType", "Internet"}, {"VpcId", facts_.config.vpc_id}};
    if (spec_.kind == Kind::kApplication) {
      return fields
          .With({{"AddressAllocatedMode", "Dynamic"},
                 {"LoadBalancerBillingConfig.PayType", "PostPay"},
                 {"DeletionProtectionEnabled", "true"},
                 {"LoadBalancerEdition", "Basic"}})
          .With(wanted_);
    }
    if (!spec_.bandwidth_package.value_or("").empty()) {
      fields["BandwidthPackageId"] = *spec_.bandwidth_package;
    }
    return fields
        .With({{"DeletionProtectionConfig.Enabled", "true"},
               {"ModificationProtectionConfig.Status", "ConsoleProtection"},
               {"ModificationProtectionConfig.Reason", kProtectionReason}})
        .With(Only(wanted_,
                   {"LoadBalancerName", "ResourceGroupId", "AddressType", "AddressIpVersion"}));
  }

  void CheckFixed() {
    Fields fixed =
        Only(wanted_, {"AddressType", "AddressIPVersion", "AddressIpVersion", "MasterZoneId",
                       "SlaveZoneId", "ResourceGroupId", "NetworkType", "Address"});
    if (spec_.kind == Kind::kNetwork) fixed.erase("AddressType");
    if (spec_.classic()) {
      fixed.emplace("AddressIPVersion", "ipv4");
      if (actual_.Text("AddressIPVersion").empty()) actual_["AddressIPVersion"] = "ipv4";
    }
    for (const auto& [field, value] : Changed(fixed, actual_)) {
      plan_.problem.Update(absl::InvalidArgumentError(
          absl::StrCat("the annotations ask for the ", field, " ", value, ", but that of ", name_,
                       " is ", actual_.Text(field), " and cannot change")));
    }
  }

  void Tags(const Balancer& balancer) {
    StringMap tags = spec_.extra_tags;
    if (spec_.reused() && spec_.classic()) tags[kReusedTag] = "true";
    if (!spec_.reused() && balancer.tags.size() < kMaxClbTags) tags[kOwnerTag] = spec_.key;
    if (!spec_.reused() && !spec_.extra_tags.empty()) {
      StringSet stale;
      for (const auto& [key, value] : balancer.tags) {
        if (!key.starts_with("acs:") && !tags.contains(key)) stale.insert(key);
      }
      Untag(spec_, name_, false, cloud::Minus(stale, {kOwnerTag, kClusterTag, kReusedTag}), plan_);
    }
    tags = cloud::Differing(tags, balancer.tags);
    if (tags.empty()) return;
    const Fields target = {{"ResourceType", spec_.dialect().tag_resource}, {"ResourceId.1", name_}};
    plan_.Update("Tags", name_, {spec_.dialect().product, "TagResources", target.WithTags(tags)})
        .Fields(balancer.tags, tags);
  }

  // Sends `fields`, and `extra` with them, if any of the former differs. Returns the step.
  Plan::Step* Set(const char* action, const Fields& fields, const Fields& extra = {}) {
    const Fields changed = Changed(fields, actual_);
    if (changed.empty()) return nullptr;
    Plan::Step& step =
        plan_.Update("LoadBalancer", name_, ToBalancer(spec_, action, extra.With(fields)))
            .Fields(actual_, changed);
    actual_ = actual_.With(extra).With(changed);
    return &step;
  }

  void UpdateClassic() {
    if (actual_.Text("InstanceChargeType").empty()) actual_["InstanceChargeType"] = "PayBySpec";
    const Fields size = Only(wanted_, {"LoadBalancerSpec"});
    Set("ModifyLoadBalancerInstanceChargeType", Only(wanted_, {"InstanceChargeType"}),
        PaysBySpec() ? Fields{{"LoadBalancerSpec", kDefaultClbSpec}}.With(size) : Fields());
    if (PaysBySpec()) Set("ModifyLoadBalancerInstanceSpec", size);
    if (actual_.Is("AddressType", "internet")) {
      Set("ModifyLoadBalancerInternetSpec", wanted_.Is("InternetChargeType", "paybybandwidth")
                                                ? Only(wanted_, {"InternetChargeType", "Bandwidth"})
                                                : Only(wanted_, {"InternetChargeType"}));
    }
    Set("SetLoadBalancerDeleteProtection", Only(wanted_, {"DeleteProtection"}));
    Set("SetLoadBalancerModificationProtection", Only(wanted_, {"ModificationProtectionStatus"}),
        wanted_.Is("ModificationProtectionStatus", "ConsoleProtection")
            ? Fields{{"ModificationProtectionReason", kProtectionReason}}
            : Fields());
    Set("SetLoadBalancerName", Only(wanted_, {"LoadBalancerName"}));
  }

  void UpdateRegional() {
    Set("UpdateLoadBalancerAttribute", Only(wanted_, {"LoadBalancerName", "CrossZoneEnabled"}));
    Set("UpdateLoadBalancerEdition", Only(wanted_, {"LoadBalancerEdition"}));
    const std::string zones = ZonesText(actual_.Items("ZoneMappings"));
    // The new zones may be meant for a load balancer that this one cannot become.
    if (!spec_.zones.empty() && zones != ZonesText(spec_.zones) && plan_.problem.ok()) {
      std::vector<Fields> mappings = spec_.zones;
      if (spec_.kind == Kind::kApplication) {
        for (Fields& zone : mappings) zone.erase("AllocationId");
      }
      plan_
          .Update("LoadBalancer", name_,
                  ToBalancer(spec_, "UpdateLoadBalancerZones",
                             Fields().WithItems("ZoneMappings", mappings)))
          .Field("ZoneMappings", zones, ZonesText(spec_.zones))
          .InterruptsTraffic();
    }
    if (spec_.kind != Kind::kNetwork) return;

    std::vector<Fields> addresses;
    for (const Fields& zone : spec_.zones) {
      if (!zone.contains("AllocationId") || !wanted_.Is("AddressType", "Internet")) continue;
      addresses.push_back(Only(zone, {"ZoneId", "VSwitchId", "AllocationId"}));
    }
    if (Plan::Step* step =
            Set("UpdateLoadBalancerAddressTypeConfig", Only(wanted_, {"AddressType"}),
                Fields().WithItems("ZoneMappings", addresses))) {
      step->ChangesAddress().InterruptsTraffic();
    }
    if (const Fields type = Changed(Only(wanted_, {"Ipv6AddressType"}), actual_);
        !type.empty() && actual_.Is("AddressIpVersion", "DualStack")) {
      const char* verb = type.Is("Ipv6AddressType", "Internet") ? "Enable" : "Disable";
      plan_
          .Update("LoadBalancer", name_,
                  ToBalancer(spec_, absl::StrCat(verb, "LoadBalancerIpv6Internet")))
          .Fields(actual_, type);
    }
    const std::string attached = actual_.Text("BandwidthPackageId");
    const std::string package = spec_.bandwidth_package.value_or(attached);
    const auto move = [&](const char* action, const std::string& from, const std::string& to) {
      if (package == attached || from == to) return;
      plan_
          .Update("LoadBalancer", name_,
                  ToBalancer(spec_, action, {{"BandwidthPackageId", from + to}}))
          .Field("BandwidthPackageId", from, to)
          .InLane("bandwidth");
    };
    move("DetachCommonBandwidthPackageFromLoadBalancer", attached, "");
    move("AttachCommonBandwidthPackageToLoadBalancer", "", package);
  }

  const Facts& facts_;
  const Spec& spec_;
  const Fields& wanted_;
  Plan& plan_;
  std::string name_;
  // As it will be after the steps so far.
  Fields actual_;
};

}  // namespace

Write ToBalancer(const Identity& identity, std::string action, Fields parameters) {
  return {identity.dialect().product,
          std::move(action),
          std::move(parameters),
          {{"LoadBalancerId", kBalancerSymbol}}};
}

void Untag(const Identity& identity, const std::string& id, bool group, const StringSet& keys,
           Plan& plan) {
  if (keys.empty()) return;
  Fields fields = {{"ResourceType", group ? "servergroup" : identity.dialect().tag_resource},
                   {"ResourceId.1", id}};
  int index = 0;
  for (const std::string& key : keys) fields[absl::StrCat("TagKey.", ++index)] = key;
  const char* action = identity.kind == Kind::kApplication ? "UnTagResources" : "UntagResources";
  plan.Update("Tags", id, {identity.dialect().product, action, std::move(fields)})
      .Field("keys", cloud::Listed(keys), "");
}

absl::Status DiffBalancer(const Facts& facts, Plan& plan) {
  return BalancerDiff(facts, plan).Run();
}

}  // namespace hawser::alibaba::lb
