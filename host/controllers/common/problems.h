#pragma once

#include <map>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "host/kube/model/api.h"

namespace hawser::host {

// The objects that a controller cannot finish, each with its latest reason.
class Problems {
 public:
  struct Problem {
    kube::ObjectRef object;
    std::string reason;
    std::string message;
    absl::Time since;  // On the wall clock.
    absl::Time warned_at = absl::InfinitePast();
  };

  Problems(Executor& executor, kube::EventRecorder& events)
      : executor_(executor), events_(events) {}

  // Notes the problem and raises a Warning Event, unless it has just raised the same one. Events
  // expire, so one that lasts is raised again now and then. Returns whether it raised one.
  bool Warn(const std::string& key, const kube::ObjectRef& object, absl::string_view reason,
            absl::string_view message);
  // Notes it with no Event.
  Problem& Note(const std::string& key, const kube::ObjectRef& object, absl::string_view reason,
                absl::string_view message);
  void Clear(const std::string& key) { problems_.erase(key); }

  [[nodiscard]] const std::map<std::string, Problem>& all() const { return problems_; }

  // How soon to look again at an object that only a person can mend, to keep its Event alive.
  static constexpr absl::Duration kRemindAfter = absl::Minutes(10);

 private:
  Executor& executor_;
  kube::EventRecorder& events_;
  std::map<std::string, Problem> problems_;
};

}  // namespace hawser::host
