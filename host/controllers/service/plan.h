// From a Service and a plugin's result to the writes wanted. All pure. Every patch goes through the
// status subresource, the only part of a Service that upstream's role may write.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"

#include "host/controllers/common/patch.h"
#include "host/kube/model/objects.h"
#include "host/providers/plugin.h"

namespace hawser::host {

// Whether a plugin would be asked for the same load balancer. Labels, finalizers and status do not
// count.
bool SameInputs(const kube::Service& a, const kube::Service& b);

// The Service as it will be once the update's annotations are written.
kube::Service WithAnnotationsOf(const pb::ObjectUpdate& update, kube::Service service);

// The marks that go on before the first ensure, and come back if removed: the finalizer and the
// owner.
Patch PlanMarks(const kube::Service& service, const Plugin& owner);

// Publishes a result: its update, which must be valid; the addresses, if any; and the condition
// hawser/LoadBalancerReady.
Patch PlanResult(const kube::Service& service, const pb::Result& result,
                 const std::vector<kube::Ingress>& ingress, absl::Time now);

// Takes every mark off, once `former_owners` hold nothing of the Service's.
Patch PlanRelease(const kube::Service& service, const std::vector<const Plugin*>& former_owners,
                  absl::Time now);

// Hands a Service over, once `from` holds nothing of it: its old address goes, and its finalizer
// stays.
Patch PlanHandover(const kube::Service& service, const Plugin& from, const Plugin& to);

}  // namespace hawser::host
