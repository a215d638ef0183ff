// Services, and ensuring and deleting their load balancers as the host would.
//
// Most cases work on one shared load balancer, which is made when first needed and put back in
// order between them: in a real cloud each costs minutes and money. A case that must see one made
// or deleted has Services of its own, as many as it declares.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/trial.h"

namespace hawser::conformance {

using Ensured = pb::EnsureLoadBalancersResponse;
using IngressList = google::protobuf::RepeatedPtrField<pb::Ingress>;

// The name and UID follow from the run, the case and `index`.
pb::Service ServiceOf(const Lab& lab, const std::string& case_name, int index);
inline pb::Service OwnService(Trial& t, int index = 0) {
  return ServiceOf(t.lab(), t.name(), index);
}
pb::Service SharedService(const Lab& lab);
// A Service that is never ensured.
inline pb::Service UnknownService(Trial& t) { return ServiceOf(t.lab(), "unknown", 0); }
void AddPort(pb::Service& service, const std::string& protocol);

// With the cluster's Nodes.
pb::EnsureLoadBalancersRequest EnsureRequest(Trial& t, const std::vector<pb::Service>& services);
inline pb::Service& ServiceIn(pb::EnsureLoadBalancersRequest& request, int index = 0) {
  return *request.mutable_load_balancers(index)->mutable_service();
}
// The request for the shared load balancer, which exists, is settled, and has its status.
pb::EnsureLoadBalancersRequest SharedBalancer(Trial& t);
// The same, for the case whose rule is that it can be made.
pb::EnsureLoadBalancersRequest EnsureShared(Trial& t);

// Notes the Services for the clean-up, adds the inputs, and sends the request.
std::unique_ptr<Call> StartEnsure(Trial& t, pb::EnsureLoadBalancersRequest& request,
                                  const Sending& sending = {});
// One response for each Service of the request, in its order. The case fails unless a call that
// succeeded has exactly those. Updates and statuses are written to the request's Services.
std::vector<Ensured> AwaitEnsure(Trial& t, pb::EnsureLoadBalancersRequest& request,
                                 std::unique_ptr<Call> call);
// Both, again and again while an answer may still come. Each response has the changes of all the
// tries. The Service at the place `bad` is not waited for.
std::vector<Ensured> Settle(Trial& t, pb::EnsureLoadBalancersRequest& request, int bad = -1);
// Settles the request, and expects every Service to be done. Returns the first's response.
Ensured Ensure(Trial& t, pb::EnsureLoadBalancersRequest& request);
// Expects an ensure to list no change and to give the Service's present status.
void ExpectSettled(Trial& t, pb::EnsureLoadBalancersRequest request);
// Prepares a case by creating the load balancer of its first Service. Returns the request.
pb::EnsureLoadBalancersRequest GivenBalancer(Trial& t);
// Starts an ensure that creates, and returns when it should be half way.
// REQUIRES: SharedBalancer(), whose making shows how long that takes.
std::unique_ptr<Call> StartCreating(Trial& t, pb::EnsureLoadBalancersRequest& request);

pb::GetLoadBalancerRequest GetRequest(Trial& t, const pb::Service& service);
// One try. A bare status becomes the result.
pb::GetLoadBalancerResponse GetOnce(Trial& t, const pb::Service& service);
void ExpectExists(Trial& t, const pb::Service& service);
void ExpectNoBalancer(Trial& t, const pb::Service& service);

pb::DeleteLoadBalancerRequest DeleteRequest(Trial& t, const pb::Service& service);
pb::Result ReadDelete(Trial& t, const Exchange& exchange);
// Expects it to be done in the end. The result has the changes of all the tries.
pb::Result Delete(Trial& t, pb::DeleteLoadBalancerRequest request);
inline pb::Result Delete(Trial& t, const pb::Service& service) {
  return Delete(t, DeleteRequest(t, service));
}
// Expects that neither a get nor, if the plugin can do one, a dry run of a delete finds anything.
void ExpectNothingLeft(Trial& t, const pb::Service& service);
// Deletes it, and expects that, and that the cloud is as it was `before`.
void ExpectCleanDelete(Trial& t, const pb::Service& service, const Resources& before);

// Such as "192.0.2.1, lb.example.com". Ports are left out.
std::string Addresses(const IngressList& ingress);

}  // namespace hawser::conformance
