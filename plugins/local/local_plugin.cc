#include "plugins/local/local_plugin.h"

#include <filesystem>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/strings/match.h"
#include "absl/synchronization/mutex.h"

#include "hawser/base/files.h"
#include "hawser/base/metrics.h"
#include "hawser/base/status.h"
#include "hawser/server/config_watcher.h"
#include "hawser/server/service.h"
#include "plugins/local/inventory.h"
#include "plugins/local/load_balancers.h"
#include "plugins/local/proxy/proxy.h"
#include "plugins/local/routes.h"
#include "plugins/local/state_store.h"

namespace hawser::local {
namespace {

namespace fs = std::filesystem;
using InventoryPtr = std::shared_ptr<const Inventory>;

// An inventory must be seen twice before it counts.
constexpr absl::Duration kPollPeriod = absl::Milliseconds(250);

// What a cloud would have been asked. One request looks up this many instances, or deals with one
// of anything else, and those of one call are made at once.
constexpr int kInstancesPerRequest = 100;

void CountRequests(absl::string_view operation, int requests) {
  static const Counter counter("cloudprovider_local_api_requests_total",
                               "Requests that a cloud would have had.", {"operation"});
  counter.Add({operation}, requests);
}

// A directory means its only visible file, not counting the state file that an earlier run put
// beside it.
absl::StatusOr<std::string> FindInventory(const std::string& path) {
  absl::StatusOr<std::string> file = ResolveConfigPath(path);
  if (file.ok()) return file;
  std::vector<std::string> others;
  std::error_code error;
  for (fs::directory_iterator it(path, error), end; !error && it != end; it.increment(error)) {
    const std::string name = it->path().filename();
    std::error_code ignored;
    if (!absl::StartsWith(name, ".") && name != kDefaultStateFile && it->is_regular_file(ignored)) {
      others.push_back(it->path());
    }
  }
  if (others.size() != 1) return file;
  return others.front();
}

class LocalPlugin final : public sdk::Plugin {
 public:
  LocalPlugin(const std::string& file, bool found_in_directory)
      : file_(fs::absolute(file).lexically_normal()),
        found_in_directory_(found_in_directory),
        watcher_(file, [this](absl::string_view text) { return Apply(text); }) {}

  absl::Status Load() { return watcher_.Load(); }

  std::string EffectiveSettings() const override { return FormatInventory(*inventory()); }

  absl::Status Start() override {
    HAWSER_ASSIGN_OR_RETURN(proxy_, Proxy::Start());
    store_ = std::make_unique<StateStore>(StatePath(*inventory()),
                                          [this](const State& state) { proxy_->Sync(state); });
    if (KeepsState()) HAWSER_RETURN_IF_ERROR(store_->Read().status());
    watcher_.Start(kPollPeriod);
    state_poller_ = std::jthread([this](const std::stop_token& stop) {
      const sdk::CallContext running({.stop_token = stop});
      while (running.Sleep(2 * kPollPeriod).ok()) {
        if (KeepsState()) store_->Poll();
      }
    });
    return absl::OkStatus();
  }

  absl::Status Describe(const pb::DescribeRequest& /*request*/,
                        pb::DescribeResponse& response) override {
    const InventoryPtr current = inventory();
    response.set_name("local");
    response.add_provider_id_prefixes(current->provider_id_prefix);
    pb::Capabilities& capabilities = *response.mutable_capabilities();
    capabilities.set_instances(true);
    capabilities.set_load_balancers(current->address_pool.has_value());
    capabilities.set_routes(current->routes);
    capabilities.set_volumes(!current->csi_driver.empty());
    capabilities.set_pod_cidrs(true);
    capabilities.set_dry_run(true);
    pb::AnnotationSpec& ranges = *response.add_annotations();
    ranges.set_name(std::string(sdk::kSourceRangesAnnotation));
    ranges.set_type("comma-separated CIDRs");
    ranges.set_help("The clients that may connect, if spec.loadBalancerSourceRanges is empty.");
    return absl::OkStatus();
  }

  absl::Status GetInstances(sdk::CallContext& context, const pb::GetInstancesRequest& request,
                            pb::GetInstancesResponse& response) override {
    CountRequests("get_instance",
                  (request.nodes_size() + kInstancesPerRequest - 1) / kInstancesPerRequest);
    HAWSER_ASSIGN_OR_RETURN(const InventoryPtr current, BeginCall(context));
    for (const pb::Node& node : request.nodes()) current->Describe(node, *response.add_instances());
    return absl::OkStatus();
  }

  absl::Status EnsureLoadBalancers(sdk::CallContext& context,
                                   const pb::EnsureLoadBalancersRequest& request,
                                   sdk::ServiceBatch& batch) override {
    CountRequests("ensure_load_balancer", request.load_balancers_size());
    HAWSER_ASSIGN_OR_RETURN(const InventoryPtr current, BeginCall(context));
    const std::optional<Cidr>& pool = current->address_pool;
    if (!pool.has_value()) {
      return absl::FailedPreconditionError("the inventory has no loadBalancer section");
    }
    return EnsureBalancers(*store_, *proxy_, *pool, context, request, batch);
  }

