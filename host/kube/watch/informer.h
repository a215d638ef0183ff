#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/base/backoff.h"
#include "hawser/base/task.h"
#include "host/kube/client/rest_client.h"
#include "host/kube/watch/cache.h"
#include "host/kube/wire/splitters.h"

namespace hawser::kube {

// One kind of object, in all namespaces.
struct Collection {
  const char* group;
  const char* resource;
  const char* kind;
};
inline constexpr Collection kNodes{"", "nodes", "Node"};
inline constexpr Collection kServices{"", "services", "Service"};
inline constexpr Collection kEndpointSlices{"discovery.k8s.io", "endpointslices", "EndpointSlice"};
inline constexpr Collection kPods{"", "pods", "Pod"};
inline constexpr Collection kVolumes{"", "persistentvolumes", "PersistentVolume"};

// Lists and then watches a collection, from its construction to its destruction. Every list is a
// consistent read, so the cache never goes back in time. For the executor's thread only; do not
// destroy it from a handler of its store.
class Informer {
 public:
  Informer(RestClient& client, Collection collection, std::unique_ptr<Cache> cache, uint64_t seed);

  // Opens the watch anew, and has the cache count as stale until that has caught up. A connection
  // that has died silently would otherwise go unnoticed for most of a minute.
  void Reconnect();

 private:
  Task<> Run(bool listed_before);
  Task<absl::Status> List(bool paged);
  Task<absl::StatusOr<wire::ListMeta>> ListPage(bool paged, std::string token);
  Task<absl::StatusOr<wire::ListMeta>> ListJsonPage(Request request);
  // Returns when a new list is needed.
  Task<> Follow();
  Task<absl::Status> Watch();
  absl::Status ApplyFrame(absl::string_view frame);
  absl::Status ApplyLine(absl::string_view line);
  absl::Status Apply(absl::string_view type, absl::string_view kind, absl::string_view object,
                     absl::string_view version);
  Task<> BackOff(absl::Status error);
  void SetHealth(const absl::Status& health);
  [[nodiscard]] Request NewRequest(Verb verb) const;

  RestClient& client_;
  Collection collection_;
  std::unique_ptr<Cache> cache_;
  Jitter jitter_;
  std::string version_;  // Where the next watch starts.
  int failures_ = 0;
  int unreachable_ = 0;  // Tries in a row that reached no server.
  absl::Time last_failure_ = absl::InfinitePast();
  absl::StatusCode reported_ = absl::StatusCode::kOk;
  absl::Time watch_began_ = absl::InfiniteFuture();  // Of the one that is open.
  bool reconnecting_ = false;
  std::unique_ptr<TaskGroup> tasks_;
};

}  // namespace hawser::kube
