#pragma once

#include "hawser/cloud/annotations.h"

namespace hawser::openstack::lb {

inline constexpr char kInternal[] = "service.beta.kubernetes.io/openstack-internal-load-balancer";
// The plugin writes these three too.
inline constexpr char kBalancerId[] = "load-balancer-id";
inline constexpr char kAddress[] = "load-balancer-address";
inline constexpr char kEnableMonitor[] = "enable-health-monitor";

const cloud::AnnotationTable& Annotations();

}  // namespace hawser::openstack::lb
