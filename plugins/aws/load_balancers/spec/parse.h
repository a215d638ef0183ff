// Reads a Service. Pure: every mistake that shows without asking AWS is found here.
#pragma once

#include <string>
#include <variant>

#include "absl/status/statusor.h"

#include "hawser/cloudprovider/v1/load_balancers.pb.h"
#include "hawser/server/result.h"
#include "plugins/aws/load_balancers/plan/notice.h"
#include "plugins/aws/load_balancers/spec/settings.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb {

inline constexpr const char* kNlbClass = "hawser/aws-nlb";
inline constexpr const char* kAlbClass = "hawser/aws-alb";

using AnySpec = std::variant<classic::Spec, v2::Spec>;

// Whether the Service is the AWS Load Balancer Controller's.
bool IsServedElsewhere(const pb::Service& service, bool serve_external);

// An InvalidArgument error names all the mistakes. `notices` gets what is accepted but has no
// effect, even then. REQUIRES: the Service is not served elsewhere.
absl::StatusOr<AnySpec> Parse(const pb::Service& service, const Settings& settings,
                              const std::string& cluster_name, Notices& notices);

// The little that a deletion needs. No mistake in the Service can make it fail.
CommonSpec ParseForDeletion(const pb::Service& service, const Settings& settings,
                            const std::string& cluster_name);

}  // namespace hawser::aws::lb
