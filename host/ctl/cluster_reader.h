#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

#include "host/ctl/json.h"
#include "host/ctl/main_loop.h"
#include "host/kube/client/connection.h"
#include "host/kube/client/rest_client.h"
#include "host/kube/watch/informer.h"

namespace hawser::host::ctl {

// Fills a store from one list, through the host's own informer and decoder.
class Listing {
 public:
  using Finished = std::function<void(const absl::Status&)>;

  // `finished` runs once, when the store has stopped changing.
  template <typename T>
  Listing(kube::RestClient& client, kube::Collection collection, kube::Store<T>& store,
          Finished finished)
      : ending_(client.executor()),
        subscription_(store.OnSync([this, &store, finished = std::move(finished)] {
          if (ending_.waiting()) return;
          ending_.Start(absl::ZeroDuration(), [this, finished, status = store.health()] {
            informer_.reset();
            subscription_ = {};
            finished(status);
          });
        })),
        informer_(std::make_unique<kube::Informer>(
            client, collection, std::make_unique<kube::StoreCache<T>>(store), 0)) {}

 private:
  Timer ending_;
  Subscription subscription_;
  std::unique_ptr<kube::Informer> informer_;
};

// hawserctl's access to the API server. Its methods block.
class ClusterReader {
 public:
  // Runs the kubeconfig's credential plugin, if it has one.
  static absl::StatusOr<std::unique_ptr<ClusterReader>> Open(const kube::Config& config,
                                                             MainLoop& loop);
  ClusterReader(std::unique_ptr<kube::Connection> connection, MainLoop& loop)
      : loop_(loop), connection_(std::move(connection)), client_(*connection_, {"hawserctl"}) {}

  absl::StatusOr<Json> Do(kube::Request request);
  // The items of every page.
  absl::StatusOr<Json> List(kube::Request request);

  template <typename T>
  absl::Status Fill(kube::Collection collection, kube::Store<T>& store) {
    const Promise<absl::Status> listed;
    const Listing listing(client_, collection, store,
                          [listed](const absl::Status& status) { listed.Set(status); });
    return loop_.Await(listed.future());
  }

  // The value of the Authorization header; empty if there is none.
  absl::StatusOr<std::string> Authorization();
  kube::RestClient& client() { return client_; }

 private:
  MainLoop& loop_;
  std::unique_ptr<kube::Connection> connection_;
  kube::RestClient client_;
};

}  // namespace hawser::host::ctl
