#include "plugins/aws/config/endpoints.h"

#include <array>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

#include "hawser/base/secrets.h"
#include "hawser/base/text.h"
#include "hawser/http/url.h"

namespace hawser::aws {
namespace {

struct ApiFacts {
  absl::string_view name;
  absl::string_view version;
  // The first label of the host, and the name in signatures.
  absl::string_view prefix;
  // As AWS's SDKs call it.
  absl::string_view service_id;
  absl::string_view variable;
};

// In the order of Api.
constexpr std::array<ApiFacts, 4> kApis = {{
    {"ec2", "2016-11-15", "ec2", "EC2", "AWS_ENDPOINT_URL_EC2"},
    {"elb", "2012-06-01", "elasticloadbalancing", "Elastic Load Balancing",
     "AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING"},
    {"elbv2", "2015-12-01", "elasticloadbalancing", "Elastic Load Balancing v2",
     "AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING_V2"},
    {"sts", "2011-06-15", "sts", "STS", "AWS_ENDPOINT_URL_STS"},
}};

struct Partition {
  absl::string_view region_prefix;
  absl::string_view suffix;
  absl::string_view dual_stack_suffix;
};

constexpr std::array<Partition, 7> kPartitions = {{
    {"cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
    {"us-iso-", "c2s.ic.gov", "api.aws.ic.gov"},
    {"us-isob-", "sc2s.sgov.gov", "api.aws.scloud"},
    {"us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"},
    {"eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
    {"eusc-", "amazonaws.eu", "api.amazonwebservices.eu"},
    {"", "amazonaws.com", "api.aws"},
}};

constexpr absl::string_view kMetadataService = "ec2imds";
constexpr absl::string_view kMetadataVariable = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
constexpr absl::string_view kMetadataModeVariable = "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE";

const ApiFacts& FactsOf(Api api) { return kApis.at(static_cast<size_t>(api)); }

// Zero if `service` does not name the API. A file may hold both an old spelling and the new one.
int Closeness(absl::string_view service, const ApiFacts& api) {
  if (service == api.service_id) return 3;
  if (absl::EqualsIgnoreCase(service, api.service_id)) return 2;
  return absl::EqualsIgnoreCase(service, api.prefix) ? 1 : 0;
}

std::string PublicUrl(const ApiFacts& api, absl::string_view region,
                      const cloud::Environment& environment) {
  const Partition& partition = *absl::c_find_if(kPartitions, [&](const Partition& each) {
    return absl::StartsWith(region, each.region_prefix);
  });
  const bool dual_stack = environment.IsTrue("AWS_USE_DUALSTACK_ENDPOINT");
  // GovCloud's ordinary hosts are its FIPS ones.
  const bool fips = environment.IsTrue("AWS_USE_FIPS_ENDPOINT") &&
                    (dual_stack || !absl::StartsWith(region, "us-gov-"));
  return absl::StrCat("https://", api.prefix, fips ? "-fips." : ".", region, ".",
                      dual_stack ? partition.dual_stack_suffix : partition.suffix);
}

}  // namespace

absl::string_view ApiName(Api api) { return FactsOf(api).name; }
absl::string_view ApiVersion(Api api) { return FactsOf(api).version; }

Endpoint ResolveEndpoint(Api api, absl::string_view region, const Config& config,
                         const cloud::Environment& environment) {
  const ApiFacts& facts = FactsOf(api);
  Endpoint endpoint = {.api = api, .signing_region = std::string(region)};
  int best = 0;
  for (const auto& [name, entry] : config.service_overrides) {
    const int closeness = Closeness(entry.service, facts);
    if (entry.region != region || closeness <= best) continue;
    best = closeness;
    endpoint = {api, entry.url, entry.signing_region, entry.signing_name};
  }
  if (endpoint.signing_name.empty()) endpoint.signing_name = std::string(facts.prefix);
  if (!environment.IsTrue("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS")) {
    if (endpoint.url.empty()) endpoint.url = environment.Get(facts.variable);
    if (endpoint.url.empty()) endpoint.url = environment.Get("AWS_ENDPOINT_URL");
  }
  if (endpoint.url.empty()) endpoint.url = PublicUrl(facts, region, environment);
  return endpoint;
}

std::optional<std::string> MetadataUrl(const cloud::Environment& environment,
                                       const Config* config) {
  if (environment.IsTrue("AWS_EC2_METADATA_DISABLED")) return std::nullopt;
  if (config != nullptr) {
    for (const auto& [name, entry] : config->service_overrides) {
      if (absl::EqualsIgnoreCase(entry.service, kMetadataService)) return entry.url;
    }
  }
  if (std::string url = environment.Get(kMetadataVariable); !url.empty()) return url;
  const bool v6 = absl::EqualsIgnoreCase(environment.Get(kMetadataModeVariable), "IPv6");
  return v6 ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
}

bool IsKnownService(absl::string_view service) {
  return absl::EqualsIgnoreCase(service, kMetadataService) ||
         absl::c_any_of(kApis, [&](const ApiFacts& api) { return Closeness(service, api) > 0; });
}

absl::StatusOr<std::string> RegionOfZone(absl::string_view zone) {
  static const auto* const kRegion = new RE2("^((?:[a-z]+-)+[0-9]+)");
  std::string region;
  if (RE2::PartialMatch(absl::AsciiStrToLower(zone), *kRegion, &region)) return region;
  return absl::InvalidArgumentError(absl::StrCat(QuotedExcerpt(zone), " is not a zone"));
}

absl::Status CheckRegion(absl::string_view region) {
  const auto allowed = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-';
  };
  if (!region.empty() && region.size() < 64 && absl::c_all_of(region, allowed)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError("is not a region such as us-east-1");
}

absl::Status CheckUrl(absl::string_view url) {
  const absl::StatusOr<http::Url> parsed = http::Url::Parse(url);
  if (!parsed.ok() || (parsed->scheme != "https" && parsed->scheme != "http")) {
    return absl::InvalidArgumentError("is not a URL such as https://host:port");
  }
  if (parsed->userinfo.empty() && parsed->query.empty()) return absl::OkStatus();
  // The caller may quote the URL.
  RegisterSecret(parsed->userinfo);
  RegisterSecret(parsed->query);
  return absl::InvalidArgumentError("must have no user, password or query");
}

absl::Status CheckEndpointVariables(const cloud::Environment& environment) {
  std::vector<absl::string_view> urls = {"AWS_ENDPOINT_URL", kMetadataVariable};
  for (const ApiFacts& api : kApis) urls.push_back(api.variable);
  for (const absl::string_view name : urls) {
    const std::string url = environment.Get(name);
    if (const absl::Status status = CheckUrl(url); !url.empty() && !status.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(name, " ", status.message()));
    }
  }
  const std::string mode = absl::AsciiStrToLower(environment.Get(kMetadataModeVariable));
  if (!mode.empty() && mode != "ipv4" && mode != "ipv6") {
    return absl::InvalidArgumentError(absl::StrCat(kMetadataModeVariable, " must be IPv4 or IPv6"));
  }
  // A slip in one of these would silently send requests to another host.
  for (const char* name :
       {"AWS_EC2_METADATA_DISABLED", "AWS_EC2_METADATA_V1_DISABLED", "AWS_USE_FIPS_ENDPOINT",
        "AWS_USE_DUALSTACK_ENDPOINT", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"}) {
    const std::string value = absl::AsciiStrToLower(environment.Get(name));
    if (!value.empty() && value != "true" && value != "false") {
      return absl::InvalidArgumentError(absl::StrCat(name, " must be true or false"));
    }
  }
  return absl::OkStatus();
}

}  // namespace hawser::aws
