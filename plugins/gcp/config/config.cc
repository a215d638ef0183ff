#include "plugins/gcp/config/config.h"

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/status.h"
#include "plugins/gcp/config/link.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp {
namespace {

using cloud::ConfigSection;

std::string Checked(const ConfigSection& section, absl::string_view key,
                    bool (*valid)(absl::string_view), absl::string_view cause) {
  std::string value = section.Text(key);
  if (!value.empty() && !valid(value)) section.Reject(key, cause);
  return value;
}

std::string NameOrLink(const ConfigSection& section, absl::string_view key,
                       absl::string_view collection) {
  std::string value = section.Text(key);
  if (!value.empty() && !IsName(value) &&
      Link::Parse(value).value_or(Link()).collection != collection) {
    section.Reject(key,
                   absl::StrCat("must be a name, or a URL that ends in /", collection, "/NAME"));
  }
  return value;
}

void ReadPlace(const ConfigSection& global, Config& config) {
  constexpr absl::string_view kNotAProject = "is not a project's id or number";
  config.project = Checked(global, "project-id", IsProject, kNotAProject);
  config.network_project = Checked(global, "network-project-id", IsProject, kNotAProject);
  config.zone = Checked(global, "local-zone", IsZone, "is not a zone such as us-central1-a");
  const bool multizone = global.Bool("multizone").value_or(false);
  config.all_zones = global.Bool("regional").value_or(false) || multizone;
  config.network = NameOrLink(global, "network-name", "networks");
  config.subnetwork = NameOrLink(global, "subnetwork-name", "subnetworks");
}

void ReadNodeKeys(const ConfigSection& global, Config& config) {
  for (const std::string& tag : global.List("node-tags")) {
    if (!IsName(tag)) {
      global.RejectEntry("node-tags", tag, "is not a network tag; for several, repeat the key");
    }
    config.node_tags.insert(tag);
  }
  config.ipv6_first = global.Choice("stack-type", {"IPV4", "IPV4_IPV6", "IPV6"}) == "IPV6";
  config.secondary_range = Checked(global, "secondary-range-name", IsName, kNotAName);
}

void ReadApiKeys(const ConfigSection& global, Config& config) {
  config.token_url = global.Text("token-url");
  if (config.token_url.empty() || config.token_url == "nil") {
    global.Ignore("token-body", "it needs a URL in token-url");
  } else if (!IsHttpUrl(config.token_url)) {
    global.Reject("token-url", "must be an http or https URL, or nil");
  }
  config.token_body = global.Text("token-body");
  const auto is_base = [](absl::string_view url) {
    return IsHttpUrl(url) && !absl::StrContains(url, '?');
  };
  config.api_endpoint =
      Checked(global, "api-endpoint", is_base, "must be an http or https URL with no query");
  config.requests_per_second =
      global.Number("api-requests-per-second", 0, 10'000).value_or(config.requests_per_second);
}

void ReadFeatures(const ConfigSection& global, Config& config) {
  for (const std::string& feature : global.List("alpha-features")) {
    if (absl::EqualsIgnoreCase(feature, "ILBSubsets")) {
      config.leave_new_internal = true;
    } else if (absl::EqualsIgnoreCase(feature, "SkipIGsManagement")) {
      config.manage_instance_groups = false;
    } else if (absl::StrContains(feature, ',')) {
      global.RejectEntry("alpha-features", feature, "is not one name; for several, repeat the key");
    } else {
      config.warnings.push_back(absl::StrCat("alpha-features: ", feature, " has no effect"));
    }
  }
  config.endpoint_groups = global.Bool("network-endpoint-groups").value_or(false);
}

}  // namespace

const cloud::ConfigTable& ConfigKeys() {
  using enum cloud::ConfigType;
  static const auto* const kTable = new cloud::ConfigTable(
      {{.name = "global",
        .keys = {
            {"project-id", kText, "the instance's",
             "The project of instances, disks and load balancers, by id or number."},
            {"network-project-id", kText, "`project-id`",
             "The project of the network, its firewall rules and its routes. Another one means "
             "Shared VPC."},
            {"local-zone", kText, "the instance's", "A zone of the cluster. It gives the region."},
            {"multizone", kBool, "false",
             "Look for disks, and for Nodes with no providerID, in all zones of the region."},
            {"regional", kBool, "false", "The same as `multizone`."},
            {"network-name", kText, "the instance's", "The network, by name or URL."},
            {"subnetwork-name", kText, "the region's automatic one, or else the Nodes'",
             "The subnet of internal load balancers and endpoint groups, by name or URL."},
            {"node-tags", kList, "each instance's longest tag that starts its name",
             "The target tags of firewall rules."},
            {"node-instance-prefix", kText, "",
             "Not needed: each listing is narrowed to the prefix that the names sought share."},
            {"stack-type", kText, "IPV4",
             "`IPV4`, `IPV4_IPV6` or `IPV6`. The last puts a Node's IPv6 addresses first."},
            {"secondary-range-name", kText, "",
             "Of an instance's alias ranges, prefer those from this secondary range as pod CIDRs."},
            {"token-url", kText, "", "Chooses the [credentials](#credentials)."},
            {"token-body", kSecret, "", "What is posted to `token-url`."},
            {"api-endpoint", kText, "`https://compute.googleapis.com/compute/v1/`",
             "The base URL of the Compute API."},
            {"container-api-endpoint", kText, "", "Not used."},
            {"alpha-features", kList, "",
             "`ILBSubsets` leaves new internal load balancers to another controller, and "
             "`SkipIGsManagement` the instance groups."},
            {"network-endpoint-groups", kBool, "false",
             "New. Serve [`cloud.google.com/neg`](#network-endpoint-groups)."},
            {"api-requests-per-second", kNumber, "25",
             "New. The limit for each of reads, listings, writes and waits, with bursts of four "
             "seconds' worth. 0 is none."},
        }}});
  return *kTable;
}

absl::StatusOr<Config> ParseConfig(absl::string_view text) {
  cloud::ConfigReader reader(ConfigKeys(), cloud::ParseIni(text));
  const ConfigSection global = reader.Section("global");
  Config config;
  ReadPlace(global, config);
  ReadNodeKeys(global, config);
  ReadApiKeys(global, config);
  ReadFeatures(global, config);
  HAWSER_RETURN_IF_ERROR(reader.status());
  config.effective_text = reader.EffectiveText();
  config.warnings.insert(config.warnings.end(), reader.warnings().begin(), reader.warnings().end());
  return config;
}

absl::Status CheckReload(const Config& running, const Config& next) {
  std::vector<std::string> changed;
  const auto compare = [&](const char* key, auto Config::* field) {
    if (running.*field != next.*field) changed.emplace_back(key);
  };
  compare("project-id", &Config::project);
  compare("network-project-id", &Config::network_project);
  compare("local-zone", &Config::zone);
  compare("network-name", &Config::network);
  compare("subnetwork-name", &Config::subnetwork);
  compare("network-endpoint-groups", &Config::endpoint_groups);
  if (changed.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("restart the plugin to change ", absl::StrJoin(changed, ", ")));
}

}  // namespace hawser::gcp
