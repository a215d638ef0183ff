#include "plugins/openstack/config/config.h"

#include <limits>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/config_table.h"
#include "hawser/cloud/text.h"
#include "plugins/openstack/config/keys.h"

namespace hawser::openstack {
namespace {

using cloud::ConfigSection;

AccountSource ReadGlobal(const ConfigSection& section, const cloud::Environment& environment) {
  AccountSource source = {.use_clouds = section.Bool("use-clouds").value_or(false),
                          .environment = environment};
  for (const cloud::ConfigKey& key : ConfigKeys().sections().front().keys) {
    if (section.Has(key.name)) source.keys[key.name] = section.Text(key.name);
  }
  const std::string insecure = section.Text("tls-insecure");
  if (insecure != "true" && absl::AsciiStrToLower(insecure) != "false") {
    section.Ignore("tls-insecure", "only exactly `true` turns off the check of certificates");
  }
  if (!source.use_clouds) section.Ignore("clouds-file", "set use-clouds");
  return source;
}

NetworkingConfig ReadNetworking(const ConfigSection& section, std::vector<std::string>& warnings) {
  NetworkingConfig config = {.ipv6_disabled = section.Bool("ipv6-support-disabled").value_or(false),
                             .public_networks = section.List("public-network-name"),
                             .internal_networks = section.List("internal-network-name")};
  for (const std::string& entry : cloud::CommaList(section.Text("address-sort-order"))) {
    if (const absl::StatusOr<Cidr> range = Cidr::Parse(entry); range.ok()) {
      config.sort_order.push_back(*range);
    } else {
      warnings.push_back(absl::StrCat("address-sort-order: ", QuotedExcerpt(entry),
                                      " is no CIDR, and is skipped"));
    }
  }
  return config;
}

Placement ReadPlacement(const ConfigSection& section) {
  const absl::StatusOr<SubnetPattern> pattern =
      SubnetPattern::Parse(section.Text("floating-subnet"), section.Text("floating-subnet-tags"));
  if (!pattern.ok()) section.Reject("floating-subnet", pattern.status().message());
  return {.subnet_id = section.Text("subnet-id"),
          .network_id = section.Text("network-id"),
          .member_subnet_id = section.Text("member-subnet-id"),
          .floating_network_id = section.Text("floating-network-id"),
          .floating_subnet_id = section.Text("floating-subnet-id"),
          .floating_subnets = pattern.value_or(SubnetPattern())};
}

int WholeSeconds(const ConfigSection& section, const char* key, int fallback) {
  const absl::Duration value = section.Duration(key).value_or(absl::Seconds(fallback));
  if (value < absl::Seconds(1) || value > absl::Hours(24)) section.Reject(key, "must be 1s to 24h");
  return static_cast<int>(absl::ToInt64Seconds(value));
}

BalancerConfig ReadBalancers(const ConfigSection& section) {
  BalancerConfig config;
  const auto flag = [&](const char* key, bool& value) {
    value = section.Bool(key).value_or(value);
  };
  flag("enabled", config.enabled);
  flag("internal-lb", config.internal);
  flag("create-monitor", config.create_monitor);
  flag("manage-security-groups", config.manage_security_groups);
  flag("cascade-delete", config.cascade_delete);
  flag("provider-requires-serial-api-calls", config.serial);
  static_cast<void>(section.Choice("lb-version", {"v2"}));
  if (section.Has("lb-provider")) config.provider = section.Text("lb-provider");
  config.method = section.Choice("lb-method", BalancingMethods()).value_or(config.method);
  config.placement = ReadPlacement(section);
  MonitorTiming& monitor = config.monitor;
  monitor = {WholeSeconds(section, "monitor-delay", monitor.delay),
             WholeSeconds(section, "monitor-timeout", monitor.timeout),
             section.Integer("monitor-max-retries", 1, 10).value_or(monitor.max_retries),
             section.Integer("monitor-max-retries-down", 1, 10).value_or(monitor.max_retries_down)};
  config.max_shared = section.Integer("max-shared-lb", 0, std::numeric_limits<int>::max())
                          .value_or(config.max_shared);
  config.node_selector = section.Text("node-selector");
  config.flavor_id = section.Text("flavor-id");
  config.availability_zone = section.Text("availability-zone");
  config.tls_reference = section.Text("default-tls-container-ref");
  config.check_tls_reference =
      section.Choice("container-store", {"barbican", "external"}) != "external";
  if (section.Bool("enable-ingress-hostname").value_or(false)) {
    const std::string suffix = absl::AsciiStrToLower(section.Text("ingress-hostname-suffix"));
    config.hostname_suffix = suffix.empty() ? "nip.io" : suffix;
  }
  return config;
}

void ReadMetadata(const ConfigSection& section, Config& config) {
  const std::optional<absl::Duration> timeout = section.Duration("request-timeout");
  if (timeout > absl::ZeroDuration()) config.request_timeout = *timeout;
  for (const std::string& entry :
       cloud::CommaList(absl::AsciiStrToLower(section.Text("search-order")))) {
    if (entry != "configdrive" && entry != "metadataservice") {
      section.Reject("search-order", "may list only configDrive and metadataService");
    }
  }
}

void WarnAboutProvider(const BalancerConfig& config, std::vector<std::string>& warnings) {
  if (!cloud::StringSet{"amphora", "amphorav2", "octavia", "ovn", "f5"}.contains(config.provider)) {
    warnings.push_back(absl::StrCat("lb-provider: ", QuotedExcerpt(config.provider),
                                    " is unknown, and is taken to be like amphora"));
  }
  if (config.ovn() && config.method != "SOURCE_IP_PORT") {
    warnings.emplace_back("lb-provider ovn needs lb-method SOURCE_IP_PORT");
  }
}

}  // namespace

absl::StatusOr<Config> ParseConfig(absl::string_view text, const cloud::Environment& environment) {
  cloud::ConfigReader reader(ConfigKeys(), cloud::ParseIni(text));
  Config config;
  config.account_source = ReadGlobal(reader.Section("Global"), environment);
  if (absl::StatusOr<Account> account = ReadAccount(config.account_source); account.ok()) {
    config.account = *std::move(account);
  } else {
    reader.Fail(account.status().message());
  }
  config.networking = ReadNetworking(reader.Section("Networking"), config.warnings);
  config.balancers = ReadBalancers(reader.Section("LoadBalancer"));
  for (const ConfigSection& section : reader.Subsections("LoadBalancerClass")) {
    config.balancers.classes[section.subsection()] = ReadPlacement(section);
  }
  config.router_id = reader.Section("Route").Text("router-id");
  ReadMetadata(reader.Section("Metadata"), config);
  config.ignore_volume_zone =
      reader.Section("BlockStorage").Bool("ignore-volume-az").value_or(false);
  config.regional_ids = environment.IsTrue("OS_CCM_REGIONAL");
  HAWSER_RETURN_IF_ERROR(reader.status());

  WarnAboutProvider(config.balancers, config.warnings);
  config.warnings.insert(config.warnings.end(), reader.warnings().begin(), reader.warnings().end());
  config.effective_text = reader.EffectiveText();
  return config;
}

}  // namespace hawser::openstack
