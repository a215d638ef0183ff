// The writes that a diff calls for, in order, each with its description. A dry run and a real one
// go through the same list, so they cannot disagree. Nothing here is thread-safe.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

#include "hawser/server/call_context.h"

namespace hawser::cloud {

// A Warning that does not fail the sync.
struct Notice {
  std::string reason;
  std::string message;
};
using Notices = std::vector<Notice>;

// For a permission that only an improvement needs: "... does not allow X, so <consequence>".
Notice PermissionMissing(absl::string_view permission, absl::string_view consequence);

// All of a step but its operation.
struct StepInfo {
  pb::Change change;
  std::string lane;
  std::vector<std::string> after;
  bool essential = false;
  std::string optional_permission;
};

// One write. A step that fails holds back only those that depend on it, so that a bad certificate,
// say, does not stop the update of targets.
template <typename Operation>
struct Step : StepInfo {
  // Nothing is added if the two values are equal.
  Step& Field(absl::string_view field, const absl::AlphaNum& from, const absl::AlphaNum& to) {
    if (from.Piece() == to.Piece()) return *this;
    pb::FieldChange& entry = *change.add_fields();
    entry.set_field(std::string(field));
    entry.set_from(std::string(from.Piece()));
    entry.set_to(std::string(to.Piece()));
    return *this;
  }
  // A field for each entry of `to`.
  Step& Fields(const std::map<std::string, std::string>& from,
               const std::map<std::string, std::string>& to) {
    for (const auto& [key, value] : to) Field(key, from.contains(key) ? from.at(key) : "", value);
    return *this;
  }
  Step& InterruptsTraffic() {
    change.set_interrupts_traffic(true);
    return *this;
  }
  Step& ChangesAddress() {
    change.set_changes_address(true);
    return *this;
  }
  // The steps of one lane run until one fails or is held back.
  Step& InLane(std::string name) {
    lane = std::move(name);
    return *this;
  }
  // It is also held back if that lane has stopped.
  Step& After(std::string name) {
    after.push_back(std::move(name));
    return *this;
  }
  // If it fails or is held back, so is every later step.
  Step& Essential() {
    essential = true;
    return *this;
  }
  // The predecessor did without this permission, so a denial is a Warning and not a failure.
  Step& NeedsOptional(std::string permission) {
    optional_permission = std::move(permission);
    return *this;
  }

  Operation operation;
  // Run in its place if the optional permission is denied.
  std::vector<Step> fallback;
};

// `Operation` is plain data, such as a std::variant of a cloud's writes, which keeps a diff pure.
template <typename Operation>
struct Plan {
  using Step = cloud::Step<Operation>;

  // `kind` is the cloud's word for the resource. Use no name that only the write itself yields.
  Step& Create(absl::string_view kind, absl::string_view name, Operation operation) {
    return Add(pb::CHANGE_ACTION_CREATE, kind, name, std::move(operation));
  }
  Step& Update(absl::string_view kind, absl::string_view name, Operation operation) {
    return Add(pb::CHANGE_ACTION_UPDATE, kind, name, std::move(operation));
  }
  Step& Delete(absl::string_view kind, absl::string_view name, Operation operation) {
    return Add(pb::CHANGE_ACTION_DELETE, kind, name, std::move(operation));
  }

  [[nodiscard]] std::vector<pb::Change> changes() const {
    std::vector<pb::Change> all;
    all.reserve(steps.size());
    for (const Step& step : steps) all.push_back(step.change);
    return all;
  }

  std::deque<Step> steps;
  Notices notices;
  // Part of the work could not be planned. The steps still run; this is then the result.
  absl::Status problem;
  // For the steps that name none.
  std::string default_lane;

 private:
  Step& Add(pb::ChangeAction action, absl::string_view kind, absl::string_view name,
            Operation operation) {
    Step& step = steps.emplace_back(Step{{.lane = default_lane}, std::move(operation)});
    step.change.set_action(action);
    step.change.set_kind(std::string(kind));
    step.change.set_name(std::string(name));
    return step;
  }
};

namespace internal {

// Which steps of a plan may still run, and how the run ends.
class PlanProgress {
 public:
  explicit PlanProgress(sdk::CallContext& context) : context_(context) {}

  // False if the step is held back.
  bool Admit(const StepInfo& step);
  // Returns whether the fallback must run.
  bool Finish(const StepInfo& step, const absl::Status& status, bool has_fallback);
  [[nodiscard]] absl::Status Result(const absl::Status& problem) const;

 private:
  void Fail(const StepInfo& step, const absl::Status& status);
  void Stop(const StepInfo& step);

  sdk::CallContext& context_;
  std::set<std::string> stopped_lanes_;
  bool ended_ = false;
  absl::Status failure_;
  absl::Status pending_;
};

}  // namespace internal

// Raises the plan's Warnings, and calls `perform` for each step that no failure holds back. A step
// that is pending, throttled or cancelled ends the run. `perform` usually ends in MakeChange().
//
// Returns the first failure; without one, the plan's own problem; without that, what is pending.
template <typename Operation>
absl::Status RunPlan(
    sdk::CallContext& context, const Plan<Operation>& plan,
    std::type_identity_t<absl::FunctionRef<absl::Status(const Step<Operation>&)>> perform) {
  for (const Notice& notice : plan.notices) context.AddWarning(notice.reason, notice.message);
  internal::PlanProgress progress(context);
  for (const Step<Operation>& step : plan.steps) {
    if (!progress.Admit(step)) continue;
    if (!progress.Finish(step, perform(step), !step.fallback.empty())) continue;
    for (const Step<Operation>& substitute : step.fallback) {
      if (progress.Admit(substitute)) progress.Finish(substitute, perform(substitute), false);
    }
  }
  return progress.Result(plan.problem);
}

// Calls `write`, and records `change` if that succeeds. A dry run only records it.
absl::Status MakeChange(sdk::CallContext& context, const pb::Change& change,
                        absl::FunctionRef<absl::Status()> write);

// The short form, for a few writes that each depend on those before.
//
//   plan.Update("Route", cidr, [&] { return ReplaceRoute(...); }).Field("target", from, to);
//   return plan.Apply(context);
struct ChangePlan : Plan<std::function<absl::Status()>> {
  using Write = std::function<absl::Status()>;

  ChangePlan() { default_lane = "writes"; }

  // Makes the writes up to the first that fails, and records those that succeeded in `context`. A
  // dry run records them all, and makes none.
  [[nodiscard]] absl::Status Apply(sdk::CallContext& context) const;
};

}  // namespace hawser::cloud
