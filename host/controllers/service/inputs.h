#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "host/controllers/service/assignment.h"
#include "host/controllers/service/config_maps.h"
#include "host/controllers/service/endpoints.h"
#include "host/controllers/service/readiness_gates.h"
#include "host/providers/providers.h"

namespace hawser::host {

// Where Services and their extra inputs come from. A watch may be started more than once.
struct ServiceInputs {
  kube::Store<kube::Service>& services;  // Synced.
  kube::Store<kube::EndpointSlice>& slices;
  std::function<void()> watch_slices;
  kube::Store<kube::Pod>& pods;
  std::function<void()> watch_pods;
  kube::ConfigMaps& config_maps;
};

// What goes to a plugin with one Service.
struct OwnInputs {
  pb::LoadBalancerSpec spec;  // Only the Service's endpoints are set, if they were asked for.
  GatedPods pods;
};

// Supplies the extra inputs that plugins declare for load balancers. While it exists, the calls of
// `providers` carry those that Services share. For the executor's thread only.
class DeclaredInputs final : private SharedInputs {
 public:
  DeclaredInputs(Executor& executor, Providers& providers, const ServiceInputs& inputs,
                 ServicePolicy policy, const ServiceChanged& changed);
  DeclaredInputs(const DeclaredInputs&) = delete;
  DeclaredInputs& operator=(const DeclaredInputs&) = delete;
  ~DeclaredInputs() override;

  // Fails while an input has not been read. `changed` is then given the Service once it has.
  absl::StatusOr<OwnInputs> For(const Plugin& plugin, const kube::Service& service);
  // Whether a first list is under way, so that such a failure is no news.
  [[nodiscard]] bool loading() const { return endpoints_.loading() || gates_.loading(); }

 private:
  Task<absl::StatusOr<std::vector<pb::ConfigMap>>> ConfigMapsFor(const Plugin& plugin,
                                                                 bool dry_run) override;
  [[nodiscard]] absl::Status CheckOtherServices() const override;
  void AddOtherServices(const Plugin& plugin, const std::set<absl::string_view>& except_uids,
                        google::protobuf::RepeatedPtrField<pb::Service>& others) const override;

  Providers& providers_;
  const kube::Store<kube::Service>& services_;
  const ServicePolicy policy_;
  EndpointIndex endpoints_;
  ReadinessGates gates_;
  ConfigMapInputs config_maps_;
};

}  // namespace hawser::host
