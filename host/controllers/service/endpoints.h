#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/base/observers.h"
#include "host/controllers/service/lazy_watch.h"
#include "host/kube/model/store.h"
#include "host/providers/plugin.h"

namespace hawser::host {

// Whether the plugin asked for this Service's endpoints.
bool WantsEndpoints(const Plugin& plugin, const kube::Service& service);

// The endpoints of each Service, for plugins that send traffic straight to Pods. For the executor's
// thread only.
class EndpointIndex {
 public:
  EndpointIndex(kube::Store<kube::EndpointSlice>& slices, std::function<void()> start_watch,
                const ServiceChanged& changed);

  // Fails unless all the slices have been read.
  absl::StatusOr<pb::Endpoints> For(const kube::Service& service);

  [[nodiscard]] bool loading() const { return watch_.loading(); }

 private:
  using SlicePtr = kube::Store<kube::EndpointSlice>::Ptr;
  void SliceChanged(const SlicePtr& before, const SlicePtr& after);

  kube::Store<kube::EndpointSlice>& slices_;
  const ServiceChanged changed_;
  std::map<std::string, std::set<std::string>> slices_by_service_;
  LazyWatch<kube::EndpointSlice> watch_;
  Subscription subscription_;
};

}  // namespace hawser::host
