#include "host/controllers/service/inputs.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "host/kube/model/names.h"
#include "host/providers/convert.h"

namespace hawser::host {

DeclaredInputs::DeclaredInputs(Executor& executor, Providers& providers,
                               const ServiceInputs& inputs, ServicePolicy policy,
                               const ServiceChanged& changed)
    : providers_(providers),
      services_(inputs.services),
      policy_(std::move(policy)),
      endpoints_(inputs.slices, inputs.watch_slices, changed),
      gates_(inputs.pods, inputs.watch_pods, inputs.slices, changed),
      config_maps_(executor, inputs.config_maps) {
  for (PluginId id = 0; id < providers_.size(); ++id) providers_[id].load_balancers.SetInputs(this);
}

DeclaredInputs::~DeclaredInputs() {
  for (PluginId id = 0; id < providers_.size(); ++id)
    providers_[id].load_balancers.SetInputs(nullptr);
}

absl::StatusOr<OwnInputs> DeclaredInputs::For(const Plugin& plugin, const kube::Service& service) {
  OwnInputs own;
  if (!WantsEndpoints(plugin, service)) return own;
  pb::Endpoints& endpoints = *own.spec.mutable_service()->mutable_endpoints();
  HAWSER_ASSIGN_OR_RETURN(endpoints, endpoints_.For(service));
  HAWSER_ASSIGN_OR_RETURN(own.pods, gates_.Fill(plugin, service, endpoints));
  return own;
}

Task<absl::StatusOr<std::vector<pb::ConfigMap>>> DeclaredInputs::ConfigMapsFor(const Plugin& plugin,
                                                                               bool dry_run) {
  return config_maps_.For(plugin, dry_run);
}

absl::Status DeclaredInputs::CheckOtherServices() const {
  if (!services_.has_gaps()) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("the other Services cannot be read: ", services_.health().message()));
}

// A plugin prunes what no listed Service uses, so the list has every Service whose load balancer
// must stay: also one that is waiting, set to `none`, or about to move.
void DeclaredInputs::AddOtherServices(
    const Plugin& plugin, const std::set<absl::string_view>& except_uids,
    google::protobuf::RepeatedPtrField<pb::Service>& others) const {
  const auto is_it = [&](PluginId id) { return providers_.plugins()[id] == &plugin; };
  for (const auto& [key, service] : services_.objects()) {
    if (except_uids.contains(service->uid)) continue;
    const Assignment assignment = Assign(*service, {}, policy_, providers_.plugins());
    if (assignment.action == Assignment::Action::kCleanUp) continue;
    const absl::string_view owner = service->annotations.Get(kube::kOwnerAnnotation);
    const bool ensured_there =
        assignment.action == Assignment::Action::kEnsure && is_it(assignment.plugin);
    // One that the predecessor made has no record of its owner.
    const bool maybe_left_there = owner.empty() && !service->ingress.empty();
    if (ensured_there || owner == plugin.name() || maybe_left_there)
      ToProto(*service, others.Add());
  }
}

}  // namespace hawser::host
