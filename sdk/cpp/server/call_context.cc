#include "hawser/server/call_context.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/event_loop.h"
#include "hawser/server/internal/guard.h"

namespace hawser::sdk {
namespace {

using Keys = google::protobuf::RepeatedPtrField<std::string>;
using KeyValues = google::protobuf::Map<std::string, std::string>;

template <typename List, typename Predicate>
void EraseEntries(List& list, Predicate matches) {
  list.erase(std::remove_if(list.begin(), list.end(), matches), list.end());
}

void EraseKey(Keys& keys, const std::string& key) {
  EraseEntries(keys, [&](const std::string& other) { return other == key; });
}

void AddKey(Keys& keys, const std::string& key) {
  if (std::find(keys.begin(), keys.end(), key) == keys.end()) *keys.Add() = key;
}

void MergeKeyValues(const KeyValues& set, const Keys& remove, KeyValues& all_set,
                    Keys& all_removed) {
  for (const std::string& key : remove) {
    all_set.erase(key);
    AddKey(all_removed, key);
  }
  for (const auto& entry : set) {
    all_set[entry.first] = entry.second;
    EraseKey(all_removed, entry.first);
  }
}

void MergeConditions(const pb::ObjectUpdate& update, pb::ObjectUpdate& all) {
  const auto unset = [&](const std::string& type) {
    EraseEntries(*all.mutable_set_conditions(),
                 [&](const pb::Condition& other) { return other.type() == type; });
  };
  for (const std::string& type : update.remove_conditions()) {
    unset(type);
    AddKey(*all.mutable_remove_conditions(), type);
  }
  for (const pb::Condition& condition : update.set_conditions()) {
    unset(condition.type());
    *all.add_set_conditions() = condition;
    EraseKey(*all.mutable_remove_conditions(), condition.type());
  }
}

void MergeFinalizers(const pb::ObjectUpdate& update, pb::ObjectUpdate& all) {
  for (const std::string& name : update.remove_finalizers()) {
    EraseKey(*all.mutable_add_finalizers(), name);
    AddKey(*all.mutable_remove_finalizers(), name);
  }
  for (const std::string& name : update.add_finalizers()) {
    EraseKey(*all.mutable_remove_finalizers(), name);
    AddKey(*all.mutable_add_finalizers(), name);
  }
}

absl::string_view ActionWord(pb::ChangeAction action) {
  switch (action) {
    case pb::CHANGE_ACTION_CREATE:
      return "create";
    case pb::CHANGE_ACTION_UPDATE:
      return "update";
    case pb::CHANGE_ACTION_DELETE:
      return "delete";
    default:
      return "unspecified";
  }
}

void LogAuditLine(const pb::Change& change, const LogFields& context) {
  LogFields fields = context;
  fields.emplace_back("action", ActionWord(change.action()));
  fields.emplace_back("kind", change.kind());
  fields.emplace_back("name", change.name());
  if (!change.fields().empty()) {
    const auto format = [](std::string* out, const pb::FieldChange& field) {
      absl::StrAppend(out, field.field(), ": ", field.from().empty() ? "(none)" : field.from(),
                      " -> ", field.to().empty() ? "(none)" : field.to());
    };
    fields.emplace_back("fields", absl::StrJoin(change.fields(), "; ", format));
  }
  LogInfo("Changed a cloud resource", fields);
}

}  // namespace

CallContext::CallContext(CallOptions options) : options_(std::move(options)) {}

absl::Duration CallContext::TimeLeft() const {
  return std::max(absl::ZeroDuration(), options_.deadline - MonotonicNow());
}

absl::Status CallContext::CheckActive() const {
  if (TimeLeft() == absl::ZeroDuration()) {
    return absl::DeadlineExceededError("the call's deadline has passed");
  }
  if (!options_.stop_token.stop_requested()) return absl::OkStatus();
  const bool fenced =
      !options_.read_only && !options_.dry_run && options_.is_leader && !options_.is_leader();
  return absl::CancelledError(fenced ? "the call was cancelled: no leadership time is left"
                                     : "the call was cancelled");
}

absl::Status CallContext::CheckMayWrite() const {
  if (options_.dry_run) return absl::FailedPreconditionError("a dry run must not write");
  if (options_.read_only) return absl::FailedPreconditionError("this call must not write");
  if (options_.is_leader && !options_.is_leader()) {
    return absl::FailedPreconditionError("no leadership time is left");
  }
  return CheckActive();
}

absl::Status CallContext::Sleep(absl::Duration duration) const {
  const absl::Time end = std::min(options_.deadline, MonotonicNow() + duration);
  std::mutex mutex;
  std::condition_variable_any wake;
  std::unique_lock lock(mutex);
  while (!options_.stop_token.stop_requested()) {
    const absl::Duration left = end - MonotonicNow();
    if (left <= absl::ZeroDuration()) break;
    // In steps, since an infinite wait would overflow the standard clock.
    wake.wait_for(lock, options_.stop_token,
                  absl::ToChronoNanoseconds(std::min(left, absl::Hours(1))), [] { return false; });
  }
  return CheckActive();
}

void CallContext::AddEvent(absl::string_view reason, absl::string_view message) {
  Add(false, reason, message);
}

void CallContext::AddWarning(absl::string_view reason, absl::string_view message) {
  Add(true, reason, message);
}

void CallContext::Add(bool warning, absl::string_view reason, absl::string_view message) {
  const absl::MutexLock lock(&mutex_);
  for (const pb::Event& event : collected_.events()) {
    if (event.warning() == warning && event.reason() == reason && event.message() == message) {
      return;
    }
  }
  pb::Event& event = *collected_.add_events();
  event.set_warning(warning);
  event.set_reason(std::string(reason));
  event.set_message(std::string(message));
}

void CallContext::UpdateObject(const pb::ObjectUpdate& update) {
  const absl::MutexLock lock(&mutex_);
  pb::ObjectUpdate& all = *collected_.mutable_update();
  MergeKeyValues(update.set_annotations(), update.remove_annotations(),
                 *all.mutable_set_annotations(), *all.mutable_remove_annotations());
  MergeKeyValues(update.set_labels(), update.remove_labels(), *all.mutable_set_labels(),
                 *all.mutable_remove_labels());
  MergeConditions(update, all);
  MergeFinalizers(update, all);
}

void CallContext::RecordChange(pb::Change change) {
  if (!options_.dry_run) LogAuditLine(change, options_.log_fields);
  const absl::MutexLock lock(&mutex_);
  *collected_.add_changes() = std::move(change);
}

pb::Result CallContext::ToResult(const absl::Status& status) const {
  pb::Result result = ResultFromStatus(status);
  const absl::MutexLock lock(&mutex_);
  result.MergeFrom(collected_);
  return result;
}

CallOptions CallContext::ItemOptions(const LogField& item) const {
  CallOptions options = options_;
  options.log_fields.push_back(item);
  return options;
}

pb::Result CallContext::RunItem(const LogField& item,
                                absl::FunctionRef<absl::Status(CallContext&)> work) const {
  CallContext context(ItemOptions(item));
  const ScopedLogFields fields(context.log_fields());
  const absl::Status active = context.CheckActive();
  return context.ToResult(active.ok() ? internal::Guarded([&] { return work(context); }) : active);
}

}  // namespace hawser::sdk
