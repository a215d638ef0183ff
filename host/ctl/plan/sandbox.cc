#include "host/ctl/plan/sandbox.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "host/ctl/plan/fields.h"
#include "host/kube/client/rest_api.h"

namespace hawser::host::ctl {
namespace {

// With one of these the plan is incomplete. With any other reason it is right: the host too would
// leave the object as it is.
constexpr absl::string_view kFailureReasons[] = {"SyncLoadBalancerFailed", "FailedToCreateRoute",
                                                 "PluginBlind"};

Subject SubjectOf(const kube::ObjectRef& object) {
  return {kube::NamesOf(object.kind).kind,
          absl::StrCat(object.ns, object.ns.empty() ? "" : "/", object.name)};
}

}  // namespace

Future<absl::StatusOr<kube::ResourceVersion>> Sandbox::Patch(const kube::ObjectRef& object,
                                                             kube::Subresource /*subresource*/,
                                                             std::string patch) {
  return tasks_.Start(PatchSoon(object, std::move(patch)));
}

Future<absl::Status> Sandbox::Delete(const kube::ObjectRef& object, kube::ResourceVersion version) {
  return tasks_.Start(DeleteSoon(object, version));
}

template <typename T>
absl::StatusOr<kube::ResourceVersion> Sandbox::PatchCopy(kube::Store<T>& store,
                                                         const Subject& subject, Json patch) {
  const auto before = store.Find(subject.name);
  if (before == nullptr) return absl::NotFoundError(absl::StrCat(subject.name, " is gone"));
  const std::string guard = TextAt(patch, {"metadata", "resourceVersion"});
  if (!guard.empty() && guard != absl::StrCat(before->version.value)) {
    return absl::AbortedError("the object has changed");
  }
  T after = *before;
  const kube::ResourceVersion version{++after.version.value};
  const Fields uncached = ApplyPatch(std::move(patch), after);

  Ledger::Entry& entry = ledger_[subject];
  if (entry.before.empty() && entry.after.empty()) entry.before = FieldsOf(*before);
  for (const auto& [field, value] : FieldsOf(*before)) entry.after.erase(field);
  for (const Fields& fields : {FieldsOf(after), uncached}) {
    for (const auto& [field, value] : fields) entry.after[field] = value;
  }
  if constexpr (requires { AddressesInUse(after); }) {
    // With the first state, since a move clears the address before it sets another.
    const std::set<std::string>& first =
        first_addresses_.try_emplace(subject, AddressesInUse(*before)).first->second;
    const std::set<std::string> now = AddressesInUse(after);
    entry.changes_address = !now.empty() && !absl::c_includes(now, first);
  }
  store.Put(std::move(after));
  return version;
}

// In a later turn, as a real reply is: a store's handlers must not run inside a controller's call.
Task<absl::StatusOr<kube::ResourceVersion>> Sandbox::PatchSoon(kube::ObjectRef object,
                                                               std::string text) {
  co_await Sleep(clock_, absl::ZeroDuration());
  absl::StatusOr<Json> patch = kube::wire::ParseObject(text);
  if (!patch.ok()) co_return patch.status();
  const Subject subject = SubjectOf(object);
  switch (object.kind) {
    case kube::Kind::kNode:
      co_return PatchCopy(copy_.nodes, subject, *std::move(patch));
    case kube::Kind::kService:
      co_return PatchCopy(copy_.services, subject, *std::move(patch));
    case kube::Kind::kPod:
      co_return PatchCopy(copy_.pods, subject, *std::move(patch));
    case kube::Kind::kPersistentVolume:
      co_return PatchCopy(copy_.volumes, subject, *std::move(patch));
    case kube::Kind::kLease:
      break;
  }
  co_return absl::InternalError("no controller writes a Lease");
}

Task<absl::Status> Sandbox::DeleteSoon(kube::ObjectRef object, kube::ResourceVersion version) {
  co_await Sleep(clock_, absl::ZeroDuration());
  if (object.kind != kube::Kind::kNode) co_return absl::InternalError("only Nodes are deleted");
  const auto node = copy_.nodes.Find(object.name);
  if (node == nullptr) co_return absl::NotFoundError(absl::StrCat(object.name, " is gone"));
  if (node->version.value != version.value) co_return absl::AbortedError("the object has changed");
  ledger_[SubjectOf(object)].deleted = true;
  copy_.nodes.Erase(object.name);
  co_return absl::OkStatus();
}

void Sandbox::Record(const kube::ObjectRef& object, kube::EventType type, absl::string_view reason,
                     absl::string_view message) {
  if (type == kube::EventType::kWarning) NoteProblem(object, reason, message);
}

void Sandbox::NoteProblem(const kube::ObjectRef& object, absl::string_view reason,
                          absl::string_view message) {
  Ledger::Entry& entry = ledger_[SubjectOf(object)];
  auto& list = absl::c_linear_search(kFailureReasons, reason) ? entry.errors : entry.warnings;
  list[std::string(reason)] = reason == "Pending"
                                  ? absl::StrCat("It is under way, and more may follow: ", message)
                                  : std::string(message);
}

Task<absl::StatusOr<std::optional<kube::StringMap>>> Sandbox::Get(std::string ns,
                                                                  std::string name) {
  const auto created = created_.find({"ConfigMap", absl::StrCat(ns, "/", name)});
  if (created != created_.end()) co_return std::optional(created->second);
  co_return co_await clock_.Track(copy_.read_config_map(std::move(ns), std::move(name)));
}

Task<absl::Status> Sandbox::Create(std::string ns, std::string name, kube::StringMap data) {
  const Subject subject{"ConfigMap", absl::StrCat(ns, "/", name)};
  Ledger::Entry& entry = ledger_[subject];
  entry.created = true;
  for (const auto [key, value] : data) entry.after[absl::StrCat("data ", key)] = std::string(value);
  created_[subject] = std::move(data);
  co_return absl::OkStatus();
}

}  // namespace hawser::host::ctl
