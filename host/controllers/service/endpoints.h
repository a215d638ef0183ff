#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/base/observers.h"
#include "host/kube/model/store.h"
#include "host/providers/plugin.h"

namespace hawser::host {

// Whether the plugin asked for this Service's endpoints.
bool WantsEndpoints(const Plugin& plugin, const kube::Service& service);

// The endpoints of each Service, for plugins that send traffic straight to Pods. For the executor's
// thread only.
class EndpointIndex {
 public:
  // `start_watch` is called on first use, so a cluster with no such Service never watches
  // EndpointSlices and needs no permission to. `changed` is given a Service's key.
  EndpointIndex(kube::Store<kube::EndpointSlice>& slices, std::function<void()> start_watch,
                std::function<void(const std::string& service)> changed);

  // Fails until the slices have been read: that is never the same as "no endpoints". The Service is
  // then reported as changed once they are.
  absl::StatusOr<pb::Endpoints> For(const kube::Service& service);

  // Whether the first list is under way and has not failed.
  [[nodiscard]] bool loading() const { return !slices_.synced() && !failed_; }

 private:
  using SlicePtr = kube::Store<kube::EndpointSlice>::Ptr;
  void SliceChanged(const SlicePtr& before, const SlicePtr& after);

  kube::Store<kube::EndpointSlice>& slices_;
  const std::function<void()> start_watch_;
  const std::function<void(const std::string&)> changed_;
  std::map<std::string, std::set<std::string>> slices_by_service_;
  std::set<std::string> waiting_;
  bool failed_ = false;
  std::vector<Subscription> subscriptions_;
};

}  // namespace hawser::host
