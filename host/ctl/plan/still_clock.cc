#include "host/ctl/plan/still_clock.h"

namespace hawser::host::ctl {

Task<absl::Status> StillClock::RunFor(absl::Duration span, absl::Time deadline) {
  const absl::Time end = now_ + span;
  while (real_.Now() < deadline) {
    if (queue_.next() <= now_) {
      queue_.TakeNext()();
    } else if (awaited_ > 0) {
      co_await answered_.WaitFor(real_, deadline - real_.Now());
      co_await Sleep(real_, absl::ZeroDuration());  // Out of the task that brought the answer.
    } else if (queue_.next() <= end) {
      now_ = queue_.next();
    } else {
      co_return absl::OkStatus();
    }
  }
  co_return absl::DeadlineExceededError("the plan was not finished within --timeout");
}

}  // namespace hawser::host::ctl
