#include "plugins/alibaba/api/config.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "hawser/base/flags.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/cloud/text.h"

namespace hawser::alibaba {
namespace {

constexpr const char* kIgnoredKeys[] = {"zoneid",
                                        "serviceMaxConcurrentReconciles",
                                        "nodeMaxConcurrentReconciles",
                                        "routeMaxConcurrentReconciles",
                                        "nodeMonitorPeriod",
                                        "nodeAddrSyncPeriod",
                                        "privateZoneId",
                                        "privateZoneRecordTTL"};

using cloud::Trimmed;

// Empty unless it is base64 of printable text. `echo key | base64` leaves a newline in that.
std::string DecodedKey(absl::string_view text) {
  std::string bytes;
  if (text.size() % 4 != 0 || !absl::Base64Unescape(text, &bytes)) return "";
  bytes = Trimmed(bytes);
  return std::all_of(bytes.begin(), bytes.end(), absl::ascii_isprint) ? bytes : "";
}

void ReadKeys(const cloud::ConfigSection& global, Config& config) {
  config.access_key_id = Trimmed(global.Text("accessKeyID"));
  config.access_key_secret = Trimmed(global.Text("accessKeySecret"));
  if (config.access_key_id.empty() != config.access_key_secret.empty()) {
    global.Reject(config.access_key_id.empty() ? "accessKeyID" : "accessKeySecret",
                  "is missing: an access key needs both accessKeyID and accessKeySecret");
  }
  std::string id = DecodedKey(config.access_key_id);
  std::string secret = DecodedKey(config.access_key_secret);
  if (!id.empty() && !secret.empty()) {
    config.access_key_id = std::move(id);
    config.access_key_secret = std::move(secret);
  }
  RegisterSecret(config.access_key_id);
  RegisterSecret(config.access_key_secret);
}

std::string ReadId(const cloud::ConfigSection& global, absl::string_view key) {
  std::string id = global.Text(key);
  if (!id.empty() && !IsIdentifier(id)) global.Reject(key, "must be letters, digits and dashes");
  return id;
}

std::vector<std::string> Entries(const cloud::ConfigSection& global, absl::string_view key) {
  return cloud::CommaList(absl::StrJoin(global.List(key), ","));
}

// An entry may have a zone before it, as in "cn-hangzhou-h:vsw-1".
std::vector<std::string> ReadIds(const cloud::ConfigSection& global, absl::string_view key) {
  std::vector<std::string> ids;
  for (const std::string& entry : Entries(global, key)) {
    std::string id = Trimmed(entry.substr(entry.find(':') + 1));
    if (!IsIdentifier(id)) global.Reject(key, "must be a list of ids, with commas between them");
    if (std::find(ids.begin(), ids.end(), id) == ids.end()) ids.push_back(std::move(id));
  }
  return ids;
}

void ReadFeatureGates(const cloud::ConfigSection& global, Config& config) {
  for (const std::string& entry : Entries(global, "featureGates")) {
    const std::pair<std::string, std::string> gate = absl::StrSplit(entry, absl::MaxSplits('=', 1));
    const auto named = [&](absl::string_view name) {
      return absl::EqualsIgnoreCase(Trimmed(gate.first), name);
    };
    bool on = false;
    if (!absl::SimpleAtob(Trimmed(gate.second), &on)) {
      global.Reject("featureGates", "must be a list of NAME=true or NAME=false");
    } else if (named("IPv6DualStack")) {
      config.dual_stack = on;
    } else if (named("LoadBalancerTypeAnnotation")) {
      config.type_annotation = on;
    } else if (!named("EndpointSlice") && !named("FilterServiceOnNodeChange")) {
      global.Reject("featureGates",
                    "names a gate other than IPv6DualStack, LoadBalancerTypeAnnotation, "
                    "EndpointSlice and FilterServiceOnNodeChange");
    }
  }
}

Flag::Setter BatchSize(int* target, int most) {
  return [target, most](absl::string_view text) {
    if (absl::SimpleAtoi(text, target) && *target >= 1 && *target <= most) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat("must be 1 to ", most));
  };
}

}  // namespace

bool IsIdentifier(absl::string_view text) {
  return !text.empty() && text.size() <= 128 && std::all_of(text.begin(), text.end(), [](char c) {
    return absl::ascii_isalnum(c) || c == '-';
  });
}

