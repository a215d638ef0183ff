// Where each AWS API is reached.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/environment.h"
#include "plugins/aws/config/config.h"

namespace hawser::aws {

enum class Api : uint8_t { kEc2, kElb, kElbV2, kSts };

struct Endpoint {
  Api api = Api::kEc2;
  std::string url;
  std::string signing_region;
  std::string signing_name;
};

// "ec2", "elb", "elbv2" or "sts".
absl::string_view ApiName(Api api);
absl::string_view ApiVersion(Api api);

// A [ServiceOverride] for the region, else the API's own variable, else the general one, else the
// region's public host.
Endpoint ResolveEndpoint(Api api, absl::string_view region, const Config& config,
                         const cloud::Environment& environment);

// The base URL of the instance metadata service; nullopt if it is switched off. With a `config`,
// its [ServiceOverride] applies: that moves look-ups, but not credentials.
std::optional<std::string> MetadataUrl(const cloud::Environment& environment,
                                       const Config* config = nullptr);

// Whether a [ServiceOverride] with this Service moves anything.
bool IsKnownService(absl::string_view service);

// "us-west-2" for "us-west-2a" and for "us-west-2-lax-1a".
absl::StatusOr<std::string> RegionOfZone(absl::string_view zone);

// These give only the cause. A region becomes part of a host's name.
absl::Status CheckRegion(absl::string_view region);
absl::Status CheckUrl(absl::string_view url);

// Checks the variables that the functions above read.
absl::Status CheckEndpointVariables(const cloud::Environment& environment);

}  // namespace hawser::aws
