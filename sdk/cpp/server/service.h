// Rules about Services that all providers share.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/base/ip.h"
#include "hawser/cloudprovider/v1/load_balancers.pb.h"
#include "hawser/server/result.h"

namespace hawser::sdk {

inline constexpr absl::string_view kSourceRangesAnnotation =
    "service.beta.kubernetes.io/load-balancer-source-ranges";

// "NAMESPACE/NAME".
std::string ServiceName(const pb::Service& service);

// The name that Go providers give a load balancer by default: "a" and the UID without its dashes,
// cut to 32 characters.
std::string DefaultLoadBalancerName(const pb::Service& service);

// The clients that may connect, sorted and without repeats: spec.loadBalancerSourceRanges; if that
// is empty, the annotation's list; without either 0.0.0.0/0, and also ::/0 for a Service with an
// IPv6 family. One bad entry is an InvalidArgument error that names it and where it stands.
absl::StatusOr<std::vector<Cidr>> SourceRanges(const pb::Service& service);

// Whether `ranges` holds 0.0.0.0/0, which is what Go providers take to mean "open to all".
bool AllowsAllSources(const std::vector<Cidr>& ranges);

}  // namespace hawser::sdk