  absl::Status GetLoadBalancer(sdk::CallContext& context, const pb::GetLoadBalancerRequest& request,
                               pb::GetLoadBalancerResponse& response) override {
    CountRequests("get_load_balancer", 1);
    HAWSER_RETURN_IF_ERROR(BeginCall(context).status());
    return GetBalancer(*store_, request.service(), response);
  }

  absl::Status DeleteLoadBalancer(sdk::CallContext& context,
                                  const pb::DeleteLoadBalancerRequest& request) override {
    CountRequests("delete_load_balancer", 1);
    HAWSER_RETURN_IF_ERROR(BeginCall(context).status());
    return DeleteBalancer(*store_, context, request.service());
  }

  absl::Status ListRoutes(sdk::CallContext& context, const pb::ListRoutesRequest& request,
                          pb::ListRoutesResponse& response) override {
    CountRequests("list_routes", 1);
    HAWSER_ASSIGN_OR_RETURN(const InventoryPtr current, BeginRouteCall(context));
    return ListRouteTable(*store_, *current, request, response);
  }

  absl::Status ChangeRoutes(sdk::CallContext& context, const pb::ChangeRoutesRequest& request,
                            pb::ChangeRoutesResponse& response) override {
    CountRequests("create_route", request.creates_size());
    CountRequests("delete_route", request.deletes_size());
    HAWSER_ASSIGN_OR_RETURN(const InventoryPtr current, BeginRouteCall(context));
    return ChangeRouteTable(*store_, *current, context, request, response);
  }

  absl::Status GetVolumeLabels(sdk::CallContext& context, const pb::GetVolumeLabelsRequest& request,
                               pb::GetVolumeLabelsResponse& response) override {
    CountRequests("get_volume", 1);
    HAWSER_ASSIGN_OR_RETURN(const InventoryPtr current, BeginCall(context));
    return current->Locate(request.volume(), response);
  }

 private:
  InventoryPtr inventory() const {
    const absl::MutexLock lock(&mutex_);
    return inventory_;
  }

  bool KeepsState() const {
    const InventoryPtr current = inventory();
    return current->routes || current->address_pool.has_value();
  }

  fs::path StatePath(const Inventory& inventory) const {
    return (file_.parent_path() / inventory.state_file).lexically_normal();
  }

  // Waits as a cloud would, and returns the inventory as it is by then.
  absl::StatusOr<InventoryPtr> BeginCall(const sdk::CallContext& context) const {
    HAWSER_RETURN_IF_ERROR(context.Sleep(inventory()->latency));
    return inventory();
  }

  absl::StatusOr<InventoryPtr> BeginRouteCall(const sdk::CallContext& context) const {
    HAWSER_ASSIGN_OR_RETURN(InventoryPtr current, BeginCall(context));
    if (!current->routes) return absl::FailedPreconditionError("the inventory has routes off");
    return current;
  }

  absl::Status CheckStatePath(const fs::path& path) const {
    const std::string name = path.filename();
    if (path == file_ || name.empty()) {
      return absl::InvalidArgumentError("stateFile must name a file other than the inventory");
    }
    if (found_in_directory_ && path.parent_path() == file_.parent_path() &&
        name != kDefaultStateFile && !absl::StartsWith(name, ".")) {
      return absl::InvalidArgumentError(
          "stateFile would be a second file in the --cloud-config directory; put it elsewhere");
    }
    if (const InventoryPtr old = inventory(); old != nullptr && StatePath(*old) != path) {
      return absl::InvalidArgumentError("stateFile cannot change while the plugin runs");
    }
    return absl::OkStatus();
  }

  absl::Status Apply(absl::string_view text) {
    HAWSER_ASSIGN_OR_RETURN(const Inventory parsed, ParseInventory(text));
    HAWSER_RETURN_IF_ERROR(CheckStatePath(StatePath(parsed)));
    // A copy, which lies close together. The original would pin every page that the parser used.
    InventoryPtr next = std::make_shared<const Inventory>(parsed);
    const absl::MutexLock lock(&mutex_);
    inventory_.swap(next);
    return absl::OkStatus();
  }

  const fs::path file_;
  const bool found_in_directory_;
  mutable absl::Mutex mutex_;
  InventoryPtr inventory_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<Proxy> proxy_;
  std::unique_ptr<StateStore> store_;
  sdk::ConfigWatcher watcher_;
  std::jthread state_poller_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreateLocalPlugin(const sdk::PluginOptions& options) {
  if (options.cloud_config.empty()) {
    return absl::InvalidArgumentError("--cloud-config is required: it names the inventory file");
  }
  HAWSER_ASSIGN_OR_RETURN(const std::string file, FindInventory(options.cloud_config));
  auto plugin = std::make_unique<LocalPlugin>(file, file != options.cloud_config);
  HAWSER_RETURN_IF_ERROR(plugin->Load());
  return plugin;
}

}  // namespace hawser::local
