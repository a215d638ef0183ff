#include "plugins/aws/config/config.h"

#include <memory>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

#include "hawser/base/status.h"
#include "hawser/cloud/config_table.h"
#include "plugins/aws/config/arn.h"
#include "plugins/aws/config/endpoints.h"
#include "plugins/aws/config/keys.h"

namespace hawser::aws {
namespace {

using cloud::ConfigSection;

// The value, once `check` has had its say on it.
std::string Checked(const ConfigSection& section, absl::string_view key,
                    absl::Status (*check)(absl::string_view)) {
  std::string value = section.Text(key);
  if (value.empty()) return value;
  if (const absl::Status status = check(value); !status.ok()) section.Reject(key, status.message());
  return value;
}

// No prefix is demanded: a placeholder is a common way to switch detached mode on.
absl::Status CheckResourceId(absl::string_view id) {
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
  if (absl::c_all_of(id, allowed)) return absl::OkStatus();
  return absl::InvalidArgumentError("must be one id, of letters, digits and -");
}

// Such an id would match none of the cluster's resources, and ELB refuses it in a tag.
absl::Status CheckClusterId(absl::string_view id) {
  static const auto* const kTagText = new RE2(R"([\pL\pN _.:/=+@-]+)");
  if (RE2::FullMatch(std::string(id), *kTagText)) return absl::OkStatus();
  return absl::InvalidArgumentError("may hold only letters, digits, spaces and _ . : / = + @ -");
}

void ReadPlace(const ConfigSection& global, Config& config) {
  if (!global.Has("Zone")) {
    config.region = Checked(global, "Region", CheckRegion);
  } else if (const auto region = RegionOfZone(global.Text("Zone")); !region.ok()) {
    global.Reject("Zone", "is not a zone such as us-east-1a");
  } else {
    config.region = *region;
    if (global.Text("Region") != *region) global.Ignore("Region", "Zone names another region");
  }
  config.vpc_id = Checked(global, "VPC", CheckResourceId);
  config.subnet_id = Checked(global, "SubnetID", CheckResourceId);
  config.route_table_id = Checked(global, "RouteTableID", CheckResourceId);
  config.manage_all_route_tables = global.Bool("ManageAllRouteTables").value_or(false);
  if (config.manage_all_route_tables && !config.route_table_id.empty()) {
    global.Reject("RouteTableID", "cannot be combined with ManageAllRouteTables");
  }
}

void ReadClusterId(const ConfigSection& global, Config& config) {
  const std::string written = Checked(global, "KubernetesClusterTag", CheckClusterId);
  absl::string_view tag = written;
  const bool whole_key = absl::ConsumePrefix(&tag, "kubernetes.io/cluster/");
  config.cluster_id = Checked(global, "KubernetesClusterID", CheckClusterId);
  config.write_legacy_tag = !tag.empty() && !whole_key;
  if (whole_key && tag.empty()) {
    global.Reject("KubernetesClusterTag", "lacks the cluster's id at its end");
  } else if (config.cluster_id.empty()) {
    config.cluster_id = std::string(tag);
  } else if (!tag.empty() && tag != config.cluster_id) {
    global.Reject("KubernetesClusterTag", "names another cluster than KubernetesClusterID");
  }
}

void ReadRole(const ConfigSection& global, Config& config) {
  config.role_arn = global.Text("RoleARN");
  if (!config.role_arn.empty() && !IsRoleArn(config.role_arn)) {
    global.Reject("RoleARN", "is not an ARN such as arn:aws:iam::123456789012:role/name");
  }
  config.source_arn = global.Text("SourceARN");
  if (config.role_arn.empty()) {
    global.Ignore("SourceARN", "it needs RoleARN");
  } else if (!config.source_arn.empty() && !Arn::Parse(config.source_arn).has_value()) {
    global.Reject("SourceARN", "is not an ARN");
  }
}

void ReadNodeKeys(const ConfigSection& global, Config& config) {
  std::vector<IpFamily> families;
  for (const std::string& name : global.List("NodeIPFamilies")) {
    const bool v4 = absl::EqualsIgnoreCase(name, "ipv4");
    const IpFamily family = v4 ? IpFamily::kIpv4 : IpFamily::kIpv6;
    if (!v4 && !absl::EqualsIgnoreCase(name, "ipv6")) {
      global.RejectEntry("NodeIPFamilies", name, "must be ipv4 or ipv6; for both, repeat the key");
    } else if (!absl::c_linear_search(families, family)) {
      families.push_back(family);
    }
  }
  if (!families.empty()) config.node_ip_families = std::move(families);

  constexpr absl::string_view kKey = "SupportedTopologyInstanceTypePattern";
  const auto pattern = std::make_shared<const RE2>(
      global.Has(kKey) ? global.Text(kKey) : std::string(kDefaultTopologyPattern), RE2::Quiet);
  if (!pattern->ok()) global.Reject(kKey, "is not a regular expression: " + pattern->error());
  config.needs_topology = [pattern](absl::string_view type) {
    return RE2::PartialMatch(std::string(type), *pattern);
  };
}

void ReadLoadBalancerKeys(const ConfigSection& global, Config& config) {
  config.disable_security_group_ingress =
      global.Bool("DisableSecurityGroupIngress").value_or(false);
  config.elb_security_group = Checked(global, "ElbSecurityGroup", CheckResourceId);
  config.managed_nlb_security_groups =
      global.Choice("NLBSecurityGroupMode", {"Managed"}).has_value();
  config.serve_external_load_balancers = global.Bool("ServeExternalLoadBalancers").value_or(false);
  config.shared_health_probe = global.Choice("ClusterServiceLoadBalancerHealthProbeMode",
                                             {"ServiceNodePort", "Shared"}) == "Shared";
  const int port =
      global.Integer("ClusterServiceSharedLoadBalancerHealthProbePort", 0, 65535).value_or(0);
  if (port != 0) config.shared_health_probe_port = port;
  constexpr absl::string_view kPath = "ClusterServiceSharedLoadBalancerHealthProbePath";
  if (global.Has(kPath)) config.shared_health_probe_path = global.Text(kPath);
  if (config.shared_health_probe && !absl::StartsWith(config.shared_health_probe_path, "/")) {
    global.Reject(kPath, "must start with /");
  }
}

void ReadOverrides(cloud::ConfigReader& reader, Config& config) {
  std::set<std::pair<std::string, std::string>> seen;
  for (const ConfigSection& section : reader.Subsections("ServiceOverride")) {
    for (const char* key : {"Service", "Region", "URL", "SigningRegion"}) {
      if (!section.Has(key)) section.Reject(key, "is required in a [ServiceOverride]");
    }
    const ServiceOverride entry = {
        .service = section.Text("Service"),
        .region = section.Text("Region"),
        .url = Checked(section, "URL", CheckUrl),
        .signing_region = Checked(section, "SigningRegion", CheckResourceId),
        .signing_name = Checked(section, "SigningName", CheckResourceId)};
    if (!entry.service.empty() && !seen.emplace(entry.service, entry.region).second) {
      section.Reject("Service", "already has a [ServiceOverride] for this Region");
    }
    if (!IsKnownService(entry.service)) section.Ignore("Service", "the plugin calls no such API");
    config.service_overrides[section.subsection()] = entry;
  }
}

std::string RoleAccount(const Config& config) {
  return Arn::Parse(config.role_arn).value_or(Arn()).account;
}

}  // namespace

absl::StatusOr<Config> ParseConfig(absl::string_view text) {
  cloud::ConfigReader reader(ConfigKeys(), cloud::ParseIni(text));
  const ConfigSection global = reader.Section("Global");
  Config config;
  ReadPlace(global, config);
  ReadClusterId(global, config);
  ReadRole(global, config);
  ReadNodeKeys(global, config);
  ReadLoadBalancerKeys(global, config);
  ReadOverrides(reader, config);
  if (!config.detached()) {
    for (const char* key : {"VPC", "SubnetID"}) {
      global.Ignore(key,
                    "the instance's own is used unless VPC, KubernetesClusterID, and SubnetID or "
                    "RoleARN are all set");
    }
  }
  HAWSER_RETURN_IF_ERROR(reader.status());
  config.effective_text = reader.EffectiveText();
  config.warnings = reader.warnings();
  return config;
}

absl::Status CheckReload(const Config& running, const Config& next) {
  std::vector<std::string> changed;
  const auto compare = [&](const char* name, const auto& before, const auto& after) {
    if (before != after) changed.emplace_back(name);
  };
  compare("the region", running.region, next.region);
  compare("VPC", running.vpc_id, next.vpc_id);
  compare("the cluster's id", running.cluster_id, next.cluster_id);
  compare("KubernetesClusterTag", running.write_legacy_tag, next.write_legacy_tag);
  compare("detached mode", running.detached(), next.detached());
  compare("the account of RoleARN", RoleAccount(running), RoleAccount(next));
  compare("RouteTableID", running.route_table_id, next.route_table_id);
  compare("ManageAllRouteTables", running.manage_all_route_tables, next.manage_all_route_tables);
  // The host learns of this one only from Describe.
  compare("ServeExternalLoadBalancers", running.serve_external_load_balancers,
          next.serve_external_load_balancers);
  if (changed.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("restart the plugin to change ", absl::StrJoin(changed, ", ")));
}

}  // namespace hawser::aws
