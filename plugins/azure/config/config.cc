#include "plugins/azure/config/config.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

#include "hawser/base/files.h"
#include "hawser/base/ip.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/json.h"
#include "hawser/cloud/text.h"
#include "hawser/http/url.h"

namespace hawser::azure {
namespace {

using cloud::ConfigSection;

constexpr absl::string_view kNotSafe = "must be an https URL, or an http one on loopback";

std::string Or(std::string text, absl::string_view fallback) {
  return text.empty() ? std::string(fallback) : std::move(text);
}

std::string NameAt(const ConfigSection& top, const char* key, absl::string_view fallback = "") {
  if (top.Has(key) && !IsName(top.Text(key))) top.Reject(key, kNotAName);
  return Or(top.Text(key), fallback);
}

// Tools that write the file from Go's struct put a zero for what is unset.
int CountAt(const ConfigSection& top, const char* key, int fallback, int max = 1'000'000) {
  const int value = top.Integer(key, 0, max).value_or(0);
  return value == 0 ? fallback : value;
}

double NumberAt(const ConfigSection& top, const char* key, double fallback) {
  const double value = top.Number(key, 0, 1'000'000).value_or(0);
  return value == 0 ? fallback : value;
}

bool FlagAt(const ConfigSection& top, const char* key) { return top.Bool(key).value_or(false); }

Endpoints KnownEndpoints(absl::string_view name) {
  if (name.empty() || Same(name, "AzurePublicCloud") || Same(name, "AzureCloud")) {
    return {"https://management.azure.com", "https://login.microsoftonline.com",
            "https://management.core.windows.net/"};
  }
  if (Same(name, "AzureChinaCloud")) {
    return {"https://management.chinacloudapi.cn", "https://login.chinacloudapi.cn",
            "https://management.core.chinacloudapi.cn/"};
  }
  if (Same(name, "AzureUSGovernment") || Same(name, "AzureUSGovernmentCloud")) {
    return {"https://management.usgovcloudapi.net", "https://login.microsoftonline.us",
            "https://management.core.usgovcloudapi.net/"};
  }
  return {};
}

absl::StatusOr<Endpoints> ReadEnvironmentFile(const std::string& path) {
  HAWSER_ASSIGN_OR_RETURN(const std::string text, ReadConfigFile(path));
  HAWSER_ASSIGN_OR_RETURN(const cloud::Json json, cloud::ParseJson(text));
  Tags values;
  for (const auto& [key, value] : cloud::JsonView(json).TextMap()) values[key] = value;
  Endpoints found = {values["resourceManagerEndpoint"], values["activeDirectoryEndpoint"],
                     values["tokenAudience"]};
  if (!IsSafeEndpoint(found.resource_manager) || !IsSafeEndpoint(found.authority) ||
      found.audience.empty()) {
    return absl::InvalidArgumentError(
        "it needs tokenAudience, and https URLs as resourceManagerEndpoint and "
        "activeDirectoryEndpoint");
  }
  return found;
}

void ReadCloud(cloud::ConfigReader& reader, const cloud::Environment& environment, Config& config) {
  const ConfigSection top = reader.Section("");
  config.cloud = top.Text("cloud");
  config.endpoints = KnownEndpoints(config.cloud);
  config.discovery_url = top.Text("resourceManagerEndpoint");
  if (!config.discovery_url.empty() && !IsSafeEndpoint(config.discovery_url)) {
    top.Reject("resourceManagerEndpoint", kNotSafe);
  }
  const bool stack = Same(config.cloud, "AzureStackCloud");
  config.azure_stack = !FlagAt(top, "disableAzureStackCloud") && stack;
  if (const std::string path = environment.Get("AZURE_ENVIRONMENT_FILEPATH");
      stack && !path.empty()) {
    const absl::StatusOr<Endpoints> read = ReadEnvironmentFile(path);
    if (!read.ok()) {
      return reader.Fail(Annotate(read.status(), "AZURE_ENVIRONMENT_FILEPATH").message());
    }
    config.endpoints = *read;
    config.discovery_url.clear();
  } else if (config.endpoints.resource_manager.empty() && config.discovery_url.empty()) {
    top.Reject("cloud",
               "needs resourceManagerEndpoint, since it is none of AzurePublicCloud, "
               "AzureChinaCloud and AzureUSGovernmentCloud");
  }
}

void ReadManagedIdentity(cloud::ConfigReader& reader, const cloud::Environment& environment,
                         Identity& identity) {
  const ConfigSection top = reader.Section("");
  identity.kind = Identity::Kind::kManaged;
  identity.user_assigned_id = top.Text("userAssignedIdentityID");
  const std::string metadata = Or(top.Text("instanceMetadataEndpoint"), "http://169.254.169.254");
  if (!http::Url::Parse(metadata).ok()) top.Reject("instanceMetadataEndpoint", "is not a URL");
  identity.token_url =
      absl::StrCat(absl::StripSuffix(metadata, "/"), "/metadata/identity/oauth2/token");
  if (const std::string url = environment.Get("IDENTITY_ENDPOINT"); !url.empty()) {
    identity.token_url = url;
    identity.token_header = environment.Get("IDENTITY_HEADER");
    RegisterSecret(identity.token_header);
    if (identity.token_header.empty() || !http::Url::Parse(url).ok()) {
      reader.Fail("IDENTITY_ENDPOINT must be a URL, and needs IDENTITY_HEADER");
    }
  } else if (!environment.Get("MSI_ENDPOINT").empty()) {
    reader.Fail("MSI_ENDPOINT is not supported; use IDENTITY_ENDPOINT or instanceMetadataEndpoint");
  }
  if (!identity.network_tenant.empty()) {
    top.Reject("networkResourceTenantID",
               "is not supported with a managed identity, whose token for another tenant would "
               "come from auxiliaryTokenProvider; use a multi-tenant application");
  }
}

Identity ReadIdentity(cloud::ConfigReader& reader, const cloud::Environment& environment) {
  const ConfigSection top = reader.Section("");
  Identity identity = {.tenant = Or(environment.Get("AZURE_TENANT_ID"), top.Text("tenantId")),
                       .network_tenant = NameAt(top, "networkResourceTenantID"),
                       .client_id = Or(environment.Get("AZURE_CLIENT_ID"), top.Text("aadClientId")),
                       .secret = Or(environment.Get("AZURE_CLIENT_SECRET"),
                                    absl::StripAsciiWhitespace(top.Text("aadClientSecret"))),
                       .certificate_password = top.Text("aadClientCertPassword")};
  RegisterSecret(identity.secret);
  if (Same(identity.network_tenant, identity.tenant)) identity.network_tenant.clear();
  const bool managed = FlagAt(top, "useManagedIdentityExtension");
  const bool federated = FlagAt(top, "useFederatedWorkloadIdentityExtension");
  identity.file = Or(environment.Get("AZURE_FEDERATED_TOKEN_FILE"),
                     federated ? top.Text("aadFederatedTokenFile") : "");
  if (!identity.file.empty()) {
    identity.kind = Identity::Kind::kWorkload;
  } else if (managed) {
    ReadManagedIdentity(reader, environment, identity);
    return identity;
  } else if (!identity.secret.empty()) {
    identity.kind = Identity::Kind::kSecret;
  } else if (top.Has("aadClientCertPath")) {
    identity.kind = Identity::Kind::kCertificate;
    identity.file = top.Text("aadClientCertPath");
  } else {
    if (top.Has("aadMSIDataPlaneIdentityPath")) {
      top.Reject("aadMSIDataPlaneIdentityPath", "is not supported");
    }
    reader.Fail(
        "no credentials: set useManagedIdentityExtension, aadClientSecret, aadClientCertPath, or "
        "useFederatedWorkloadIdentityExtension with aadFederatedTokenFile");
    return identity;
  }
  if (!IsName(identity.tenant)) top.Reject("tenantId", "must name the application's tenant");
  if (identity.client_id.empty()) top.Reject("aadClientId", "is required");
  return identity;
}

cloud::ApiClientOptions ReadPacing(const ConfigSection& top) {
  cloud::ApiClientOptions api = {.provider = "azure"};
  const absl::Duration longest = absl::Minutes(1);
  const int attempts = CountAt(top, "cloudProviderBackoffRetries", 6, 100);
  const absl::Duration first = absl::Seconds(CountAt(top, "cloudProviderBackoffDuration", 5));
  const double growth = std::max(1.0, NumberAt(top, "cloudProviderBackoffExponent", 1.5));
  if (FlagAt(top, "cloudProviderBackoff")) {
    api.max_attempts = attempts;
    api.retry = {first, std::min(longest, first * std::pow(growth, std::max(0, attempts - 2)))};
    api.max_wait += api.retry.limit;
  }
  const cloud::RateLimits reads = {NumberAt(top, "cloudProviderRateLimitQPS", 1),
                                   CountAt(top, "cloudProviderRateLimitBucket", 5)};
  const cloud::RateLimits writes = {
      NumberAt(top, "cloudProviderRateLimitQPSWrite", reads.requests_per_second),
      CountAt(top, "cloudProviderRateLimitBucketWrite", reads.burst)};
  if (FlagAt(top, "cloudProviderRateLimit")) {
    api.bucket_limits = {{"reads", reads}, {"writes", writes}};
    api.max_wait = std::max(api.max_wait, longest);
  }
  return api;
}

void ReadPlaces(const ConfigSection& top, Config& config) {
  for (const char* key : {"subscriptionId", "resourceGroup", "location"}) {
    if (!top.Has(key)) top.Reject(key, "is required");
  }
  config.subscription = NameAt(top, "subscriptionId");
  config.network_subscription = NameAt(top, "networkResourceSubscriptionID", config.subscription);
  config.resource_group = absl::AsciiStrToLower(NameAt(top, "resourceGroup"));
  config.location = RegionName(top.Text("location"));
  if (top.Choice("extendedLocationType", {"EdgeZone"})) {
    config.edge_zone = top.Text("extendedLocationName");
  }
  const std::string& home = config.resource_group;
  config.route_table = NameAt(top, "routeTableName");
  config.route_table_group = NameAt(top, "routeTableResourceGroup", home);
  config.vnet = NameAt(top, "vnetName");
  config.vnet_group = NameAt(top, "vnetResourceGroup", home);
  config.subnet = NameAt(top, "subnetName");
  config.security_group = NameAt(top, "securityGroupName");
  config.security_group_group = NameAt(top, "securityGroupResourceGroup", home);
  config.private_link_group = NameAt(top, "privateLinkServiceResourceGroup", home);
  config.balancer_name = NameAt(top, "loadBalancerName");
  config.balancer_group = NameAt(top, "loadBalancerResourceGroup", home);
}

void ReadMachines(const ConfigSection& top, Config& config) {
  const std::string type = Or(top.Text("vmType"), "vmss");
  config.scale_sets = Same(type, "vmss") || Same(type, "vmssflex");
  if (!config.scale_sets && !Same(type, "standard")) {
    config.warnings.push_back(absl::StrCat("vmType ", QuotedExcerpt(type), " reads as standard"));
  }
  config.plain_machines = !FlagAt(top, "disableAvailabilitySetNodes");
  if (!config.plain_machines && !Same(type, "vmss")) {
    top.Reject("disableAvailabilitySetNodes", "needs the vmType vmss");
  }
  config.primary_set =
      NameAt(top, config.scale_sets ? "primaryScaleSetName" : "primaryAvailabilitySetName");
  config.listing_lifetime = absl::Seconds(CountAt(top, "vmCacheTTLInSeconds", 60));
  if (FlagAt(top, "disableAPICallCache")) config.listing_lifetime = absl::ZeroDuration();
  config.not_found_grace =
      absl::Seconds(CountAt(top, "nodeInstanceNotFoundGracePeriodInSeconds", 0));
}

void ReadBalancers(const ConfigSection& top, Config& config) {
  config.standard_sku = top.Choice("loadBalancerSku", {"standard", "basic"}) != "basic";
  config.pools_by_address = top.Choice("loadBalancerBackendPoolConfigurationType",
                                       {"nodeIPConfiguration", "nodeIP"}) == "nodeIP";
  config.migrate_pools_by_api = FlagAt(top, "enableMigrateToIPBasedBackendPoolAPI");
  const auto preconfigured =
      top.Choice("preConfiguredBackendPoolLoadBalancerTypes", {"internal", "external", "all"});
  config.preconfigured_internal = preconfigured && preconfigured != "external";
  config.preconfigured_public = preconfigured && preconfigured != "internal";
  config.exclude_control_plane = top.Bool("excludeMasterFromStandardLB").value_or(true);
  config.disable_outbound_snat = FlagAt(top, "disableOutboundSNAT");
  if (config.disable_outbound_snat && !config.standard_sku) {
    top.Reject("disableOutboundSNAT", "needs the loadBalancerSku standard");
  }
  config.mutable_ip_tags = FlagAt(top, "enableIPTagMutationForExistingPublicIP");
  config.max_rules = CountAt(top, "maximumLoadBalancerRuleCount", 250);
  config.instance_writes_at_once = CountAt(top, "putVMSSVMBatchSize", 1);
  config.shared_probe = top.Choice("clusterServiceLoadBalancerHealthProbeMode",
                                   {"servicenodeport", "shared"}) == "shared";
  config.shared_probe_port =
      CountAt(top, "clusterServiceSharedLoadBalancerHealthProbePort", 10256, 65535);
  config.shared_probe_path =
      Or(top.Text("clusterServiceSharedLoadBalancerHealthProbePath"), "/healthz");
  if (FlagAt(top, "serviceGatewayEnabled")) top.Reject("serviceGatewayEnabled", "is not supported");
}

void ReadTags(cloud::ConfigReader& reader, Config& config) {
  const ConfigSection top = reader.Section("");
  std::vector<std::string> dropped;
  config.tags = ParseTags(top.Text("tags"), dropped);
  for (const std::string& entry : dropped) {
    config.warnings.push_back(absl::StrCat("tags: ", QuotedExcerpt(entry), " is not KEY=VALUE"));
  }
  for (const auto& [key, value] : reader.Section("tagsMap").Pairs()) {
    config.tags.erase(key);
    config.tags[key] = value;
  }
  config.system_tags = cloud::CommaList(top.Text("systemTags"));
}

}  // namespace

bool IsSafeEndpoint(absl::string_view url) {
  const absl::StatusOr<http::Url> parsed = http::Url::Parse(url);
  if (!parsed.ok() || !parsed->userinfo.empty() || !parsed->query.empty()) return false;
  const absl::StatusOr<IpAddress> address = IpAddress::Parse(parsed->host);
  return parsed->scheme == "https" ||
         (parsed->scheme == "http" && address.ok() && address->is_loopback());
}

std::string RegionName(absl::string_view location) {
  return absl::AsciiStrToLower(absl::StrReplaceAll(location, {{" ", ""}}));
}

absl::StatusOr<Config> ParseConfig(absl::string_view text, const cloud::Environment& environment) {
  cloud::ConfigReader reader(ConfigKeys(), cloud::ParseYamlConfig(text));
  // Without this, a slip in the syntax would also be reported as every required key.
  HAWSER_RETURN_IF_ERROR(reader.status());
  const ConfigSection top = reader.Section("");
  Config config;
  ReadCloud(reader, environment, config);
  config.identity = ReadIdentity(reader, environment);
  config.api = ReadPacing(top);
  config.user_agent = EscapeControls(top.Text("userAgent"));
  config.route_interval = absl::Seconds(NumberAt(top, "routeUpdateIntervalInSeconds", 10));
  ReadPlaces(top, config);
  ReadMachines(top, config);
  ReadBalancers(top, config);
  ReadTags(reader, config);
  if (!reader.Subsections("multipleStandardLoadBalancerConfigurations").empty()) {
    reader.Fail(
        "multipleStandardLoadBalancerConfigurations: several Standard load balancers are not "
        "supported");
  }
  HAWSER_RETURN_IF_ERROR(reader.status());
  config.warnings.insert(config.warnings.end(), reader.warnings().begin(), reader.warnings().end());
  config.effective_text = reader.EffectiveText();
  return config;
}

}  // namespace hawser::azure
