#include "plugins/aws/load_balancers/spec/parse.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/server/service.h"
#include "plugins/aws/load_balancers/spec/annotations.h"
#include "plugins/aws/load_balancers/spec/parse_kinds.h"

namespace hawser::aws::lb {
namespace {

// Unset for a Classic ELB. The class that every plugin has by its name counts as no class.
std::optional<v2::Origin> OriginOf(const pb::Service& service) {
  const std::string& name = service.load_balancer_class();
  if (name == kNlbClass || name == kAlbClass) return v2::Origin::kClass;
  const std::string type = Reader(Annotations(), service).Text(keys::kType);
  if (type == "nlb") return v2::Origin::kTypeNlb;
  if (type == "external" || type == "nlb-ip") return v2::Origin::kTypeExternal;
  return std::nullopt;
}

CommonSpec ParseIdentity(const ParseInput& input, const std::string& cluster_name) {
  const Settings& settings = input.settings;
  CommonSpec spec{.names = Names::Of(input.service, settings.cluster_id, cluster_name),
                  .security_groups = input.reader.List(keys::kSecurityGroups),
                  .extra_security_groups = input.reader.List(keys::kExtraSecurityGroups),
                  .cluster_tags = settings.cluster_tags,
                  .edit_node_groups = settings.edit_node_groups,
                  .read_only_group = settings.shared_classic_group};
  if (OriginOf(input.service).has_value()) {
    const bool alb = input.service.load_balancer_class() == kAlbClass;
    spec.kind = alb ? Kind::kApplication : Kind::kNetwork;
  } else if (spec.security_groups.empty() && !settings.shared_classic_group.empty()) {
    spec.security_groups = {settings.shared_classic_group};
  }
  return spec;
}

void CheckServiceFields(const ParseInput& input) {
  const pb::Service& service = input.service;
  if (!service.session_affinity().empty() && service.session_affinity() != "None") {
    input.reader.Fail(absl::StrCat("spec.sessionAffinity ", service.session_affinity(),
                                   " is not supported; use None"));
  }
  if (!service.load_balancer_ip().empty()) {
    input.reader.Fail(absl::StrCat("spec.loadBalancerIP is not supported; an NLB takes fixed ",
                                   "addresses from ", NameOf(keys::kEipAllocations)));
  }
}

void CheckType(const ParseInput& input, Kind kind, std::optional<v2::Origin> origin) {
  if (!origin.has_value()) {
    input.reader.Ignore(keys::kType,
                        absl::StrCat("this is a Classic ELB. Write exactly \"nlb\" for ",
                                     "an NLB; for an ALB, use the class ", kAlbClass));
  } else if (origin == v2::Origin::kClass &&
             (kind == Kind::kApplication || input.reader.Text(keys::kType) == "nlb-ip")) {
    input.reader.Ignore(keys::kType, "spec.loadBalancerClass decides the kind");
  }
}

bool ParseInternal(Reader& reader, std::optional<v2::Origin> origin) {
  const std::string internal = reader.Text(keys::kInternal);
  if (origin == v2::Origin::kClass || origin == v2::Origin::kTypeExternal) {
    const auto scheme = reader.Choice(keys::kScheme);
    if (scheme.has_value()) return scheme == "internal";
    // The Service was written for a controller that exposes nothing unless it is asked to.
    if (origin == v2::Origin::kTypeExternal && internal.empty()) return true;
  } else {
    reader.Ignore(keys::kScheme, absl::StrCat("without a class, use ", NameOf(keys::kInternal)));
  }
  return !internal.empty() && internal != "false";
}

StringSet ParseSourceRanges(const ParseInput& input) {
  const auto ranges = sdk::SourceRanges(input.service);
  if (!ranges.ok()) {
    input.reader.Fail(ranges.status().message());
    return {};
  }
  StringSet usable;
  StringSet skipped;
  for (const Cidr& range : *ranges) (range.is_v4() ? usable : skipped).insert(range.ToString());
  if (usable.contains("0.0.0.0/0")) skipped.erase("::/0");
  if (!skipped.empty()) {
    input.notices.push_back({kSourceRangesSkipped,
                             absl::StrCat("The load balancer has only IPv4",
                                          usable.empty() ? ", and admits no client at all" : "",
                                          ". These source ranges are skipped: ", Listed(skipped))});
  }
  return usable;
}

CommonSpec ParseCommon(const ParseInput& input, const std::string& cluster_name,
                       std::optional<v2::Origin> origin) {
  Reader& reader = input.reader;
  CommonSpec spec = ParseIdentity(input, cluster_name);
  CheckServiceFields(input);
  CheckType(input, spec.kind, origin);
  spec.internal = ParseInternal(reader, origin);
  spec.subnets = reader.List(keys::kSubnets);
  if (reader.Has(keys::kSubnets) && spec.subnets.empty()) {
    reader.Reject(keys::kSubnets, "must list subnet ids or Name tags; remove it to discover them");
  }
  spec.node_labels = ReadPairs(reader, keys::kTargetNodeLabels);
  spec.source_ranges = ParseSourceRanges(input);
  spec.additional_tags = ReadPairs(reader, keys::kAdditionalTags);
  std::erase_if(spec.additional_tags, [&](const auto& tag) {
    return tag.first == kServiceNameTag || spec.cluster_tags.contains(tag.first);
  });
  spec.reconcile_drift = reader.Bool(keys::kReconcileDrift).value_or(false);
  return spec;
}

}  // namespace

bool IsServedElsewhere(const pb::Service& service, bool serve_external) {
  return !serve_external && OriginOf(service) == v2::Origin::kTypeExternal;
}

absl::StatusOr<AnySpec> Parse(const pb::Service& service, const Settings& settings,
                              const std::string& cluster_name, Notices& notices) {
  Reader reader(Annotations(), service);
  const ParseInput input{service, settings, reader, notices};
  const std::optional<v2::Origin> origin = OriginOf(service);
  CommonSpec common = ParseCommon(input, cluster_name, origin);
  CheckNames(reader, common.kind);
  if (origin.has_value() && origin != v2::Origin::kTypeNlb) {
    RefuseControllersAnnotations(reader, service);
  }
  AnySpec spec = origin.has_value() ? AnySpec(v2::ParseSpec(input, std::move(common), *origin))
                                    : AnySpec(classic::ParseSpec(input, std::move(common)));
  for (const pb::Event& event : reader.warnings()) {
    notices.push_back({event.reason(), event.message()});
  }
  HAWSER_RETURN_IF_ERROR(reader.status());
  return spec;
}

CommonSpec ParseForDeletion(const pb::Service& service, const Settings& settings,
                            const std::string& cluster_name) {
  Notices unused;
  Reader reader(Annotations(), service);
  return ParseIdentity({service, settings, reader, unused}, cluster_name);
}

}  // namespace hawser::aws::lb
