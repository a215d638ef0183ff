#include "plugins/tencent/api/config.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/http/url.h"

namespace hawser::tencent {
namespace {

constexpr const char* kDefaultDomain = "tencentcloudapi.com";
constexpr const char* kDefaultMetadata = "http://metadata.tencentyun.com";

std::string VariableOf(absl::string_view key) {
  return "TENCENTCLOUD_CLOUD_CONTROLLER_MANAGER_" + absl::AsciiStrToUpper(key);
}

bool IsLowerOrDigit(char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c); }

bool IsRegion(absl::string_view text) {
  return absl::c_all_of(text, [](char c) { return IsLowerOrDigit(c) || c == '-'; });
}

// The file's keys, each of which falls back to its variable.
class Settings {
 public:
  Settings(cloud::ConfigReader& reader, const cloud::Environment& environment)
      : reader_(reader), file_(reader.Section("")), environment_(environment) {}

  [[nodiscard]] bool InFile(absl::string_view key) const {
    return !absl::StripAsciiWhitespace(file_.Text(key)).empty();
  }

  [[nodiscard]] std::string Get(absl::string_view key, absl::string_view fallback = "") const {
    const std::string value = InFile(key) ? std::string(absl::StripAsciiWhitespace(file_.Text(key)))
                                          : environment_.Get(VariableOf(key));
    return value.empty() ? std::string(fallback) : value;
  }

  // Ids are in lower case, however they were typed.
  std::string RequiredId(absl::string_view key) {
    std::string value = absl::AsciiStrToLower(Get(key));
    if (value.empty()) reader_.Fail(absl::StrCat(key, " or ", VariableOf(key), " must be set"));
    return value;
  }

  std::string Origin(absl::string_view key, absl::string_view fallback = "") {
    const std::string text = Get(key, fallback);
    if (text.empty()) return "";
    const absl::StatusOr<http::Url> url = http::Url::Parse(text);
    if (url.ok() && (url->scheme == "https" || url->scheme == "http") && url->userinfo.empty() &&
        url->query.empty() && url->path.size() <= 1) {
      return absl::StrCat(url->scheme, "://", url->authority());
    }
    // The value is not repeated, since a URL can hold a password.
    reader_.Fail(absl::StrCat(InFile(key) ? std::string(key) : VariableOf(key),
                              " must be https://HOST[:PORT] or http://HOST[:PORT]"));
    return "";
  }

  void Reject(absl::string_view key, absl::string_view cause) {
    if (InFile(key)) return file_.Reject(key, cause);
    reader_.Fail(absl::StrCat(VariableOf(key), ": ", QuotedExcerpt(Get(key)), " ", cause));
  }

 private:
  cloud::ConfigReader& reader_;
  const cloud::ConfigSection file_;
  const cloud::Environment& environment_;
};

std::optional<Key> StaticKey(cloud::ConfigReader& reader, Key key, absl::string_view names) {
  if (key.id.empty() && key.secret.empty()) return std::nullopt;
  RegisterSecret(key.id);
  RegisterSecret(key.secret);
  if (key.id.empty() || key.secret.empty()) {
    reader.Fail(absl::StrCat(names, " must be set together"));
  } else if (!absl::c_all_of(key.id + key.secret, absl::ascii_isgraph)) {
    reader.Fail(absl::StrCat(names, " must be ASCII with no spaces"));
  }
  return key;
}

std::optional<WebIdentity> ReadWebIdentity(cloud::ConfigReader& reader,
                                           const cloud::Environment& environment,
                                           const std::string& region) {
  WebIdentity identity = {.region = environment.Get("TKE_REGION"),
                          .provider_id = environment.Get("TKE_PROVIDER_ID"),
                          .token_file = environment.Get("TKE_WEB_IDENTITY_TOKEN_FILE"),
                          .role_arn = environment.Get("TKE_ROLE_ARN")};
  const int set =
      !identity.provider_id.empty() + !identity.token_file.empty() + !identity.role_arn.empty();
  if (set == 0) return std::nullopt;
  if (set < 3) {
    reader.Fail(
        "TKE_PROVIDER_ID, TKE_WEB_IDENTITY_TOKEN_FILE and TKE_ROLE_ARN must be set together");
  }
  if (!IsRegion(identity.region)) reader.Fail("TKE_REGION is not a region such as ap-guangzhou");
  if (identity.region.empty()) identity.region = region;
  return identity;
}

std::string EffectiveText(const Config& config) {
  std::string credentials = "the instance's role, from " + config.metadata_endpoint;
  if (config.key.has_value()) credentials = "a static key (masked)";
  if (config.web_identity.has_value()) {
    credentials = absl::StrCat("the role ", config.web_identity->role_arn, ", with the token in ",
                               config.web_identity->token_file);
  }
  return absl::StrCat(
      "region: ", config.site.region, "\nvpc_id: ", config.vpc_id, "\ncluster_route_table: ",
      config.route_table.empty() ? "none, so no routes" : Quoted(config.route_table),
      "\ncluster_id: ",
      config.cluster_id.empty() ? "the cluster's name" : Quoted(config.cluster_id),
      "\nendpoint: ", config.site.Origin("PRODUCT"), "\ncredentials: ", credentials, "\n");
}

}  // namespace

