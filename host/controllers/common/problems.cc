#include "host/controllers/common/problems.h"

namespace hawser::host {

Problems::Problem& Problems::Note(const std::string& key, const kube::ObjectRef& object,
                                  absl::string_view reason, absl::string_view message) {
  Problem& problem = problems_[key];
  if (problem.object != object) problem = {.object = object, .since = executor_.WallNow()};
  if (problem.reason != reason || problem.message != message) {
    problem.reason = std::string(reason);
    problem.message = std::string(message);
    problem.warned_at = absl::InfinitePast();
  }
  return problem;
}

bool Problems::Warn(const std::string& key, const kube::ObjectRef& object, absl::string_view reason,
                    absl::string_view message) {
  Problem& problem = Note(key, object, reason, message);
  if (executor_.Now() - problem.warned_at < kRemindAfter) return false;
  problem.warned_at = executor_.Now();
  events_.Record(object, kube::EventType::kWarning, reason, message);
  return true;
}

}  // namespace hawser::host
