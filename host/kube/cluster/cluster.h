#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "hawser/base/future.h"
#include "host/kube/config/config.h"
#include "host/kube/model/api.h"
#include "host/kube/model/config_maps.h"
#include "host/kube/model/objects.h"
#include "host/kube/model/store.h"
#include "host/kube/model/whole_object.h"

namespace hawser::kube {

struct ClusterSettings {
  Config config;  // From LoadConfig().
  // A limit for each named client. Zero or less is none.
  double qps = 0;
  int burst = 30;
  bool use_service_account_credentials = false;
};

// Everything that the controllers need of one cluster:
//
//   HAWSER_ASSIGN_OR_RETURN(auto cluster, Cluster::Create({.config = config}, executor));
//   cluster->Watch(nodes);
//   Api& api = cluster->api("node-controller");
//   EventRecorder& events = cluster->recorder("node-controller", "cloud-node-controller");
//
// For the executor's thread, or while the executor is not running. Destroying it cancels every
// request at once and leaves their futures unset. The executor and the stores must outlive it.
class Cluster {
 public:
  // Nothing is sent yet.
  static absl::StatusOr<std::unique_ptr<Cluster>> Create(ClusterSettings settings,
                                                         Executor& executor);
  virtual ~Cluster() = default;

  // `client` names the User-Agent, the rate limit and, with use_service_account_credentials, the
  // ServiceAccount in kube-system, which is made on the first request if it is missing. The same
  // arguments give the same object, which lives as long as this one.
  virtual Api& api(absl::string_view client) = 0;
  virtual EventRecorder& recorder(absl::string_view client, absl::string_view component) = 0;

  // With the base credentials, like the watches.
  virtual ConfigMaps& config_maps() = 0;

  // Fills the store and keeps it current, with the base credentials. Once for each store.
  virtual void Watch(Store<Node>& store) = 0;
  virtual void Watch(Store<Service>& store) = 0;
  virtual void Watch(Store<EndpointSlice>& store) = 0;
  virtual void Watch(Store<Pod>& store) = 0;
  virtual void Watch(Store<PersistentVolume>& store) = 0;

  virtual void WatchWhole(Store<WholeObject>& nodes, Store<WholeObject>& services) = 0;

  // Makes sure that no store is stale behind a dead connection. Their health is not OK meanwhile.
  virtual void Reconnect() = 0;

  // Ready once every recorded Event has been written, or after `limit`.
  virtual Future<Done> FlushEvents(absl::Duration limit) = 0;
};

}  // namespace hawser::kube