const cloud::ConfigTable& ConfigKeys() {
  using enum cloud::ConfigType;
  static const auto* const table = [] {
    std::vector<cloud::ConfigKey> keys = {
        {"accessKeyID", kSecret, "", "Plain or base64: it is base64 if both keys decode to text"},
        {"accessKeySecret", kSecret, "", "Likewise"},
        {"uid", kText, "", "Refused beside an access key: it selects a token program"},
        {"region", kText, "The instance's", "Such as `cn-hangzhou`"},
        {"vpcid", kText, "The instance's", "The cluster's VPC"},
        {"vswitchid", kList, "The instance's", "For intranet CLBs: `[ZONE:]VSWITCH,...`"},
        {"clusterID", kText, "`clusterid`", "Part of every name and tag. Keep its value"},
        {"routeTableIDs", kList, "The VPC's only table", "Each route goes into all of them"},
        {"resourceGroupID", kText, "", "For new load balancers, server groups and security groups"},
        {"serviceBackendType", kText, "`ecs`", "`eni` makes Pods the backends by default"},
        {"disablePublicSLB", kBool, "false", "Refuse Services that ask for a public CLB"},
        {"kubernetesClusterTag", kText, "", "A Node with no providerID must have this ECS tag key"},
        {"featureGates", kList, "", "`IPv6DualStack=true`, `LoadBalancerTypeAnnotation=true`"},
    };
    for (const char* name : kIgnoredKeys) keys.push_back({name, kText, "", "Ignored"});
    return new cloud::ConfigTable({{.name = "Global", .keys = std::move(keys)}});
  }();
  return *table;
}

absl::StatusOr<Config> ParseConfig(absl::string_view text) {
  if (Trimmed(text).empty()) {
    return absl::InvalidArgumentError("the file is empty; for the defaults, write \"Global: {}\"");
  }
  cloud::ConfigFile file = cloud::ParseYamlConfig(text);
  // With the keys out of place, the cluster's resources would be sought under the wrong names.
  const bool has_global = std::any_of(file.entries.begin(), file.entries.end(), [](auto& entry) {
    return absl::EqualsIgnoreCase(entry.section, "Global");
  });
  if (!has_global && !file.entries.empty()) {
    file.mistakes.push_back({file.entries[0].line, "the keys must be indented under \"Global:\""});
  }
  cloud::ConfigReader reader(ConfigKeys(), std::move(file));
  const cloud::ConfigSection global = reader.Section("Global");
  Config config = {.uid = global.Text("uid"),
                   .region = absl::AsciiStrToLower(ReadId(global, "region")),
                   .vpc_id = ReadId(global, "vpcid"),
                   .vswitch_ids = ReadIds(global, "vswitchid"),
                   .raw_cluster_id = global.Text("clusterID"),
                   .route_table_ids = ReadIds(global, "routeTableIDs"),
                   .resource_group_id = ReadId(global, "resourceGroupID"),
                   .node_tag = global.Text("kubernetesClusterTag"),
                   .pod_backends = global.Choice("serviceBackendType", {"ecs", "eni"}) == "eni",
                   .disable_public_clb = global.Bool("disablePublicSLB").value_or(false)};
  ReadKeys(global, config);
  ReadFeatureGates(global, config);
  for (const char* name : kIgnoredKeys) global.Ignore(name, "Hawser has no such setting");
  HAWSER_RETURN_IF_ERROR(reader.status());
  config.effective_text = reader.EffectiveText();
  config.warnings = reader.warnings();
  return config;
}

void Flags::AddTo(FlagSet& flags) {
  const auto set_network = [this](absl::string_view text) {
    public_network = text == "public";
    return public_network || text == "vpc" ? absl::OkStatus()
                                           : absl::InvalidArgumentError("must be vpc or public");
  };
  const auto refuse_dry_run = [](absl::string_view text) {
    bool on = false;
    HAWSER_RETURN_IF_ERROR(ParseFlagValue(text, &on));
    return on ? absl::InvalidArgumentError("use `hawserctl plan` instead") : absl::OkStatus();
  };
  flags.AddCustom("network", set_network, "Which API endpoints to use: vpc or public.")
      .DefaultText("vpc");
  flags.Add("enable-imdsv2", &metadata_tokens, "Send a token with each read of instance metadata.");
  flags.Add("skip-disable-source-dest-check", &keep_source_dest_check,
            "Leave the source and destination check of a new Node's interface on.");
  flags.Add("token-config", &token_config, "An addon token, which is used if the file exists.");
  flags.AddCustom("sg-batch-size", BatchSize(&servers_per_call, 200), "Backends in one request.")
      .DefaultText("40");
  flags
      .AddCustom("route-reconcile-batch-size", BatchSize(&routes_per_call, 50),
                 "Routes in one request.")
      .DefaultText("50");
  flags.AddCustom("dry-run", refuse_dry_run, "Refused: use `hawserctl plan`.").Implicit("true");
  for (const char* name :
       {"node-reconcile-batch-size", "max-concurrent-actions", "max-throttling-retry-times"}) {
    flags.AddIgnored<int>(name, "batches and retries need no tuning");
  }
  for (const char* name : {"metrics-bind-addr", "health-probe-bind-addr"}) {
    flags.AddIgnored<std::string>(name, "the host serves this, on its --secure-port");
  }
  for (const char* name : {"controllers", "cluster-cidr", "route-reconciliation-period"}) {
    flags.AddIgnored<std::string>(name, "give it to the host");
  }
  flags.AddIgnored<bool>("configure-cloud-routes", "give it to the host");
}

}  // namespace hawser::alibaba
