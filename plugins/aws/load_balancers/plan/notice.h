// Warnings for a Service that do not fail its sync.
#pragma once

#include "hawser/cloud/change_plan.h"

namespace hawser::aws::lb {

// The reasons of Events.
inline constexpr const char* kAnnotationIgnored = "AnnotationIgnored";
inline constexpr const char* kAmbiguousSecurityGroup = "AmbiguousSecurityGroup";
inline constexpr const char* kDeletionDelayed = "DeletionDelayed";
inline constexpr const char* kImplementedElsewhere = "ImplementedElsewhere";
inline constexpr const char* kLoadBalancerDrift = "LoadBalancerDrift";
inline constexpr const char* kNodesLeftOut = "NodesLeftOut";
inline constexpr const char* kResourceKept = "ResourceKept";
inline constexpr const char* kSecurityGroupsNotAttached = "SecurityGroupsNotAttached";
inline constexpr const char* kSourceRangesSkipped = "SourceRangesSkipped";

inline constexpr const char* kReconcileDriftAnnotation = "hawser/aws-reconcile-drift";

using cloud::Notice;
using cloud::Notices;
using cloud::PermissionMissing;

}  // namespace hawser::aws::lb
