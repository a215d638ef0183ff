#include "test/host/fakes/fake_plugin.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace hawser::host {

FakePlugin::FakePlugin(Executor& executor, std::string name)
    : executor_(executor), name_(std::move(name)) {
  declared.add_provider_id_prefixes(absl::StrCat(name_, "://"));
  pb::Capabilities& capabilities = *declared.mutable_capabilities();
  capabilities.set_instances(true);
  capabilities.set_load_balancers(true);
  capabilities.set_routes(true);
  capabilities.set_dry_run(true);
  Stop();
}

void FakePlugin::Start() {
  declared.set_start_id(absl::StrCat(++starts_));
  health_ = absl::OkStatus();
  changes_.Notify();
}

void FakePlugin::Stop() {
  health_ = absl::UnavailableError(absl::StrCat("plugin ", name_, " is down"));
  down_since_ = executor_.Now();
  changes_.Notify();
}

void FakePlugin::SetInstance(const std::string& node, pb::InstanceState state) {
  pb::Instance& instance = instances[node] = {};
  instance.set_state(state);
  instance.set_provider_id(absl::StrCat(declared.provider_id_prefixes(0), node));
  pb::NodeAddress* address = instance.add_addresses();
  address->set_type(pb::NODE_ADDRESS_TYPE_INTERNAL_IP);
  address->set_address("127.0.1.1");
}

template <typename Response>
Future<absl::StatusOr<Response>> FakePlugin::Reply(Response response, const absl::Status& error) {
  if (!health_.ok()) return Future<absl::StatusOr<Response>>(health_);
  const Promise<absl::StatusOr<Response>> promise;
  executor_.PostAt(executor_.Now() + latency, [promise, response = std::move(response), error] {
    error.ok() ? promise.Set(response) : promise.Set(error);
  });
  return promise.future();
}

pb::Result FakePlugin::Do(const std::string& key, const std::function<bool()>& work) {
  if (scripted.contains(key)) return scripted[key];
  pb::Result result;
  result.set_outcome(pb::OUTCOME_DONE);
  if (health_.ok() && work()) result.add_changes()->set_name(key);
  return result;
}

Future<absl::StatusOr<pb::GetInstancesResponse>> FakePlugin::GetInstances(
    const pb::GetInstancesRequest& request, const TraceContext& /*caller*/) {
  instance_calls.push_back(request);
  pb::GetInstancesResponse response;
  for (const pb::Node& node : request.nodes()) {
    pb::Instance& instance = *response.add_instances();
    instance.set_state(pb::INSTANCE_STATE_NOT_FOUND);
    if (instances.contains(node.name())) instance = instances[node.name()];
    instance.set_node_name(node.name());
  }
  if (tamper) tamper(response);
  return Reply(std::move(response), instances_error);
}

std::shared_ptr<EnsureStream> FakePlugin::EnsureLoadBalancers(
    const pb::EnsureLoadBalancersRequest& request, const TraceContext& /*caller*/) {
  ensure_calls.push_back(request);
  std::vector<std::string> backends;
  for (const pb::Node& node : request.nodes()) {
    if (node.backend()) backends.push_back(node.name());
  }
  auto stream = std::make_shared<EnsureStream>();
  absl::Time end = executor_.Now();
  for (const pb::LoadBalancerSpec& spec : request.load_balancers()) {
    const std::string& name = spec.service().name();
    pb::EnsureLoadBalancersResponse response;
    response.set_service_uid(spec.service().uid());
    *response.mutable_result() = Do(name, [&] {
      const bool changes = !load_balancers.contains(name) || load_balancers[name] != backends;
      if (!request.dry_run()) load_balancers[name] = backends;
      return changes;
    });
    if (!scripted.contains(name))
      response.add_ingress()->set_hostname(absl::StrCat(name, ".", name_));
    const absl::Time ready = executor_.Now() + (slow.contains(name) ? slow[name] : latency);
    executor_.PostAt(ready, [stream, response] { stream->Push(response); });
    end = std::max(end, ready);
  }
  executor_.PostAt(end, [stream] { stream->Push(absl::OkStatus()); });
  return stream;
}

Future<absl::StatusOr<pb::DeleteLoadBalancerResponse>> FakePlugin::DeleteLoadBalancer(
    const pb::DeleteLoadBalancerRequest& request, const TraceContext& /*caller*/) {
  ++delete_calls;
  const std::string& name = request.service().name();
  pb::DeleteLoadBalancerResponse response;
  *response.mutable_result() = Do(name, [&] { return load_balancers.erase(name) > 0; });
  return Reply(std::move(response));
}

Future<absl::StatusOr<pb::ListRoutesResponse>> FakePlugin::ListRoutes(
    const pb::ListRoutesRequest& /*request*/, const TraceContext& /*caller*/) {
  pb::ListRoutesResponse response;
  for (const auto& [destination, node] : routes) {
    pb::Route* route = response.add_routes();
    route->set_destination_cidr(destination);
    route->set_node_name(node);
  }
  return Reply(std::move(response));
}

Future<absl::StatusOr<pb::ChangeRoutesResponse>> FakePlugin::ChangeRoutes(
    const pb::ChangeRoutesRequest& request, const TraceContext& /*caller*/) {
  route_calls.push_back(request);
  pb::ChangeRoutesResponse response;
  for (const pb::Route& route : request.deletes()) {
    const std::string& cidr = route.destination_cidr();
    *response.add_delete_results() = Do(cidr, [&] { return routes.erase(cidr) > 0; });
  }
  for (const pb::Route& route : request.creates()) {
    const std::string& cidr = route.destination_cidr();
    *response.add_create_results() =
        Do(cidr, [&] { return routes.emplace(cidr, route.node_name()).second; });
  }
  return Reply(std::move(response));
}

Future<absl::StatusOr<pb::GetVolumeLabelsResponse>> FakePlugin::GetVolumeLabels(
    const pb::GetVolumeLabelsRequest& request, const TraceContext& /*caller*/) {
  ++volume_calls;
  pb::GetVolumeLabelsResponse response;
  response.mutable_result()->set_outcome(pb::OUTCOME_IMPLEMENTED_ELSEWHERE);
  if (volumes.contains(request.volume().id())) response = volumes[request.volume().id()];
  return Reply(std::move(response));
}

}  // namespace hawser::host
