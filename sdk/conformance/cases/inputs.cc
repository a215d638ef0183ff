// Requests from a later host, and requests that make no sense.

#include "sdk/conformance/steps/inputs.h"

#include "absl/strings/str_cat.h"
#include "google/protobuf/unknown_field_set.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/balancers.h"
#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/steps/instances.h"
#include "sdk/conformance/steps/routes.h"

#include "hawser/base/text.h"

namespace hawser::conformance {
namespace {

// Gives the message, and every message inside it, fields that this release does not have.
void AddLaterFields(google::protobuf::Message& root) {
  std::vector<google::protobuf::Message*> pending = {&root};
  while (!pending.empty()) {
    google::protobuf::Message& message = *pending.back();
    pending.pop_back();
    const auto& reflection = *message.GetReflection();
    std::vector<const google::protobuf::FieldDescriptor*> fields;
    reflection.ListFields(message, &fields);
    for (const auto* field : fields) {
      if (field->message_type() == nullptr || field->is_map()) continue;
      if (!field->is_repeated()) pending.push_back(reflection.MutableMessage(&message, field));
      for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
        pending.push_back(reflection.MutableRepeatedMessage(&message, field, i));
      }
    }
    reflection.MutableUnknownFields(&message)->AddVarint(1000, 1);
    reflection.MutableUnknownFields(&message)->AddLengthDelimited(1001, "later");
  }
}

void LaterMethod(Trial& t) {
  t.Expect(absl::IsUnimplemented(t.Send("GetSomethingLater", "")->status), "UNIMPLEMENTED");
}

void LaterLookUp(Trial& t) {
  pb::GetInstancesRequest request = OneLookUp(t);
  AddLaterFields(request);
  ExpectRunning(t, request);
}

void LaterEnumValues(Trial& t) {
  pb::GetInstancesRequest request = OneLookUp(t);
  pb::Instance usual = ExpectRunning(t, request).front();
  const auto set_later = [](google::protobuf::Message& message, const std::string& field) {
    message.GetReflection()->SetEnumValue(&message, message.GetDescriptor()->FindFieldByName(field),
                                          99);
  };
  set_later(request, "purpose");
  set_later(*request.mutable_nodes(0), "ready");
  pb::Instance later = ExpectRunning(t, request).front();
  usual.clear_result();
  later.clear_result();
  t.Expect(later.ShortDebugString() == usual.ShortDebugString(),
           absl::StrCat("the same as for PURPOSE_REFRESH: ", Brief(usual)));
}

void LaterEnsure(Trial& t) {
  auto request = SharedBalancer(t);
  AddLaterFields(request);
  ExpectSettled(t, request);
}

void LaterRoutes(Trial& t) {
  const Routes routes = {NewRoute(t, 0)};
  pb::ChangeRoutesRequest request = ChangeRequest(t, {}, routes);
  AddLaterFields(request);
  ChangeRoutes(t, request);
  ExpectRoutes(t, routes);
}

// Only reads: there is no telling what a careless plugin would make of such a write.
std::vector<std::string> DeclaredReads(Trial& t) {
  const pb::Capabilities& can = t.description().capabilities();
  std::vector<std::string> methods = {"Describe"};
  if (can.instances()) methods.emplace_back("GetInstances");
  if (can.load_balancers()) methods.emplace_back("GetLoadBalancer");
  if (can.routes()) methods.emplace_back("ListRoutes");
  if (can.volumes()) methods.emplace_back("GetVolumeLabels");
  return methods;
}

void UnparsableRequests(Trial& t) {
  for (const std::string& method : DeclaredReads(t)) {
    // A field that is longer than the message.
    const absl::Status status = t.Send(method, "\x0a\x7f\xff\xfe")->status;
    t.Expect(!status.ok() && !absl::IsDeadlineExceeded(status), "an error, without delay");
    ExpectDescribes(t, absl::StrCat("after an unparsable ", method));
  }
}

void EmptyRequests(Trial& t) {
  for (const std::string& method : DeclaredReads(t)) {
    t.Expect(!absl::IsDeadlineExceeded(t.Send(method, "")->status), "an answer or an error");
    ExpectDescribes(t, absl::StrCat("after an empty ", method));
  }
}

// A kubelet may set any providerID. In a cloud's filter or URL these would match other instances.
void OddProviderIds(Trial& t) {
  const std::string id = OneLookUp(t).nodes(0).provider_id();
  const std::string stem = id.substr(0, id.size() - 1);
  std::vector<pb::Node> nodes;
  for (const std::string& odd : {stem + "*", stem + "?", id + "?x=1", id + "#x", id + "%00",
                                 id + "\"' \xc3\xa9\n", id + std::string(5000, 'x')}) {
    nodes.push_back(
        NewNode(absl::StrCat("hawser-conformance-odd-", nodes.size()), ToValidUtf8(odd)));
  }
  const pb::GetInstancesRequest request = LookUpRequest(t, nodes, pb::PURPOSE_CHECK);
  const ExchangePtr exchange = t.Send("GetInstances", WithInputs(t, request));
  const std::vector<pb::Instance> found = ReadInstances(t, request, *exchange);
  for (size_t i = 0; i < found.size(); ++i) {
    t.Expect(StateOf(found[i]) != pb::INSTANCE_STATE_RUNNING,
             absl::StrCat("no instance for the providerID ", QuotedExcerpt(nodes[i].provider_id())),
             Brief(found[i]));
  }
  ExpectRunning(t, OneLookUp(t));
}

void OddAnnotations(Trial& t) {
  auto request = SharedBalancer(t);
  auto& annotations = *ServiceIn(request).mutable_annotations();
  annotations["conformance.hawser.example/odd"] = "\"'<&>%s{0}\\\r\n\xc3\xa9\xf0\x9f\x9a\xa2";
  annotations["conformance.hawser.example/empty"] = "";
  annotations["conformance.hawser.example/long"] = std::string(100'000, 'x');
  ExpectSettled(t, request);
}

}  // namespace

Cases InputCases() {
  return {
      {"call.unknown-method", "2.1", LaterMethod},
      {"instances.unknown-fields", "2.1", LaterLookUp, kInstances},
      {"instances.unknown-enums", "2.1", LaterEnumValues, kInstances},
      {"lb.unknown-fields", "2.1", LaterEnsure, kBalancers},
      {"route.unknown-fields", "2.1", LaterRoutes, kRoutes},
      {"call.unparsable", "2.2", UnparsableRequests},
      {"call.empty", "2.2", EmptyRequests},
      {"instances.odd-ids", "2.2", OddProviderIds, kInstances},
      {"lb.odd-annotations", "2.2", OddAnnotations, kBalancers},
  };
}

}  // namespace hawser::conformance
