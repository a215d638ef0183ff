#include "plugins/azure/arm/workspace.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/server/parallel.h"
#include "plugins/azure/arm/changes.h"

namespace hawser::azure {
namespace {

constexpr int kMaxRaces = 6;
constexpr absl::string_view kChanged = "PreconditionFailed";
constexpr Backoff kBusyResource = {.first = absl::Milliseconds(500), .limit = absl::Seconds(8)};

// An edit throws if the cloud has sent, say, a string where an object belongs. Only its own
// Service or route fails for that.
absl::Status ApplyEdit(const Edit& edit, Json& resource) {
  try {
    return edit.apply(resource);
  } catch (const Json::exception& error) {
    return absl::UnavailableError(
        absl::StrCat("Azure sent a resource of an unforeseen shape: ", error.what()));
  }
}

}  // namespace

struct Workspace::Outcome {
  const Edit* edit = nullptr;
  absl::Status status;
  std::optional<pb::Change> change;
};

absl::StatusOr<Workspace::Resource> Workspace::Get(const std::string& id,
                                                   const http::Query& query) {
  const std::string key = absl::AsciiStrToLower(id);
  {
    const absl::MutexLock lock(&mutex_);
    const auto found = resources_.find(key);
    if (found != resources_.end() && found->second != nullptr) return found->second;
    if (found == resources_.end() && listed_.contains(WithoutSegments(key, 1))) {
      return std::make_shared<const Json>();
    }
  }
  HAWSER_ASSIGN_OR_RETURN(Json read, arm_.Get(context_, id, query));
  const absl::MutexLock lock(&mutex_);
  return resources_[key] = std::make_shared<const Json>(std::move(read));
}

absl::Status Workspace::Load(const std::string& collection) {
  const std::string key = absl::AsciiStrToLower(collection);
  {
    const absl::MutexLock lock(&mutex_);
    if (listed_.contains(key)) return absl::OkStatus();
  }
  HAWSER_ASSIGN_OR_RETURN(std::vector<Json> items, arm_.List(context_, collection));
  const absl::MutexLock lock(&mutex_);
  listed_.insert(key);
  for (Json& item : items) {
    const std::string id = absl::AsciiStrToLower(IdOf(JsonView(item)));
    resources_.try_emplace(id, std::make_shared<const Json>(std::move(item)));
  }
  return absl::OkStatus();
}

absl::StatusOr<NameMap<Workspace::Resource>> Workspace::List(const std::string& collection) {
  HAWSER_RETURN_IF_ERROR(Load(collection));
  const std::string key = absl::AsciiStrToLower(collection);
  std::vector<std::string> keys;
  {
    const absl::MutexLock lock(&mutex_);
    for (auto at = resources_.lower_bound(key + "/");
         at != resources_.end() && absl::StartsWith(at->first, key + "/"); ++at) {
      if (WithoutSegments(at->first, 1) == key) keys.push_back(at->first);
    }
  }
  NameMap<Resource> found;
  for (const std::string& id : keys) {
    HAWSER_ASSIGN_OR_RETURN(Resource resource, Get(id));
    if (!resource->is_null()) found.emplace_hint(found.end(), IdOf(JsonView(*resource)), resource);
  }
  return found;
}

absl::Status Workspace::Reread(const std::string& id) {
  HAWSER_ASSIGN_OR_RETURN(Json read, arm_.Get(context_, id));
  Remember(id, std::move(read));
  return absl::OkStatus();
}

void Workspace::Remember(const std::string& id, Json resource) {
  const absl::MutexLock lock(&mutex_);
  resources_[absl::AsciiStrToLower(id)] = std::make_shared<const Json>(std::move(resource));
}

void Workspace::Forget(const std::string& id) {
  if (context_.dry_run()) return;
  const absl::MutexLock lock(&mutex_);
  resources_[absl::AsciiStrToLower(id)] = nullptr;
}

void Workspace::Commit(const std::vector<Write>& writes, size_t concurrency) {
  std::vector<std::vector<Outcome>> outcomes(writes.size());
  sdk::ParallelFor(writes.size(), concurrency, [&](size_t index) {
    for (const Edit& edit : writes[index].edits) {
      if (edit.status->ok()) outcomes[index].push_back({&edit});
    }
    std::vector<Outcome*> all;
    for (Outcome& outcome : outcomes[index]) all.push_back(&outcome);
    if (!all.empty()) Settle(writes[index], all);
  });
  for (std::vector<Outcome>& group : outcomes) {
    for (Outcome& outcome : group) {
      outcome.edit->status->Update(outcome.status);
      if (outcome.change) outcome.edit->context->RecordChange(*std::move(outcome.change));
    }
  }
}

void Workspace::Commit(NameMap<std::vector<Edit>> edits) {
  std::vector<Write> writes;
  for (auto& [id, each] : edits) writes.push_back({id, std::move(each)});
  Commit(writes);
}

void Workspace::Settle(const Write& write, const std::vector<Outcome*>& outcomes) {
  absl::Status status = Attempt(write, outcomes);
  for (int races = 1; absl::IsAborted(status) && races < kMaxRaces; ++races) {
    // Another version can be read at once. Another operation takes time to end.
    const bool busy = cloud::ErrorCode(status) != kChanged;
    status = context_.Sleep(busy ? kBusyResource.After(races) : absl::ZeroDuration());
    if (status.ok()) status = Attempt(write, outcomes);
  }
  if (status.ok()) return;
  std::vector<Outcome*> suspects;
  std::vector<Outcome*> bystanders;
  for (Outcome* outcome : outcomes) {
    (outcome->change.has_value() ? suspects : bystanders).push_back(outcome);
    outcome->status.Update(Annotate(status, LastSegment(write.id)));
    outcome->change.reset();
  }
  if (!absl::IsInvalidArgument(status) || suspects.empty()) return;
  if (suspects.size() > 1) {
    const auto middle = suspects.begin() + std::ssize(suspects) / 2;
    Settle(write, {suspects.begin(), middle});
    Settle(write, {middle, suspects.end()});
  }
  // They changed nothing, but may have relied on an edit that was refused.
  if (!bystanders.empty()) Settle(write, bystanders);
}

absl::Status Workspace::Attempt(const Write& write, const std::vector<Outcome*>& outcomes) {
  for (Outcome* outcome : outcomes) *outcome = {outcome->edit};
  HAWSER_ASSIGN_OR_RETURN(const Resource read, Get(write.id, write.query));
  Json resource = *read;
  for (Outcome* outcome : outcomes) {
    const Edit& edit = *outcome->edit;
    Json edited = resource;
    outcome->status = edit.context->CheckActive();
    if (outcome->status.ok()) outcome->status = ApplyEdit(edit, edited);
    if (!outcome->status.ok() || edited == resource) continue;
    outcome->change = DescribeChange(write.id, resource, edited);
    if (edit.mark) edit.mark(resource, *outcome->change);
    resource = std::move(edited);
  }
  if (resource == *read) return absl::OkStatus();
  if (context_.dry_run()) {
    if (!resource.is_null()) resource.update({{"id", write.id}, {"name", LastSegment(write.id)}});
    Remember(write.id, std::move(resource));
    return absl::OkStatus();
  }
  Forget(write.id);
  if (read->is_null()) {
    // A list can lag behind, and a PUT over what it missed would drop all that is there.
    HAWSER_ASSIGN_OR_RETURN(const Resource missed, Get(write.id, write.query));
    if (!missed->is_null()) {
      return cloud::WithErrorCode(absl::AbortedError("it exists after all"), kChanged);
    }
    Forget(write.id);
  }
  if (!resource.is_null()) {
    return arm_.Put(context_, write.id, *read, write.body ? write.body(resource) : resource);
  }
  HAWSER_RETURN_IF_ERROR(arm_.Delete(context_, write.id, *read));
  Remember(write.id, Json());
  return absl::OkStatus();
}

}  // namespace hawser::azure
