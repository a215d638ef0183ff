#include "host/providers/whole_objects.h"

#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"

namespace hawser::host {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr absl::Duration kFirstListLimit = absl::Seconds(10);
// How far these caches may lag behind the ones that the request was made from.
constexpr absl::Duration kLagLimit = absl::Seconds(1);
constexpr absl::Duration kLookAgainAfter = absl::Milliseconds(10);

template <typename Object>
bool FillOne(Object& object, const kube::Store<kube::WholeObject>& store, absl::string_view ns) {
  if (!object.json().empty()) return true;
  const auto whole = store.Find(absl::StrCat(ns, "/", object.name()), object.uid());
  if (whole != nullptr) object.set_json(whole->json);
  return whole != nullptr;
}

// Returns whether every Node and Service within the message was found.
// NOLINTNEXTLINE(misc-no-recursion): requests nest three deep.
bool FillAll(Message& message, const WholeObjects& objects) {
  if (auto* node = dynamic_cast<pb::Node*>(&message)) return FillOne(*node, objects.nodes, "");
  if (auto* service = dynamic_cast<pb::Service*>(&message)) {
    return FillOne(*service, objects.services, service->namespace_());
  }
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  bool all = true;
  for (const FieldDescriptor* field : fields) {
    if (field->type() != FieldDescriptor::TYPE_MESSAGE || field->is_map()) continue;
    if (!field->is_repeated()) all &= FillAll(*reflection.MutableMessage(&message, field), objects);
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      all &= FillAll(*reflection.MutableRepeatedMessage(&message, field, i), objects);
    }
  }
  return all;
}

}  // namespace

// An object that never turns up has been deleted, and goes without.
Task<absl::Status> WholeObjectsPlugin::Fill(Message& request) {
  if (objects_.watch) std::exchange(objects_.watch, nullptr)();
  absl::Time limit = executor_.Now() + kFirstListLimit;
  for (const kube::Store<kube::WholeObject>* store : {&objects_.nodes, &objects_.services}) {
    while (!store->synced() && executor_.Now() < limit) co_await Sleep(executor_, kLookAgainAfter);
    if (!store->synced()) co_return Annotate(store->health(), "whole objects cannot be read");
  }
  limit = executor_.Now() + kLagLimit;
  while (!FillAll(request, objects_) && executor_.Now() < limit) {
    co_await Sleep(executor_, kLookAgainAfter);
  }
  co_return absl::OkStatus();
}

std::shared_ptr<EnsureStream> WholeObjectsPlugin::EnsureLoadBalancers(
    const pb::EnsureLoadBalancersRequest& request, const TraceContext& caller) {
  if (!asks()) return plugin_.EnsureLoadBalancers(request, caller);
  auto stream = std::make_shared<EnsureStream>();
  tasks_.Spawn(FillAndEnsure(request, caller, stream));
  return stream;
}

Task<> WholeObjectsPlugin::FillAndEnsure(pb::EnsureLoadBalancersRequest request,
                                         TraceContext caller,
                                         std::shared_ptr<EnsureStream> stream) {
  if (absl::Status filled = co_await Fill(request); !filled.ok()) {
    co_return stream->Push(std::move(filled));
  }
  const std::shared_ptr<EnsureStream> answers = plugin_.EnsureLoadBalancers(request, caller);
  for (bool last = false; !last;) {
    auto item = co_await answers->Pop();
    last = std::holds_alternative<absl::Status>(item);
    stream->Push(std::move(item));
  }
}

}  // namespace hawser::host
