#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "host/ctl/plan/ledger.h"
#include "host/ctl/plan/still_clock.h"
#include "host/kube/model/api.h"
#include "host/kube/model/config_maps.h"
#include "host/kube/model/store.h"

namespace hawser::host::ctl {

// The cluster as it was listed. A plan changes the copy.
struct ClusterCopy {
  kube::Store<kube::Node> nodes;
  kube::Store<kube::Service> services;
  kube::Store<kube::PersistentVolume> volumes;
  // These two are listed only if a plugin needs them. Each function is called at most once.
  kube::Store<kube::EndpointSlice> slices;
  kube::Store<kube::Pod> pods;
  std::function<Future<absl::Status>()> list_slices;
  std::function<Future<absl::Status>()> list_pods;
  std::function<Task<absl::StatusOr<std::optional<kube::StringMap>>>(std::string ns,
                                                                     std::string name)>
      read_config_map;
};

// Takes the API server's place for the controllers: their writes go to the copy and the ledger, and
// their Warnings to the ledger. It has no way to write to the real one.
class Sandbox final : public kube::Api, public kube::EventRecorder, public kube::ConfigMaps {
 public:
  Sandbox(StillClock& clock, ClusterCopy& copy, Ledger& ledger)
      : clock_(clock), copy_(copy), ledger_(ledger) {}

  Future<absl::StatusOr<kube::ResourceVersion>> Patch(const kube::ObjectRef& object,
                                                      kube::Subresource subresource,
                                                      std::string patch) override;
  Future<absl::Status> Delete(const kube::ObjectRef& object,
                              kube::ResourceVersion version) override;
  void Record(const kube::ObjectRef& object, kube::EventType type, absl::string_view reason,
              absl::string_view message) override;
  Task<absl::StatusOr<std::optional<kube::StringMap>>> Get(std::string ns,
                                                           std::string name) override;
  Task<absl::Status> Create(std::string ns, std::string name, kube::StringMap data) override;

  // Notes what keeps a controller from finishing with an object.
  void NoteProblem(const kube::ObjectRef& object, absl::string_view reason,
                   absl::string_view message);

 private:
  Task<absl::StatusOr<kube::ResourceVersion>> PatchSoon(kube::ObjectRef object, std::string text);
  Task<absl::Status> DeleteSoon(kube::ObjectRef object, kube::ResourceVersion version);
  template <typename T>
  absl::StatusOr<kube::ResourceVersion> PatchCopy(kube::Store<T>& store, const Subject& subject,
                                                  Json patch);

  StillClock& clock_;
  ClusterCopy& copy_;
  Ledger& ledger_;
  std::map<Subject, kube::StringMap> created_;
  std::map<Subject, std::set<std::string>> first_addresses_;
  TaskGroup tasks_;
};

}  // namespace hawser::host::ctl
