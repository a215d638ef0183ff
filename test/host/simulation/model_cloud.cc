#include "test/host/simulation/model_cloud.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "host/providers/result.h"

namespace hawser::host::simulation {

ModelCloud::ModelCloud(Executor& executor, Dice& dice, Witness& witness, std::string name,
                       const std::string& prefix)
    : executor_(executor), dice_(dice), witness_(witness), name_(std::move(name)) {
  description_.add_provider_id_prefixes(prefix);
  pb::Capabilities& capabilities = *description_.mutable_capabilities();
  capabilities.set_instances(true);
  capabilities.set_load_balancers(true);
  capabilities.set_routes(true);
  capabilities.set_dry_run(true);
  Crash();
}

void ModelCloud::Start() {
  if (health_.ok()) return;
  description_.set_start_id(absl::StrCat(++starts_));
  health_ = absl::OkStatus();
  changes_.Notify();
}

void ModelCloud::Crash() {
  if (!health_.ok()) return;
  health_ = absl::UnavailableError("the plugin is down");
  down_since_ = executor_.Now();
  Fence();
  changes_.Notify();
}

void ModelCloud::Fence() {
  for (const auto& [call, finish] : std::exchange(in_flight_, {})) {
    finish(absl::UnavailableError("the call was cut off"));
  }
}

void ModelCloud::Call(std::vector<std::string> writes, std::function<void()> work,
                      std::function<void(absl::Status)> finish) {
  if (!health_.ok()) return finish(health_);
  for (const std::string& uid : writes) {
    if (witness_.being_written.contains(uid)) witness_.violation("two writers act on " + uid);
    witness_.being_written.insert(uid);
  }
  const uint64_t call = ++calls_;
  in_flight_[call] = [this, writes = std::move(writes),
                      finish = std::move(finish)](absl::Status status) {
    for (const std::string& uid : writes) witness_.being_written.extract(uid);
    finish(std::move(status));
  };
  executor_.PostAt(
      executor_.Now() + dice_.Delay(absl::Milliseconds(50)), [this, call, work = std::move(work)] {
        if (!in_flight_.contains(call)) return;
        if (dice_.Fault(15)) return Finish(call, absl::ResourceExhaustedError("throttled"));
        work();
        const absl::Status status =
            dice_.Fault(15) ? absl::DeadlineExceededError("the reply was lost") : absl::OkStatus();
        executor_.PostAt(executor_.Now() + dice_.Delay(absl::Milliseconds(50)),
                         [this, call, status] { Finish(call, status); });
      });
}

void ModelCloud::Finish(uint64_t call, const absl::Status& status) {
  if (const auto entry = in_flight_.extract(call); !entry.empty()) entry.mapped()(status);
}

template <typename Response>
Future<absl::StatusOr<Response>> ModelCloud::Unary(std::vector<std::string> writes,
                                                   std::function<Response()> work) {
  const Promise<absl::StatusOr<Response>> promise;
  const auto response = std::make_shared<Response>();
  Call(
      std::move(writes), [response, work = std::move(work)] { *response = work(); },
      [response, promise](const absl::Status& status) {
        status.ok() ? promise.Set(*response) : promise.Set(status);
      });
  return promise.future();
}

pb::Result ModelCloud::Change(const std::function<bool()>& change) {
  if (wrong_account) return FailedResult(absl::PermissionDeniedError("no such network"));
  pb::Result result;
  if (dice_.Fault(6)) {
    if (dice_.OneIn(2)) change();
    if (dice_.OneIn(2)) return FailedResult(absl::UnavailableError("it broke half way"));
    if (dice_.OneIn(2)) result.set_outcome(pb::OUTCOME_PENDING);
    return result;
  }
  result.set_outcome(pb::OUTCOME_DONE);
  if (change()) result.add_changes()->set_action(pb::CHANGE_ACTION_UPDATE);
  return result;
}

pb::Instance ModelCloud::Find(const pb::Node& node) const {
  pb::Instance instance;
  instance.set_node_name(node.name());
  instance.set_state(pb::INSTANCE_STATE_NOT_FOUND);
  for (const auto& [id, machine] : machines) {
    const bool by_name = node.provider_id().empty() && machine.node == node.name() &&
                         machine.state != pb::INSTANCE_STATE_TERMINATED;
    if (wrong_account || (id != node.provider_id() && !by_name)) continue;
    const bool lie = calls_stopped_terminated && machine.state == pb::INSTANCE_STATE_STOPPED;
    instance.set_state(lie ? pb::INSTANCE_STATE_TERMINATED : machine.state);
    instance.set_provider_id(id);
    instance.set_region(name_);
    pb::NodeAddress& address = *instance.add_addresses();
    address.set_type(pb::NODE_ADDRESS_TYPE_INTERNAL_IP);
    address.set_address(machine.address);
  }
  return instance;
}

void ModelCloud::Spoil(pb::GetInstancesResponse& response) {
  auto& instances = *response.mutable_instances();
  const int index = static_cast<int>(dice_.Below(instances.size()));
  pb::Instance& victim = instances[index];
  switch (dice_.Below(6)) {
    case 0:
      return instances.DeleteSubrange(index, 1);
    case 1: {
      pb::Instance surplus = victim;
      surplus.set_state(pb::INSTANCE_STATE_TERMINATED);
      return instances.Add(std::move(surplus));
    }
    case 2:  // The fate of a machine that was not asked about.
      victim.set_provider_id(description_.provider_id_prefixes(0) + "another");
      return victim.set_state(pb::INSTANCE_STATE_TERMINATED);
    case 3:
      return victim.set_zone("not a label!");
    case 4:
      return victim.set_node_name("another");
    default:
      return victim.clear_state();
  }
}

Future<absl::StatusOr<pb::GetInstancesResponse>> ModelCloud::GetInstances(
    const pb::GetInstancesRequest& request, const TraceContext& /*caller*/) {
  return Unary<pb::GetInstancesResponse>({}, [this, request] {
    pb::GetInstancesResponse response;
    for (const pb::Node& node : request.nodes()) *response.add_instances() = Find(node);
    if (dice_.Fault(8)) Spoil(response);
    return response;
  });
}

std::shared_ptr<EnsureStream> ModelCloud::EnsureLoadBalancers(
    const pb::EnsureLoadBalancersRequest& request, const TraceContext& /*caller*/) {
  std::vector<std::string> uids;
  std::vector<std::string> backends;
  for (const pb::LoadBalancerSpec& spec : request.load_balancers())
    uids.push_back(spec.service().uid());
  for (const pb::Node& node : request.nodes()) {
    if (node.backend()) backends.push_back(node.name());
  }
  const auto responses = std::make_shared<std::vector<pb::EnsureLoadBalancersResponse>>();
  const auto work = [=, this, dry_run = request.dry_run()] {
    for (const std::string& uid : uids) {
      pb::EnsureLoadBalancersResponse& response = responses->emplace_back();
      *response.mutable_result() = Change([&] {
        const bool differs = !load_balancers.contains(uid) || load_balancers[uid] != backends;
        if (!dry_run) load_balancers[uid] = backends;
        return differs;
      });
      response.set_service_uid(dice_.Fault(30) ? "another" : uid);
      response.add_ingress()->set_hostname(dice_.Fault(30) ? "not a name!"
                                                           : absl::StrCat(uid, ".", name_));
    }
  };
  auto stream = std::make_shared<EnsureStream>();
  Call(request.dry_run() ? std::vector<std::string>() : uids, work,
       [stream, responses](absl::Status status) {
         for (size_t i = 0; status.ok() && i < responses->size(); ++i)
           stream->Push((*responses)[i]);
         stream->Push(std::move(status));
       });
  return stream;
}

Future<absl::StatusOr<pb::DeleteLoadBalancerResponse>> ModelCloud::DeleteLoadBalancer(
    const pb::DeleteLoadBalancerRequest& request, const TraceContext& /*caller*/) {
  const std::string uid = request.service().uid();
  return Unary<pb::DeleteLoadBalancerResponse>({uid}, [this, uid] {
    pb::DeleteLoadBalancerResponse response;
    response.mutable_result()->set_outcome(pb::OUTCOME_DONE);
    if (wrong_account || only_pretends_to_delete) return response;
    *response.mutable_result() = Change([&] { return load_balancers.erase(uid) > 0; });
    return response;
  });
}

Future<absl::StatusOr<pb::ListRoutesResponse>> ModelCloud::ListRoutes(
    const pb::ListRoutesRequest& request, const TraceContext& /*caller*/) {
  return Unary<pb::ListRoutesResponse>({}, [this, request] {
    pb::ListRoutesResponse response;
    if (wrong_account) return response;
    for (const auto& [destination, target] : routes) {
      pb::Route& route = *response.add_routes();
      route.set_destination_cidr(destination);
      for (const pb::Node& node : request.nodes()) {
        if (node.name() == target) route.set_node_name(target);
      }
    }
    return response;
  });
}

Future<absl::StatusOr<pb::ChangeRoutesResponse>> ModelCloud::ChangeRoutes(
    const pb::ChangeRoutesRequest& request, const TraceContext& /*caller*/) {
  return Unary<pb::ChangeRoutesResponse>({}, [this, request] {
    pb::ChangeRoutesResponse response;
    for (const pb::Route& route : request.deletes()) {
      *response.add_delete_results() = Change([&] {
        witness_.route_deleted(route.destination_cidr());
        return routes.erase(route.destination_cidr()) > 0;
      });
    }
    for (const pb::Route& route : request.creates()) {
      *response.add_create_results() = Change(
          [&] { return routes.emplace(route.destination_cidr(), route.node_name()).second; });
    }
    if (dice_.Fault(30)) response.add_create_results()->set_outcome(pb::OUTCOME_DONE);
    return response;
  });
}

Future<absl::StatusOr<pb::GetVolumeLabelsResponse>> ModelCloud::GetVolumeLabels(
    const pb::GetVolumeLabelsRequest& /*request*/, const TraceContext& /*caller*/) {
  witness_.violation("a call was made that the plugin did not declare");
  return Future<absl::StatusOr<pb::GetVolumeLabelsResponse>>(absl::UnimplementedError("volumes"));
}

}  // namespace hawser::host::simulation
