// What the annotation cloud.google.com/neg asks for, in ingress-gce's terms.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/cloudprovider/v1/load_balancers.pb.h"
#include "hawser/server/result.h"

namespace hawser::gcp::neg {

inline constexpr char kAnnotation[] = "cloud.google.com/neg";
inline constexpr char kStatusAnnotation[] = "cloud.google.com/neg-status";

// The name of the group for each exposed port, by the port's number; none without the annotation.
absl::StatusOr<std::map<int, std::string>> ParseGroups(const pb::Service& service,
                                                       absl::string_view cluster_id);

std::string DefaultName(absl::string_view cluster_id, const pb::Service& service, int port);

}  // namespace hawser::gcp::neg
