#include "hawser/cloud/change_plan.h"

#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/server/result.h"

namespace hawser::cloud {
namespace {

std::string SubjectOf(const StepInfo& step) {
  return absl::StrCat(step.change.kind(), " ", step.change.name());
}

}  // namespace

Notice PermissionMissing(absl::string_view permission, absl::string_view consequence) {
  return {"PermissionMissing",
          absl::StrCat("The plugin's policy does not allow ", permission, ", so ", consequence)};
}

namespace internal {

bool PlanProgress::Admit(const StepInfo& step) {
  const auto stopped = [&](const std::string& lane) { return stopped_lanes_.contains(lane); };
  if (!ended_ && !stopped(step.lane) && absl::c_none_of(step.after, stopped)) return true;
  Stop(step);
  return false;
}

bool PlanProgress::Finish(const StepInfo& step, const absl::Status& status, bool has_fallback) {
  if (status.ok()) return false;
  if (step.optional_permission.empty() || !absl::IsPermissionDenied(status)) {
    Fail(step, status);
    return false;
  }
  const Notice notice = PermissionMissing(
      step.optional_permission,
      SubjectOf(step) + (has_fallback ? " is deleted and made again" : " is left as it is"));
  context_.AddWarning(notice.reason, notice.message);
  if (!has_fallback) Stop(step);
  return has_fallback;
}

absl::Status PlanProgress::Result(const absl::Status& problem) const {
  if (!failure_.ok()) return failure_;
  return problem.ok() ? pending_ : problem;
}

void PlanProgress::Fail(const StepInfo& step, const absl::Status& status) {
  Stop(step);
  if (sdk::IsPending(status)) {
    pending_ = status;
    ended_ = true;
    return;
  }
  const absl::Status named = Annotate(status, SubjectOf(step));
  if (!failure_.ok()) LogWarning("Another change failed", {{"err", named.message()}});
  failure_.Update(named);
  ended_ |= absl::IsResourceExhausted(status) || !context_.CheckActive().ok();
}

void PlanProgress::Stop(const StepInfo& step) {
  if (!step.lane.empty()) stopped_lanes_.insert(step.lane);
  ended_ |= step.essential;
}

}  // namespace internal

absl::Status MakeChange(sdk::CallContext& context, const pb::Change& change,
                        absl::FunctionRef<absl::Status()> write) {
  if (!context.dry_run()) HAWSER_RETURN_IF_ERROR(write());
  context.RecordChange(change);
  return absl::OkStatus();
}

absl::Status ChangePlan::Apply(sdk::CallContext& context) const {
  return RunPlan(context, *this, [&](const Step& step) {
    return MakeChange(context, step.change, step.operation);
  });
}

}  // namespace hawser::cloud
