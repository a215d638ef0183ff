#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"

#include "host/kube/model/api.h"
#include "host/kube/model/store.h"

namespace hawser::host {

// Just enough of an API server to run controllers on a fake clock: it checks guards, applies the
// patches that they send, and lets the caches follow after `watch_lag`. The end-to-end tests hold
// the same patches against a real one.
class FakeCluster final : public kube::Api, public kube::EventRecorder {
 public:
  explicit FakeCluster(Executor& executor);

  // Another client's writes.
  void Put(kube::Node node);
  void Put(kube::Service service);
  void Put(kube::PersistentVolume volume);
  void RemoveNode(const std::string& name);
  void RemoveService(const std::string& name);

  // The messages of an object's Events with this reason.
  [[nodiscard]] std::vector<std::string> Events(const std::string& name,
                                                const std::string& reason) const;

  absl::Duration watch_lag = absl::Milliseconds(5);
  std::map<std::string, kube::Node> nodes;        // The truth, by name.
  std::map<std::string, kube::Service> services;  // Likewise.
  std::map<std::string, kube::PersistentVolume> volumes;
  std::vector<nlohmann::json> patches;  // Those that were accepted.
  kube::Store<kube::Node> node_cache;
  kube::Store<kube::Service> service_cache;
  kube::Store<kube::EndpointSlice> slice_cache;
  kube::Store<kube::PersistentVolume> volume_cache;

  Future<absl::StatusOr<kube::ResourceVersion>> Patch(const kube::ObjectRef& object,
                                                      kube::Subresource subresource,
                                                      std::string patch) override;
  Future<absl::Status> Delete(const kube::ObjectRef& object,
                              kube::ResourceVersion version) override;
  void Record(const kube::ObjectRef& object, kube::EventType type, absl::string_view reason,
              absl::string_view message) override;

 private:
  template <typename T>
  absl::StatusOr<kube::ResourceVersion> Apply(std::map<std::string, T>& objects,
                                              const std::string& name, const nlohmann::json& patch);

  Executor& executor_;
  uint64_t version_ = 0;
  std::multimap<std::pair<std::string, std::string>, std::string> events_;
};

// An initialised, Ready Node of region "lab" that is a day old. Its providerID is "PLUGIN://NAME".
kube::Node ReadyNode(const std::string& name, const std::string& plugin = "a");
// One that has the uninitialised taint and no providerID.
kube::Node JoiningNode(const std::string& name);
kube::Service LoadBalancerService(const std::string& name);

}  // namespace hawser::host
