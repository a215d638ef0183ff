#include "plugins/azure/load_balancers/load_balancers.h"

#include <deque>
#include <exception>

#include "absl/algorithm/container.h"

#include "hawser/base/event_loop.h"
#include "hawser/server/service.h"
#include "plugins/azure/load_balancers/annotations.h"
#include "plugins/azure/load_balancers/round.h"

namespace hawser::azure {
namespace {

// In a burst, a round starts once no call has come for this long, or after the longest wait.
constexpr absl::Duration kLull = absl::Milliseconds(500);
constexpr absl::Duration kLongestWait = absl::Seconds(5);
// A shorter prefix could be the start of names that are not the Service's.
constexpr size_t kLeastPrefix = 16;

Job NewJob(const Config& config, const pb::Service& service, sdk::CallContext& context,
           bool deleting) {
  Job job = {.service = &service, .context = &context, .deleting = deleting};
  cloud::AnnotationReader reader(Annotations(), service);
  sdk::CallContext unheard({.cluster_name = context.cluster_name()});
  job.spec = ParseSpec(config, service, reader, deleting ? unheard : context);
  if (!deleting) job.status = reader.Report(context);
  if (job.spec.prefix.size() < kLeastPrefix || !IsName(job.spec.prefix)) {
    job.status = absl::InvalidArgumentError("the Service's UID is missing, or is no UUID");
  } else if (!IsName(context.cluster_name())) {
    job.status = absl::FailedPreconditionError(absl::StrCat("--cluster-name ", kNotAName));
  }
  return job;
}

template <typename Response>
void Publish(const Job& job, Response& response) {
  for (const std::string& address : job.addresses) {
    if (!address.empty()) response.add_ingress()->set_ip(address);
  }
  const cloud::AnnotationReader reader(Annotations(), *job.service);
  for (const std::string& text : reader.List("additional-public-ips")) {
    const absl::StatusOr<IpAddress> address = IpAddress::Parse(text);
    if (address.ok()) response.add_ingress()->set_ip(address->ToString());
  }
}

}  // namespace

struct LoadBalancers::Call {
  const sdk::CallContext& context;
  const Services& others;
  // Null for a delete.
  const Nodes* nodes = nullptr;
  std::deque<Job> jobs;
  bool taken = false;
  bool served = false;
};

void LoadBalancers::Describe(pb::DescribeResponse& response) {
  response.mutable_capabilities()->set_load_balancers(true);
  response.mutable_inputs()->set_other_services(true);
  response.mutable_inputs()->set_node_labels(true);
  Annotations().Describe(response);
}

absl::Status LoadBalancers::Get(Arm& arm, sdk::CallContext& context, const pb::Service& service,
                                pb::GetLoadBalancerResponse& response) {
  Job job = NewJob(arm.config(), service, context, /*deleting=*/true);
  HAWSER_RETURN_IF_ERROR(job.status);
  Round round(arm, context);
  HAWSER_RETURN_IF_ERROR(Observe(round, job));
  // One that is half made has only its public IP.
  bool exists = !job.addresses.empty();
  for (const std::string& id : job.old_public_ips) {
    HAWSER_ASSIGN_OR_RETURN(const Workspace::Resource ip, round.azure.Get(id));
    exists |= absl::StrContains(id, job.spec.prefix) &&
              !Property(JsonView(*ip), "ipConfiguration").exists();
  }
  response.set_exists(exists);
  if (!job.addresses.empty()) Publish(job, response);
  return absl::OkStatus();
}

absl::Status LoadBalancers::Ensure(Arm& arm, sdk::CallContext& context,
                                   const pb::EnsureLoadBalancersRequest& request,
                                   sdk::ServiceBatch& batch) {
  HAWSER_ASSIGN_OR_RETURN(const std::vector<sdk::ClaimedService*> services, batch.ClaimAll());
  Call call = {context, request.other_services(), &request.nodes()};
  for (sdk::ClaimedService* service : services) {
    call.jobs.push_back(NewJob(arm.config(), service->spec().service(), service->context(), false));
  }
  Serve(arm, call);
  for (size_t index = 0; index < services.size(); ++index) {
    const Job& job = call.jobs[index];
    if (job.status.ok() && !context.dry_run()) Publish(job, services[index]->response());
    services[index]->Finish(job.status);
  }
  return absl::OkStatus();
}

absl::Status LoadBalancers::Delete(Arm& arm, sdk::CallContext& context,
                                   const pb::DeleteLoadBalancerRequest& request) {
  Call call = {context, request.other_services()};
  call.jobs.push_back(NewJob(arm.config(), request.service(), context, /*deleting=*/true));
  Serve(arm, call);
  return call.jobs.front().status;
}

void LoadBalancers::Serve(Arm& arm, Call& call) {
  const sdk::CallContext& context = call.context;
  if (absl::c_none_of(call.jobs, [](const Job& job) { return job.status.ok(); })) return;
  if (context.dry_run()) return RunRound(arm, context, {&call});

  std::unique_lock lock(mutex_);
  waiting_.push_back(&call);
  last_arrival_ = MonotonicNow();
  const bool burst = busy_;
  round_ended_.wait(lock, context.stop_token(), [&] { return call.taken || !busy_; });
  // The round uses this call's memory, so not even a cancelled call may leave before its end.
  if (call.taken) return round_ended_.wait(lock, [&] { return call.served; });
  if (const absl::Status active = context.CheckActive(); !active.ok()) {
    std::erase(waiting_, &call);
    for (Job& job : call.jobs) job.status.Update(active);
    return;
  }

  busy_ = true;
  if (burst) AwaitLull(context, lock);
  std::vector<Call*> calls;
  std::erase_if(waiting_, [&](Call* other) {
    other->taken = other->context.cluster_name() == context.cluster_name();
    if (other->taken) calls.push_back(other);
    return other->taken;
  });
  lock.unlock();
  RunRound(arm, context, calls);
  lock.lock();
  for (Call* other : calls) other->served = true;
  busy_ = false;
  round_ended_.notify_all();
}

void LoadBalancers::AwaitLull(const sdk::CallContext& context, std::unique_lock<std::mutex>& lock) {
  const absl::Time latest = MonotonicNow() + kLongestWait;
  for (bool active = true; active;) {
    const absl::Duration wait = std::min(last_arrival_ + kLull, latest) - MonotonicNow();
    if (wait <= absl::ZeroDuration()) return;
    lock.unlock();
    active = context.Sleep(wait).ok();
    lock.lock();
  }
}

void LoadBalancers::RunRound(Arm& arm, const sdk::CallContext& context,
                             const std::vector<Call*>& calls) {
  Round round(arm, context);
  // A later call has the later view of the cluster.
  for (Call* call : calls) {
    if (call->nodes != nullptr) round.nodes = call->nodes;
    for (const pb::Service& other : call->others) {
      round.living[sdk::DefaultLoadBalancerName(other)] = &other;
    }
    for (Job& job : call->jobs) round.jobs.push_back(&job);
  }
  for (const Job* job : round.jobs) {
    round.living[job->spec.prefix] = job->service;
    if (job->deleting) round.living.erase(job->spec.prefix);
  }
  try {
    Run(round);
  } catch (const std::exception& error) {
    // The workspace guards the edits that it commits, but not their rehearsals on a copy, which
    // throw on JSON of an unforeseen shape too. Other calls are waiting for this round to end.
    round.ForEachJob([&](Job& /*job*/) { return absl::InternalError(error.what()); });
  }
}

}  // namespace hawser::azure
