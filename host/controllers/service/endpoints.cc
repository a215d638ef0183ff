#include "host/controllers/service/endpoints.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"

namespace hawser::host {
namespace {

bool Selects(const pb::ServiceSelector& selector, const kube::Service& service) {
  if (!selector.load_balancer_class().empty() &&
      selector.load_balancer_class() != service.spec.load_balancer_class) {
    return false;
  }
  if (selector.annotation().empty()) return true;
  const auto value = service.annotations.Find(selector.annotation());
  if (!value.has_value()) return false;
  const absl::string_view text = absl::StripAsciiWhitespace(*value);
  const auto& wanted = selector.annotation_values();
  return wanted.empty() ||
         std::any_of(wanted.begin(), wanted.end(),
                     [text](const std::string& one) { return absl::EqualsIgnoreCase(one, text); });
}

std::string ServiceKeyOf(const kube::EndpointSlice& slice) {
  return absl::StrCat(slice.ns, "/", slice.service_name);
}

}  // namespace

bool WantsEndpoints(const Plugin& plugin, const kube::Service& service) {
  if (plugin.description() == nullptr) return false;
  const auto& selectors = plugin.description()->inputs().endpoints();
  return std::any_of(selectors.begin(), selectors.end(),
                     [&service](const pb::ServiceSelector& one) { return Selects(one, service); });
}

EndpointIndex::EndpointIndex(kube::Store<kube::EndpointSlice>& slices,
                             std::function<void()> start_watch, const ServiceChanged& changed)
    : slices_(slices),
      changed_(changed),
      watch_(slices, "EndpointSlices", std::move(start_watch), changed),
      subscription_(slices.OnChange(
          [this](const SlicePtr& before, const SlicePtr& after) { SliceChanged(before, after); })) {
  for (const auto& [key, slice] : slices_.objects()) {
    slices_by_service_[ServiceKeyOf(*slice)].insert(key);
  }
}

void EndpointIndex::SliceChanged(const SlicePtr& before, const SlicePtr& after) {
  if (before != nullptr) {
    const auto entry = slices_by_service_.find(ServiceKeyOf(*before));
    entry->second.erase(before->key());
    if (entry->second.empty()) slices_by_service_.erase(entry);
  }
  if (after != nullptr) slices_by_service_[ServiceKeyOf(*after)].insert(after->key());
  for (const SlicePtr& slice : {before, after}) {
    if (slice != nullptr && slices_.synced()) changed_(ServiceKeyOf(*slice));
  }
}

absl::StatusOr<pb::Endpoints> EndpointIndex::For(const kube::Service& service) {
  HAWSER_RETURN_IF_ERROR(watch_.Require(service.key()));
  // An endpoint that is moving between slices is in both for a moment. The ready one counts.
  using Key = std::tuple<absl::string_view, absl::string_view, int32_t>;
  std::map<Key, const kube::EndpointSlice::Endpoint*> found;
  if (const auto entry = slices_by_service_.find(service.key());
      entry != slices_by_service_.end()) {
    for (const std::string& key : entry->second) {
      const kube::EndpointSlice& slice = *slices_.Find(key);
      if (slice.address_type == "FQDN") continue;
      for (const kube::EndpointSlice::Port& port : slice.ports) {
        for (const kube::EndpointSlice::Endpoint& endpoint : slice.endpoints) {
          const auto*& kept = found[Key(port.name, endpoint.address, port.port)];
          if (kept == nullptr || (endpoint.ready && !kept->ready)) kept = &endpoint;
        }
      }
    }
  }
  pb::Endpoints endpoints;
  for (const auto& [key, endpoint] : found) {
    pb::Endpoint* item = endpoints.add_items();
    item->set_port_name(std::string(std::get<0>(key)));
    item->set_address(endpoint->address);
    item->set_port(std::get<2>(key));
    item->set_ready(endpoint->ready);
    item->set_serving(endpoint->serving);
    item->set_terminating(endpoint->terminating);
    item->set_node_name(endpoint->node_name);
    item->set_zone(endpoint->zone);
    item->set_pod_name(endpoint->pod_name);
  }
  return endpoints;
}

}  // namespace hawser::host