std::string Site::Origin(absl::string_view product) const {
  return endpoint.empty() ? absl::StrCat("https://", product, ".", root_domain) : endpoint;
}

bool IsResourceId(absl::string_view text, absl::string_view prefix) {
  return absl::ConsumePrefix(&text, prefix) && text.size() == 8 &&
         absl::c_all_of(text, IsLowerOrDigit);
}

const cloud::ConfigTable& ConfigKeys() {
  using enum cloud::ConfigType;
  static const auto* const kTable = new cloud::ConfigTable({{
      .keys =
          {
              {"region", kText, "", "Required. Such as `ap-guangzhou`"},
              {"vpc_id", kText, "", "Required. The VPC of the Nodes and the load balancers"},
              {"secret_id", kSecret, "", "A static key's id"},
              {"secret_key", kSecret, "", "Its secret"},
              {"cluster_route_table", kText, "",
               "The name of the cluster route table. Without it the plugin serves no routes"},
              {"cluster_id", kText, "the cluster's name",
               "The value of the tag `k8s-cluster-id` on new load balancers"},
              {"root_domain", kText, kDefaultDomain,
               "Requests go to `https://PRODUCT.` and this, such as "
               "`internal.tencentcloudapi.com`"},
              {"endpoint", kText, "", "One URL for every product, in place of those"},
              {"metadata_endpoint", kText, kDefaultMetadata,
               "The metadata service, which is asked only for the instance's role"},
          },
  }});
  return *kTable;
}

absl::StatusOr<Config> ParseConfig(absl::string_view text, const cloud::Environment& environment) {
  cloud::ConfigReader reader(ConfigKeys(), cloud::ParseYamlConfig(text));
  // Every key of a file that cannot be read would be reported as missing.
  HAWSER_RETURN_IF_ERROR(reader.status());
  Settings settings(reader, environment);
  Config config = {
      .site = {.region = settings.RequiredId("region"),
               .endpoint = settings.Origin("endpoint"),
               .root_domain = absl::AsciiStrToLower(settings.Get("root_domain", kDefaultDomain))},
      .vpc_id = settings.RequiredId("vpc_id"),
      .route_table = settings.Get("cluster_route_table"),
      .cluster_id = settings.Get("cluster_id"),
      .metadata_endpoint = settings.Origin("metadata_endpoint", kDefaultMetadata)};
  if (!IsRegion(config.site.region)) {
    settings.Reject("region", "is not a region such as ap-guangzhou");
  }
  if (!config.vpc_id.empty() && !IsResourceId(config.vpc_id, "vpc-")) {
    settings.Reject("vpc_id", "is not an id such as vpc-1a2b3c4d");
  }
  if (!http::IsHost("cvm." + config.site.root_domain)) {
    settings.Reject("root_domain", "is not a domain name");
  }

  config.key = StaticKey(reader, {settings.Get("secret_id"), settings.Get("secret_key")},
                         "secret_id and secret_key");
  if (!config.key.has_value()) {
    config.key = StaticKey(
        reader,
        {environment.Get("TENCENTCLOUD_SECRET_ID"), environment.Get("TENCENTCLOUD_SECRET_KEY")},
        "TENCENTCLOUD_SECRET_ID and TENCENTCLOUD_SECRET_KEY");
  }
  if (!config.key.has_value()) {
    config.web_identity = ReadWebIdentity(reader, environment, config.site.region);
  }

  config.warnings = reader.warnings();
  if (const absl::Status status = reader.status(); !status.ok()) {
    // A misspelt key is the usual reason for a missing one.
    config.warnings.emplace(config.warnings.begin(), status.message());
    return absl::InvalidArgumentError(absl::StrJoin(config.warnings, "; "));
  }
  config.effective_text = EffectiveText(config);
  return config;
}

absl::Status CheckReload(const Config& running, const Config& next) {
  if (running.site.region == next.site.region && running.vpc_id == next.vpc_id &&
      running.route_table == next.route_table && running.cluster_id == next.cluster_id) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      "restart the plugin to change region, vpc_id, cluster_route_table or cluster_id");
}

}  // namespace hawser::tencent
