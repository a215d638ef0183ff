// Making and reading load balancers.

#include "sdk/conformance/steps/balancers.h"

#include "absl/strings/str_cat.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/syntax.h"

#include "hawser/base/ip.h"

namespace hawser::conformance {
namespace {

void ExpectValidIngress(Trial& t, const pb::Ingress& entry) {
  const std::string got = Brief(entry);
  t.Expect(!entry.ip().empty() || !entry.hostname().empty(), "an IP or a hostname", got);
  t.Expect(entry.ip().empty() || IpAddress::Parse(entry.ip()).ok(), "an IP address in `ip`", got);
  t.Expect(entry.hostname().empty() || IsDnsName(entry.hostname()),
           "a lower-case DNS name in `hostname`", got);
  t.Expect(entry.ip_mode().empty() ||
               (!entry.ip().empty() && (entry.ip_mode() == "VIP" || entry.ip_mode() == "Proxy")),
           "an ip_mode of VIP or Proxy, and only with an IP", got);
  for (const pb::IngressPort& port : entry.ports()) {
    const std::string& protocol = port.protocol();
    t.Expect(port.port() >= 1 && port.port() <= 65535 &&
                 (protocol == "TCP" || protocol == "UDP" || protocol == "SCTP") &&
                 (port.error().empty() || IsKey(port.error())),
             "ports with a number, a protocol, and no error or a CamelCase one", got);
  }
}

void CreateBalancer(Trial& t) {
  auto request = EnsureShared(t);
  const IngressList& ingress = ServiceIn(request).ingress();
  t.Expect(!ingress.empty(), "an ingress with the done result");
  for (const pb::Ingress& entry : ingress) ExpectValidIngress(t, entry);
}

void SecondEnsure(Trial& t) {
  const auto request = SharedBalancer(t);
  const Resources before = ListResources(t);
  ExpectSettled(t, request);
  ExpectResources(t, before, "since nothing was asked that is not there");
}

// The host died before it could write the status.
void EnsureWithoutStatus(Trial& t) {
  auto request = SharedBalancer(t);
  const std::string before = Addresses(ServiceIn(request).ingress());
  ServiceIn(request).clear_ingress();
  const Ensured again = Ensure(t, request);
  t.Expect(again.result().changes().empty() && Addresses(again.ingress()) == before,
           absl::StrCat("no change, and the same ingress: ", before));
}

void GetExisting(Trial& t) {
  auto request = SharedBalancer(t);
  ExpectExists(t, ServiceIn(request));
}

void GetAbsent(Trial& t) { ExpectNoBalancer(t, UnknownService(t)); }

void GetChangesNothing(Trial& t) {
  auto request = SharedBalancer(t);
  const Resources before = ListResources(t);
  pb::Service changed = ServiceIn(request);
  AddPort(changed, "TCP");
  for (const pb::Service& service : {changed, UnknownService(t)}) {
    t.Expect(GetOnce(t, service).result().changes().empty(), "no change from a read");
  }
  ExpectResources(t, before, "since there were only reads");
  ExpectSettled(t, request);
}

// The shared Service and `other`, in as few calls as the plugin allows.
std::vector<Ensured> SettleBeside(Trial& t, const pb::Service& other, bool other_is_bad) {
  auto shared = SharedBalancer(t);
  auto both = EnsureRequest(t, {other});
  if (t.description().limits().max_services_per_call() == 1) {
    return {Settle(t, both, other_is_bad ? 0 : -1).front(), Settle(t, shared).front()};
  }
  *both.add_load_balancers() = shared.load_balancers(0);
  return Settle(t, both, other_is_bad ? 0 : -1);
}

void EnsureBatch(Trial& t) {
  auto shared = SharedBalancer(t);
  const std::vector<Ensured> answers = SettleBeside(t, OwnService(t), /*other_is_bad=*/false);
  t.Expect(IsDone(answers[0].result()) && IsDone(answers[1].result()), "two done results");
  const std::string wanted = Addresses(ServiceIn(shared).ingress());
  t.Expect(Addresses(answers[1].ingress()) == wanted,
           absl::StrCat("the ingress ", wanted, " for the UID ", ServiceIn(shared).uid()));
}

pb::Service InvalidService(Trial& t) {
  pb::Service service = OwnService(t);
  for (const auto& [key, value] : t.fixture().invalid_annotations) {
    (*service.mutable_annotations())[key] = value;
  }
  if (t.fixture().invalid_annotations.empty()) service.clear_ports();
  return service;
}

void InvalidIsRefused(Trial& t) {
  auto request = EnsureRequest(t, {InvalidService(t)});
  const Resources before = ListResources(t);
  t.Expect(IsFailed(Settle(t, request).front().result()), "a failure");
  ExpectResources(t, before, "since the Service was refused");
  ExpectNothingLeft(t, OwnService(t));
}

void InvalidIsTheAuthors(Trial& t) {
  auto request = EnsureRequest(t, {InvalidService(t)});
  const pb::Result result = Settle(t, request).front().result();
  t.Expect(IsFailed(result) && result.failure_kind() == pb::FAILURE_KIND_INVALID_INPUT,
           "FAILURE_KIND_INVALID_INPUT");
}

// No delete is sent without cause: to a careless plugin, an empty key may match everything.
void NoUidIsRefused(Trial& t) {
  pb::Service service = OwnService(t);
  service.clear_uid();
  t.Expect(IsFailed(GetOnce(t, service).result()), "a failure, since the Service has no UID");
  auto request = EnsureRequest(t, {service});
  const bool refused = IsFailed(AwaitEnsure(t, request, StartEnsure(t, request)).front().result());
  if (!refused && t.ok()) t.lab().findings().services[""] = service;
  t.Expect(refused, "a failure, since the Service has no UID");
}

void OneBadService(Trial& t) {
  t.Expect(IsDone(SettleBeside(t, InvalidService(t), /*other_is_bad=*/true)[1].result()),
           "a done result for the valid Service");
}

void SameNameOtherNamespace(Trial& t) {
  auto shared = SharedBalancer(t);
  pb::Service namesake = OwnService(t);
  namesake.set_name(ServiceIn(shared).name());
  namesake.set_namespace_("hawser-conformance-other");
  ExpectNoBalancer(t, namesake);
  auto request = EnsureRequest(t, {namesake});
  t.Expect(Addresses(Ensure(t, request).ingress()) != Addresses(ServiceIn(shared).ingress()),
           "another address than the first Service has, since they have the same port");
  Delete(t, ServiceIn(request));
  ExpectExists(t, ServiceIn(shared));
  ExpectSettled(t, shared);
}

// The delete of a Service comes late, when another has its name.
void SameNameOtherUid(Trial& t) {
  auto shared = SharedBalancer(t);
  pb::Service former = UnknownService(t);
  former.set_name(ServiceIn(shared).name());
  ExpectNoBalancer(t, former);
  Delete(t, former);
  if (t.ok()) t.lab().findings().shared_settled = false;
  ExpectExists(t, ServiceIn(shared));
}

void OwnFinalizerFirst(Trial& t) {
  auto request = EnsureRequest(t, {OwnService(t)});
  const Resources before = ListResources(t);
  pb::Result first;
  Patience patience(t);
  do {
    first = AwaitEnsure(t, request, StartEnsure(t, request)).front().result();
  } while (IsFailed(first) && patience.Again(first));
  t.Expect(first.outcome() == pb::OUTCOME_PENDING && !first.update().add_finalizers().empty() &&
               first.changes().empty(),
           "a pending result that adds a finalizer, and no change");
  ExpectResources(t, before, "since the Service has no finalizer yet");
  ExpectNothingLeft(t, OwnService(t));
}

}  // namespace

Cases BalancerCases() {
  return {
      {"lb.create", "6.2", CreateBalancer, kBalancers},
      {"lb.second-ensure", "6.3", SecondEnsure, kBalancers},
      {"lb.status-lost", "6.3", EnsureWithoutStatus, kBalancers},
      {"lb.get", "6.9", GetExisting, kBalancers},
      {"lb.get-absent", "6.9", GetAbsent, kBalancers},
      {"lb.get-read-only", "2.7", GetChangesNothing, kBalancers},
      {"lb.batch", "6.1", EnsureBatch, kBalancers, 1},
      {"lb.invalid", "6.7", InvalidIsRefused, kBalancers | kInvalidAnnotations, 1},
      {"lb.invalid-kind", "3.2", InvalidIsTheAuthors, kBalancers | kInvalidAnnotations, 1},
      {"lb.no-uid", "6.7", NoUidIsRefused, kBalancers, 1},
      {"lb.one-bad", "6.8", OneBadService, kBalancers, 1},
      {"lb.other-namespace", "6.12", SameNameOtherNamespace, kBalancers, 1},
      {"lb.other-uid", "6.13", SameNameOtherUid, kBalancers},
      {"lb.own-finalizer", "6.15", OwnFinalizerFirst, kBalancers | kOwnFinalizer, 1},
  };
}

}  // namespace hawser::conformance
