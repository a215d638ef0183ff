#include "test/host/fakes/fake_cluster.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "host/kube/model/names.h"
#include "test/support/fake_executor.h"

namespace hawser::host {
namespace {

using nlohmann::json;

const json& At(const json& patch, const char* path) {
  static const json none;
  const json::json_pointer pointer(path);
  return patch.contains(pointer) ? patch.at(pointer) : none;
}

bool Has(const json& patch, const char* path) { return patch.contains(json::json_pointer(path)); }

void Merge(const json& changes, kube::StringMap& map) {
  std::map<std::string, std::string> merged;
  for (const auto [key, value] : map) merged.emplace(key, value);
  for (const auto& change : changes.items()) {
    if (change.value().is_null()) {
      merged.erase(change.key());
    } else {
      merged[change.key()] = change.value();
    }
  }
  map = kube::StringMap({merged.begin(), merged.end()});
}

kube::ConditionStatus StatusOf(const json& condition) {
  return condition["status"] == "True" ? kube::ConditionStatus::kTrue
                                       : kube::ConditionStatus::kFalse;
}

void Merge(const json& patch, kube::Node& node) {
  Merge(At(patch, "/metadata/labels"), node.labels);
  if (Has(patch, "/spec/providerID")) node.provider_id = At(patch, "/spec/providerID");
  if (Has(patch, "/spec/podCIDRs")) {
    node.pod_cidrs = At(patch, "/spec/podCIDRs").get<std::vector<std::string>>();
  }
  if (const char* path = "/metadata/annotations/hawser~1pod-cidr-claim"; Has(patch, path)) {
    node.pod_cidr_claim = At(patch, path).is_null() ? "" : At(patch, path).get<std::string>();
  }
  if (Has(patch, "/spec/taints")) node.taints.clear();
  for (const json& taint : At(patch, "/spec/taints")) {
    node.taints.push_back({taint["key"], taint.value("value", ""), taint["effect"]});
  }
  if (Has(patch, "/status/addresses")) node.addresses.clear();
  for (const json& address : At(patch, "/status/addresses")) {
    if (address.contains("type")) node.addresses.push_back({address["type"], address["address"]});
  }
  for (const json& condition : At(patch, "/status/conditions")) {
    node.network_unavailable = StatusOf(condition);
    node.network_unavailable_reason = condition["reason"];
  }
}

void Merge(const json& patch, kube::Service& service) {
  Merge(At(patch, "/metadata/labels"), service.labels);
  Merge(At(patch, "/metadata/annotations"), service.annotations);
  for (const json& name : At(patch, "/metadata/finalizers")) service.finalizers.push_back(name);
  for (const json& name : At(patch, "/metadata/$deleteFromPrimitiveList~1finalizers")) {
    std::erase(service.finalizers, name.get<std::string>());
  }
  if (Has(patch, "/status/loadBalancer/ingress")) service.ingress.clear();
  for (const json& entry : At(patch, "/status/loadBalancer/ingress")) {
    service.ingress.push_back(
        {entry.value("ip", ""), entry.value("hostname", ""), entry.value("ipMode", "")});
  }
  for (const json& entry : At(patch, "/status/conditions")) {
    std::erase_if(service.conditions,
                  [&](const kube::Condition& old) { return entry["type"] == old.type; });
    if (entry.contains("$patch")) continue;
    service.conditions.push_back(
        {entry["type"], StatusOf(entry), entry["reason"], entry["message"]});
  }
}

void Merge(const json& patch, kube::PersistentVolume& volume) {
  Merge(At(patch, "/metadata/labels"), volume.labels);
  if (Has(patch, "/spec/nodeAffinity")) volume.has_node_affinity = true;
}

}  // namespace

FakeCluster::FakeCluster(Executor& executor) : executor_(executor) {
  node_cache.EndList();
  service_cache.EndList();
  volume_cache.EndList();
}

void FakeCluster::Put(kube::Node node) {
  node.version.value = ++version_;
  nodes[node.name] = node;
  executor_.PostAt(executor_.Now() + watch_lag,
                   [this, node = std::move(node)] { node_cache.Put(node); });
}

void FakeCluster::Put(kube::Service service) {
  service.version.value = ++version_;
  services[service.name] = service;
  if (service.deleting && service.finalizers.empty()) return RemoveService(service.name);
  executor_.PostAt(executor_.Now() + watch_lag,
                   [this, service = std::move(service)] { service_cache.Put(service); });
}

void FakeCluster::Put(kube::PersistentVolume volume) {
  volume.version.value = ++version_;
  volumes[volume.name] = volume;
  executor_.PostAt(executor_.Now() + watch_lag,
                   [this, volume = std::move(volume)] { volume_cache.Put(volume); });
}

void FakeCluster::RemoveNode(const std::string& name) {
  executor_.PostAt(executor_.Now() + watch_lag, [this, name] { node_cache.Erase(name); });
  nodes.erase(name);
}

void FakeCluster::RemoveService(const std::string& name) {
  executor_.PostAt(executor_.Now() + watch_lag,
                   [this, key = services[name].key()] { service_cache.Erase(key); });
  services.erase(name);
}

template <typename T>
absl::StatusOr<kube::ResourceVersion> FakeCluster::Apply(std::map<std::string, T>& objects,
                                                         const std::string& name,
                                                         const json& patch) {
  if (!objects.contains(name)) return absl::NotFoundError(name);
  T object = objects[name];
  if (patch["metadata"]["uid"] != object.uid ||
      patch["metadata"]["resourceVersion"] != absl::StrCat(object.version.value)) {
    return absl::AbortedError("conflict");
  }
  patches.push_back(patch);
  Merge(patch, object);
  Put(std::move(object));
  return kube::ResourceVersion{version_};
}

Future<absl::StatusOr<kube::ResourceVersion>> FakeCluster::Patch(const kube::ObjectRef& object,
                                                                 kube::Subresource /*subresource*/,
                                                                 std::string patch) {
  const Promise<absl::StatusOr<kube::ResourceVersion>> promise;
  executor_.PostAt(executor_.Now() + absl::Milliseconds(3), [=, this, body = json::parse(patch)] {
    if (object.kind == kube::Kind::kNode) {
      promise.Set(Apply(nodes, object.name, body));
    } else if (object.kind == kube::Kind::kPersistentVolume) {
      promise.Set(Apply(volumes, object.name, body));
    } else {
      promise.Set(Apply(services, object.name, body));
    }
  });
  return promise.future();
}

Future<absl::Status> FakeCluster::Delete(const kube::ObjectRef& object,
                                         kube::ResourceVersion version) {
  const auto found = nodes.find(object.name);
  if (found == nodes.end()) return Future(absl::NotFoundError(object.name));
  if (found->second.uid != object.uid || found->second.version.value != version.value) {
    return Future(absl::AbortedError("conflict"));
  }
  RemoveNode(object.name);
  return Future(absl::OkStatus());
}

void FakeCluster::Record(const kube::ObjectRef& object, kube::EventType /*type*/,
                         absl::string_view reason, absl::string_view message) {
  events_.emplace(std::pair(object.name, std::string(reason)), message);
}

std::vector<std::string> FakeCluster::Events(const std::string& name,
                                             const std::string& reason) const {
  std::vector<std::string> messages;
  const auto [begin, end] = events_.equal_range({name, reason});
  for (auto event = begin; event != end; ++event) messages.push_back(event->second);
  return messages;
}

kube::Node ReadyNode(const std::string& name, const std::string& plugin) {
  return {.name = name,
          .uid = absl::StrCat("uid-", name),
          .created = FakeExecutor().WallNow() - absl::Hours(24),
          .labels = {{kube::kRegionLabel, "lab"}},
          .provider_id = absl::StrCat(plugin, "://", name),
          .addresses = {{"InternalIP", "127.0.1.1"}},
          .ready = kube::ConditionStatus::kTrue};
}

kube::Node JoiningNode(const std::string& name) {
  return {.name = name,
          .uid = absl::StrCat("uid-", name),
          .created = FakeExecutor().WallNow(),
          .taints = {{std::string(kube::kUninitializedTaint), "true", "NoSchedule"}},
          .ready = kube::ConditionStatus::kTrue};
}

kube::Service LoadBalancerService(const std::string& name) {
  return {.ns = "default",
          .name = name,
          .uid = absl::StrCat("uid-", name),
          .spec = {.type = "LoadBalancer", .ports = {{.protocol = "TCP", .port = 80}}}};
}

}  // namespace hawser::host
