#include "host/providers/whole_objects.h"

#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"

namespace hawser::host {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// How long a call waits for the first list, and for these caches to catch up with their sources.
constexpr absl::Duration kCatchUpLimit = absl::Seconds(10);
constexpr absl::Duration kLookAgainAfter = absl::Milliseconds(10);

// Returns false while the whole object is behind `source`: the plugin would apply an old spec, and
// the host would take the new one for done. An object that has been deleted goes without.
template <typename Object, typename T>
bool FillOne(Object& object, const std::string& key, const kube::Store<kube::WholeObject>& store,
             const kube::Store<T>* source, const std::string& source_key) {
  if (!object.json().empty()) return true;
  const auto whole = store.Find(key, object.uid());
  const auto cached = source == nullptr ? nullptr : source->Find(source_key, object.uid());
  if (cached != nullptr && (whole == nullptr || whole->version.value < cached->version.value)) {
    return false;
  }
  if (whole != nullptr) object.set_json(whole->json);
  return true;
}

// Returns whether no Node or Service within the message is still to be filled.
// NOLINTNEXTLINE(misc-no-recursion): requests nest three deep.
bool FillAll(Message& message, const WholeObjects& objects) {
  if (auto* node = dynamic_cast<pb::Node*>(&message)) {
    return FillOne(*node, absl::StrCat("/", node->name()), objects.nodes, objects.node_source,
                   node->name());
  }
  if (auto* service = dynamic_cast<pb::Service*>(&message)) {
    const std::string key = absl::StrCat(service->namespace_(), "/", service->name());
    return FillOne(*service, key, objects.services, objects.service_source, key);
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

Task<absl::Status> WholeObjectsPlugin::Fill(Message& request) {
  if (objects_.watch) std::exchange(objects_.watch, nullptr)();
  const std::string start_id = description()->start_id();
  const absl::Time limit = executor_.Now() + kCatchUpLimit;
  while (!objects_.nodes.synced() || !objects_.services.synced() || !FillAll(request, objects_)) {
    if (executor_.Now() >= limit) {
      absl::Status why = objects_.nodes.health();
      why.Update(objects_.services.health());
      why.Update(absl::UnavailableError("their watch has fallen behind"));
      co_return Annotate(why, "whole objects cannot be read");
    }
    co_await Sleep(executor_, kLookAgainAfter);
  }
  // The caller has checked the sight of the process that there was, and not of its successor.
  if (description()->start_id() != start_id) {
    co_return absl::UnavailableError(absl::StrCat("plugin ", name(), " has restarted meanwhile"));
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
