// The annotations of a Service.
#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

#include "hawser/cloud/annotations.h"
#include "plugins/aws/load_balancers/plan/notice.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb {

// Their names in the table.
namespace keys {
inline constexpr const char* kType = "type";
inline constexpr const char* kTargetType = "nlb-target-type";
inline constexpr const char* kInternal = "internal";
inline constexpr const char* kScheme = "scheme";
inline constexpr const char* kSubnets = "subnets";
inline constexpr const char* kEipAllocations = "eip-allocations";
inline constexpr const char* kPrivateAddresses = "private-ipv4-addresses";
inline constexpr const char* kAdditionalTags = "additional-resource-tags";
inline constexpr const char* kTargetNodeLabels = "target-node-labels";
inline constexpr const char* kSecurityGroups = "security-groups";
inline constexpr const char* kExtraSecurityGroups = "extra-security-groups";
inline constexpr const char* kSslCert = "ssl-cert";
inline constexpr const char* kSslPorts = "ssl-ports";
inline constexpr const char* kSslPolicy = "ssl-negotiation-policy";
inline constexpr const char* kBackendProtocol = "backend-protocol";
inline constexpr const char* kProxyProtocol = "proxy-protocol";
inline constexpr const char* kTargetGroupAttributes = "target-group-attributes";
inline constexpr const char* kCrossZone = "cross-zone-load-balancing-enabled";
inline constexpr const char* kAccessLogEnabled = "access-log-enabled";
inline constexpr const char* kAccessLogBucket = "access-log-s3-bucket-name";
inline constexpr const char* kAccessLogPrefix = "access-log-s3-bucket-prefix";
inline constexpr const char* kAccessLogInterval = "access-log-emit-interval";
inline constexpr const char* kDrainingEnabled = "connection-draining-enabled";
inline constexpr const char* kDrainingTimeout = "connection-draining-timeout";
inline constexpr const char* kIdleTimeout = "connection-idle-timeout";
inline constexpr const char* kHealthProtocol = "healthcheck-protocol";
inline constexpr const char* kHealthPort = "healthcheck-port";
inline constexpr const char* kHealthPath = "healthcheck-path";
inline constexpr const char* kHealthInterval = "healthcheck-interval";
inline constexpr const char* kHealthTimeout = "healthcheck-timeout";
inline constexpr const char* kHealthyThreshold = "healthcheck-healthy-threshold";
inline constexpr const char* kUnhealthyThreshold = "healthcheck-unhealthy-threshold";
inline constexpr const char* kReconcileDrift = kReconcileDriftAnnotation;
}  // namespace keys

using Reader = cloud::AnnotationReader;

const cloud::AnnotationTable& Annotations();

// The whole key.
inline std::string NameOf(absl::string_view name) { return Annotations().Key(name); }

// Warns of annotations that are for another kind of load balancer, or that the table lacks.
void CheckNames(Reader& reader, Kind kind);

// For a Service that may have been written for the AWS Load Balancer Controller: an annotation that
// only that controller has is a mistake, since the feature would otherwise be missing unnoticed.
void RefuseControllersAnnotations(Reader& reader, const pb::Service& service);

// These two read as cloud-provider-aws does: an empty number is an absent one, and a pair's value
// ends at a second "=".
std::optional<int> IntegerUnlessEmpty(Reader& reader, absl::string_view name);
StringMap ReadPairs(const Reader& reader, absl::string_view name);

}  // namespace hawser::aws::lb
