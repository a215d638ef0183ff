// The form of every result that the run has seen.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/instances.h"
#include "sdk/conformance/syntax.h"

#include "hawser/base/duration.h"
#include "hawser/base/text.h"

namespace hawser::conformance {
namespace {

template <typename Check>
void ForEachResult(Trial& t, Check check) {
  // So that there is something to see when the case runs alone.
  if (t.description().capabilities().instances()) {
    t.Prepare([&] { LookUp(t, OneLookUp(t)); });
  }
  for (const auto& [bytes, seen] : t.lab().findings().results) {
    t.Show(seen.exchange);
    check(seen.result);
  }
}

void ResultOutcomes(Trial& t) {
  ForEachResult(t, [&](const pb::Result& result) {
    const std::string got = absl::StrCat("the result ", Brief(result));
    t.Expect(result.outcome() != pb::OUTCOME_UNSPECIFIED && pb::Outcome_IsValid(result.outcome()),
             "an outcome", got);
    t.Expect(!IsFailed(result) || !result.message().empty(), "a message with a failure", got);
    t.Expect(DurationFromProto(result.retry_after()) >= absl::ZeroDuration(),
             "a retry_after that is not negative", got);
  });
}

void ResultKinds(Trial& t) {
  ForEachResult(t, [&](const pb::Result& result) {
    t.Expect(IsFailed(result) == (result.failure_kind() != pb::FAILURE_KIND_UNSPECIFIED),
             "a failure_kind with each failure, and with nothing else", Brief(result));
  });
}

void ResultEvents(Trial& t) {
  ForEachResult(t, [&](const pb::Result& result) {
    for (const pb::Event& event : result.events()) {
      t.Expect(IsReason(event.reason()) && !event.message().empty(),
               "an Event with a CamelCase reason and a message", Brief(event));
    }
  });
}

void ExpectValidUpdate(Trial& t, const pb::ObjectUpdate& update) {
  t.Expect(update.ByteSizeLong() <= size_t{128} << 10U, "an update of at most 128 KiB");
  std::vector<std::string> keys;
  for (const auto& entry : update.set_annotations()) keys.push_back(entry.first);
  for (const auto& [key, value] : update.set_labels()) {
    keys.push_back(key);
    t.Expect(IsLabelValue(value), "a valid label value", Quoted(value));
  }
  for (const pb::Condition& condition : update.set_conditions()) {
    keys.push_back(condition.type());
    t.Expect(condition.type() != "Ready" && IsReason(condition.reason()) &&
                 condition.status() != pb::CONDITION_STATUS_UNSPECIFIED,
             "a condition other than Ready, with a status and a CamelCase reason",
             Brief(condition));
  }
  for (const auto* list :
       {&update.remove_annotations(), &update.remove_labels(), &update.remove_conditions()}) {
    keys.insert(keys.end(), list->begin(), list->end());
  }
  for (const std::string& key : keys) {
    t.Expect(IsKey(key) && !absl::StartsWith(key, "hawser/"),
             "a valid key that does not start with hawser/", Quoted(key));
  }
  const auto& declared = t.description().finalizers();
  for (const auto* list : {&update.add_finalizers(), &update.remove_finalizers()}) {
    for (const std::string& name : *list) {
      t.Expect(std::find(declared.begin(), declared.end(), name) != declared.end(),
               "only finalizers that Describe declared", Quoted(name));
    }
  }
}

void ResultUpdates(Trial& t) {
  ForEachResult(t, [&](const pb::Result& result) { ExpectValidUpdate(t, result.update()); });
}

void ResultChanges(Trial& t) {
  ForEachResult(t, [&](const pb::Result& result) {
    for (const pb::Change& change : result.changes()) {
      t.Expect(change.action() != pb::CHANGE_ACTION_UNSPECIFIED && !change.kind().empty() &&
                   !change.name().empty(),
               "a change with an action, a kind and a name", Brief(change));
    }
  });
}

}  // namespace

Cases ResultCases() {
  return {
      {"result.outcomes", "3.1", ResultOutcomes}, {"result.kinds", "3.2", ResultKinds},
      {"result.events", "3.3", ResultEvents},     {"result.updates", "3.4", ResultUpdates},
      {"result.changes", "3.5", ResultChanges},
  };
}

}  // namespace hawser::conformance
