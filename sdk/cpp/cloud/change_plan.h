#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#include "hawser/server/call_context.h"

namespace hawser::cloud {

// The writes that a diff calls for, in order, each with its description. A dry run and a real one
// go through the same list, so they cannot disagree. Not thread-safe.
//
//   plan.Update("Route", cidr, [&] { return ReplaceRoute(...); }).Field("target", from, to);
//   return plan.Apply(context);
class ChangePlan {
 public:
  using Write = std::function<absl::Status()>;

  class Step {
   public:
    // Nothing is added if the two values are equal.
    Step& Field(absl::string_view field, absl::string_view from, absl::string_view to);
    Step& InterruptsTraffic();
    Step& ChangesAddress();

   private:
    friend class ChangePlan;
    pb::Change change_;
    Write write_;
  };

  // `kind` is the cloud's word for the resource. Use no name that only the write itself yields.
  Step& Create(absl::string_view kind, absl::string_view name, Write write);
  Step& Update(absl::string_view kind, absl::string_view name, Write write);
  Step& Delete(absl::string_view kind, absl::string_view name, Write write);

  [[nodiscard]] std::vector<pb::Change> changes() const;

  // Makes the writes up to the first that fails, and records those that succeeded in `context`. A
  // dry run records them all, and makes none.
  [[nodiscard]] absl::Status Apply(sdk::CallContext& context) const;

 private:
  Step& Add(pb::ChangeAction action, absl::string_view kind, absl::string_view name, Write write);

  std::deque<Step> steps_;
};

}  // namespace hawser::cloud
