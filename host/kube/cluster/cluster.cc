#include "host/kube/cluster/cluster.h"

#include <list>
#include <map>
#include <utility>

#include "absl/random/random.h"

#include "hawser/base/status.h"
#include "host/kube/client/connection.h"
#include "host/kube/client/rest_api.h"
#include "host/kube/client/rest_client.h"
#include "host/kube/client/service_account.h"
#include "host/kube/cluster/rest_config_maps.h"
#include "host/kube/events/event_sink.h"
#include "host/kube/watch/cache.h"
#include "host/kube/watch/informer.h"
#include "host/kube/watch/whole_object_cache.h"

namespace hawser::kube {
namespace {

class RealCluster final : public Cluster {
 public:
  // `accounts` is null unless controllers act as ServiceAccounts.
  RealCluster(ClusterSettings settings, std::unique_ptr<Connection> base,
              std::unique_ptr<Connection> accounts)
      : settings_(std::move(settings)),
        base_(std::move(base)),
        accounts_(std::move(accounts)),
        informer_client_(*base_, OptionsFor("shared-informers", nullptr)),
        token_client_(*base_, OptionsFor("tokens", nullptr)),
        events_(base_->executor(), [this] { return InBurst(); }) {}

  Api& api(absl::string_view client) override { return Named(client).api; }

  EventRecorder& recorder(absl::string_view client, absl::string_view component) override {
    NamedClient& named = Named(client);
    EventRecorder*& found = named.recorders[std::string(component)];
    if (found == nullptr) found = &events_.AddRecorder(named.rest, component);
    return *found;
  }

  ConfigMaps& config_maps() override { return config_maps_; }

  void Watch(Store<Node>& store) override { StartInformer(kNodes, store); }
  void Watch(Store<Service>& store) override { StartInformer(kServices, store); }
  void Watch(Store<EndpointSlice>& store) override { StartInformer(kEndpointSlices, store); }
  void Watch(Store<Pod>& store) override { StartInformer(kPods, store); }
  void Watch(Store<PersistentVolume>& store) override { StartInformer(kVolumes, store); }

  void WatchWhole(Store<WholeObject>& nodes, Store<WholeObject>& services) override {
    for (const auto& [collection, store] :
         {std::pair(kNodes, &nodes), std::pair(kServices, &services)}) {
      informers_.emplace_back(informer_client_, collection,
                              std::make_unique<WholeObjectCache>(*store, collection.kind),
                              absl::BitGen()());
    }
  }

  void Reconnect() override {
    for (Informer& informer : informers_) informer.Reconnect();
  }

  Future<Done> FlushEvents(absl::Duration limit) override { return events_.Flush(limit); }

 private:
  struct NamedClient {
    NamedClient(RealCluster& cluster, const std::string& name)
        : credentials(cluster.accounts_ == nullptr
                          ? nullptr
                          : ServiceAccountCredentials(cluster.token_client_, name)),
          rest(credentials == nullptr ? *cluster.base_ : *cluster.accounts_,
               cluster.OptionsFor(name, credentials.get())) {}

    std::unique_ptr<Credentials> credentials;
    RestClient rest;
    RestApi api{rest};
    std::map<std::string, EventRecorder*> recorders;
  };

  RestClient::Options OptionsFor(const std::string& name, Credentials* credentials) const {
    return {name, settings_.qps, settings_.burst, credentials};
  }

  bool InBurst() const {
    constexpr size_t kBurst = 8;
    size_t patches = 0;
    for (const auto& [name, client] : clients_) patches += client.api.patches_under_way();
    return patches >= kBurst;
  }

  NamedClient& Named(absl::string_view client) {
    const std::string name(client);
    return clients_.try_emplace(name, *this, name).first->second;
  }

  template <typename T>
  void StartInformer(Collection collection, Store<T>& store) {
    informers_.emplace_back(informer_client_, collection, std::make_unique<StoreCache<T>>(store),
                            absl::BitGen()());
  }

  ClusterSettings settings_;
  std::unique_ptr<Connection> base_;
  std::unique_ptr<Connection> accounts_;
  RestClient informer_client_;
  RestClient token_client_;
  RestConfigMaps config_maps_{informer_client_};
  std::map<std::string, NamedClient> clients_;
  EventSink events_;
  std::list<Informer> informers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Cluster>> Cluster::Create(ClusterSettings settings,
                                                         Executor& executor) {
  HAWSER_ASSIGN_OR_RETURN(auto base, Connection::Open(settings.config, executor));
  std::unique_ptr<Connection> accounts;
  if (settings.use_service_account_credentials) {
    // Connections of their own: the server would take our certificate's name over any token's.
    HAWSER_ASSIGN_OR_RETURN(accounts, Connection::Open(settings.config.Anonymous(), executor));
  }
  return std::make_unique<RealCluster>(std::move(settings), std::move(base), std::move(accounts));
}

}  // namespace hawser::kube
