#include "sdk/conformance/steps/balancers.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "sdk/conformance/steps/inputs.h"
#include "sdk/conformance/steps/instances.h"

namespace hawser::conformance {
namespace {

void ApplyUpdate(const pb::ObjectUpdate& update, pb::Service& service) {
  auto& annotations = *service.mutable_annotations();
  for (const auto& [key, value] : update.set_annotations()) annotations[key] = value;
  for (const std::string& key : update.remove_annotations()) annotations.erase(key);
  for (const auto& [key, value] : update.set_labels()) (*service.mutable_labels())[key] = value;
  for (const std::string& key : update.remove_labels()) service.mutable_labels()->erase(key);

  std::map<std::string, pb::Condition> conditions;
  for (const pb::Condition& each : service.conditions()) conditions[each.type()] = each;
  for (const pb::Condition& each : update.set_conditions()) conditions[each.type()] = each;
  for (const std::string& type : update.remove_conditions()) conditions.erase(type);
  service.clear_conditions();
  for (const auto& [type, condition] : conditions) *service.add_conditions() = condition;

  std::set<std::string> finalizers(service.finalizers().begin(), service.finalizers().end());
  finalizers.insert(update.add_finalizers().begin(), update.add_finalizers().end());
  for (const std::string& name : update.remove_finalizers()) finalizers.erase(name);
  service.mutable_finalizers()->Assign(finalizers.begin(), finalizers.end());
}

// Records that an ensure is about to touch the Service, or has changed it. A dry run counts, since
// a faulty plugin may take it for real, but its updates are not kept.
void Track(Trial& t, const pb::Service& service, bool dry_run) {
  if (!t.ok() || service.uid().empty()) return;
  Findings& findings = t.lab().findings();
  if (!dry_run || !findings.services.contains(service.uid())) {
    findings.services[service.uid()] = service;
  }
  if (service.uid() == SharedService(t.lab()).uid()) findings.shared_settled = false;
}

void KeepEarlierChanges(const pb::Result& earlier, pb::Result& result) {
  auto changes = earlier.changes();
  changes.MergeFrom(result.changes());
  result.mutable_changes()->Swap(&changes);
}

// A dry run of work that takes time may be pending for ever, and has said all that it has to say.
bool IsPlanned(bool dry_run, const pb::Result& result) {
  return dry_run && result.outcome() == pb::OUTCOME_PENDING && !result.changes().empty();
}

void ExpectCreatable(Trial& t) {
  const std::string& failure = t.lab().findings().shared_failure;
  t.Expect(failure.empty(), "a load balancer to work on", failure);
}

pb::GetLoadBalancerResponse GetBalancer(Trial& t, const pb::Service& service) {
  Patience patience(t);
  pb::GetLoadBalancerResponse response = GetOnce(t, service);
  while (patience.Again(response.result())) response = GetOnce(t, service);
  t.Expect(IsDone(response.result()), "a done result");
  return response;
}

}  // namespace

pb::Service ServiceOf(const Lab& lab, const std::string& case_name, int index) {
  pb::Service service;
  service.set_uid(UidFrom(absl::StrCat(lab.run_id(), "/", case_name, "/", index)));
  service.set_namespace_("hawser-conformance");
  service.set_name(absl::StrCat("hc-", lab.run_id(), "-", service.uid().substr(0, 6)));
  service.set_type("LoadBalancer");
  service.set_load_balancer_class(lab.fixture().load_balancer_class);
  service.mutable_annotations()->insert(lab.fixture().annotations.begin(),
                                        lab.fixture().annotations.end());
  if (!lab.description().replaces_generic_finalizer()) {
    service.add_finalizers("service.kubernetes.io/load-balancer-cleanup");
  }
  service.add_ip_families("IPv4");
  service.set_external_traffic_policy("Cluster");
  service.set_session_affinity("None");
  // Services that exist at the same time have node ports and cluster IPs of their own.
  const int slot = case_name == "shared" ? 0 : index + 1;
  service.add_cluster_ips(absl::StrCat("198.19.0.", slot + 1));
  pb::ServicePort& port = *service.add_ports();
  port.set_name("first");
  port.set_protocol("TCP");
  port.set_port(lab.fixture().port);
  port.set_target_port(absl::StrCat(port.port()));
  port.set_node_port(31700 + 10 * slot);
  return service;
}

pb::Service SharedService(const Lab& lab) { return ServiceOf(lab, "shared", 0); }

void AddPort(pb::Service& service, const std::string& protocol) {
  pb::ServicePort port = service.ports(0);
  port.set_name("second");
  port.set_protocol(protocol);
  port.set_port(port.port() + 1);
  port.set_target_port(absl::StrCat(port.port()));
  port.set_node_port(port.node_port() + 1);
  *service.add_ports() = port;
}

pb::EnsureLoadBalancersRequest EnsureRequest(Trial& t, const std::vector<pb::Service>& services) {
  pb::EnsureLoadBalancersRequest request;
  request.set_cluster_name(t.fixture().cluster_name);
  for (const pb::Service& each : services) *request.add_load_balancers()->mutable_service() = each;
  for (const pb::Node& node : ClusterNodes(t)) *request.add_nodes() = node;
  return request;
}

pb::EnsureLoadBalancersRequest SharedBalancer(Trial& t) {
  pb::EnsureLoadBalancersRequest request = EnsureRequest(t, {SharedService(t.lab())});
  t.Prepare([&] { request = EnsureShared(t); });
  return request;
}

pb::EnsureLoadBalancersRequest EnsureShared(Trial& t) {
  Findings& findings = t.lab().findings();
  pb::Service service = SharedService(t.lab());
  const auto present = findings.services.find(service.uid());
  const bool exists = present != findings.services.end();
  if (exists) {
    // A case may have changed the spec. What the plugin wrote stays.
    const pb::Service& old = present->second;
    for (const auto& [key, value] : old.annotations()) {
      if (!absl::StartsWith(key, "conformance.hawser.example/")) {
        (*service.mutable_annotations())[key] = value;
      }
    }
    *service.mutable_labels() = old.labels();
    *service.mutable_finalizers() = old.finalizers();
    *service.mutable_conditions() = old.conditions();
    *service.mutable_ingress() = old.ingress();
  }
  pb::EnsureLoadBalancersRequest request = EnsureRequest(t, {service});
  if (findings.shared_settled || !t.ok()) return request;
  ExpectCreatable(t);
  Ensure(t, request);
  findings.shared_settled = t.ok();
  if (!exists && t.failure().has_value() && findings.shared_failure.empty()) {
    findings.shared_failure = absl::StrCat("none could be made in ", t.name());
  }
  return request;
}

std::unique_ptr<Call> StartEnsure(Trial& t, pb::EnsureLoadBalancersRequest& request,
                                  const Sending& sending) {
  for (int i = 0; i < request.load_balancers_size(); ++i) {
    Track(t, ServiceIn(request, i), request.dry_run());
  }
  SupplyInputs(t, request);
  return t.Start("EnsureLoadBalancers", request.SerializeAsString(), sending);
}

std::vector<Ensured> AwaitEnsure(Trial& t, pb::EnsureLoadBalancersRequest& request,
                                 std::unique_ptr<Call> call) {
  const ExchangePtr exchange = t.Await(std::move(call));
  std::vector<Ensured> answers(request.load_balancers_size());
  std::map<std::string, int> unanswered;
  for (int i = 0; i < request.load_balancers_size(); ++i) {
    *answers[i].mutable_result() = ResultOf(exchange->status);
    unanswered[ServiceIn(request, i).uid()] = i;
  }
  for (const std::string& bytes : exchange->responses) {
    Ensured response;
    t.Expect(response.ParseFromString(bytes), "responses that can be parsed");
    const auto entry = unanswered.extract(response.service_uid());
    if (!t.Expect(!entry.empty(), "one response with the UID of each Service, and no other")) break;
    t.Note(response.result());
    pb::Service& service = ServiceIn(request, entry.mapped());
    ApplyUpdate(response.result().update(), service);
    if (!request.dry_run() && !IsFailed(response.result()) && !response.ingress().empty()) {
      *service.mutable_ingress() = response.ingress();
    }
    Track(t, service, request.dry_run());
    answers[entry.mapped()] = response;
  }
  t.Expect(unanswered.empty() || !exchange->status.ok(), "a response for every Service");
  return answers;
}

std::vector<Ensured> Settle(Trial& t, pb::EnsureLoadBalancersRequest& request, int bad) {
  std::vector<Ensured> answers(request.load_balancers_size());
  for (Patience patience(t);;) {
    const absl::Time started = absl::Now();
    std::vector<Ensured> latest = AwaitEnsure(t, request, StartEnsure(t, request));
    if (Findings& findings = t.lab().findings();
        answers.size() == 1 && !request.dry_run() && !findings.create_timed) {
      findings.create_time = std::max(findings.create_time, absl::Now() - started);
      findings.create_timed = IsDone(latest[0].result());
    }
    const pb::Result* unsettled = nullptr;
    for (size_t i = 0; i < answers.size(); ++i) {
      const bool planned = IsPlanned(request.dry_run(), latest[i].result());
      KeepEarlierChanges(answers[i].result(), *latest[i].mutable_result());
      answers[i] = std::move(latest[i]);
      if (static_cast<int>(i) != bad && !planned && Patience::MayPass(answers[i].result())) {
        unsettled = &answers[i].result();
      }
    }
    if (unsettled == nullptr || !patience.Again(*unsettled)) return answers;
  }
}

Ensured Ensure(Trial& t, pb::EnsureLoadBalancersRequest& request) {
  const std::vector<Ensured> answers = Settle(t, request);
  for (const Ensured& answer : answers) {
    t.Expect(IsDone(answer.result()) || IsPlanned(request.dry_run(), answer.result()),
             answer.result().outcome() == pb::OUTCOME_PENDING
                 ? "a done result within --pending-timeout"
                 : "a done result");
  }
  return answers.front();
}

void ExpectSettled(Trial& t, pb::EnsureLoadBalancersRequest request) {
  const std::string before = Addresses(ServiceIn(request).ingress());
  const Ensured again = Ensure(t, request);
  t.Expect(again.result().changes().empty(), "no change, since the last ensure was done",
           Brief(again));
  t.Expect(Addresses(again.ingress()) == before, absl::StrCat("the same ingress: ", before));
}

pb::EnsureLoadBalancersRequest GivenBalancer(Trial& t) {
  pb::EnsureLoadBalancersRequest request = EnsureRequest(t, {OwnService(t)});
  t.Prepare([&] {
    ExpectCreatable(t);
    Ensure(t, request);
  });
  return request;
}

std::unique_ptr<Call> StartCreating(Trial& t, pb::EnsureLoadBalancersRequest& request) {
  // Without its finalizer, the call would only ask for it.
  for (const std::string& finalizer : t.description().finalizers()) {
    if (t.description().replaces_generic_finalizer()) ServiceIn(request).add_finalizers(finalizer);
  }
  std::unique_ptr<Call> call = StartEnsure(t, request);
  t.Sleep(t.lab().findings().create_time / 2);
  return call;
}

pb::GetLoadBalancerRequest GetRequest(Trial& t, const pb::Service& service) {
  pb::GetLoadBalancerRequest request;
  request.set_cluster_name(t.fixture().cluster_name);
  *request.mutable_service() = service;
  SupplyInputs(t, request);
  return request;
}

pb::GetLoadBalancerResponse GetOnce(Trial& t, const pb::Service& service) {
  return t.WithResult<pb::GetLoadBalancerResponse>(
      *t.Send("GetLoadBalancer", GetRequest(t, service).SerializeAsString()));
}

void ExpectExists(Trial& t, const pb::Service& service) {
  const std::string wanted = Addresses(service.ingress());
  t.Expect(t.Eventually([&] {
    const pb::GetLoadBalancerResponse found = GetBalancer(t, service);
    return found.exists() && Addresses(found.ingress()) == wanted;
  }),
           absl::StrCat("exists: true, with the ingress ", wanted));
}

void ExpectNoBalancer(Trial& t, const pb::Service& service) {
  t.Expect(t.Eventually([&] { return !GetBalancer(t, service).exists(); }), "exists: false");
}

pb::DeleteLoadBalancerRequest DeleteRequest(Trial& t, const pb::Service& service) {
  pb::DeleteLoadBalancerRequest request;
  request.set_cluster_name(t.fixture().cluster_name);
  *request.mutable_service() = service;
  SupplyInputs(t, request);
  if (t.ok() && service.uid() == SharedService(t.lab()).uid()) {
    t.lab().findings().shared_settled = false;
  }
  return request;
}

pb::Result ReadDelete(Trial& t, const Exchange& exchange) {
  return t.WithResult<pb::DeleteLoadBalancerResponse>(exchange).result();
}

pb::Result Delete(Trial& t, pb::DeleteLoadBalancerRequest request) {
  pb::Result result;
  Patience patience(t);
  do {
    pb::Result latest = ReadDelete(t, *t.Send("DeleteLoadBalancer", request.SerializeAsString()));
    if (IsPlanned(request.dry_run(), latest)) return latest;
    ApplyUpdate(latest.update(), *request.mutable_service());
    SupplyInputs(t, request);
    KeepEarlierChanges(result, latest);
    result = std::move(latest);
  } while (patience.Again(result));
  t.Expect(IsDone(result), "a done result");
  return result;
}

void ExpectNothingLeft(Trial& t, const pb::Service& service) {
  ExpectNoBalancer(t, service);
  if (!t.description().capabilities().dry_run()) return;
  pb::DeleteLoadBalancerRequest request = DeleteRequest(t, service);
  request.set_dry_run(true);
  t.Expect(t.Eventually([&] { return Delete(t, request).changes().empty(); }),
           "nothing left to delete");
}

void ExpectCleanDelete(Trial& t, const pb::Service& service, const Resources& before) {
  Delete(t, service);
  ExpectNothingLeft(t, service);
  ExpectResources(t, before, "since the Service was deleted");
}

std::string Addresses(const IngressList& ingress) {
  return absl::StrJoin(ingress, ", ", [](std::string* out, const pb::Ingress& entry) {
    const bool both = !entry.ip().empty() && !entry.hostname().empty();
    absl::StrAppend(out, entry.ip(), both ? " " : "", entry.hostname());
  });
}

}  // namespace hawser::conformance
