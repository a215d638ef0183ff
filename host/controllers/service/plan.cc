#include "host/controllers/service/plan.h"

#include "host/controllers/common/object_update.h"
#include "host/kube/model/names.h"
#include "host/providers/result.h"

namespace hawser::host {
namespace {

std::vector<kube::StringMap::Entry> UsersAnnotations(const kube::Service& service) {
  std::vector<kube::StringMap::Entry> entries;
  for (const kube::StringMap::Entry entry : service.annotations) {
    if (entry.first != kube::kOwnerAnnotation) entries.push_back(entry);
  }
  return entries;
}

absl::string_view FailureReason(pb::FailureKind kind) {
  switch (kind) {
    case pb::FAILURE_KIND_INVALID_INPUT:
      return "InvalidInput";
    case pb::FAILURE_KIND_DENIED:
      return "Denied";
    case pb::FAILURE_KIND_THROTTLED:
      return "Throttled";
    default:
      return "SyncFailed";
  }
}

// Absent for a Service that another controller serves.
kube::Condition ReadyCondition(const pb::Result& result) {
  kube::Condition condition{.type = std::string(kube::kLoadBalancerCondition)};
  if (IsDone(result)) {
    condition.status = kube::ConditionStatus::kTrue;
    condition.reason = "Ensured";
  } else if (IsPending(result) || IsFailed(result)) {
    condition.status = kube::ConditionStatus::kFalse;
    condition.reason =
        std::string(IsPending(result) ? "Pending" : FailureReason(result.failure_kind()));
    condition.message = result.message();
  }
  return condition;
}

void RemoveFinalizersOf(const Plugin& plugin, const kube::Service& service, Patch& patch) {
  if (plugin.description() == nullptr) return;
  for (const std::string& finalizer : plugin.description()->finalizers()) {
    patch.SetFinalizer(service, finalizer, false);
  }
}

}  // namespace

bool SameInputs(const kube::Service& a, const kube::Service& b) {
  return a.uid == b.uid && a.deleting == b.deleting && a.spec == b.spec &&
         (a.annotations == b.annotations || UsersAnnotations(a) == UsersAnnotations(b));
}

kube::Service WithAnnotationsOf(const pb::ObjectUpdate& update, kube::Service service) {
  std::vector<kube::StringMap::Entry> entries = UsersAnnotations(service);
  for (const auto& entry : update.set_annotations())
    entries.emplace_back(entry.first, entry.second);
  for (const std::string& key : update.remove_annotations()) {
    std::erase_if(entries,
                  [&key](const kube::StringMap::Entry& entry) { return entry.first == key; });
  }
  service.annotations = kube::StringMap(std::move(entries));
  return service;
}

Patch PlanMarks(const kube::Service& service, const Plugin& owner) {
  Patch patch(kube::Subresource::kStatus);
  if (service.deleting || owner.description() == nullptr) return patch;
  patch.SetAnnotation(service.annotations, kube::kOwnerAnnotation, owner.name());
  if (!owner.description()->replaces_generic_finalizer()) {
    patch.SetFinalizer(service, kube::kCleanupFinalizer, true);
  }
  return patch;
}

Patch PlanResult(const kube::Service& service, const pb::Result& result,
                 const std::vector<kube::Ingress>& ingress, absl::Time now) {
  Patch patch(kube::Subresource::kStatus);
  ApplyUpdate(result.update(), service, now, patch);
  if (!ingress.empty() && kube::IsLoadBalancer(service)) patch.SetIngress(service, ingress);
  patch.SetCondition(service.conditions, ReadyCondition(result), now);
  return patch;
}

Patch PlanRelease(const kube::Service& service, const std::vector<const Plugin*>& former_owners,
                  absl::Time now) {
  Patch patch(kube::Subresource::kStatus);
  patch.SetFinalizer(service, kube::kCleanupFinalizer, false);
  for (const Plugin* plugin : former_owners) RemoveFinalizersOf(*plugin, service, patch);
  patch.SetAnnotation(service.annotations, kube::kOwnerAnnotation, std::nullopt);
  patch.SetCondition(service.conditions, {.type = std::string(kube::kLoadBalancerCondition)}, now);
  // A change of type clears the status. An address that is there after one is another controller's.
  if (service.deleting) patch.SetIngress(service, {});
  return patch;
}

Patch PlanHandover(const kube::Service& service, const Plugin& from, const Plugin& to) {
  Patch patch = PlanMarks(service, to);
  RemoveFinalizersOf(from, service, patch);
  patch.SetIngress(service, {});
  return patch;
}

}  // namespace hawser::host
