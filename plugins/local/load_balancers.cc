#include "plugins/local/load_balancers.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "hawser/base/status.h"
#include "plugins/local/address_pool.h"
#include "plugins/local/edit.h"
#include "plugins/local/load_balancer_spec.h"

namespace hawser::local {
namespace {

// One Service on its way through an ensure.
struct EnsureJob {
  sdk::ClaimedService* service;
  BalancerSpec spec;
  absl::Status status;
  LoadBalancerPtr before;
  LoadBalancerPtr after;

  // Those that need an address go before those that would like one, and those before the rest.
  [[nodiscard]] int rank() const {
    if (spec.required_address.has_value()) return 0;
    return spec.former_address.has_value() ? 1 : 2;
  }
};

absl::StatusOr<IpAddress> ChooseAddress(const BalancerSpec& spec, const LoadBalancer* present,
                                        AddressPool& pool) {
  // An address never moves unasked, not even when the pool does.
  if (present != nullptr && spec.required_address.value_or(present->address) == present->address) {
    return present->address;
  }
  if (spec.required_address.has_value()) {
    HAWSER_RETURN_IF_ERROR(Annotate(pool.CheckFree(*spec.required_address), "spec.loadBalancerIP"));
    return *spec.required_address;
  }
  if (spec.former_address.has_value() && pool.CheckFree(*spec.former_address).ok()) {
    return *spec.former_address;
  }
  return pool.LowestFree();
}

// Leaves `state` alone if it fails.
absl::Status EnsureInState(EnsureJob& job, const BackendNodes& nodes, Proxy& proxy,
                           AddressPool& pool, State& state) {
  LoadBalancer wanted = job.spec.balancer;
  const auto found = state.load_balancers.find(wanted.uid);
  if (found != state.load_balancers.end()) job.before = found->second;
  HAWSER_ASSIGN_OR_RETURN(wanted.address, ChooseAddress(job.spec, job.before.get(), pool));
  wanted.backends = job.before == nullptr ? nodes.For({}) : nodes.For(job.before->backends);
  HAWSER_RETURN_IF_ERROR(proxy.CheckPorts(wanted));
  const bool same = job.before != nullptr && *job.before == wanted;
  job.after = same ? job.before : std::make_shared<const LoadBalancer>(std::move(wanted));
  pool.Take(*job.after);
  state.load_balancers[job.after->uid] = job.after;
  return absl::OkStatus();
}

absl::Status ReportEnsured(const EnsureJob& job, Proxy& proxy) {
  HAWSER_RETURN_IF_ERROR(job.status);
  if (job.after != job.before) {
    job.service->context().RecordChange(DescribeChange(job.before.get(), job.after.get()));
    // Another process may have taken a port, or the last descriptor, since the first check.
    HAWSER_RETURN_IF_ERROR(proxy.CheckPorts(*job.after));
  }
  *job.service->response().add_ingress() = IngressOf(*job.after);
  return absl::OkStatus();
}

}  // namespace

absl::Status EnsureBalancers(StateStore& store, Proxy& proxy, const Cidr& pool,
                             sdk::CallContext& context,
                             const pb::EnsureLoadBalancersRequest& request,
                             sdk::ServiceBatch& batch) {
  HAWSER_ASSIGN_OR_RETURN(const std::vector<sdk::ClaimedService*> services, batch.ClaimAll());
  std::vector<EnsureJob> jobs;
  for (sdk::ClaimedService* service : services) {
    absl::StatusOr<BalancerSpec> spec = ParseService(service->spec().service(), pool.is_v4());
    if (spec.ok()) {
      jobs.push_back({.service = service, .spec = *std::move(spec)});
    } else {
      service->Finish(spec.status());
    }
  }
  if (jobs.empty()) return absl::OkStatus();
  std::stable_sort(jobs.begin(), jobs.end(),
                   [](const EnsureJob& a, const EnsureJob& b) { return a.rank() < b.rank(); });
  BackendNodes nodes(request, pool.is_v4());
  HAWSER_RETURN_IF_ERROR(EditState(store, context, [&](State& state) {
    nodes.ShareWith(state);
    AddressPool addresses(pool, state);
    for (EnsureJob& job : jobs) job.status = EnsureInState(job, nodes, proxy, addresses, state);
  }));
  for (const EnsureJob& job : jobs) job.service->Finish(ReportEnsured(job, proxy));
  return absl::OkStatus();
}

absl::Status GetBalancer(StateStore& store, const pb::Service& service,
                         pb::GetLoadBalancerResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const auto state, store.Read());
  const auto found = state->load_balancers.find(service.uid());
  response.set_exists(found != state->load_balancers.end());
  if (response.exists()) *response.add_ingress() = IngressOf(*found->second);
  return absl::OkStatus();
}

absl::Status DeleteBalancer(StateStore& store, sdk::CallContext& context,
                            const pb::Service& service) {
  LoadBalancerPtr deleted;
  HAWSER_RETURN_IF_ERROR(EditState(store, context, [&](State& state) {
    const auto entry = state.load_balancers.extract(service.uid());
    if (!entry.empty()) deleted = entry.mapped();
  }));
  if (deleted != nullptr) context.RecordChange(DescribeChange(deleted.get(), nullptr));
  return absl::OkStatus();
}

}  // namespace hawser::local
